/* SPDX-License-Identifier: MIT */
/* How stacks ended: counted, and in words. */
#ifndef SEP_ANALYZE_STACK_ENDS_H
#define SEP_ANALYZE_STACK_ENDS_H

#include "trace/model.h"

/* After the values of enum trace_stack_end: a sample has no stack, or one from a newer sep. */
#define STACK_END_UNKNOWN (TRACE_STACK_SKID + 1)
#define NR_STACK_ENDS (STACK_END_UNKNOWN + 1)

struct stack_ends {
	uint64_t samples[NR_STACK_ENDS];
};

struct stack_end_text {
	const char *word; /* for programs */
	const char *mark; /* the root above such stacks */
	const char *reason; /* a clause */
};

/* Whole stacks have none. */
extern const struct stack_end_text stack_end_texts[NR_STACK_ENDS];

/* Whole sentences, or empty. */
const char *stack_end_remedy(size_t end, enum trace_stacks method);
uint64_t stack_ends_sum(const struct stack_ends *ends);

static inline size_t stack_end_of(const struct trace_sample *sample)
{
	return sample->stack ? MIN((size_t)sample->stack->end, STACK_END_UNKNOWN) :
			       STACK_END_UNKNOWN;
}

#endif
