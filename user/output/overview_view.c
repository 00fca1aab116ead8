// SPDX-License-Identifier: MIT
#include "output/overview_view.h"

#include <inttypes.h>
#include <string.h>

#include "output/plain.h"

char *overview_describe_target(const struct overview *overview)
{
	const struct trace_session *session = &overview->session;
	const char *during;

	if (!overview->has_session)
		return xstrdup("an unknown workload");
	during = *session->command ? ", while running " : "";
	if (*session->pids)
		return xasprintf("%s %s%s%s", strchr(session->pids, ',') ? "processes" : "process",
				 session->pids, during, session->command);
	if (*session->cgroup)
		return xasprintf("cgroup %s%s%s", session->cgroup, during, session->command);
	if (session->system_wide)
		return xasprintf("the whole machine%s%s", during, session->command);
	return xstrdup(*session->command ? session->command : "an unknown workload");
}

char *overview_describe_method(const struct overview *overview)
{
	const char *backend = overview_backend(overview), *source = "";

	if (overview->session.backend == TRACE_BACKEND_DRIVER)
		backend = "the driver";
	if (overview->session.source == TRACE_SOURCE_PMU)
		source = ", with the PMU";
	else if (overview->session.source == TRACE_SOURCE_TIMER)
		source = ", with a timer";
	return xasprintf("%s%s", backend ? backend : "an unknown back end", source);
}

static const char *warning_label(const struct warning *warning)
{
	static const char *const mild[] = { "timer",	 "fallback",	"note",	      "unnamed",
					    "newer",	 "multiplexed", "steady",     "partial",
					    "estimate",	 "cut-stacks",	"paused",     "no-lines",
					    "suspended", "offline",	"core-types", "no-wake-ups",
					    "noisy" };

	for (size_t i = 0; i < ARRAY_SIZE(mild); i++)
		if (!strcmp(warning->kind, mild[i]))
			return "Note: ";
	return "Warning: ";
}

void warnings_print_text(FILE *out, const struct warning *warnings, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct warning *warning = &warnings[i];
		const char *label = warning_label(warning);

		if (!i)
			fputc('\n', out);
		plain_print_line(out, "%s%s", label, warning->message);
		if (*warning->remedy &&
		    (i + 1 == count || strcmp(warning->remedy, warning[1].remedy) != 0))
			plain_print_line(out, "%*s%s", (int)strlen(label), "", warning->remedy);
	}
}

void warnings_print_notices(const struct warnings *warnings)
{
	for (size_t i = 0; i < warnings->count; i++) {
		const struct warning *warning = &warnings->items[i];

		notice("%s%s%s", warning->message, *warning->remedy ? " " : "", warning->remedy);
	}
}

void warnings_print_json(struct json_printer *printer, const struct warnings *warnings)
{
	static const struct column columns[] = {
		{ "kind", NULL, COLUMN_TEXT },
		{ "message", NULL, COLUMN_TEXT },
		{ "remedy", NULL, COLUMN_TEXT },
	};
	CLEANUP(table_free) struct table table = { 0 };

	table_init(&table, columns, ARRAY_SIZE(columns));
	for (size_t i = 0; i < warnings->count; i++) {
		const struct warning *warning = &warnings->items[i];
		struct cell *cell = table_add_row(&table);

		*cell++ = cell_text(warning->kind);
		*cell++ = cell_text(warning->message);
		*cell++ = cell_text(warning->remedy);
	}
	json_print_tables(printer, "warnings", &table, 1);
}

static const char *modes_describe(uint32_t flags)
{
	if (flags & TRACE_EVENT_USER)
		return flags & TRACE_EVENT_KERNEL ? "user+kernel" : "user";
	return flags & TRACE_EVENT_KERNEL ? "kernel" : NULL;
}

/* The last column is for people only if the machine is hybrid. */
static void core_type_column_settle(struct table *table, const struct overview *overview)
{
	if (!overview->core_types.count)
		table->columns.items[table->columns.count - 1].title = NULL;
}

