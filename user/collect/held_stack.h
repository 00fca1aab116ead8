/* SPDX-License-Identifier: MIT */
/* Where a thread left its CPU: a resolved stack that outlives its ring and its mappings. */
#ifndef SEP_COLLECT_HELD_STACK_H
#define SEP_COLLECT_HELD_STACK_H

#include "trace/writer.h"
#include "util/vec.h"

struct held_stack {
	size_t references;
	uint64_t address;
	uint8_t mode;
	struct trace_mapping mapping;
	struct trace_stack stack;
	void *memory; /* of its frames and their mappings */
	VEC(uint64_t) tickets; /* of the waits that were written while it was pending */
};

/* Copies the sample's place and the stack. It has one reference. */
struct held_stack *held_stack_create(const struct trace_sample *sample,
				     const struct trace_stack *stack);
/* NULL is allowed. */
void held_stack_put(struct held_stack *held);

/* Gives a pending one its rest, and likewise the waits that were written with it. */
void held_stack_finish(struct held_stack *held, const struct trace_stack *rest,
		       struct trace_writer *writer);

static inline struct held_stack *held_stack_get(struct held_stack *held)
{
	held->references++;
	return held;
}

static inline bool mappings_are_equal(const struct trace_mapping *a, const struct trace_mapping *b)
{
	return a->module == b->module && a->unmapped == b->unmapped && a->start == b->start &&
	       a->file_offset == b->file_offset;
}

#endif
