// SPDX-License-Identifier: MIT
/* What sep report --topdown and --metrics show: each core type's whole, and then its rows. */
#include <string.h>

#include "analyze/phrases.h"
#include "output/overview_view.h"
#include "output/sheet.h"

#define ROWS_SHOWN 15

/* The metrics of one core type, or of all. */
struct scope {
	const struct metric_sums *sums;
	const char *core_types;
	uint32_t clock; /* the event that ranks the rows */
	/* Beside the keys of all scopes. NULL where this one has none. */
	const struct sampled_metric *metrics[TRACE_MAX_METRICS];
};

struct layout {
	bool is_topdown, wide;
	/* One metric for each key. Those of top-down are in the order of the tree. */
	const struct sampled_metric *keys[TRACE_MAX_METRICS];
	size_t nr_keys;
	VEC(struct scope) scopes;
	size_t nr_noisy; /* rows and wholes that are shown */
};

/* A scope's figures for one row. */
struct reading {
	struct estimate estimates[TRACE_MAX_METRICS]; /* beside the keys */
	double margin; /* the widest on level 1 */
	bool is_noisy;
	enum topdown_node bound;
	double percent[TOPDOWN_NODES];
};

static bool node_is_part(enum topdown_node node)
{
	return node != TOPDOWN_NODES && topdown_nodes[node].parent != TOPDOWN_NODES;
}

static const char *node_key(enum topdown_node node)
{
	return node == TOPDOWN_NODES ? NULL : topdown_nodes[node].names[CORE_TYPES];
}

static size_t key_find(struct layout *layout, const struct sampled_metric *metric)
{
	for (size_t i = 0; i < layout->nr_keys; i++)
		if (!strcmp(layout->keys[i]->key, metric->key))
			return i;
	layout->keys[layout->nr_keys] = metric;
	return layout->nr_keys++;
}

static void layout_add(struct layout *layout, const struct metric_sums *sums,
		       const struct sampled_metric *metric)
{
	struct scope *scope = NULL;

	vec_for_each(known, &layout->scopes)
		if (!strcmp(known->core_types, metric->core_types))
			scope = known;
	if (!scope) {
		vec_push(&layout->scopes,
			 (struct scope){ sums, metric->core_types, .clock = TRACE_MAX_EVENTS });
		scope = &layout->scopes.items[layout->scopes.count - 1];
	}
	scope->metrics[key_find(layout, metric)] = metric;
	for (uint32_t i = 0; i < metric->stated->nr_inputs; i++)
		scope->clock = MIN(scope->clock, metric->stated->inputs[i]);
}

static void layout_plan(struct layout *layout, const struct metric_sums *sums)
{
	for (enum topdown_node node = 0; node <= TOPDOWN_NODES; node++)
		vec_for_each(metric, &sums->metrics)
			if (metric->node == node && layout->is_topdown == (node < TOPDOWN_NODES))
				layout_add(layout, sums, metric);
}

static void reading_take(struct reading *reading, const struct layout *layout,
			 const struct scope *scope, uint32_t row)
{
	static const struct estimate absent = { NAN, NAN, false };
	struct estimate nodes[TOPDOWN_NODES];

	reading->margin = NAN;
	reading->is_noisy = false;
	for (size_t i = 0; i < TOPDOWN_NODES; i++)
		nodes[i] = absent;
	for (size_t i = 0; i < layout->nr_keys; i++) {
		const struct sampled_metric *metric = scope->metrics[i];
		struct estimate *estimate = &reading->estimates[i];

		*estimate = metric ? metric_estimate(scope->sums, metric, row) : absent;
		if (!metric)
			continue;
		if (layout->is_topdown)
			nodes[metric->node] = *estimate;
		if (layout->is_topdown && !node_is_part(metric->node))
			reading->margin = fmax(reading->margin, estimate->margin);
		reading->is_noisy |= estimate->is_noisy && !node_is_part(metric->node);
	}
	reading->bound = estimates_bound(nodes, reading->percent);
}

