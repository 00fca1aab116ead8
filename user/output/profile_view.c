// SPDX-License-Identifier: MIT
#include "output/profile_view.h"

#include "output/csv.h"
#include "output/plain.h"
#include "output/profile_table.h"
#include "output/overview_view.h"

/* The rows of one event. */
struct section {
	const struct event_overview *event;
	const struct profile_row *rows;
	size_t count, shown;
};

static struct section section_find(const struct profile_view *view, uint32_t nth)
{
	uint32_t event = view->first_event + nth;
	struct section section = { .event = &view->overview->events[event] };

	for (size_t i = 0; i < view->profile->rows.count; i++) {
		const struct profile_row *row = &view->profile->rows.items[i];

		if (row->event == event && !section.count++)
			section.rows = row;
	}
	section.shown = MIN(section.count, view->limit);
	return section;
}

static void section_tabulate(struct table *table, const struct profile_view *view,
			     const struct section *section)
{
	profile_tabulate(table, view->profile->by, section->event, section->rows, section->shown);
}

void profile_print_title(FILE *out, const struct overview *overview)
{
	CLEANUP_FREE char *target = overview_describe_target(overview);
	CLEANUP_FREE char *method = overview_describe_method(overview);
	uint64_t samples = overview->all.samples;
	bool timed = overview->duration_ns != TRACE_UNKNOWN;

	plain_print_heading(out, "Profile of %s", target);
	plain_print_line(out, "%s %s%s%s%s, taken through %s.", text_count(samples).text,
			 plural(samples, "sample", "samples"), timed ? " in " : "",
			 timed ? text_duration(overview->duration_ns).text : "",
			 overview->complete && !overview->all.totals.lost ? ", none lost" : "",
			 method);
}

static void section_heading_print(FILE *out, const struct event_overview *entry)
{
	const struct trace_event *event = &entry->event;
	uint32_t modes = event->flags & (TRACE_EVENT_USER | TRACE_EVENT_KERNEL);
	bool is_time = event->flags & TRACE_EVENT_NANOSECONDS;
	uint64_t estimate = overview_estimate(entry, entry->weight);
	CLEANUP_FREE char *total = NULL;
	CLEANUP_FREE char *turns = NULL;
	const char *only = "";

	if (trace_times_are_uncounted(&entry->times)) {
		plain_print_heading(out, "%s: not counted", event->name);
		return;
	}
	if (trace_times_are_partial(&entry->times))
		turns = xasprintf(" (scaled: counted %s of the time)",
				  text_percent(cell_counted(entry).real).text);
	if (modes == TRACE_EVENT_USER)
		only = ", user mode only";
	else if (modes == TRACE_EVENT_KERNEL)
		only = ", kernel mode only";
	if (!entry->described || !estimate || estimate == TRACE_UNKNOWN)
		total = xstrdup("");
	else
		total = xasprintf(" for about %s %s",
				  (is_time ? text_duration : text_count)(estimate).text,
				  is_time ? "of CPU time" : "events");
	plain_print_heading(out, "%s: %s %s%s%s%s", event->name, text_count(entry->samples).text,
			    plural(entry->samples, "sample", "samples"), total, turns ? turns : "",
			    only);
}

static void rest_print(FILE *out, const struct section *section)
{
	uint64_t count = section->count - section->shown, samples = 0, weight = 0;

	for (size_t i = section->shown; i < section->count; i++) {
		samples += section->rows[i].samples;
		weight = figure_add(weight, section->rows[i].weight);
	}
	if (count)
		plain_print_line(out, "  ... and %s in %s more %s (%s %s). --limit all shows them.",
				 text_share(weight, section->event->weight).text,
				 text_count(count).text, plural(count, "row", "rows"),
				 text_count(samples).text, plural(samples, "sample", "samples"));
}

static void section_print(FILE *out, const struct profile_view *view, const struct section *section)
{
	CLEANUP(table_free) struct table table = { 0 };

	fputc('\n', out);
	section_heading_print(out, section->event);
	if (!section->count)
		return;
	section_tabulate(&table, view, section);
	profile_table_disambiguate(&table, section->rows);
	plain_print_table(out, &table);
	rest_print(out, section);
}

static void warnings_gather(struct warnings *warnings, const struct profile_view *view)
{
	warnings_of_health(warnings, view->overview);
	warnings_of_names(warnings, view->profile);
}

void profile_print_text(FILE *out, const struct profile_view *view)
{
	CLEANUP(warnings_free) struct warnings health = { 0 };
	CLEANUP(warnings_free) struct warnings names = { 0 };

	profile_print_title(out, view->overview);
	if (view->overview->has_bandwidth)
		plain_print_line(out, "The trace has memory bandwidth too: --bandwidth shows it.");
	warnings_of_health(&health, view->overview);
	warnings_print_text(out, health.items, health.count);
	for (uint32_t i = 0; view->overview->all.samples && i < view->nr_events; i++) {
		struct section section = section_find(view, i);

		section_print(out, view, &section);
	}
	warnings_of_names(&names, view->profile);
	warnings_print_text(out, names.items, names.count);
}

void profile_print_csv(FILE *out, const struct profile_view *view)
{
	CLEANUP(warnings_free) struct warnings warnings = { 0 };

	/* A trace without events still gets its line of keys. */
	for (uint32_t i = 0; i < MAX(view->nr_events, 1); i++) {
		CLEANUP(table_free) struct table table = { 0 };
		struct section section = section_find(view, i);

		section_tabulate(&table, view, &section);
		if (!i)
			csv_print_keys(out, &table);
		csv_print_rows(out, &table);
	}
	fflush(out);
	warnings_gather(&warnings, view);
	warnings_print_notices(&warnings);
}

void profile_print_json(FILE *out, const struct profile_view *view)
{
	CLEANUP_FREE struct table *tables = xcalloc(view->nr_events + 1, sizeof(*tables));
	CLEANUP(warnings_free) struct warnings warnings = { 0 };
	struct json_printer printer = { .out = out };
	uint64_t omitted = 0;

	for (uint32_t i = 0; i < view->nr_events; i++) {
		struct section section = section_find(view, i);

		section_tabulate(&tables[i], view, &section);
		omitted += section.count - section.shown;
	}
	warnings_gather(&warnings, view);
	overview_print_json_head(&printer, view->overview, &warnings);
	json_print_cell(&printer, "by", COLUMN_TEXT,
			cell_text(profile_by_words[view->profile->by]));
	json_print_cell(&printer, "omitted_rows", COLUMN_COUNT, cell_number(omitted));
	json_print_tables(&printer, "rows", tables, view->nr_events);
	json_print_finish(&printer);
	for (uint32_t i = 0; i < view->nr_events; i++)
		table_free(&tables[i]);
}
