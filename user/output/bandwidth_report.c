// SPDX-License-Identifier: MIT
#include "output/bandwidth_report.h"

#include <string.h>

#include "output/csv.h"
#include "output/overview_view.h"
#include "output/plain.h"
#include "output/profile_table.h"
#include "output/traffic_view.h"

static size_t rows_shown(const struct profile_view *view)
{
	return MIN(view->profile->rows.count, view->limit);
}

static void rows_tabulate(struct table *table, const struct profile_view *view)
{
	struct profile_section section = {
		.by = view->profile->request.by,
		.event = view->phases->high,
		.core_types = &view->overview->core_types,
		.rows = view->profile->rows.items,
		.shown = rows_shown(view),
	};

	profile_tabulate(table, &section);
	profile_table_add_phases(table, section.rows, view->phases);
	profile_table_label(table, &section, view->wide);
}

static void histogram_tabulate(struct table *table, const struct timeline *timeline)
{
	static const struct column columns[] = {
		{ "from_mb_s", NULL, COLUMN_REAL },
		{ "to_mb_s", NULL, COLUMN_REAL },
		{ NULL, "From", COLUMN_COUNT },
		{ NULL, "To", COLUMN_COUNT },
		{ "time_ns", "Time", COLUMN_DURATION },
		{ "percent", "Share", COLUMN_PERCENT },
		{ NULL, "", COLUMN_BAR },
	};
	uint64_t all_ns = figure_add(timeline->high_ns, timeline->low_ns);

	table_init(table, columns, ARRAY_SIZE(columns));
	for (size_t i = 0; i < timeline->nr_bins; i++) {
		double from = (double)i * timeline->bin_mb_s, to = from + timeline->bin_mb_s;
		struct cell *cell = table_add_row(table);

		*cell++ = cell_real(from);
		*cell++ = cell_real(to);
		*cell++ = cell_number((uint64_t)fmin(from, 0x1p63));
		*cell++ = cell_number((uint64_t)fmin(to, 0x1p63));
		*cell++ = cell_number(timeline->bins_ns[i]);
		*cell++ = cell_percent(timeline->bins_ns[i], all_ns);
		*cell++ = cell_percent(timeline->bins_ns[i], all_ns);
	}
}

static struct cell level_cell(const struct timeline *timeline)
{
	return cell_real(timeline->is_steady ? NAN : timeline->high_mb_s);
}

static void report_warn(struct warnings *warnings, const struct profile_view *view)
{
	const struct timeline *timeline = view->profile->request.timeline;
	const struct trace_session *session = &view->overview->session;

	if (timeline->nr_long)
		warnings_add(
			warnings, "long-intervals",
			"It was stopped, reading a large file's names, or short of CPU time. For the last, give sep record a higher priority (nice).",
			"The collector read no counters for %s in all, in %s %s. That time counts in the average, but not in the histogram or the rows.",
			text_duration(timeline->long_ns).text, text_count(timeline->nr_long).text,
			plural(timeline->nr_long, "stretch", "stretches"));
	if (timeline->is_steady)
		warnings_add(
			warnings, "steady", "--high sets a level all the same.",
			"The bandwidth was steady, so it points to no code. The rows are those of the whole time.");
	else if (timeline->spans.count && !timeline->high_ns)
		warnings_add(warnings, "level", "Give --high less, or leave it out.",
			     "The bandwidth never reached %s MB/s.",
			     text_real(timeline->high_mb_s).text);
	else if (timeline->spans.count && !timeline->low_ns)
		warnings_add(warnings, "level", "Give --high more, or leave it out.",
			     "The bandwidth was never under %s MB/s, so it points to no code.",
			     text_real(timeline->high_mb_s).text);
	if (view->overview->has_session && !session->system_wide)
		warnings_add(
			warnings, "partial", "sep record -a --bandwidth samples everything.",
			"The traffic is the whole machine's, but only some processes were sampled: others may have caused it.");
	if (view->phases->excess > 0)
		warnings_add(
			warnings, "estimate", "",
			"A row's share of the extra traffic is an estimate, from how much more it ran while the bandwidth was high. The hardware does not say whose traffic it is.");
	warnings_of_names(warnings, view->profile);
}

static void rows_print(FILE *out, const struct profile_view *view)
{
	const struct timeline *timeline = view->profile->request.timeline;
	const struct event_overview *high = &view->phases->high;
	uint64_t omitted = view->profile->rows.count - rows_shown(view);
	CLEANUP(table_free) struct table table = { 0 };

	fputc('\n', out);
	if (timeline->is_steady)
		plain_print_heading(out, "What ran");
	else
		plain_print_heading(out, "What ran at %s MB/s or more: %s, or %s of the time",
				    text_real(timeline->high_mb_s).text,
				    text_duration(timeline->high_ns).text,
				    text_share(timeline->high_ns,
					       figure_add(timeline->high_ns, timeline->low_ns))
					    .text);
	plain_print_line(out, "%s %s%s%s, without the idle task's.", text_count(high->samples).text,
			 plural(high->samples, "sample", "samples"), high->event.name ? " of " : "",
			 high->event.name ?: "");
	if (!view->profile->rows.count)
		return;
	rows_tabulate(&table, view);
	plain_print_table(out, &table);
	if (omitted)
		plain_print_line(out, "  ... and %s more %s. --limit all shows them.",
				 text_count(omitted).text, plural(omitted, "row", "rows"));
}

