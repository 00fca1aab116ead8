// SPDX-License-Identifier: MIT
#include "output/stat_view.h"

#include "collect/workload.h"
#include "count/units.h"
#include "output/csv.h"
#include "output/emon_rows.h"
#include "output/plain.h"
#include "output/stat_findings.h"
#include "output/stat_table.h"
#include "util/text.h"

const char *const stat_format_words[] = { "text", "csv", "json", "emon", NULL };
const char *const stat_by_words[] = { "machine", "socket", "core", "cpu", "core-type", NULL };

static char *target_describe(const struct run_plan *plan)
{
	CLEANUP_FREE char *command = plan->command ? workload_quote(plan->command) : NULL;
	CLEANUP_FREE char *pids = targets_format(&plan->targets);
	CLEANUP_FREE char *list = cpus_format(&plan->cpus);
	CLEANUP_FREE char *cpus =
		xasprintf("%s %s", plural(cpus_count(&plan->cpus), "CPU", "CPUs"), list);
	CLEANUP_FREE char *what = NULL;

	if (*pids)
		what = xasprintf("%s %s%s%s",
				 plural(plan->targets.pids.count, "process", "processes"), pids,
				 *list ? " on " : "", *list ? cpus : "");
	else if (plan->system_wide)
		what = xstrdup(*list ? cpus : "the whole machine");
	else
		return TAKE(command);
	return command ? xasprintf("%s, while running %s", what, command) : TAKE(what);
}

void stat_view_prepare(struct stat_view *view)
{
	view->target = target_describe(view->plan);
	view->json.out = view->out;
	view->widths = stat_table_widths();
}

void stat_view_free(struct stat_view *view)
{
	free(view->target);
	free(view->widths);
}

static struct stat_rows rows_since(const struct stat_view *view, const struct counting *counting,
				   uint64_t since_ns)
{
	return (struct stat_rows){
		.events = true,
		.metrics = true,
		.unsupported = view->format != STAT_TEXT,
		.topdown_inputs = view->format != STAT_TEXT,
		.has_some_cpus = cpus_count(&view->plan->cpus),
		.time_s = NAN,
		.seconds = (double)(counting->read_ns - since_ns) / NS_PER_S,
	};
}

static void json_head_print(struct stat_view *view, const struct counting *counting)
{
	static const struct column note_columns[] = {
		{ "text", NULL, COLUMN_TEXT },
		{ "remedy", NULL, COLUMN_TEXT },
	};
	static const struct column missing_columns[] = {
		{ "unit", NULL, COLUMN_TEXT },
		{ "socket", NULL, COLUMN_ID },
		{ "index", NULL, COLUMN_ID },
		{ "state", NULL, COLUMN_TEXT },
	};
	CLEANUP(table_free) struct table notes = { 0 }, missing = { 0 };

	table_init(&notes, note_columns, ARRAY_SIZE(note_columns));
	vec_for_each(note, &counting->notes) {
		struct cell *cell = table_add_row(&notes);

		*cell++ = cell_text((*note)->cause);
		*cell = cell_text((*note)->remedy);
	}
	table_init(&missing, missing_columns, ARRAY_SIZE(missing_columns));
	vec_for_each(unit, &counting->missing) {
		struct cell *cell = table_add_row(&missing);

		*cell++ = cell_text(unit_kind_name(unit->kind));
		*cell++ = cell_number(unit->socket);
		*cell++ = cell_number(unit->index);
		*cell = cell_text(unit_state_name(unit->state));
	}
	json_print_cell(&view->json, "target", COLUMN_TEXT, cell_text(view->target));
	json_print_cell(&view->json, "backend", COLUMN_TEXT,
			cell_text(counting->is_driver ? "driver" : "perf"));
	json_print_cell(&view->json, "by", COLUMN_TEXT, cell_text(stat_by_words[view->tally->by]));
	json_print_tables(&view->json, "notes", &notes, 1);
	json_print_tables(&view->json, "missing", &missing, 1);
}

static void csv_print(const struct stat_view *view, const struct table *table)
{
	if (!view->begun)
		csv_print_keys(view->out, table);
	csv_print_rows(view->out, table);
}

static void emon_print(struct stat_view *view, const struct count *counts, size_t count,
		       uint64_t elapsed_ns)
{
	if (emon_print_rows(view->out, &view->plan->events, counts, count, elapsed_ns) ||
	    view->has_told_of_turns)
		return;
	view->has_told_of_turns = true;
	notice("the events take turns on the counters, so their counts are estimates, scaled to the whole time.");
}

