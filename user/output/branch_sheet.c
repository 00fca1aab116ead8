// SPDX-License-Identifier: MIT
/* What sep report --branches shows. */
#include "analyze/phrases.h"
#include "output/overview_view.h"
#include "output/sheet.h"

#define EDGES_SHOWN 12
#define ROWS_SHOWN 8
/* Fewer runs through an instruction say too little of how often it is taken. */
#define MIN_REACHED 10

enum {
	END_FUNCTION,
	END_MODULE,
	END_OFFSET,
	END_FUNCTION_OFFSET,
	END_FILE,
	END_LINE,
	NR_END_COLUMNS
};

enum {
	SUM_BLAME,
	SUM_BLAME_BAR,
	SUM_PERCENT,
	SUM_BAR,
	SUM_COUNT,
	SUM_TAKEN,
	SUM_MISPREDICTED,
	SUM_RATE,
	SUM_CYCLES,
	NR_SUM_COLUMNS
};

static const struct column end_columns[2 * NR_END_COLUMNS] = {
	{ "from_function", NULL, COLUMN_TEXT }, { "from_module", NULL, COLUMN_TEXT },
	{ "from_offset", NULL, COLUMN_TEXT },	{ "from_function_offset", NULL, COLUMN_TEXT },
	{ "from_file", NULL, COLUMN_TEXT },	{ "from_line", NULL, COLUMN_ID },
	{ "to_function", NULL, COLUMN_TEXT },	{ "to_module", NULL, COLUMN_TEXT },
	{ "to_offset", NULL, COLUMN_TEXT },	{ "to_function_offset", NULL, COLUMN_TEXT },
	{ "to_file", NULL, COLUMN_TEXT },	{ "to_line", NULL, COLUMN_ID },
};

static const struct column sum_columns[NR_SUM_COLUMNS] = {
	[SUM_BLAME] = { "mispredictions_percent", NULL, COLUMN_PERCENT },
	[SUM_BLAME_BAR] = { NULL, NULL, COLUMN_BAR },
	[SUM_PERCENT] = { "percent", "Share", COLUMN_PERCENT },
	[SUM_BAR] = { NULL, "", COLUMN_BAR },
	[SUM_COUNT] = { "count", "Count", COLUMN_COUNT },
	[SUM_TAKEN] = { "taken_percent", "Taken", COLUMN_PERCENT },
	[SUM_MISPREDICTED] = { "mispredicted", NULL, COLUMN_COUNT },
	[SUM_RATE] = { "mispredicted_percent", "Mispredicted", COLUMN_PERCENT },
	[SUM_CYCLES] = { "mean_cycles", "Cycles", COLUMN_REAL },
};

static const struct column shown_columns[] = {
	{ NULL, "Module", COLUMN_TEXT },
	{ NULL, "From", COLUMN_TEXT },
	{ NULL, "To", COLUMN_TEXT },
};

static void sum_fill(struct cell *cells, const struct branch_sum *sum, const struct branch_sum *all)
{
	cells[SUM_BLAME] = cells[SUM_BLAME_BAR] =
		cell_percent(sum->mispredicted, sum->judged ? all->mispredicted : 0);
	cells[SUM_PERCENT] = cells[SUM_BAR] = cell_percent(sum->count, all->count);
	cells[SUM_COUNT] = cell_number(sum->count);
	cells[SUM_MISPREDICTED] = cell_measured(sum->judged ? sum->mispredicted : TRACE_UNKNOWN);
	cells[SUM_RATE] = cell_percent(sum->mispredicted, sum->judged);
	cells[SUM_CYCLES] = cell_real(sum->timed ? (double)sum->cycles / (double)sum->timed : NAN);
}

/* People are not shown what the CPU does not measure. */
static void sum_columns_settle(struct column *columns, const struct branch_sum *all)
{
	if (!all->judged)
		columns[SUM_RATE].title = NULL;
	if (!all->timed)
		columns[SUM_CYCLES].title = NULL;
}

