// SPDX-License-Identifier: MIT
#include "output/stat_findings.h"

#include "analyze/phrases.h"
#include "count/overview.h"
#include "count/verdicts.h"
#include "output/plain.h"
#include "output/stat_table.h"
#include "util/text.h"

/* Without a reason if there is none. */
static struct suggestion suggestion_make(const struct stat_view *view, double seconds)
{
	if (!view->overview_cpu || view->tally->by != TALLY_BY_MACHINE)
		return (struct suggestion){ 0 };
	return overview_suggest(view->tally, seconds, view->overview_cpu);
}

/* Like "socket 0, core type atom, for 1.25 ms"; NULL for a tree of everything. */
static char *scope_describe(const struct tally *tally, const struct verdict_tree *tree)
{
	CLEANUP_FREE char *place =
		tally->by == TALLY_BY_MACHINE ? NULL : stat_place_describe(&tree->place);
	char *text = NULL;

	if (place && tally->by != TALLY_BY_CORE_TYPE)
		phrase_append(&text, ", ", "%s", place);
	if (tree->core_type < CORE_TYPES && tally->by != TALLY_BY_CPU)
		phrase_append(&text, ", ", "core type %s", core_type_name(tree->core_type));
	if (text && tally->of_processes)
		phrase_append(&text, ", ", "for %s",
			      text_duration((uint64_t)tree->covered_ns).text);
	return text;
}

void stat_findings_print(const struct stat_view *view, double seconds)
{
	struct verdicts verdicts = verdicts_gather(view->tally);
	struct suggestion next = suggestion_make(view, seconds);
	uint32_t advised = 0;

	vec_for_each(tree, &verdicts) {
		CLEANUP_FREE char *sentence = topdown_sentence(tree->percent);
		CLEANUP_FREE char *scope = scope_describe(view->tally, tree);

		if (scope)
			plain_print_line(view->out, "On %s: %s", scope, sentence);
		else
			plain_print_line(view->out, "%s", sentence);
		if (!next.reason && !(advised & TOPDOWN_BIT(tree->bound)))
			plain_print_line(view->out, "  %s", topdown_advice(tree->bound));
		advised |= TOPDOWN_BIT(tree->bound);
	}
	if (next.reason) {
		plain_print_line(view->out, "%s Next: sep record --preset %s", next.reason,
				 preset_words[next.preset]);
		plain_print_line(view->out, "  That shows %s.", presets[next.preset].purpose);
	}
	free(next.reason);
	vec_free(&verdicts);
}

void stat_findings_print_json(struct stat_view *view, double seconds)
{
	static const struct column columns[] = {
		{ "socket", NULL, COLUMN_ID },	 { "core", NULL, COLUMN_ID },
		{ "cpu", NULL, COLUMN_ID },	 { "core_type", NULL, COLUMN_TEXT },
		{ "bound", NULL, COLUMN_TEXT },	 { "sentence", NULL, COLUMN_TEXT },
		{ "advice", NULL, COLUMN_TEXT },
	};
	struct verdicts verdicts = verdicts_gather(view->tally);
	struct suggestion next = suggestion_make(view, seconds);
	CLEANUP(table_free) struct table table = { 0 };

	table_init(&table, columns, ARRAY_SIZE(columns));
	vec_for_each(tree, &verdicts) {
		struct cell *cell = table_add_row(&table);

		*cell++ = stat_place_cell(tree->place.socket);
		*cell++ = stat_place_cell(tree->place.core);
		*cell++ = stat_place_cell(tree->place.cpu);
		*cell++ = cell_text(tree->core_type < CORE_TYPES ? core_type_name(tree->core_type) :
								   NULL);
		*cell++ = cell_text(topdown_nodes[tree->bound].names[CORE_TYPES]);
		*cell++ = table_keep(&table, topdown_sentence(tree->percent));
		*cell = cell_text(topdown_advice(tree->bound));
	}
	json_print_tables(&view->json, "verdicts", &table, 1);
	json_print_cell(&view->json, "next_preset", COLUMN_TEXT,
			cell_text(next.reason ? preset_words[next.preset] : NULL));
	json_print_cell(&view->json, "next_reason", COLUMN_TEXT, cell_text(next.reason));
	free(next.reason);
	vec_free(&verdicts);
}
