// SPDX-License-Identifier: MIT
/* sep list: the events and metrics that have names, and which of them this machine can count. */
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "analyze/phrases.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "events/catalog.h"
#include "events/formula.h"
#include "events/machine.h"
#include "events/metrics.h"
#include "events/units.h"
#include "output/csv.h"
#include "output/json.h"
#include "output/plain.h"

enum {
	NAME,
	KIND,
	CODE,
	COUNTABLE,
	BACKENDS,
	NOTE,
	DESCRIPTION,
	ONLY_CORE_TYPES
};

static const struct column columns[] = {
	[NAME] = { "name", NULL, COLUMN_TEXT },
	[KIND] = { "kind", NULL, COLUMN_TEXT },
	[CODE] = { "code", NULL, COLUMN_TEXT },
	[COUNTABLE] = { "countable", NULL, COLUMN_FLAG },
	[BACKENDS] = { "backends", NULL, COLUMN_TEXT },
	[NOTE] = { "note", NULL, COLUMN_TEXT },
	[DESCRIPTION] = { "description", NULL, COLUMN_TEXT },
	[ONLY_CORE_TYPES] = { "core_types", NULL, COLUMN_TEXT },
};

/* After those of enum catalog_kind. */
#define KIND_METRIC (CATALOG_FILE + 1)

static const struct {
	const char *word, *heading;
} kinds[] = {
	[CATALOG_GENERIC] = { "generic", "Generic events" },
	[CATALOG_UNCORE] = { "uncore", "Uncore and free-running events" },
	[CATALOG_VENDOR] = { "vendor", "Vendor events" },
	[CATALOG_FILE] = { "file", "Events from event files" },
	[KIND_METRIC] = { "metric", "Metrics" },
};

struct listing {
	struct cpu_model cpu;
	struct event_machine machine;
	const char *pattern; /* NULL for all */
	struct table tables[ARRAY_SIZE(kinds)];
};

static bool has_pmu(const struct listing *listing)
{
	return listing->machine.perf_has_pmu || listing->machine.driver_has_pmu;
}

/* A kind's word, or its plural. */
static bool is_kind(const char *pattern, size_t kind)
{
	size_t length = strlen(kinds[kind].word);

	return !strncasecmp(pattern, kinds[kind].word, length) &&
	       (!pattern[length] || !strcasecmp(pattern + length, "s"));
}

static bool is_wanted(const char *pattern, size_t kind, const char *name, const char *description)
{
	CLEANUP_FREE char *dotted = NULL;

	if (!pattern)
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (is_kind(pattern, i))
			return i == kind;
	dotted = xstrdup(pattern);
	for (char *colon = dotted; (colon = strchr(colon, ':'));)
		*colon = '.';
	if (strpbrk(pattern, "*?["))
		return !fnmatch(dotted, name, FNM_CASEFOLD);
	return strcasestr(name, dotted) || strcasestr(name, pattern) ||
	       strcasestr(description, pattern);
}

/* NULL if the pattern leaves it out. The name must outlive the listing. */
static struct cell *row_add(struct listing *listing, size_t kind, const char *name,
			    const char *description)
{
	struct table *table = &listing->tables[kind];
	struct cell *row;

	if (!is_wanted(listing->pattern, kind, name, description))
		return NULL;
	row = table_add_row(table);
	row[NAME] = cell_text(name);
	row[KIND] = cell_text(kinds[kind].word);
	row[COUNTABLE] = cell_number(false);
	row[DESCRIPTION] = table_keep(table, xstrdup(description));
	return row;
}

/* Says who can count the events, or else why nobody can. Takes the error. */
static void row_judge(struct listing *listing, size_t kind, struct cell *row,
		      const struct event_list *events, struct error *error)
{
	if (error) {
		row[NOTE] = table_keep(&listing->tables[kind], TAKE(error->cause));
		error_destroy(error);
		return;
	}
	row[BACKENDS] =
		cell_text(event_machine_backends(&listing->machine, events->items, events->count));
	row[COUNTABLE] = cell_number(row[BACKENDS].present);
	if (row[BACKENDS].present)
		row[NOTE] = cell_text(events->items->perf_only);
	else if (events->items->precise && has_pmu(listing))
		row[NOTE] = cell_text(events->items->is_ibs ? "needs IBS" : "needs PEBS");
	else if (event_is_fraction(events->items) && has_pmu(listing))
		row[NOTE] = cell_text("needs the metrics register");
	else if (events->items->unit == SEP_UNIT_CORE)
		row[NOTE] = cell_text("needs a PMU");
	else
		row[NOTE] = cell_text("no back end has its counter");
}