static void end_fill(struct table *table, struct cell *cells, const struct instruction *end)
{
	cells[END_FUNCTION] = cell_function(table, end);
	cells[END_MODULE] = cell_text(end->module->name);
	if (!end->module->addressless)
		cells[END_OFFSET] = cell_hex(table, end->offset);
	if (end->function_start != TRACE_UNKNOWN)
		cells[END_FUNCTION_OFFSET] = cell_hex(table, end->offset - end->function_start);
	cells[END_FILE] = cell_text(end->file);
	cells[END_LINE] = cell_nonzero(end->line);
}

static void edge_add(struct table *table, const struct branches *branches,
		     const struct branch_edge *edge, bool wide)
{
	const struct instruction *from = &branches->instructions.all.items[edge->from];
	const struct instruction *to = &branches->instructions.all.items[edge->to];
	struct cell *cells = table_add_row(table);
	char *target = instruction_describe(to, true, wide);

	end_fill(table, cells, from);
	end_fill(table, cells + NR_END_COLUMNS, to);
	cells += ARRAY_SIZE(end_columns);
	sum_fill(cells, &edge->sum, &branches->all);
	if (edge->reached >= MIN_REACHED)
		cells[SUM_TAKEN] = cell_percent(edge->left, edge->reached);
	cells += NR_SUM_COLUMNS;
	if (to->module != from->module && to->function)
		phrase_append(&target, " ", "in %s", to->module->name);
	*cells++ = cell_text(from->module->name);
	*cells++ = table_keep(table, instruction_describe(from, true, wide));
	*cells = table_keep(table, target);
}

/* One of some sums, in the order in which they are shown. */
struct ranked {
	uint64_t first, second;
	uint32_t index;
};

static int ranked_compare(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return COMPARE(b->first, a->first)	     ?:
		       COMPARE(b->second, a->second) ?:
						       COMPARE(a->index, b->index);
}

static void rest_note(struct sheet_section *section, const struct ranked *ranks, size_t count,
		      uint64_t all)
{
	size_t shown = table_rows(&section->table);
	uint64_t rest = 0;

	for (size_t i = shown; i < count; i++)
		rest += ranks[i].first;
	sheet_section_omit(section, count - shown, text_share(rest, all).text);
}

/* Returns the first edge, or NULL. */
static const struct branch_edge *edges_add(struct sheet *sheet, const struct branches *branches,
					   const struct sheet_request *request, bool mispredicted)
{
	struct sheet_section *section =
		sheet_add_section(sheet, mispredicted ? "mispredicted" : "branches", SHEET_BRANCH);
	CLEANUP_FREE struct ranked *ranks = xcalloc(branches->edges.count + 1, sizeof(*ranks));
	struct table *table = &section->table;
	struct column *sums;
	size_t count = 0;

	for (uint32_t i = 0; i < branches->edges.count; i++) {
		const struct branch_sum *sum = &branches->edges.items[i].sum;

		ranks[count] = mispredicted ? (struct ranked){ sum->mispredicted, sum->count, i } :
					      (struct ranked){ sum->count, sum->mispredicted, i };
		count += ranks[count].first != 0;
	}
	qsort(ranks, count, sizeof(*ranks), ranked_compare);

	table_init(table, end_columns, ARRAY_SIZE(end_columns));
	table_add_columns(table, sum_columns, NR_SUM_COLUMNS);
	table_add_columns(table, shown_columns, ARRAY_SIZE(shown_columns));
	sums = table->columns.items + ARRAY_SIZE(end_columns);
	sum_columns_settle(sums, &branches->all);
	if (mispredicted) {
		sums[SUM_BLAME].title = "Share";
		sums[SUM_BLAME_BAR].title = "";
		sums[SUM_PERCENT].title = sums[SUM_BAR].title = NULL;
		section->in_csv = false;
	}
	for (size_t i = 0; i < sheet_limit(request, EDGES_SHOWN, count); i++)
		edge_add(table, branches, &branches->edges.items[ranks[i].index], request->wide);
	rest_note(section, ranks, count,
		  mispredicted ? branches->all.mispredicted : branches->all.count);
	if (!count)
		return NULL;
	section->heading = xstrdup(mispredicted ? "Mispredicted branches" : "Hot branches");
	return &branches->edges.items[ranks->index];
}

