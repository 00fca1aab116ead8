// SPDX-License-Identifier: MIT
#include "collect/held_stack.h"

static struct trace_mapping mapping_copy(const struct trace_mapping *mapping)
{
	struct trace_mapping copy = *mapping;

	copy.slot = (struct trace_slot){ 0 };
	return copy;
}

static const struct trace_frame *frame_at(const struct trace_stack *first,
					  const struct trace_stack *rest, uint32_t index)
{
	return index < first->count ? &first->frames[index] : &rest->frames[index - first->count];
}

/* Neighbours mostly share their mapping, and then share its copy. */
static void held_stack_extend(struct held_stack *held, const struct trace_stack *rest)
{
	uint32_t count = held->stack.count + rest->count, runs = 0;
	const struct trace_mapping *last = NULL;
	struct trace_mapping *mappings;
	struct trace_frame *frames;

	for (uint32_t i = 0; i < count; i++) {
		runs += !i || frame_at(&held->stack, rest, i)->mapping != last;
		last = frame_at(&held->stack, rest, i)->mapping;
	}
	frames = xreallocarray(NULL, 1, MAX(count * sizeof(*frames) + runs * sizeof(*mappings), 1));
	mappings = (struct trace_mapping *)(frames + count);
	for (uint32_t i = 0; i < count; i++) {
		frames[i] = *frame_at(&held->stack, rest, i);
		if (!i || frames[i].mapping != last)
			*mappings++ = mapping_copy(frames[i].mapping);
		last = frames[i].mapping;
		frames[i].mapping = mappings - 1;
	}
	free(held->memory);
	held->memory = frames;
	held->stack = (struct trace_stack){ .frames = frames, .count = count, .end = rest->end };
}

struct held_stack *held_stack_create(const struct trace_sample *sample,
				     const struct trace_stack *stack)
{
	struct held_stack *held = xcalloc(1, sizeof(*held));

	held->references = 1;
	held->address = sample->address;
	held->mode = sample->mode;
	held->mapping = mapping_copy(sample->mapping);
	held_stack_extend(held, stack);
	return held;
}

void held_stack_put(struct held_stack *held)
{
	if (!held || --held->references)
		return;
	vec_free(&held->tickets);
	free(held->memory);
	free(held);
}

void held_stack_finish(struct held_stack *held, const struct trace_stack *rest,
		       struct trace_writer *writer)
{
	vec_for_each(ticket, &held->tickets)
		trace_write_later_stack(writer, *ticket, rest);
	vec_free(&held->tickets);
	held_stack_extend(held, rest);
}
