// SPDX-License-Identifier: MIT
/* A comparison as text, CSV and JSON. */
#include "analyze/phrases.h"
#include "diff/view.h"
#include "output/csv.h"
#include "output/overview_view.h"
#include "output/plain.h"

static const struct column columns[] = {
	{ NULL, "Change", COLUMN_FIGURE },	   { NULL, "Verdict", COLUMN_TEXT },
	{ NULL, "Before", COLUMN_FIGURE },	   { NULL, "After", COLUMN_FIGURE },
	{ NULL, "Samples", COLUMN_FIGURE },	   { NULL, "Module", COLUMN_TEXT },
	{ NULL, "Function", COLUMN_TEXT },	   { "function", NULL, COLUMN_TEXT },
	{ "module", NULL, COLUMN_TEXT },	   { "verdict", NULL, COLUMN_TEXT },
	{ "change", NULL, COLUMN_REAL },	   { "before_samples", NULL, COLUMN_COUNT },
	{ "before_weight", NULL, COLUMN_COUNT },   { "before_percent", NULL, COLUMN_PERCENT },
	{ "after_samples", NULL, COLUMN_COUNT },   { "after_weight", NULL, COLUMN_COUNT },
	{ "after_percent", NULL, COLUMN_PERCENT }, { "p_value", NULL, COLUMN_REAL },
	{ "adjusted_p_value", NULL, COLUMN_REAL },
};

#define FUNCTION_COLUMN 6

static bool is_by_module(const struct comparison *comparison)
{
	return comparison->sides[0].profile->request.by == PROFILE_BY_MODULE;
}

static struct short_text estimate_text(const struct comparison *comparison, double estimate)
{
	uint64_t whole = (uint64_t)fmin(round(estimate), 0x1p63);

	if (comparison_event(comparison, 0)->event.flags & TRACE_EVENT_NANOSECONDS)
		return text_duration(whole);
	return text_count(whole);
}

struct short_text diff_figure_text(const struct comparison *comparison, double figure)
{
	return comparison->is_absolute ? estimate_text(comparison, figure) : text_percent(figure);
}

struct short_text diff_size_text(const struct comparison *comparison, double size)
{
	struct short_text result;

	if (comparison->is_absolute)
		snprintf(result.text, sizeof(result.text), "%c%.30s", size < 0 ? '-' : '+',
			 estimate_text(comparison, fabs(size)).text);
	else
		snprintf(result.text, sizeof(result.text), "%+.2f", size);
	return result;
}

char *diff_describe_side(const struct comparison *comparison, size_t side)
{
	const struct overview *overview = comparison->sides[side].overview;
	const struct noise_base *base = &comparison->bases[side];
	const struct event_overview *event = comparison_event(comparison, side);
	bool is_time = event->event.flags & TRACE_EVENT_NANOSECONDS;
	uint64_t estimate = overview_estimate(event, base->all.weight);
	CLEANUP_FREE char *target = overview_describe_target(overview);
	char *text = xasprintf("%s: %s %s of %s", comparison->sides[side].name,
			       text_count(base->all.samples).text,
			       plural(base->all.samples, "sample", "samples"), event->event.name);

	if (estimate != TRACE_UNKNOWN)
		phrase_append(&text, " ", "(about %s %s)",
			      (is_time ? text_duration : text_count)(estimate).text,
			      is_time ? "of CPU time" : "events");
	if (overview->duration_ns != TRACE_UNKNOWN)
		phrase_append(&text, " ", "in %s", text_duration(overview->duration_ns).text);
	phrase_append(&text, ", ", "from %s", target);
	return text;
}

static void row_add(struct table *table, const struct diff_view *view, const struct change *row)
{
	const struct comparison *comparison = view->comparison;
	struct cell *cell = table_add_row(table);
	const char *name = row->match->name;

	*cell++ = table_keep(table, xstrdup(diff_size_text(comparison, row->size).text));
	*cell++ = cell_text(change_verdict(row));
	for (size_t side = 0; side < 2; side++) {
		double figure = comparison_figure(comparison, side, row->amounts[side]);

		*cell++ = table_keep(table, xstrdup(diff_figure_text(comparison, figure).text));
	}
	*cell++ = table_keep(table, xasprintf("%s > %s", text_count(row->amounts[0].samples).text,
					      text_count(row->amounts[1].samples).text));
	*cell++ = cell_text(row->match->module);
	*cell++ = view->wide || !name ? cell_text(name) : table_keep(table, name_shorten(name));
	*cell++ = cell_text(name);
	*cell++ = cell_text(row->match->module);
	*cell++ = cell_text(change_verdict(row));
	*cell++ = cell_real(row->size);
	for (size_t side = 0; side < 2; side++) {
		*cell++ = cell_number(row->amounts[side].samples);
		*cell++ = cell_measured(row->amounts[side].weight);
		*cell++ = cell_real(comparison_percent(comparison, side, row->amounts[side]));
	}
	*cell++ = cell_real(row->p_value);
	*cell++ = cell_real(row->adjusted_p_value);
}

static void rows_tabulate(struct table *table, const struct diff_view *view)
{
	const struct changes *rows = &view->comparison->rows;

	table_init(table, columns, ARRAY_SIZE(columns));
	if (is_by_module(view->comparison))
		table->columns.items[FUNCTION_COLUMN].title = NULL;
	for (size_t i = 0; i < MIN(rows->count, view->limit); i++)
		row_add(table, view, &rows->items[i]);
}

