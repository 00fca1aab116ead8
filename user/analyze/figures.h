/* SPDX-License-Identifier: MIT */
/* Sums that cannot wrap. */
#ifndef SEP_ANALYZE_FIGURES_H
#define SEP_ANALYZE_FIGURES_H

#include "trace/model.h"
#include "util/text.h"

/* Stops at TRACE_UNKNOWN, so a sum with an unknown term, or one too large to hold, is unknown. */
static inline uint64_t figure_add(uint64_t a, uint64_t b)
{
	return a > TRACE_UNKNOWN - b ? TRACE_UNKNOWN : a + b;
}

#endif