static struct cell cell_estimate(struct table *table, const struct sampled_metric *metric,
				 struct estimate estimate)
{
	bool is_percent = !strcmp(metric->stated->unit, "%");

	if (isnan(estimate.value))
		return (struct cell){ 0 };
	if (estimate.is_noisy && is_percent)
		return table_keep(table, xasprintf("~%.1f%%", estimate.value));
	return table_keep(table,
			  xasprintf("%s%s", estimate.is_noisy ? "~" : "",
				    (is_percent ? text_percent : text_real)(estimate.value).text));
}

static struct cell cell_margin(struct table *table, double margin, int decimals)
{
	return isnan(margin) ? (struct cell){ 0 } :
			       table_keep(table, xasprintf("%.*f", decimals, margin));
}

static struct cell cell_sentence(struct table *table, const struct reading *reading)
{
	return reading->bound == TOPDOWN_NODES ?
		       (struct cell){ 0 } :
		       table_keep(table, topdown_sentence(reading->percent));
}

static char *heading_make(const char *subject, const struct scope *scope)
{
	return xasprintf("%s%s%s", subject, *scope->core_types ? ", on core type " : "",
			 scope->core_types);
}

static void whole_add(struct sheet *sheet, const struct layout *layout, const struct scope *scope,
		      const struct reading *whole)
{
	static const struct column columns[] = {
		{ "name", NULL, COLUMN_TEXT },	    { "label", NULL, COLUMN_TEXT },
		{ "title", NULL, COLUMN_TEXT },	    { "unit", NULL, COLUMN_TEXT },
		{ "parent", NULL, COLUMN_TEXT },    { "level", NULL, COLUMN_ID },
		{ "core_type", NULL, COLUMN_TEXT }, { "value", NULL, COLUMN_REAL },
		{ "margin", NULL, COLUMN_REAL },    { "noisy", NULL, COLUMN_FLAG },
		{ "formula", NULL, COLUMN_TEXT },   { NULL, "Metric", COLUMN_TEXT },
		{ NULL, "Value", COLUMN_FIGURE },   { NULL, "", COLUMN_BAR },
		{ NULL, "+/-", COLUMN_FIGURE },	    { NULL, "Meaning", COLUMN_TEXT },
	};
	struct sheet_section *section = sheet_add_section(sheet, "metrics", SHEET_ANY);
	struct table *table = &section->table;

	table_init(table, columns, ARRAY_SIZE(columns));
	for (size_t i = 0; i < layout->nr_keys; i++) {
		const struct sampled_metric *metric = scope->metrics[i];
		struct estimate estimate = whole->estimates[i];
		const struct topdown_info *info;
		struct cell *cell;

		if (!metric)
			continue;
		info = layout->is_topdown ? &topdown_nodes[metric->node] : NULL;
		cell = table_add_row(table);
		*cell++ = cell_text(metric->key);
		*cell++ = cell_text(info ? info->label : metric->key);
		*cell++ = cell_text(metric->stated->title);
		*cell++ = cell_text(metric->stated->unit);
		*cell++ = cell_text(info ? node_key(info->parent) : NULL);
		*cell++ = cell_measured(info ? 1U + node_is_part(metric->node) : TRACE_UNKNOWN);
		*cell++ = cell_text(scope->core_types);
		*cell++ = cell_real(estimate.value);
		*cell++ = cell_real(estimate.margin);
		*cell++ = cell_number(estimate.is_noisy);
		*cell++ = cell_text(metric->stated->formula);
		*cell++ =
			table_keep(table, xasprintf("%s%s", node_is_part(metric->node) ? "  " : "",
						    info ? info->label : metric->key));
		*cell++ = cell_estimate(table, metric, estimate);
		*cell++ = cell_real(info ? estimate.value : NAN);
		*cell++ = cell_margin(table, estimate.margin, *metric->stated->unit ? 1 : 2);
		*cell = cell_text(metric->stated->title);
	}
	if (metric_sums_of(scope->sums, METRIC_WHOLE)[scope->clock].samples)
		section->heading = heading_make(
			layout->is_topdown ? "What became of the pipeline's slots" : "Metrics",
			scope);
}