static uint64_t real_count(const struct comparison *comparison)
{
	uint64_t count = 0;

	vec_for_each(row, &comparison->rows)
		count += row->is_real;
	return count;
}

static void findings_print(FILE *out, const struct comparison *comparison)
{
	const char *noun = is_by_module(comparison) ? "module" : "function";
	uint64_t real = real_count(comparison), all = comparison->rows.count;

	if (real)
		plain_print_heading(out, "%s of %s %s%s changed by more than sampling noise",
				    text_count(real).text, text_count(all).text, noun,
				    plural(all, "", "s"));
	else
		plain_print_heading(out, "No %s changed by more than sampling noise, of %s", noun,
				    text_count(all).text);
	plain_print_line(out, "%s%s.",
			 comparison->is_absolute ? "Figures are estimates of the event" :
						   "Figures are shares, and changes are in points",
			 comparison->of_totals ? ", with callees" : "");
}

void diff_print_text(FILE *out, const struct diff_view *view)
{
	const struct comparison *comparison = view->comparison;
	const struct filter *filter = comparison->sides[0].profile->request.filter;
	CLEANUP(table_free) struct table table = { 0 };
	uint64_t omitted;

	for (size_t side = 0; side < 2; side++) {
		CLEANUP_FREE char *text = diff_describe_side(comparison, side);

		plain_print_line(out, "%s %s", side ? "After: " : "Before:", text);
	}
	if (filter) {
		CLEANUP_FREE char *options = filter_describe(filter, UINT32_MAX);

		plain_print_line(out, "Both are filtered by %s.", options);
	}
	warnings_print_text(out, comparison->warnings.items, comparison->warnings.count);
	fputc('\n', out);
	findings_print(out, comparison);
	rows_tabulate(&table, view);
	plain_print_table(out, &table);
	omitted = comparison->rows.count - table_rows(&table);
	if (omitted)
		plain_print_line(out, "  ... and %s more %s. --limit all shows them.",
				 text_count(omitted).text, plural(omitted, "row", "rows"));
	fputc('\n', out);
	plain_print_line(out, "Noise is judged by %s, at %g for all rows together (Holm).",
			 comparison->is_absolute ? "an exact binomial test" : "Fisher's exact test",
			 comparison->alpha);
	plain_print_line(out, "Runs also differ for other reasons: repeat one to see by how much.");
}

void diff_print_csv(FILE *out, const struct diff_view *view)
{
	CLEANUP(table_free) struct table table = { 0 };

	rows_tabulate(&table, view);
	csv_print_keys(out, &table);
	csv_print_rows(out, &table);
	fflush(out);
	warnings_print_notices(&view->comparison->warnings);
}

static void sides_print_json(struct json_printer *printer, const struct comparison *comparison)
{
	static const struct column side_columns[] = {
		{ "file", NULL, COLUMN_TEXT },	   { "command", NULL, COLUMN_TEXT },
		{ "complete", NULL, COLUMN_FLAG }, { "duration_ns", NULL, COLUMN_COUNT },
		{ "event", NULL, COLUMN_TEXT },	   { "samples", NULL, COLUMN_COUNT },
		{ "weight", NULL, COLUMN_COUNT },  { "estimate", NULL, COLUMN_COUNT },
	};
	CLEANUP(table_free) struct table table = { 0 };

	table_init(&table, side_columns, ARRAY_SIZE(side_columns));
	for (size_t side = 0; side < 2; side++) {
		const struct overview *overview = comparison->sides[side].overview;
		const struct event_overview *event = comparison_event(comparison, side);
		struct amount all = comparison->bases[side].all;
		struct cell *cell = table_add_row(&table);

		*cell++ = cell_text(comparison->sides[side].name);
		*cell++ = cell_text(overview->session.command);
		*cell++ = cell_number(overview->complete);
		*cell++ = cell_measured(overview->duration_ns);
		*cell++ = cell_text(event->event.name);
		*cell++ = cell_number(all.samples);
		*cell++ = cell_measured(all.weight);
		*cell++ = cell_measured(overview_estimate(event, all.weight));
	}
	json_print_tables(printer, "traces", &table, 1);
}

void diff_print_json(FILE *out, const struct diff_view *view)
{
	const struct comparison *comparison = view->comparison;
	CLEANUP(table_free) struct table table = { 0 };
	struct json_printer printer = { .out = out };

	rows_tabulate(&table, view);
	sides_print_json(&printer, comparison);
	warnings_print_json(&printer, &comparison->warnings);
	json_print_cell(&printer, "by", COLUMN_TEXT,
			cell_text(profile_by_words[comparison->sides[0].profile->request.by]));
	json_print_cell(&printer, "absolute", COLUMN_FLAG, cell_number(comparison->is_absolute));
	json_print_cell(&printer, "total", COLUMN_FLAG, cell_number(comparison->of_totals));
	json_print_cell(&printer, "alpha", COLUMN_REAL, cell_real(comparison->alpha));
	json_print_cell(&printer, "changed_rows", COLUMN_COUNT,
			cell_number(real_count(comparison)));
	json_print_cell(&printer, "omitted_rows", COLUMN_COUNT,
			cell_number(comparison->rows.count - table_rows(&table)));
	json_print_tables(&printer, "rows", &table, 1);
	json_print_finish(&printer);
}