static char *terms_format(const char *pmu, uint64_t code, uint64_t extra)
{
	if (!extra)
		return xasprintf("%s/config=%#" PRIx64 "/", pmu, code);
	return xasprintf("%s/config=%#" PRIx64 ",config1=%#" PRIx64 "/", pmu, code, extra);
}

static char *hybrid_codes_format(const struct event *event)
{
	char *list = NULL;

	for (enum core_type type = 0; type < CORE_TYPES; type++) {
		const struct event_code *code = &event->codes[type];
		CLEANUP_FREE char *terms =
			terms_format(core_type_name(type), code->code, code->extra);

		if (event_covers(event, type))
			phrase_append(&list, ",", "cpu_%s", terms);
	}
	return list;
}

/* What -e takes for the same event, or NULL. */
static char *code_format(const struct event *event, const struct cpu_model *cpu)
{
	const char *pmu = "cpu";

	/* No code says that its samples have accesses. */
	if (event->access && !event->extra)
		return NULL;
	if (!event_covers(event, CORE_TYPES))
		return hybrid_codes_format(event);
	if (event->unit == SEP_UNIT_CORE && !event->extra)
		return event->code ? xasprintf("r%04" PRIx64, event->code) : NULL;
	if (!unit_is_programmable(event->unit))
		return NULL;
	if (event->unit != SEP_UNIT_CORE)
		pmu = unit_of_kind(event->unit, cpu)->name;
	return terms_format(pmu, event->code, event->extra);
}

static void event_list_one(struct listing *listing, const struct catalog_entry *entry)
{
	struct cell *row = row_add(listing, entry->kind, entry->name, entry->description);
	CLEANUP(event_list_free) struct event_list events = { 0 };
	char *code;

	if (!row)
		return;
	row_judge(listing, entry->kind, row, &events,
		  event_list_parse_for(&events, entry->name, &listing->cpu));
	code = events.count ? code_format(events.items, &listing->cpu) : NULL;
	if (code)
		row[CODE] = table_keep(&listing->tables[entry->kind], code);
	if (events.count && events.items->is_partial)
		row[ONLY_CORE_TYPES] =
			table_keep(&listing->tables[entry->kind], event_coverage(events.items));
}

static void metric_list_one(struct listing *listing, const struct metric_set *set,
			    const struct metric *metric, const struct event_list *events)
{
	CLEANUP_FREE char *description =
		xasprintf("Of the set %s: %s%s%s", set->name, metric->title,
			  *metric->unit ? ", in " : "", metric->unit);
	struct cell *row = row_add(listing, KIND_METRIC, metric->name, description);
	struct event_list inputs = { 0 };

	if (!row)
		return;
	vec_for_each(index, &metric->inputs)
		vec_push(&inputs, events->items[*index]);
	if (inputs.count)
		row_judge(listing, KIND_METRIC, row, &inputs, NULL);
	row[CODE] = table_keep(&listing->tables[KIND_METRIC], xstrdup(metric->formula->text));
	vec_free(&inputs);
}

/* A set of which this CPU has nothing gets one row, which says so. */
static void metric_set_list(struct listing *listing, const struct metric_set *set)
{
	CLEANUP(event_list_free) struct event_list events = { 0 };
	CLEANUP(metric_list_free) struct metric_list metrics = { 0 };
	struct error *error = metric_list_parse_for(&metrics, &events, set->name, &listing->cpu);
	struct cell *row =
		error ? row_add(listing, KIND_METRIC, set->name, set->description) : NULL;

	for (size_t i = 0; !error && i < metrics.count; i++)
		metric_list_one(listing, set, &metrics.items[i], &events);
	if (row)
		row_judge(listing, KIND_METRIC, row, &events, error);
	else
		error_destroy(error);
}

static void description_print(const char *text)
{
	const size_t width = 74;

	while (*(text += strspn(text, " "))) {
		const char *blank = strlen(text) > width ? memrchr(text, ' ', width + 1) : NULL;
		size_t length = blank ? (size_t)(blank - text) : strlen(text);

		plain_print_line(stdout, "      %.*s", (int)length, text);
		text += length;
	}
}