static void events_tabulate(struct table *table, const struct overview *overview)
{
	static const struct column columns[] = {
		{ "name", "Event", COLUMN_TEXT },
		{ "modes", "Modes", COLUMN_TEXT },
		{ "period", "Period", COLUMN_COUNT },
		{ "frequency_hz", "Hz", COLUMN_COUNT },
		{ "samples", "Samples", COLUMN_COUNT },
		{ "weight", "Weight", COLUMN_COUNT },
		{ "unit", "Unit", COLUMN_TEXT },
		{ "estimate", "Estimate", COLUMN_COUNT },
		{ "counted_percent", NULL, COLUMN_PERCENT },
		{ "enabled_ns", NULL, COLUMN_COUNT },
		{ "running_ns", NULL, COLUMN_COUNT },
		{ NULL, "Counted", COLUMN_TEXT },
		{ "core_types", NULL, COLUMN_TEXT },
		{ NULL, "Core types", COLUMN_TEXT },
	};
	static const struct column of_details[] = {
		{ "precise", "Precise", COLUMN_FLAG },
		{ "accesses", "Accesses", COLUMN_FLAG },
		{ "min_latency", NULL, COLUMN_COUNT },
		{ "branches", "Branches", COLUMN_FLAG },
	};
	bool has_details = overview_has_event(overview, TRACE_EVENT_PRECISE | TRACE_EVENT_ACCESSES |
								TRACE_EVENT_BRANCHES);

	table_init(table, columns, ARRAY_SIZE(columns));
	core_type_column_settle(table, overview);
	for (size_t i = 0; has_details && i < ARRAY_SIZE(of_details); i++)
		vec_push(&table->columns, of_details[i]);
	for (uint32_t i = 0; i < overview->nr_events; i++) {
		const struct event_overview *entry = &overview->events[i];
		const char *unit = entry->event.flags & TRACE_EVENT_NANOSECONDS ? "ns" : "events";
		struct cell *cell = table_add_row(table);

		*cell++ = cell_text(entry->event.name);
		*cell++ = cell_text(modes_describe(entry->event.flags));
		*cell++ = cell_nonzero(entry->event.period);
		*cell++ = cell_nonzero(entry->event.frequency_hz);
		*cell++ = cell_number(entry->samples);
		*cell++ = cell_measured(entry->weight);
		*cell++ = cell_text(entry->described ? unit : NULL);
		*cell++ = cell_measured(overview_estimate(entry, entry->weight));
		*cell++ = cell_counted(entry);
		*cell++ = cell_nonzero(entry->times.enabled_ns);
		*cell++ = cell_measured(entry->times.enabled_ns ? entry->times.running_ns :
								  TRACE_UNKNOWN);
		if (trace_times_are_uncounted(&entry->times))
			*cell = cell_text("not counted");
		else if (entry->times.enabled_ns)
			*cell = table_keep(table,
					   xasprintf("%s of the time",
						     text_percent(cell_counted(entry).real).text));
		cell[1] = cell_text(entry->event.core_types);
		cell[2] = cell[1].present ? cell[1] : cell_text("all");
		if (!has_details)
			continue;
		cell[3] = cell_number(!!(entry->event.flags & TRACE_EVENT_PRECISE));
		cell[4] = cell_number(!!(entry->event.flags & TRACE_EVENT_ACCESSES));
		cell[5] = cell_nonzero(entry->event.min_latency);
		cell[6] = cell_number(!!(entry->event.flags & TRACE_EVENT_BRANCHES));
	}
}