void stat_print_interval(struct stat_view *view, const struct counting *counting, bool is_last)
{
	struct stat_rows rows = rows_since(view, counting, counting->previous_ns);
	CLEANUP(table_free) struct table table = { 0 };

	if (view->format == STAT_EMON) {
		emon_print(view, counting->interval.items, counting->interval.count,
			   counting->read_ns - counting->previous_ns);
		return;
	}
	rows.time_s = (double)(counting->read_ns - counting->start_ns) / NS_PER_S;
	tally_interval(view->tally, counting);
	stat_tabulate(&table, view->tally, &rows);
	if (view->format == STAT_JSON) {
		if (!view->begun)
			json_head_print(view, counting);
		json_print_stream(&view->json, "intervals", &table, is_last);
	} else if (view->format == STAT_CSV) {
		csv_print(view, &table);
	} else {
		if (view->begun && table_rows(&table) > 1)
			fputc('\n', view->out);
		plain_print_stream(view->out, &table, view->widths, !view->begun);
	}
	view->begun = true;
}

static void json_totals_print(struct stat_view *view, const struct counting *counting,
			      struct stat_rows rows)
{
	CLEANUP(table_free) struct table events = { 0 }, metrics = { 0 };

	if (!view->begun) {
		json_head_print(view, counting);
		json_print_tables(&view->json, "intervals", NULL, 0);
	}
	rows.metrics = false;
	stat_tabulate(&events, view->tally, &rows);
	rows.metrics = true;
	rows.events = false;
	stat_tabulate(&metrics, view->tally, &rows);
	json_print_cell(&view->json, "seconds", COLUMN_REAL, cell_real(rows.seconds));
	json_print_tables(&view->json, "events", &events, 1);
	json_print_tables(&view->json, "metrics", &metrics, 1);
	stat_findings_print_json(view, rows.seconds);
	json_print_finish(&view->json);
}

static void unsupported_print(const struct stat_view *view, const struct counting *counting)
{
	const struct error *why = counting->why_lacking;
	CLEANUP_FREE char *names = NULL;

	vec_for_each(figure, &view->tally->figures) {
		CLEANUP_FREE char *before = NULL;

		if (figure->status != FIGURE_NOT_SUPPORTED)
			continue;
		before = names;
		names = xasprintf("%s%s%s", before ?: "", before ? ", " : "", figure->metric->name);
	}
	if (!names)
		return;
	plain_print_line(view->out, "Not supported here: %s.", names);
	if (why)
		plain_print_line(view->out, "  Reason: %s. %s", why->cause, why->remedy ?: "");
}

static void footnotes_print(const struct stat_view *view, const struct counting *counting)
{
	bool took_turns = false, disturbed = false, uncounted = false;

	vec_for_each(figure, &view->tally->figures) {
		took_turns |= figure->status == FIGURE_COUNTED && figure->counted_percent < 100;
		uncounted |= figure->status == FIGURE_NOT_COUNTED;
		disturbed |= figure->status == FIGURE_DISTURBED;
	}
	if (took_turns)
		plain_print_line(
			view->out,
			"A value that was counted for part of the time is an estimate, scaled to all of it.");
	if (uncounted)
		plain_print_line(
			view->out,
			"What is not counted had no turn on a counter: count for longer, or fewer events.");
	if (disturbed)
		plain_print_line(
			view->out,
			"A disturbed counter was reprogrammed by something else, or stopped. That time is left out.");
	vec_for_each(event, view->tally->events) {
		CLEANUP_FREE char *types = event_coverage(event);

		if (*types && !event->is_topdown_input)
			plain_print_line(
				view->out,
				"%s covers only the core type %s: other CPUs were not measured for it.",
				event->name, types);
	}
	unsupported_print(view, counting);
}

void stat_print_totals(struct stat_view *view, const struct counting *counting)
{
	struct stat_rows rows = rows_since(view, counting, counting->start_ns);
	CLEANUP(table_free) struct table table = { 0 };

	if (view->format == STAT_EMON) {
		if (!view->plan->interval_ns)
			emon_print(view, counting->total.items, counting->total.count,
				   counting->read_ns - counting->start_ns);
		return;
	}
	tally_total(view->tally, counting);
	if (view->format == STAT_JSON) {
		json_totals_print(view, counting, rows);
		return;
	}
	stat_tabulate(&table, view->tally, &rows);
	if (view->format == STAT_CSV) {
		csv_print(view, &table);
		return;
	}
	fputc('\n', view->out);
	plain_print_heading(view->out, "Counts of %s", view->target);
	plain_print_line(view->out, "%s, through %s.",
			 text_duration(counting->read_ns - counting->start_ns).text,
			 counting->is_driver ? "the driver" : "perf");
	fputc('\n', view->out);
	plain_print_table(view->out, &table);
	fputc('\n', view->out);
	footnotes_print(view, counting);
	stat_findings_print(view, rows.seconds);
}
