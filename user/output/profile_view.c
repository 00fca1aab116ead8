// SPDX-License-Identifier: MIT
#include "output/profile_view.h"

#include "analyze/calls.h"
#include "output/csv.h"
#include "output/plain.h"

/* A tree may have millions of rows, so programs get them in tables of this many. */
#define ROWS_AT_ONCE 1024

static const char *const shape_words[] = { "flat", "callers", "callees", "tree" };

/* The sections of a view, one for each event. */
struct listing {
	struct profile_section *sections;
	struct rows *rows; /* for each section that has its own */
	uint32_t count;
};

static const char *unit_of(bool of_waits, uint64_t count)
{
	return of_waits ? plural(count, "span", "spans") : plural(count, "sample", "samples");
}

static void section_fill(struct profile_section *section, struct rows *own,
			 const struct profile_view *view, uint32_t event)
{
	const struct profile *profile = view->profile;
	double least_weight = ceil((double)section->event.weight * view->least_percent / 100);

	if (view->shape == SHAPE_TREE)
		section->omitted =
			calls_list_tree(own, profile, event, view->limit, (uint64_t)least_weight);
	else if (view->shape == SHAPE_CALLERS)
		calls_list_callers(own, profile, view->focus, event);
	else if (view->shape == SHAPE_CALLEES)
		calls_list_callees(own, profile, view->focus, event);
	if (view->focus)
		section->focus = calls_of_focus(profile, view->focus, event);
	vec_for_each(row, view->shape == SHAPE_FLAT ? &profile->rows : own)
		if (row->key.event == event && !section->count++)
			section->rows = row;
	section->shown = MIN(section->count, view->limit);
	section->omitted += section->count - section->shown;
}

static bool event_is_unmeasured(const struct profile_view *view, const struct event_overview *entry)
{
	const struct filter *filter = view->profile->request.filter;

	if (!filter || entry->samples || !trace_event_is_partial(&entry->event))
		return false;
	vec_for_each(type, &view->overview->core_types)
		if (trace_event_covers(&entry->event, type) &&
		    filter_allows_cpus(filter, &type->cpus))
			return false;
	return true;
}

/* A trace without events still gets one section, for the keys of its CSV. */
static struct listing listing_create(const struct profile_view *view)
{
	struct listing listing = { .count = MAX(view->nr_events, 1) };

	listing.sections = xcalloc(listing.count, sizeof(*listing.sections));
	listing.rows = xcalloc(listing.count, sizeof(*listing.rows));
	for (uint32_t i = 0; i < listing.count; i++) {
		struct profile_section *section = &listing.sections[i];
		uint32_t event = view->first_event + i;

		section->shape = view->shape;
		section->by = view->profile->request.by;
		section->has_totals = profile_has_totals(view->profile);
		section->is_merged = view->profile->request.is_merged;
		section->of_waits = view->profile->request.of_waits;
		section->event = view->overview->events[event];
		section->event.samples = view->profile->events[event].all.samples;
		section->event.weight = view->profile->events[event].all.weight;
		section->core_types = &view->overview->core_types;
		section->unmeasured = event_is_unmeasured(view, &section->event);
		section_fill(section, &listing.rows[i], view, event);
	}
	return listing;
}

static void listing_free(struct listing *listing)
{
	for (uint32_t i = 0; i < listing->count; i++)
		vec_free(&listing->rows[i]);
	free(listing->rows);
	free(listing->sections);
}