static void cpus_tabulate(struct table *table, const struct overview *overview)
{
	static const struct column columns[] = {
		{ "cpu", "CPU", COLUMN_ID },
		{ "samples", "Read", COLUMN_COUNT },
		{ "taken", "Taken", COLUMN_COUNT },
		{ "stored", "Stored", COLUMN_COUNT },
		{ "lost", "Lost", COLUMN_COUNT },
		{ "filtered", "Filtered", COLUMN_COUNT },
		{ "throttles", "Throttles", COLUMN_COUNT },
		{ "throttled_ns", "Throttled", COLUMN_DURATION },
		{ "handler_ns", "In handler", COLUMN_DURATION },
		{ "offline_ns", NULL, COLUMN_COUNT },
		{ "core_type", "Core type", COLUMN_TEXT },
	};

	table_init(table, columns, ARRAY_SIZE(columns));
	core_type_column_settle(table, overview);
	for (size_t i = 0; i < overview->cpus.count; i++) {
		const struct cpu_overview *cpu = &overview->cpus.items[i];
		struct cell *cell = table_add_row(table);

		*cell++ = cell_number(cpu->totals.cpu);
		*cell++ = cell_number(cpu->samples);
		*cell++ = cell_measured(cpu->totals.taken);
		*cell++ = cell_measured(cpu->totals.stored);
		*cell++ = cell_measured(cpu->totals.lost);
		*cell++ = cell_measured(cpu->totals.filtered);
		*cell++ = cell_measured(cpu->totals.throttles);
		*cell++ = cell_measured(cpu->totals.throttled_ns);
		*cell++ = cell_measured(cpu->totals.handler_ns);
		*cell++ = cell_measured(cpu->offline_ns);
		*cell++ = cell_text(core_map_find(&overview->core_types, cpu->totals.cpu));
	}
}

static void core_types_tabulate(struct table *table, const struct overview *overview)
{
	static const struct column columns[] = {
		{ "name", "Type", COLUMN_TEXT },
		{ "cpu_list", "CPUs", COLUMN_TEXT },
	};

	table_init(table, columns, ARRAY_SIZE(columns));
	vec_for_each(type, &overview->core_types) {
		struct cell *cell = table_add_row(table);

		*cell++ = cell_text(type->name);
		*cell = table_keep(table, cpus_format(&type->cpus));
	}
}

static void damage_tabulate(struct table *table, const struct overview *overview)
{
	static const char *const kinds[] = {
		[TRACE_DAMAGE_CORRUPT] = "corrupt",
		[TRACE_DAMAGE_MISSING] = "missing",
		[TRACE_DAMAGE_CUT] = "cut",
		[TRACE_DAMAGE_TRAILING] = "trailing",
	};
	static const struct column columns[] = {
		{ "kind", NULL, COLUMN_TEXT },
		{ "offset", NULL, COLUMN_COUNT },
		{ "bytes", NULL, COLUMN_COUNT },
	};

	table_init(table, columns, ARRAY_SIZE(columns));
	for (size_t i = 0; i < overview->damage.count; i++) {
		const struct trace_damage *damage = &overview->damage.items[i];
		struct cell *cell = table_add_row(table);

		*cell++ = cell_text(kinds[damage->kind]);
		*cell++ = cell_number(damage->offset);
		*cell++ = cell_nonzero(damage->size);
	}
}

static void figure_print(struct json_printer *printer, const char *key, uint64_t figure)
{
	json_print_cell(printer, key, COLUMN_COUNT, cell_measured(figure));
}

static void string_print(struct json_printer *printer, const char *key, const char *text)
{
	json_print_cell(printer, key, COLUMN_TEXT, cell_text(text));
}

static void wait_print(struct json_printer *printer, const char *key,
		       const struct overview *overview, uint32_t event)
{
	figure_print(printer, key,
		     overview->session.waits ? overview->events[event].weight : TRACE_UNKNOWN);
}

