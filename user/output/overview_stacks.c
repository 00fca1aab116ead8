// SPDX-License-Identifier: MIT
/* How many of a trace's stacks are whole. */
#include "output/overview_view.h"

char *overview_describe_stacks(const struct overview *overview, const struct stack_ends *ends)
{
	uint64_t whole = ends->samples[TRACE_STACK_WHOLE], all = stack_ends_sum(ends);
	const char *method = "by an unknown method";

	if (!overview_has_stacks(overview))
		return NULL;
	if (overview->session.stacks == TRACE_STACKS_FRAME_POINTER)
		method = "by frame pointer";
	else if (overview->session.stacks == TRACE_STACKS_DWARF)
		method = "by DWARF";
	else if (overview->session.stacks == TRACE_STACKS_LBR)
		method = "by branch records";
	if (!all)
		return xstrdup(method);
	return xasprintf("%s, %s whole (%s of %s)", method, text_share(whole, all).text,
			 text_count(whole).text, text_count(all).text);
}

void overview_print_json_stacks(struct json_printer *printer, const struct overview *overview,
				const struct stack_ends *ends)
{
	static const struct column columns[] = {
		{ "reason", NULL, COLUMN_TEXT },
		{ "samples", NULL, COLUMN_COUNT },
		{ "percent", NULL, COLUMN_PERCENT },
		{ "remedy", NULL, COLUMN_TEXT },
	};
	bool has_stacks = overview_has_stacks(overview);
	uint64_t whole = has_stacks ? ends->samples[TRACE_STACK_WHOLE] : TRACE_UNKNOWN;
	uint64_t all = has_stacks ? stack_ends_sum(ends) : 0;
	CLEANUP(table_free) struct table cut = { 0 };

	table_init(&cut, columns, ARRAY_SIZE(columns));
	for (size_t end = TRACE_STACK_WHOLE + 1; has_stacks && end < NR_STACK_ENDS; end++) {
		struct cell *cell;

		if (!ends->samples[end])
			continue;
		cell = table_add_row(&cut);
		*cell++ = cell_text(stack_end_texts[end].word);
		*cell++ = cell_number(ends->samples[end]);
		*cell++ = cell_percent(ends->samples[end], all);
		*cell++ = cell_text(stack_end_remedy(end, overview->session.stacks));
	}
	json_print_cell(printer, "stacks", COLUMN_TEXT, cell_text(overview_stacks(overview)));
	json_print_cell(printer, "whole_stacks", COLUMN_COUNT, cell_measured(whole));
	json_print_cell(printer, "whole_stacks_percent", COLUMN_PERCENT, cell_percent(whole, all));
	json_print_tables(printer, "cut_stacks", &cut, 1);
}