/* Takes the next rows from the section. */
static void section_take(struct table *table, struct profile_section *section)
{
	struct profile_section part = *section;

	part.shown = MIN(section->shown, ROWS_AT_ONCE);
	profile_tabulate(table, &part);
	if (!part.shown)
		return;
	section->rows += part.shown;
	section->shown -= part.shown;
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
	bool is_partial = trace_event_is_partial(event);
	const char *only = "";

	if (trace_times_are_uncounted(&entry->times)) {
		plain_print_heading(out, "%s: not counted", event->name);
		return;
	}
	if (trace_times_are_partial(&entry->times))
		turns = xasprintf(" (%scounted %s of the time)",
				  entry->has_uneven_turns ? "" : "scaled: ",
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
	plain_print_heading(
		out, "%s: %s %s%s%s%s%s%s", event->name, text_count(entry->samples).text,
		plural(entry->samples, "sample", "samples"), total, turns ? turns : "", only,
		is_partial ? ", only on core type " : "", is_partial ? event->core_types : "");
}

static void waits_heading_print(FILE *out, const struct event_overview *entry)
{
	plain_print_heading(out, "%s: %s in %s %s", entry->event.name,
			    entry->weight == TRACE_UNKNOWN ? "an unknown time" :
							     text_duration(entry->weight).text,
			    text_count(entry->samples).text,
			    plural(entry->samples, "span", "spans"));
}

static void rest_print(FILE *out, const struct profile_section *section)
{
	uint64_t count = section->omitted;
	struct amount rest = { 0 };

	for (size_t i = section->shown; i < section->count; i++)
		amount_add(&rest, section->rows[i].self);
	if (count && section->shape == SHAPE_FLAT && rest.samples)
		plain_print_line(out, "  ... and %s in %s more %s (%s %s). --limit all shows them.",
				 text_share(rest.weight, section->event.weight).text,
				 text_count(count).text, plural(count, "row", "rows"),
				 text_count(rest.samples).text,
				 unit_of(section->of_waits, rest.samples));
	else if (count)
		plain_print_line(out, "  ... and %s more %s. --limit all shows them.",
				 text_count(count).text, plural(count, "row", "rows"));
}

static void focus_print(FILE *out, const struct profile_view *view,
			const struct profile_section *section)
{
	CLEANUP_FREE char *name = profile_row_label(view->focus->row);
	const struct call_sum *sum = &section->focus;

	plain_print_line(out, "%s of %s, in %s: total %s (%s %s), self %s.",
			 view->shape == SHAPE_CALLERS ? "Callers" : "Callees", name,
			 view->focus->row->key.module->name,
			 text_share(sum->total.weight, section->event.weight).text,
			 text_count(sum->total.samples).text,
			 unit_of(section->of_waits, sum->total.samples),
			 text_share(sum->self.weight, section->event.weight).text);
	if (section->count)
		plain_print_line(out, "Share is of that total, and Total of the event.");
}

static void section_print(FILE *out, const struct profile_view *view,
			  const struct profile_section *section)
{
	CLEANUP(table_free) struct table table = { 0 };

	fputc('\n', out);
	if (section->unmeasured) {
		plain_print_heading(out, "%s: not measured on these CPUs",
				    section->event.event.name);
		return;
	}
	(section->of_waits ? waits_heading_print : section_heading_print)(out, &section->event);
	if (view->focus)
		focus_print(out, view, section);
	if (section->count) {
		profile_tabulate(&table, section);
		profile_table_label(&table, section, view->wide);
		plain_print_table(out, &table);
	}
	rest_print(out, section);
}

/* What passed the filter, of the view's events together. */
static struct profile_event events_sum(const struct profile_view *view)
{
	struct profile_event sum = { 0 };

	for (uint32_t i = 0; i < view->nr_events; i++) {
		const struct profile_event *event = &view->profile->events[view->first_event + i];

		sum.all.samples += event->all.samples;
		sum.inlined_samples += event->inlined_samples;
		for (size_t end = 0; end < NR_STACK_ENDS; end++)
			sum.stacks.samples[end] += event->stacks.samples[end];
	}
	return sum;
}

/* NULL without a filter. */
static char *selection_describe(const struct profile_view *view)
{
	uint64_t passed = events_sum(view).all.samples, all = 0;
	CLEANUP_FREE char *options = NULL;

	if (!view->profile->request.filter)
		return NULL;
	options = filter_describe(view->profile->request.filter, UINT32_MAX);
	for (uint32_t i = 0; i < view->nr_events; i++)
		all += view->overview->events[view->first_event + i].samples;
	return xasprintf("Filtered by %s: %s of %s %s (%s). Shares are of these.", options,
			 text_count(passed).text, text_count(all).text,
			 unit_of(view->profile->request.of_waits, all),
			 text_share(passed, all).text);
}

/* Those that text has before its tables. */
static void warnings_of_trace(struct warnings *warnings, const struct profile_view *view)
{
	const struct filter *filter = view->profile->request.filter;

	if (!view->health)
		warnings_of_health(warnings, view->overview);
	for (size_t i = 0; view->health && i < view->health->count; i++)
		warnings_add(warnings, view->health->items[i].kind, view->health->items[i].remedy,
			     "%s", view->health->items[i].message);
	for (size_t i = 0; filter && i < filter->terms.count; i++)
		if (!filter->terms.items[i].matched)
			warnings_add(warnings, "unmatched", "", "No sample matches --%s %s.",
				     filter_words[filter->terms.items[i].kind],
				     filter->terms.items[i].text);
}

static void warnings_of_rows(struct warnings *warnings, const struct profile_view *view)
{
	struct profile_event sum = events_sum(view);

	if (profile_has_totals(view->profile) && !view->without_rows)
		warnings_of_stacks(warnings, view->overview, &sum.stacks);
	warnings_of_names(warnings, view->profile);
}

void profile_traces_add(struct table *table, const char *name, const struct overview *overview)
{
	static const struct column columns[] = {
		{ "file", NULL, COLUMN_TEXT },	   { "host", NULL, COLUMN_TEXT },
		{ "complete", NULL, COLUMN_FLAG }, { "samples", NULL, COLUMN_COUNT },
		{ "lost", NULL, COLUMN_COUNT },	   { "duration_ns", NULL, COLUMN_COUNT },
	};
	struct cell *cell;

	if (!table->columns.count)
		table_init(table, columns, ARRAY_SIZE(columns));
	cell = table_add_row(table);
	*cell++ = cell_text(name);
	*cell++ = cell_text(overview->session.host);
	*cell++ = cell_number(overview->complete);
	*cell++ = cell_number(overview->all.samples);
	*cell++ = cell_measured(overview->all.totals.lost);
	*cell++ = cell_measured(overview->duration_ns);
}

static void traces_title_print(FILE *out, const struct profile_view *view)
{
	const struct overview *sum = view->overview;
	const char *command = sum->session.command;
	bool timed = sum->duration_ns != TRACE_UNKNOWN;

	plain_print_heading(out, "Profile of %zu traces%s%s", table_rows(view->traces),
			    *command ? " of " : "", command);
	plain_print_line(out, "%s %s%s%s%s.", text_count(sum->all.samples).text,
			 plural(sum->all.samples, "sample", "samples"),
			 sum->complete && !sum->all.totals.lost ? ", none lost" : "",
			 timed ? "; the longest took " : "",
			 timed ? text_duration(sum->duration_ns).text : "");
}

static void hints_print(FILE *out, const struct profile_view *view)
{
	uint32_t others = insights_offered(view->overview) & ~view->insights;

	if (view->overview->has_bandwidth && !view->with_bandwidth)
		plain_print_line(out, "The trace has memory bandwidth too: --bandwidth shows it.");
	if (overview_waits(view->overview) && !view->profile->request.of_waits && !view->with_waits)
		plain_print_line(out,
				 "The trace has the waits of its threads too: --waits shows them.");
	for (size_t i = 0; i < NR_INSIGHTS; i++)
		if (others & INSIGHT_BIT(i))
			plain_print_line(out, "The trace has %s too: --%s shows them.",
					 insight_texts[i].data, insight_texts[i].word);
}

static void preface_print(FILE *out, const struct profile_view *view)
{
	struct profile_event sum = events_sum(view);
	CLEANUP_FREE char *selection = selection_describe(view);
	bool of_waits = view->profile->request.of_waits;
	CLEANUP_FREE char *stacks = overview_describe_stacks(view->overview, &sum.stacks);

	if (view->traces)
		traces_title_print(out, view);
	else
		profile_print_title(out, view->overview);
	if (selection)
		plain_print_line(out, "%s", selection);
	if (stacks && !view->without_rows)
		plain_print_line(out, "Stacks: %s.", stacks);
	if (sum.inlined_samples && !view->profile->request.inlined)
		plain_print_line(out, "%s of the %s are in inlined code: --inline names it.",
				 text_share(sum.inlined_samples, sum.all.samples).text,
				 unit_of(of_waits, 2));
	hints_print(out, view);
}

void profile_print_head(FILE *out, const struct profile_view *view)
{
	CLEANUP(warnings_free) struct warnings before = { 0 };

	preface_print(out, view);
	warnings_of_trace(&before, view);
	warnings_print_text(out, before.items, before.count);
	overview_print_moments(out, view->overview, false);
}

void profile_print_tables(FILE *out, const struct profile_view *view)
{
	CLEANUP(listing_free) struct listing listing = listing_create(view);

	for (uint32_t i = 0; (view->overview->all.samples || view->profile->request.of_waits) &&
			     i < view->nr_events;
	     i++)
		section_print(out, view, &listing.sections[i]);
}

void profile_print_notes(FILE *out, const struct profile_view *view)
{
	CLEANUP(warnings_free) struct warnings after = { 0 };

	warnings_of_rows(&after, view);
	warnings_print_text(out, after.items, after.count);
}

void profile_print_text(FILE *out, const struct profile_view *view)
{
	profile_print_head(out, view);
	profile_print_tables(out, view);
	profile_print_notes(out, view);
}

void profile_print_notices(const struct profile_view *view)
{
	CLEANUP(warnings_free) struct warnings warnings = { 0 };
	CLEANUP_FREE char *selection = selection_describe(view);

	if (selection)
		notice("%s", selection);
	warnings_of_trace(&warnings, view);
	warnings_of_rows(&warnings, view);
	warnings_print_notices(&warnings);
}

void profile_print_csv(FILE *out, const struct profile_view *view)
{
	CLEANUP(listing_free) struct listing listing = listing_create(view);
	bool begun = false;

	for (uint32_t i = 0; i < listing.count; i++) {
		for (; !begun || listing.sections[i].shown; begun = true) {
			CLEANUP(table_free) struct table table = { 0 };

			section_take(&table, &listing.sections[i]);
			if (!begun)
				csv_print_keys(out, &table);
			csv_print_rows(out, &table);
		}
	}
	fflush(out);
	profile_print_notices(view);
}

static void filters_print_json(struct json_printer *printer, const struct filter *filter)
{
	static const struct column columns[] = {
		{ "kind", NULL, COLUMN_TEXT },
		{ "value", NULL, COLUMN_TEXT },
	};
	CLEANUP(table_free) struct table table = { 0 };

	table_init(&table, columns, ARRAY_SIZE(columns));
	for (size_t i = 0; filter && i < filter->terms.count; i++) {
		struct cell *cell = table_add_row(&table);

		*cell++ = cell_text(filter_words[filter->terms.items[i].kind]);
		*cell++ = cell_text(filter->terms.items[i].text);
	}
	json_print_tables(printer, "filters", &table, 1);
}

static void bases_print_json(struct json_printer *printer, const struct profile_view *view,
			     const struct listing *listing)
{
	static const struct column columns[] = {
		{ "event", NULL, COLUMN_TEXT },
		{ "samples", NULL, COLUMN_COUNT },
		{ "weight", NULL, COLUMN_COUNT },
		{ "function_samples", NULL, COLUMN_COUNT },
		{ "function_weight", NULL, COLUMN_COUNT },
	};
	CLEANUP(table_free) struct table table = { 0 };

	table_init(&table, columns, ARRAY_SIZE(columns));
	for (uint32_t i = 0; i < view->nr_events; i++) {
		const struct profile_section *section = &listing->sections[i];
		struct cell *cell = table_add_row(&table);

		*cell++ = cell_text(section->event.event.name);
		if (section->unmeasured)
			continue;
		*cell++ = cell_number(section->event.samples);
		*cell++ = cell_measured(section->event.weight);
		if (!view->focus)
			continue;
		*cell++ = cell_number(section->focus.total.samples);
		*cell++ = cell_measured(section->focus.total.weight);
	}
	json_print_tables(printer, "selected", &table, 1);
}

static void rows_print_json(struct json_printer *printer, struct listing *listing)
{
	uint64_t omitted = 0, left = 0;

	for (uint32_t i = 0; i < listing->count; i++) {
		omitted += listing->sections[i].omitted;
		left += listing->sections[i].shown;
	}
	json_print_cell(printer, "omitted_rows", COLUMN_COUNT, cell_number(omitted));
	if (!left)
		json_print_tables(printer, "rows", NULL, 0);
	for (uint32_t i = 0; i < listing->count; i++) {
		while (listing->sections[i].shown && !ferror(printer->out)) {
			CLEANUP(table_free) struct table table = { 0 };

			section_take(&table, &listing->sections[i]);
			left -= table_rows(&table);
			json_print_stream(printer, "rows", &table, !left);
		}
	}
}

/* more has further warnings. */
static void head_print_json(struct json_printer *printer, const struct profile_view *view,
			    const struct warnings *more)
{
	CLEANUP(warnings_free) struct warnings warnings = { 0 };
	struct profile_event sum = events_sum(view);

	warnings_of_trace(&warnings, view);
	vec_for_each(warning, more)
		warnings_add(&warnings, warning->kind, warning->remedy, "%s", warning->message);
	warnings_of_rows(&warnings, view);
	overview_print_json_head(printer, view->overview, &sum.stacks, &warnings);
	if (view->traces)
		json_print_tables(printer, "traces", view->traces, 1);
	filters_print_json(printer, view->profile->request.filter);
}

void profile_print_sheet_json(FILE *out, const struct profile_view *view, const struct sheet *sheet)
{
	struct json_printer printer = { .out = out };

	head_print_json(&printer, view, &sheet->warnings);
	sheet_print_json(&printer, sheet);
	json_print_finish(&printer);
}

void profile_print_json(FILE *out, const struct profile_view *view)
{
	CLEANUP(listing_free) struct listing listing = listing_create(view);
	CLEANUP_FREE char *function = view->focus ? profile_row_label(view->focus->row) : NULL;
	struct json_printer printer = { .out = out };

	head_print_json(&printer, view, &(struct warnings){ 0 });
	bases_print_json(&printer, view, &listing);
	json_print_cell(&printer, "view", COLUMN_TEXT, cell_text(shape_words[view->shape]));
	json_print_cell(&printer, "function", COLUMN_TEXT, cell_text(function));
	json_print_cell(&printer, "by", COLUMN_TEXT,
			cell_text(profile_by_words[view->profile->request.by]));
	rows_print_json(&printer, &listing);
	json_print_finish(&printer);
}