void overview_print_json_head(struct json_printer *printer, const struct overview *overview,
			      const struct stack_ends *ends, const struct warnings *warnings)
{
	CLEANUP(table_free) struct table events = { 0 }, core_types = { 0 };

	string_print(printer, "backend", overview_backend(overview));
	string_print(printer, "source", overview_source(overview));
	json_print_cell(printer, "complete", COLUMN_FLAG, cell_number(overview->complete));
	figure_print(printer, "samples", overview->all.samples);
	figure_print(printer, "lost", overview->all.totals.lost);
	figure_print(printer, "throttles", overview->all.totals.throttles);
	figure_print(printer, "duration_ns", overview->duration_ns);
	string_print(printer, "command", overview->session.command);
	if (overview->session.preset && *overview->session.preset)
		string_print(printer, "preset", overview->session.preset);
	events_tabulate(&events, overview);
	json_print_tables(printer, "events", &events, 1);
	json_print_cell(printer, "has_bandwidth", COLUMN_FLAG,
			cell_number(overview->has_bandwidth));
	wait_print(printer, "blocked_ns", overview, TRACE_WAIT_BLOCKED);
	wait_print(printer, "runnable_ns", overview, TRACE_WAIT_RUNNABLE);
	figure_print(printer, "paused_ns", overview->paused_ns);
	overview_print_json_moments(printer, overview);
	core_types_tabulate(&core_types, overview);
	json_print_tables(printer, "core_types", &core_types, 1);
	overview_print_json_stacks(printer, overview, ends);
	warnings_print_json(printer, warnings);
}

/* Empty if the trace does not say. */
static struct short_text start_format(const struct overview *overview)
{
	time_t seconds = (time_t)(overview->session.start_unix_ns / NS_PER_S);
	struct short_text result = { "" };
	struct tm utc;

	if (seconds && gmtime_r(&seconds, &utc))
		strftime(result.text, sizeof(result.text), "%Y-%m-%dT%H:%M:%SZ", &utc);
	return result;
}

void overview_print_json(FILE *out, const struct overview *overview,
			 const struct warnings *warnings)
{
	const struct trace_session *session = &overview->session;
	CLEANUP(table_free) struct table cpus = { 0 };
	CLEANUP(table_free) struct table damage = { 0 };
	struct json_printer printer = { .out = out };

	overview_print_json_head(&printer, overview, &overview->stacks, warnings);
	string_print(&printer, "started", start_format(overview).text);
	string_print(&printer, "host", session->host);
	string_print(&printer, "kernel", session->kernel);
	string_print(&printer, "cpu_model", session->cpu_model);
	string_print(&printer, "pmu", session->pmu);
	string_print(&printer, "sep_version", session->sep_version);
	string_print(&printer, "driver_version", session->driver_version);
	json_print_cell(
		&printer, "system_wide", COLUMN_FLAG,
		cell_measured(overview->has_session ? session->system_wide : TRACE_UNKNOWN));
	string_print(&printer, "pids", session->pids);
	string_print(&printer, "cgroup", session->cgroup);
	string_print(&printer, "cpu_list", session->cpus);
	figure_print(&printer, "command_status", overview->end.command_status);
	figure_print(&printer, "taken", overview->all.totals.taken);
	figure_print(&printer, "filtered", overview->all.totals.filtered);
	figure_print(&printer, "handler_ns", overview->all.totals.handler_ns);
	figure_print(&printer, "collector_cpu_ns", overview->end.collector_cpu_ns);
	figure_print(&printer, "format_version", overview->extent.version);
	figure_print(&printer, "bytes", overview->extent.bytes);
	figure_print(&printer, "blocks", overview->extent.blocks);
	cpus_tabulate(&cpus, overview);
	json_print_tables(&printer, "cpus", &cpus, 1);
	damage_tabulate(&damage, overview);
	json_print_tables(&printer, "damage", &damage, 1);
	if (overview->has_bandwidth)
		overview_print_json_bandwidth(&printer, overview);
	json_print_finish(&printer);
}

/* Prints nothing for what the trace does not say. */
static void fact_print(FILE *out, const char *label, const char *text)
{
	if (text && *text)
		plain_print_line(out, "  %-11s %s", label, text);
}

static void measure_print(FILE *out, const char *label, uint64_t figure,
			  struct short_text (*format)(uint64_t), const char *after)
{
	if (figure == TRACE_UNKNOWN)
		fact_print(out, label, "not measured");
	else
		plain_print_line(out, "  %-11s %s%s", label, format(figure).text, after);
}

