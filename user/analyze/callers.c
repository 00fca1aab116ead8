// SPDX-License-Identifier: MIT
#include "analyze/callers.h"

#include "analyze/stack_ends.h"

#define LIST_MAX (1U << 20)
#define HINT(row) (UINT64_C(1) << (row) % 64)

static uint32_t tree_descend(struct callers *callers, uint32_t node, uint32_t row)
{
	/* A call within a module is no recursion of the module. */
	if (callers->frames->kind == PROFILE_BY_MODULE && node != CALL_ROOT &&
	    callers->tree->nodes.items[node].frame == row)
		return node;
	return call_tree_child(callers->tree, node, row);
}

/* The next frame inwards. */
static inline void known_extend(struct callers *callers, struct known_stack *known, uint32_t row)
{
	if (callers->tree) {
		known->node = tree_descend(callers, known->node, row);
		return;
	}
	while (callers->listed_in.count <= row)
		vec_push(&callers->listed_in, 0);
	if (callers->listed_in.items[row] == callers->walks)
		return;
	callers->listed_in.items[row] = callers->walks;
	vec_push(&callers->list, row);
	known->count++;
	known->hints |= HINT(row);
}

static void known_settle(struct callers *callers, const struct known_stack *known)
{
	struct profile_row *rows = callers->frames->set.rows.items;

	for (uint32_t i = 0; i < known->count; i++)
		amount_add(&rows[callers->list.items[known->first + i]].total, known->amount);
}

static void known_walk(struct callers *callers, struct known_stack *known,
		       const struct trace_sample *sample, bool marks)
{
	const struct trace_stack *stack = sample->stack;
	struct frames *frames = callers->frames;
	size_t end = stack_end_of(sample);

	callers->walks++;
	known->first = (uint32_t)callers->list.count;
	if (known->group != CALLERS_NO_GROUP)
		known_extend(callers, known, known->group);
	if (callers->tree && marks && end != TRACE_STACK_WHOLE)
		known_extend(callers, known,
			     frames_mark(frames, stack_end_texts[end].mark, sample));
	for (uint32_t i = stack ? stack->count : 0; i--;) {
		const struct trace_frame *frame = &stack->frames[i];
		struct address_rows rows;

		/* The unwinder knew that callers are missing here. */
		if (!frame->mapping->module && frame->mapping->unmapped == TRACE_UNMAPPED_HIDDEN) {
			known_extend(callers, known, frames_mark(frames, "[skipped]", sample));
			continue;
		}
		rows = frames_find(frames, frame, sample, &known->lifetime);
		for (uint32_t j = 0; j < rows.count; j++)
			known_extend(callers, known, frames_row(frames, rows, j));
	}
}

static inline bool known_fits(const struct known_stack *known, const struct trace_sample *sample,
			      uint32_t index, uint32_t group)
{
	return known->index == index && known->process == sample->thread->process &&
	       known->event == sample->event && known->group == group &&
	       sample->time_ns >= known->lifetime.from_ns &&
	       sample->time_ns < known->lifetime.until_ns;
}

/* The place in known for this stack, where another with the same index has been before. */
static uint32_t rival_find(struct callers *callers, const struct trace_sample *sample,
			   uint32_t index, uint32_t group)
{
	uint64_t hash = hash_mix((uint64_t)group << 32 | index, 0);
	struct u64map_entry *entry = u64map_insert(
		&callers->known_by_hash, hash_mix(hash + sample->event, sample->thread->process));

	if (!entry->value) {
		vec_push(&callers->known, (struct known_stack){ 0 });
		entry->value = callers->known.count;
	}
	return (uint32_t)entry->value;
}

static __attribute__((noinline)) struct known_stack *known_find(struct callers *callers,
								const struct trace_sample *sample,
								uint32_t index, uint32_t group,
								bool marks)
{
	struct known_stack *known;
	uint32_t *last;

	if (callers->list.count > LIST_MAX)
		callers_settle(callers);
	while (callers->last_by_index.count <= index)
		vec_push(&callers->last_by_index, 0);
	last = &callers->last_by_index.items[index];
	if (*last) {
		*last = rival_find(callers, sample, index, group);
	} else {
		vec_push(&callers->known, (struct known_stack){ 0 });
		*last = (uint32_t)callers->known.count;
	}
	known = &callers->known.items[*last - 1];
	if (known_fits(known, sample, index, group))
		return known;
	known_settle(callers, known);
	*known = (struct known_stack){ .process = sample->thread->process,
				       .lifetime.until_ns = UINT64_MAX,
				       .index = index,
				       .event = sample->event,
				       .group = group,
				       .node = CALL_ROOT };
	known_walk(callers, known, sample, marks);
	return known;
}

static bool list_has(const uint32_t *list, uint32_t count, uint32_t row)
{
	while (count--)
		if (list[count] == row)
			return true;
	return false;
}

/* A sample counts once in a total, however often its stack passes there. */
static inline void totals_count(struct callers *callers, struct known_stack *known,
				struct address_rows own, struct amount amount)
{
	struct frames *frames = callers->frames;

	amount_add(&known->amount, amount);
	for (uint32_t i = 0; i < own.count; i++) {
		uint32_t row = frames_row(frames, own, i);

		if (known->hints & HINT(row) &&
		    list_has(callers->list.items + known->first, known->count, row))
			continue;
		if (!i || !list_has(frames->chains.items + own.chain, i, row))
			amount_add(&frames->set.rows.items[row].total, amount);
	}
}

void callers_count(struct callers *callers, const struct trace_sample *sample,
		   struct address_rows own, uint32_t group, bool marks)
{
	uint32_t index = sample->stack ? sample->stack->index + 1 : 0, node;
	uint32_t last =
		index < callers->last_by_index.count ? callers->last_by_index.items[index] : 0;
	struct known_stack *known = last ? &callers->known.items[last - 1] : NULL;
	struct amount amount = { 1, sample->weight };

	if (!known || !known_fits(known, sample, index, group))
		known = known_find(callers, sample, index, group, marks);
	if (!callers->tree) {
		totals_count(callers, known, own, amount);
		return;
	}
	node = known->node;
	for (uint32_t i = 0; i < own.count; i++)
		node = tree_descend(callers, node, frames_row(callers->frames, own, i));
	amount_add(&callers->tree->nodes.items[node].self, amount);
}

void callers_settle(struct callers *callers)
{
	vec_for_each(known, &callers->known)
		known_settle(callers, known);
	callers->known.count = callers->last_by_index.count = callers->list.count = 0;
	u64map_clear(&callers->known_by_hash);
}

void callers_free(struct callers *callers)
{
	vec_free(&callers->known);
	vec_free(&callers->last_by_index);
	u64map_free(&callers->known_by_hash);
	vec_free(&callers->list);
	vec_free(&callers->listed_in);
}
