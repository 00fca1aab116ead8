// SPDX-License-Identifier: MIT
#include "page/stacks.h"

#include "analyze/stack_ends.h"

void page_stacks_init(struct page_stacks *stacks, struct names *names, bool inlined,
		      bool marks_cuts)
{
	stacks->marks_cuts = marks_cuts;
	stacks->frames =
		(struct frames){ .names = names, .kind = PROFILE_BY_LINE, .inlined = inlined };
	stacks->walked = xcalloc(TRACE_MAX_STACK_INDEX + 1, sizeof(*stacks->walked));
	vec_push(&stacks->tree.nodes, (struct call_node){ 0 });
	row_set_find(&stacks->lines, &(struct row_key){ .line = LINE_NONE });
	row_set_find(&stacks->lines, &(struct row_key){ .line = LINE_RARE });
}

void page_stacks_free(struct page_stacks *stacks)
{
	call_tree_free(&stacks->tree);
	row_set_free(&stacks->functions);
	row_set_free(&stacks->lines);
	vec_free(&stacks->pairs);
	frames_free(&stacks->frames);
	u64map_free(&stacks->pair_indexes);
	vec_free(&stacks->parts);
	free(TAKE(stacks->walked));
}

uint32_t page_stacks_lines_frame(struct page_stacks *stacks, struct line_pair pair)
{
	struct u64map_entry *entry =
		u64map_insert(&stacks->pair_indexes, (uint64_t)pair.inner << 32 | pair.outer);

	if (!entry->value) {
		vec_push(&stacks->pairs, pair);
		entry->value = stacks->pairs.count;
	}
	return (uint32_t)(entry->value - 1) << 1 | 1;
}

static struct row_parts row_split(struct page_stacks *stacks, const struct profile_row *row)
{
	struct row_key function = row->key, line = { .file = row->key.file, .line = row->key.line };
	struct row_parts parts;

	function.file = NULL;
	function.line = 0;
	if (function.kind == PROFILE_BY_LINE)
		function.kind = PROFILE_BY_FUNCTION;
	parts.function = row_set_find(&stacks->functions, &function);
	parts.line = row_set_find(&stacks->lines, &line);
	stacks->functions.rows.items[parts.function].task = row->task;
	return parts;
}

static struct row_parts parts_find(struct page_stacks *stacks, uint32_t row)
{
	while (stacks->parts.count <= row)
		vec_push(&stacks->parts,
			 row_split(stacks, &stacks->frames.set.rows.items[stacks->parts.count]));
	return stacks->parts.items[row];
}

static uint32_t row_descend(struct page_stacks *stacks, uint32_t node, uint32_t row)
{
	return call_tree_child(&stacks->tree, node,
			       frame_of_function(parts_find(stacks, row).function));
}

static uint32_t rows_descend(struct page_stacks *stacks, uint32_t node, struct address_rows rows)
{
	for (uint32_t i = 0; i < rows.count; i++)
		node = row_descend(stacks, node, frames_row(&stacks->frames, rows, i));
	return node;
}

static uint32_t callers_walk(struct page_stacks *stacks, const struct trace_sample *sample,
			     struct lifetime *lifetime)
{
	const struct trace_stack *stack = sample->stack;
	struct frames *frames = &stacks->frames;
	size_t end = stack_end_of(sample);
	uint32_t node = CALL_ROOT;

	if (stacks->marks_cuts && end != TRACE_STACK_WHOLE)
		node = row_descend(stacks, node,
				   frames_mark(frames, stack_end_texts[end].mark, sample));
	for (uint32_t i = stack ? stack->count : 0; i--;) {
		const struct trace_frame *frame = &stack->frames[i];

		if (!frame->mapping->module && frame->mapping->unmapped == TRACE_UNMAPPED_HIDDEN)
			node = row_descend(stacks, node, frames_mark(frames, "[skipped]", sample));
		else
			node = rows_descend(stacks, node,
					    frames_find(frames, frame, sample, lifetime));
	}
	return node;
}

static uint32_t callers_find(struct page_stacks *stacks, const struct trace_sample *sample)
{
	struct walked_stack *walked = &stacks->walked[sample->stack ? sample->stack->index + 1 : 0];

	if (walked->batch != stacks->frames.batch || walked->process != sample->thread->process ||
	    sample->time_ns < walked->lifetime.from_ns ||
	    sample->time_ns >= walked->lifetime.until_ns) {
		*walked = (struct walked_stack){ .batch = stacks->frames.batch,
						 .process = sample->thread->process,
						 .lifetime.until_ns = UINT64_MAX };
		walked->node = callers_walk(stacks, sample, &walked->lifetime);
	}
	return walked->node;
}

uint32_t page_stacks_find(struct page_stacks *stacks, const struct trace_sample *sample)
{
	struct trace_frame sampled = { sample->address, sample->mapping, sample->mode };
	struct trace_sample eventless = *sample;
	struct lifetime lifetime = { 0 };
	struct address_rows own;
	struct line_pair pair;
	uint32_t node;

	eventless.event = 0;
	own = frames_find(&stacks->frames, &sampled, &eventless, &lifetime);
	node = rows_descend(stacks, callers_find(stacks, &eventless), own);
	pair.inner = parts_find(stacks, own.innermost).line;
	pair.outer = parts_find(stacks, frames_row(&stacks->frames, own, 0)).line;
	if (pair.inner == LINE_NONE && pair.outer == LINE_NONE)
		return node;
	return call_tree_child(&stacks->tree, node, page_stacks_lines_frame(stacks, pair));
}