static void recording_print(FILE *out, const struct overview *overview)
{
	const struct trace_session *session = &overview->session;
	CLEANUP_FREE char *target = overview_describe_target(overview);
	CLEANUP_FREE char *method = overview_describe_method(overview);
	CLEANUP_FREE char *stacks = overview_describe_stacks(overview, &overview->stacks);

	plain_print_heading(out, "Recording");
	fact_print(out, "Of", target);
	fact_print(out, "Through", method);
	fact_print(out, "Preset", session->preset);
	fact_print(out, "Stacks", stacks);
	fact_print(out, "CPUs", session->cpus);
	fact_print(out, "Started", start_format(overview).text);
	measure_print(out, "Duration", overview->duration_ns, text_duration,
		      overview->has_end ? "" : " up to the last sample");
	if (overview->paused_ns)
		measure_print(out, "Paused", overview->paused_ns, text_duration, "");
	if (overview->nr_suspends)
		measure_print(out, "Suspended", overview->suspended_ns, text_duration, "");
	if (overview->end.command_status != TRACE_UNKNOWN)
		measure_print(out, "Exit status", overview->end.command_status, text_count, "");
	fact_print(out, "sep", session->sep_version);
	fact_print(out, "Driver", session->driver_version);
	if (!overview->has_session)
		return;
	fputc('\n', out);
	plain_print_heading(out, "Machine");
	fact_print(out, "Host", session->host);
	fact_print(out, "Kernel", session->kernel);
	fact_print(out, "Processor", session->cpu_model);
	fact_print(out, "PMU", session->pmu);
}

static void health_print(FILE *out, const struct overview *overview)
{
	const char *state = overview->has_end ? "complete" : "incomplete";
	CLEANUP_FREE char *file = xasprintf(
		"%s in %" PRIu64 " %s, format version %u", text_bytes(overview->extent.bytes).text,
		overview->extent.blocks, plural(overview->extent.blocks, "block", "blocks"),
		overview->extent.version);

	if (overview->nr_damaged)
		state = overview->has_end ? "damaged" : "incomplete and damaged";
	plain_print_heading(out, "Health");
	fact_print(out, "Trace", state);
	fact_print(out, "File", file);
	measure_print(out, "Samples", overview->all.samples, text_count, "");
	measure_print(out, "Lost", overview->all.totals.lost, text_count,
		      overview->complete ? "" : " in what could be read");
	if (overview->session.waits)
		measure_print(out, "Waits", overview_waits(overview), text_count, " spans");
	measure_print(out, "Handler", overview->all.totals.handler_ns, text_duration,
		      " of CPU time");
	measure_print(out, "Collector", overview->end.collector_cpu_ns, text_duration,
		      " of CPU time");
}

static void section_print(FILE *out, const char *heading, const struct table *table)
{
	if (!table_rows(table))
		return;
	fputc('\n', out);
	plain_print_heading(out, "%s", heading);
	plain_print_table(out, table);
}

void overview_print_text(FILE *out, const struct overview *overview,
			 const struct warnings *warnings)
{
	CLEANUP(table_free) struct table events = { 0 };
	CLEANUP(table_free) struct table cpus = { 0 };
	CLEANUP(table_free) struct table core_types = { 0 };

	recording_print(out, overview);
	core_types_tabulate(&core_types, overview);
	section_print(out, "Core types", &core_types);
	events_tabulate(&events, overview);
	section_print(out, "Events", &events);
	overview_print_moments(out, overview, true);
	if (overview->has_bandwidth)
		overview_print_bandwidth(out, overview);
	fputc('\n', out);
	health_print(out, overview);
	cpus_tabulate(&cpus, overview);
	section_print(out, "Samples on each CPU (- was not measured)", &cpus);
	warnings_print_text(out, warnings->items, warnings->count);
}