void bandwidth_print_text(FILE *out, const struct profile_view *view)
{
	const struct timeline *timeline = view->profile->request.timeline;
	CLEANUP(warnings_free) struct warnings health = { 0 }, notes = { 0 };
	CLEANUP(table_free) struct table histogram = { 0 };

	profile_print_title(out, view->overview);
	warnings_of_health(&health, view->overview);
	warnings_of_bandwidth(&health, view->overview);
	warnings_print_text(out, health.items, health.count);
	overview_print_moments(out, view->overview, false);
	overview_print_bandwidth(out, view->overview);
	if (timeline->nr_bins) {
		fputc('\n', out);
		plain_print_heading(out, "Time by bandwidth, in MB/s");
		histogram_tabulate(&histogram, timeline);
		plain_print_table(out, &histogram);
	}
	if (timeline->high_ns)
		rows_print(out, view);
	report_warn(&notes, view);
	warnings_print_text(out, notes.items, notes.count);
}

static void warnings_gather(struct warnings *warnings, const struct profile_view *view)
{
	warnings_of_health(warnings, view->overview);
	warnings_of_bandwidth(warnings, view->overview);
	report_warn(warnings, view);
}

/* CSV has one header, so the sections share a table with the columns of them all. */

static size_t column_find(struct table *table, const struct column *column)
{
	for (size_t i = 0; i < table->columns.count; i++)
		if (!strcmp(table->columns.items[i].key, column->key))
			return i;
	vec_push(&table->columns, *column);
	return table->columns.count - 1;
}

static void sections_print(FILE *out, const char *const *names, const struct table *sections,
			   size_t count)
{
	CLEANUP(table_free) struct table all = { 0 };

	table_init(&all, &(struct column){ "section", NULL, COLUMN_TEXT }, 1);
	for (size_t i = 0; i < count; i++)
		vec_for_each(column, &sections[i].columns)
			if (column->key)
				column_find(&all, column);
	csv_print_keys(out, &all);
	for (size_t i = 0; i < count; i++) {
		for (size_t row = 0; row < table_rows(&sections[i]); row++) {
			const struct cell *from = table_row(&sections[i], row);
			struct cell *cells = table_add_row(&all);

			cells[0] = cell_text(names[i]);
			vec_for_each(column, &sections[i].columns) {
				if (column->key)
					cells[column_find(&all, column)] = *from;
				from++;
			}
			csv_print_rows(out, &all);
			all.cells.count = 0;
		}
	}
}

void bandwidth_print_csv(FILE *out, const struct profile_view *view)
{
	static const char *const names[] = { "summary", "histogram", "high", "row" };
	static const struct column level_columns[] = {
		{ "from_mb_s", NULL, COLUMN_REAL },
		{ "time_ns", NULL, COLUMN_DURATION },
	};
	CLEANUP(warnings_free) struct warnings warnings = { 0 };
	struct table sections[ARRAY_SIZE(names)];
	struct cell *level;

	overview_tabulate_traffic(&sections[0], view->overview, true, true);
	histogram_tabulate(&sections[1], view->profile->request.timeline);
	table_init(&sections[2], level_columns, ARRAY_SIZE(level_columns));
	level = table_add_row(&sections[2]);
	level[0] = level_cell(view->profile->request.timeline);
	level[1] = cell_number(view->profile->request.timeline->high_ns);
	rows_tabulate(&sections[3], view);
	sections_print(out, names, sections, ARRAY_SIZE(sections));
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		table_free(&sections[i]);
	fflush(out);
	warnings_gather(&warnings, view);
	warnings_print_notices(&warnings);
}

void bandwidth_print_json(FILE *out, const struct profile_view *view)
{
	const struct timeline *timeline = view->profile->request.timeline;
	CLEANUP(warnings_free) struct warnings warnings = { 0 };
	CLEANUP(table_free) struct table histogram = { 0 }, rows = { 0 };
	struct json_printer printer = { .out = out };

	warnings_gather(&warnings, view);
	overview_print_json_head(&printer, view->overview, &view->overview->stacks, &warnings);
	overview_print_json_bandwidth(&printer, view->overview);
	histogram_tabulate(&histogram, timeline);
	json_print_tables(&printer, "histogram", &histogram, 1);
	json_print_cell(&printer, "steady", COLUMN_FLAG, cell_number(timeline->is_steady));
	json_print_cell(&printer, "high_mb_s", COLUMN_REAL, level_cell(timeline));
	json_print_cell(&printer, "high_ns", COLUMN_COUNT, cell_number(timeline->high_ns));
	json_print_cell(&printer, "low_ns", COLUMN_COUNT, cell_number(timeline->low_ns));
	json_print_cell(&printer, "long_ns", COLUMN_COUNT, cell_measured(timeline->long_ns));
	json_print_cell(&printer, "by", COLUMN_TEXT,
			cell_text(profile_by_words[view->profile->request.by]));
	json_print_cell(&printer, "omitted_rows", COLUMN_COUNT,
			cell_number(view->profile->rows.count - rows_shown(view)));
	rows_tabulate(&rows, view);
	json_print_tables(&printer, "rows", &rows, 1);
	json_print_finish(&printer);
}