static void rows_add(struct sheet *sheet, const struct branches *branches,
		     const struct sheet_request *request)
{
	struct sheet_section *section = sheet_add_section(sheet, "rows", SHEET_ROWS);
	CLEANUP_FREE struct ranked *ranks = xcalloc(branches->rows.count + 1, sizeof(*ranks));
	CLEANUP_FREE uint32_t *indexes = xcalloc(branches->rows.count + 1, sizeof(*indexes));
	struct table *table = &section->table;
	size_t count = 0;

	for (uint32_t i = 0; i < branches->rows.count; i++)
		if (branches->rows.items[i].count)
			ranks[count++] = (struct ranked){ branches->rows.items[i].count,
							  branches->rows.items[i].mispredicted, i };
	qsort(ranks, count, sizeof(*ranks), ranked_compare);

	table_init(table, sum_columns, NR_SUM_COLUMNS);
	sum_columns_settle(table->columns.items, &branches->all);
	table->columns.items[SUM_TAKEN] = (struct column){ 0 };
	for (size_t i = 0; i < sheet_limit(request, ROWS_SHOWN, count); i++) {
		indexes[i] = ranks[i].index;
		sum_fill(table_add_row(table), &branches->rows.items[indexes[i]], &branches->all);
	}
	rest_note(section, ranks, count, branches->all.count);
	sheet_name_rows(table, &branches->lens, indexes, request->wide);
	if (count)
		section->heading = xasprintf("Taken branches by %s", profile_by_words[sheet->by]);
}

static void totals_fill(struct sheet *sheet, const struct branches *branches)
{
	static const struct column columns[] = {
		{ "branch_samples", NULL, COLUMN_COUNT },
		{ "branch_records", NULL, COLUMN_COUNT },
		{ "mispredicted_records", NULL, COLUMN_COUNT },
	};
	const struct branch_sum *all = &branches->all;
	struct cell *cell;
	char *text;

	table_init(&sheet->totals, columns, ARRAY_SIZE(columns));
	cell = table_add_row(&sheet->totals);
	*cell++ = cell_number(branches->samples);
	*cell++ = cell_number(all->count);
	*cell = cell_measured(all->judged ? all->mispredicted : TRACE_UNKNOWN);

	text = xasprintf("%s taken %s in %s %s", text_count(all->count).text,
			 plural(all->count, "branch", "branches"),
			 text_count(branches->samples).text,
			 plural(branches->samples, "sample", "samples"));
	if (all->judged)
		phrase_append(&text, ", ", "%s of them mispredicted",
			      text_share(all->mispredicted, all->judged).text);
	else if (all->count)
		phrase_append(&text, ". ", "The CPU did not say which were mispredicted");
	sheet_add_finding(sheet, "%s.", text);
	free(text);
}

void branch_sheet_fill(struct sheet *sheet, const struct branches *branches,
		       const struct sheet_request *request)
{
	const struct branch_edge *worst;

	sheet->csv_topic = request->topic ?: SHEET_BRANCH;
	totals_fill(sheet, branches);
	edges_add(sheet, branches, request, false);
	worst = edges_add(sheet, branches, request, true);
	rows_add(sheet, branches, request);
	if (worst) {
		CLEANUP_FREE char *where = instruction_describe(
			&branches->instructions.all.items[worst->from], true, request->wide);

		sheet_add_finding(
			sheet,
			"The branch at %s has %s of the mispredictions, and is mispredicted in %s of its jumps.",
			where, text_share(worst->sum.mispredicted, branches->all.mispredicted).text,
			text_share(worst->sum.mispredicted, worst->sum.judged).text);
	}
}