static void verdict_add(struct sheet *sheet, const struct scope *scope, const struct reading *whole)
{
	static const struct column columns[] = {
		{ "core_type", NULL, COLUMN_TEXT },
		{ "bound", NULL, COLUMN_TEXT },
		{ "sentence", NULL, COLUMN_TEXT },
		{ "advice", NULL, COLUMN_TEXT },
	};
	struct table *table = &sheet_add_section(sheet, "verdicts", SHEET_ANY)->table;
	CLEANUP_FREE char *where =
		*scope->core_types ? xasprintf("Core type %s: ", scope->core_types) : xstrdup("");
	struct cell *cells;

	table_init(table, columns, ARRAY_SIZE(columns));
	cells = table_add_row(table);
	cells[0] = cell_text(scope->core_types);
	cells[1] = cell_text(node_key(whole->bound));
	cells[2] = cell_sentence(table, whole);
	cells[3] = cell_text(topdown_advice(whole->bound));
	if (cells[2].present)
		sheet_add_finding(sheet, "%s%s %s", where, cells[2].text, cells[3].text);
	else if (!metric_sums_of(scope->sums, METRIC_WHOLE)[scope->clock].samples)
		sheet_add_finding(sheet, "%sThere are no samples.", where);
	else
		sheet_add_finding(sheet, "%sThe samples do not tell what bounds the code.", where);
}

static void row_columns_add(struct table *table, const struct layout *layout,
			    const struct scope *scope)
{
	static const struct column before[] = {
		{ "core_type", NULL, COLUMN_TEXT }, { "percent", "Share", COLUMN_PERCENT },
		{ NULL, "", COLUMN_BAR },	    { "samples", "Samples", COLUMN_COUNT },
		{ "noisy", NULL, COLUMN_FLAG },
	};
	static const struct column of_topdown[] = {
		{ "margin", NULL, COLUMN_REAL },   { "bound", NULL, COLUMN_TEXT },
		{ "sentence", NULL, COLUMN_TEXT }, { NULL, "+/-", COLUMN_FIGURE },
		{ NULL, "Bound by", COLUMN_TEXT },
	};

	table_init(table, before, ARRAY_SIZE(before));
	for (size_t i = 0; i < layout->nr_keys; i++) {
		const struct sampled_metric *key = layout->keys[i];
		const char *label = layout->is_topdown ? topdown_nodes[key->node].label : key->key;
		bool is_shown = scope->metrics[i] && (layout->wide || !node_is_part(key->node));
		const struct column pair[] = { { key->key, NULL, COLUMN_REAL },
					       { NULL, is_shown ? label : NULL, COLUMN_FIGURE } };

		table_add_columns(table, pair, ARRAY_SIZE(pair));
	}
	if (layout->is_topdown)
		table_add_columns(table, of_topdown, ARRAY_SIZE(of_topdown));
}

static void row_add(struct table *table, struct layout *layout, const struct scope *scope,
		    uint32_t row)
{
	const struct event_sum *clock = &metric_sums_of(scope->sums, row)[scope->clock];
	struct cell *cell = table_add_row(table);
	struct reading reading;

	reading_take(&reading, layout, scope, row);
	layout->nr_noisy += reading.is_noisy;
	*cell++ = cell_text(scope->core_types);
	cell[0] = cell[1] = cell_part(clock->weight, scope->sums->passed[scope->clock].weight);
	cell += 2;
	*cell++ = cell_number(clock->samples);
	*cell++ = cell_number(reading.is_noisy);
	for (size_t i = 0; i < layout->nr_keys; i++) {
		*cell++ = cell_real(reading.estimates[i].value);
		*cell++ = cell_estimate(table, layout->keys[i], reading.estimates[i]);
	}
	if (!layout->is_topdown)
		return;
	*cell++ = cell_real(reading.margin);
	*cell++ = cell_text(node_key(reading.bound));
	*cell++ = cell_sentence(table, &reading);
	*cell++ = cell_margin(table, reading.margin, 1);
	if (reading.bound != TOPDOWN_NODES)
		*cell = table_keep(table, xasprintf("%s %.0f%%", topdown_nodes[reading.bound].label,
						    reading.percent[reading.bound]));
	else if (reading.is_noisy && !scope->sums->is_distorted)
		*cell = cell_text("too few samples");
}

