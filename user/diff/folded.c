// SPDX-License-Identifier: MIT
/* Folded stacks with two counts, which differential flame graph tools read: "main;work 12 30". */
#include <inttypes.h>
#include <string.h>

#include "diff/view.h"
#include "output/overview_view.h"

/* Escapes the separator, the sign of a comment, and a blank that would make a number a count. */
static char *frame_format(const struct match *match)
{
	CLEANUP_FREE char *label = match->name && !strcmp(match->name, "[unnamed]") ?
					   xasprintf("[unnamed in %s]", match->module) :
					   xstrdup(match_label(match));
	CLEANUP_FREE char *text = text_printable(label);
	char *escaped = xcalloc(strlen(text) + 1, strlen("\\xNN")), *out = escaped;
	const char *blank = strrchr(text, ' ');

	if (blank && blank[1 + strspn(blank + 1, "0123456789.")])
		blank = NULL;
	for (const char *at = text; *at; at++) {
		if (*at == ';' || at == blank || (at == text && *at == '#'))
			out += snprintf(out, sizeof("\\xNN"), "\\x%02x", (unsigned char)*at);
		else
			*out++ = *at;
	}
	return escaped;
}

void diff_print_folded(FILE *out, const struct diff_view *view)
{
	const struct comparison *comparison = view->comparison;
	const struct call_tree *trees = comparison->trees;
	size_t nr_matches = comparison->matching.matches.count;
	CLEANUP_FREE size_t *ends = xcalloc(trees[0].nodes.count + 1, sizeof(*ends));
	CLEANUP_FREE char **texts = xcalloc(nr_matches + 1, sizeof(*texts));
	VEC(char) line = { 0 };

	for (size_t i = 0; i < nr_matches; i++)
		texts[i] = frame_format(&comparison->matching.matches.items[i]);
	for (size_t i = 1; i < trees[0].nodes.count && !ferror(out); i++) {
		const struct call_node *node = &trees[0].nodes.items[i];
		struct amount before = node->self, after = trees[1].nodes.items[i].self;

		ends[i] = ends[node->parent] + strlen(texts[node->frame]) + 1;
		vec_reserve(&line, ends[i]);
		*stpcpy(line.items + ends[node->parent], texts[node->frame]) = ';';
		if (!before.samples && !after.samples)
			continue;
		fwrite(line.items, 1, ends[i] - 1, out);
		fprintf(out, " %" PRIu64 " %" PRIu64 "\n",
			view->weights ? before.weight : before.samples,
			view->weights ? after.weight : after.samples);
	}
	for (size_t i = 0; i < nr_matches; i++)
		free(texts[i]);
	vec_free(&line);
	fflush(out);
	warnings_print_notices(&comparison->warnings);
}
