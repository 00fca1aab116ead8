/* SPDX-License-Identifier: MIT */
/* Call chains, registers and copies of the stack: asking perf for them, and reading them. */
#ifndef SEP_COLLECT_PERF_STACK_H
#define SEP_COLLECT_PERF_STACK_H

#include <linux/perf_event.h>

#include "collect/source.h"

/* The word after a count and so many items of a size in words, or NULL if that is past the end. */
static inline const uint64_t *perf_array_skip(const uint64_t *at, const uint64_t *end, size_t size)
{
	return at < end && *at <= (uint64_t)(end - at - 1) / size ? at + 1 + *at * size : NULL;
}

/* Call it once the event's modes and precision are settled. */
void perf_stack_ask(struct perf_event_attr *attr, const struct source_config *config);

/* The most bytes that the stack adds to one of the event's samples. */
size_t perf_stack_size_max(const struct perf_event_attr *attr);

/*
 * Reads the words from at to end, which follow a sample's fixed part. The stack points into them.
 * If they are malformed, it is empty and cut.
 */
void perf_stack_parse(const struct perf_event_attr *attr, const uint64_t *at, const uint64_t *end,
		      struct source_stack *stack);

#endif