static void row_print(const struct cell *row)
{
	const struct cell *types = &row[ONLY_CORE_TYPES];

	plain_print_line(stdout, "  %-48s [%s%s%s]%s%s", row[NAME].text,
			 row[BACKENDS].present ? row[BACKENDS].text : "not here",
			 row[NOTE].present ? ": " : "", row[NOTE].present ? row[NOTE].text : "",
			 types->present ? " only on core type " : "",
			 types->present ? types->text : "");
	if (row[DESCRIPTION].present)
		description_print(row[DESCRIPTION].text);
}

static void text_print(const struct listing *listing)
{
	bool is_first = true;

	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		const struct table *table = &listing->tables[kind];

		if (!table_rows(table))
			continue;
		if (!is_first)
			putchar('\n');
		is_first = false;
		plain_print_heading(stdout, "%s", kinds[kind].heading);
		for (size_t i = 0; i < table_rows(table); i++)
			row_print(table_row(table, i));
	}
	if (listing->cpu.core_types)
		puts("\nThis CPU is hybrid. An event counts on each core type that has it;\n"
		     "cpu_core/EVENT/ and cpu_atom/EVENT/ keep it to one.");
	if (!has_pmu(listing))
		puts("\nThis machine has no PMU, so it samples only cpu-clock and task-clock.\n"
		     "'sep record' samples cpu-clock in place of cycles.");
}

static void json_print(const struct listing *listing)
{
	struct json_printer printer = { .out = stdout };

	json_print_cell(&printer, "pmu", COLUMN_FLAG, cell_number(has_pmu(listing)));
	json_print_cell(&printer, "driver", COLUMN_FLAG, cell_number(listing->machine.has_driver));
	json_print_tables(&printer, "events", listing->tables, KIND_METRIC);
	json_print_tables(&printer, "metrics", &listing->tables[KIND_METRIC], 1);
	json_print_finish(&printer);
}

static void csv_print(const struct listing *listing)
{
	csv_print_keys(stdout, listing->tables);
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++)
		csv_print_rows(stdout, &listing->tables[kind]);
}

static const char *const format_words[] = { "text", "json", "csv", NULL };
static void (*const format_printers[])(const struct listing *) = { text_print, json_print,
								   csv_print };

#define OPTION_EVENT_FILE OPTION_LONG_ONLY

static struct error *option_apply(void *format, int key, const char *value)
{
	if (key == OPTION_EVENT_FILE)
		return event_file_load(value);
	return options_choose("--format", value, format_words, format);
}

static const struct option_spec options[] = {
	{ 'f', "format", "FORMAT", "text (the default), json or csv" },
	{ OPTION_EVENT_FILE, "event-file", "PATH",
	  "more names, from a file or folder of perfmon or\npmu-events JSON" },
	{ 0 },
};

static const struct command_spec command = {
	.name = "list",
	.usage = "[OPTIONS] [PATTERN]",
	.about =
		"Show the events that -e takes and the metrics that -M takes, and which back ends\n"
		"can count them here. PATTERN is a part of a name or description, a glob for whole\n"
		"names, or a kind: generic, uncore, vendor, file or metric.",
	.notes =
		"Add :u or :k to an event for user or kernel mode only, :p for precise samples, and\n"
		"/period=N/ or /freq=N/ for a rate of its own.\n"
		"Raw codes are like r01c2 or cpu/event=0xc2,umask=1/.",
	.options = options,
	.max_operands = 1,
	.apply = option_apply,
};

int command_list(int argc, char **argv)
{
	CLEANUP_CATALOG struct catalog catalog = { 0 };
	struct listing listing = { .cpu = cpu_model_detect() };
	struct operands operands;
	size_t rows = 0;
	int format = 0;
	struct error *error = options_parse(&command, argc, argv, &format, &operands);

	if (error || operands.helped)
		return error_report(error);
	catalog = catalog_load(&listing.cpu);
	listing.machine = event_machine_detect();
	listing.pattern = operands.words[0];
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++)
		table_init(&listing.tables[kind], columns, ARRAY_SIZE(columns));
	vec_for_each(entry, &catalog)
		event_list_one(&listing, entry);
	for (const struct metric_set *set = metric_sets; set->name; set++)
		metric_set_list(&listing, set);
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++)
		rows += table_rows(&listing.tables[kind]);
	if (rows)
		format_printers[format](&listing);
	else
		error = error_remedy(error_create("no event matches '%s'", listing.pattern),
				     "Try a shorter pattern, or none.");
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++)
		table_free(&listing.tables[kind]);
	return error_report(error);
}