static int row_compare(const void *left, const void *right, void *context)
{
	const struct scope *scope = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return COMPARE(metric_sums_of(scope->sums, b)[scope->clock].weight,
		       metric_sums_of(scope->sums, a)[scope->clock].weight) ?:
		       COMPARE(a, b);
}

static void rows_add(struct sheet *sheet, struct layout *layout, struct scope *scope,
		     const struct sheet_request *request)
{
	const struct metric_sums *sums = scope->sums;
	struct sheet_section *section = sheet_add_section(sheet, "rows", SHEET_ROWS);
	CLEANUP_FREE uint32_t *indexes = xcalloc(metric_sums_rows(sums) + 1, sizeof(*indexes));
	CLEANUP_FREE char *subject =
		xasprintf("By %s, in the order of %s", profile_by_words[sheet->by],
			  sums->lens.request.traces->preview->events[scope->clock].event.name);
	size_t count = 0, shown;
	double rest = 0;

	for (uint32_t i = 0; i < metric_sums_rows(sums); i++)
		if (metric_sums_of(sums, i)[scope->clock].samples)
			indexes[count++] = i;
	qsort_r(indexes, count, sizeof(*indexes), row_compare, scope);
	shown = sheet_limit(request, ROWS_SHOWN, count);
	row_columns_add(&section->table, layout, scope);
	for (size_t i = 0; i < shown; i++)
		row_add(&section->table, layout, scope, indexes[i]);
	for (size_t i = shown; i < count; i++)
		rest += metric_sums_of(sums, indexes[i])[scope->clock].weight;
	sheet_section_omit(section, count - shown,
			   text_part(rest, sums->passed[scope->clock].weight).text);
	sheet_name_rows(&section->table, &sums->lens, indexes, request->wide);
	if (count)
		section->heading = heading_make(subject, scope);
}

void metric_sheet_fill(struct sheet *sheet, const struct metric_sums *sums,
		       const struct sheet_request *request)
{
	struct layout layout = { .is_topdown = sheet->insight == INSIGHT_TOPDOWN,
				 .wide = request->wide };

	sheet->csv_topic = SHEET_ROWS;
	layout_plan(&layout, sums);
	vec_for_each(warning, &sums->warnings)
		warnings_add(&sheet->warnings, warning->kind, warning->remedy, "%s",
			     warning->message);
	sheet->nr_leading_warnings = sheet->warnings.count;
	vec_for_each(scope, &layout.scopes) {
		struct reading whole;

		reading_take(&whole, &layout, scope, METRIC_WHOLE);
		whole_add(sheet, &layout, scope, &whole);
		if (layout.is_topdown)
			verdict_add(sheet, scope, &whole);
		rows_add(sheet, &layout, scope, request);
	}
	if (layout.nr_noisy && !sums->is_distorted)
		warnings_add(
			&sheet->warnings, "noisy", "Record for longer, or with a higher -F.",
			"%s %s too few samples for %s figures: those marked ~ may be off by more than %s.",
			text_count(layout.nr_noisy).text,
			plural(layout.nr_noisy, "row has", "rows have"),
			plural(layout.nr_noisy, "its", "their"),
			layout.is_topdown ? "5 points" : "a tenth, or 5 points of a percentage");
	vec_free(&layout.scopes);
}
