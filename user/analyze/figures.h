/* SPDX-License-Identifier: MIT */
/* Sums that cannot wrap. */
#ifndef SEP_ANALYZE_FIGURES_H
#define SEP_ANALYZE_FIGURES_H

#include "trace/model.h"
#include "util/text.h"
#include "util/vec.h"

/* Stops at TRACE_UNKNOWN, so a sum with an unknown term, or one too large to hold, is unknown. */
static inline uint64_t figure_add(uint64_t a, uint64_t b)
{
	return a > TRACE_UNKNOWN - b ? TRACE_UNKNOWN : a + b;
}

/* Some samples of one event. */
struct amount {
	uint64_t samples, weight;
};

static inline void amount_add(struct amount *sum, struct amount part)
{
	sum->samples += part.samples;
	sum->weight = figure_add(sum->weight, part.weight);
}

/* The heavier first. */
static inline int amount_compare(struct amount a, struct amount b)
{
	return COMPARE(b.weight, a.weight) ?: COMPARE(b.samples, a.samples);
}

#endif
