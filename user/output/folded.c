// SPDX-License-Identifier: MIT
/* The folded format, which flame graph tools read: a line for each stack, "main;work;leaf 12". */
#include <inttypes.h>
#include <string.h>

#include "output/profile_view.h"

struct frame_text {
	char *text;
	uint32_t frame;
};

/* The blank before a number at the end, which tools would take for a second count; or NULL. */
static const char *false_count(const char *text)
{
	const char *blank = strrchr(text, ' ');

	return blank && !blank[1 + strspn(blank + 1, "0123456789.")] ? blank : NULL;
}

static char *frame_format(const struct profile_row *row)
{
	CLEANUP_FREE char *label = profile_row_label(row);
	CLEANUP_FREE char *text = NULL;
	const char *blank;
	char *escaped, *out;

	if (row->key.file) {
		CLEANUP_FREE char *name = label;

		label = xasprintf("%s (%s:%u)", name, row->key.file, row->key.line);
	}
	text = text_printable(label);
	blank = false_count(text);
	out = escaped = xcalloc(strlen(text) + 1, strlen("\\xNN"));
	for (const char *at = text; *at; at++) {
		if (*at == ';' || at == blank || (at == text && *at == '#'))
			out += snprintf(out, sizeof("\\xNN"), "\\x%02x", (unsigned char)*at);
		else
			*out++ = *at;
	}
	return escaped;
}

static int text_compare(const void *left, const void *right)
{
	const struct frame_text *a = left, *b = right;

	return strcmp(a->text, b->text);
}

/* The event's tree with indexes of the sorted texts as frames, so that equal texts are one. */
static void tree_merge(struct call_tree *merged, const struct profile *profile, uint32_t event,
		       const struct frame_text *texts)
{
	const struct rows *frames = &profile->frames.set.rows;
	CLEANUP_FREE uint32_t *ranks = xcalloc(frames->count + 1, sizeof(*ranks));
	CLEANUP_FREE uint32_t *nodes = xcalloc(profile->tree.nodes.count + 1, sizeof(*nodes));

	for (uint32_t i = 0, rank = 0; i < frames->count; i++) {
		if (text_compare(&texts[rank], &texts[i]))
			rank = i;
		ranks[texts[i].frame] = rank;
	}
	for (size_t i = 1; i < profile->tree.nodes.count; i++) {
		const struct call_node *from = &profile->tree.nodes.items[i];

		if (frames->items[from->frame].key.event != event)
			continue;
		nodes[i] = call_tree_child(merged, nodes[from->parent], ranks[from->frame]);
		amount_add(&merged->nodes.items[nodes[i]].self, from->self);
	}
	call_tree_finish(merged, CALL_ORDER_FRAME);
}

static void tree_print(FILE *out, const struct call_tree *tree, const struct frame_text *texts,
		       bool weights)
{
	CLEANUP_FREE size_t *ends = xcalloc(tree->nodes.count + 1, sizeof(*ends));
	VEC(char) line = { 0 };

	for (size_t i = 1; i < tree->nodes.count && !ferror(out); i++) {
		const struct call_node *node = &tree->nodes.items[i];
		const char *text = texts[node->frame].text;

		ends[i] = ends[node->parent] + strlen(text) + 1;
		vec_reserve(&line, ends[i]);
		*stpcpy(line.items + ends[node->parent], text) = ';';
		if (!node->self.samples)
			continue;
		fwrite(line.items, 1, ends[i] - 1, out);
		fprintf(out, " %" PRIu64 "\n", weights ? node->self.weight : node->self.samples);
	}
	vec_free(&line);
}

void profile_print_folded(FILE *out, const struct profile_view *view)
{
	const struct rows *frames = &view->profile->frames.set.rows;
	CLEANUP_FREE struct frame_text *texts = xcalloc(frames->count + 1, sizeof(*texts));
	CLEANUP(call_tree_free) struct call_tree tree = { 0 };

	for (uint32_t i = 0; i < frames->count; i++)
		texts[i] = (struct frame_text){ frame_format(&frames->items[i]), i };
	qsort(texts, frames->count, sizeof(*texts), text_compare);
	tree_merge(&tree, view->profile, view->first_event, texts);
	tree_print(out, &tree, texts, view->weights);
	for (size_t i = 0; i < frames->count; i++)
		free(texts[i].text);
	fflush(out);
	if (!overview_has_stacks(view->overview))
		notice("The trace has no stacks, so these lines have no callers. Record them with -g, or with --stacks dwarf.");
	profile_print_notices(view);
}
