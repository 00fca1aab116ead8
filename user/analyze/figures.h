/* SPDX-License-Identifier: MIT */
/* Sums that cannot wrap, and figures in words. */
#ifndef SEP_ANALYZE_FIGURES_H
#define SEP_ANALYZE_FIGURES_H

#include "trace/model.h"
#include "util/text.h"

/* Stops at TRACE_UNKNOWN, so a sum with an unknown term, or one too large to hold, is unknown. */
static inline uint64_t figure_add(uint64_t a, uint64_t b)
{
	return a > TRACE_UNKNOWN - b ? TRACE_UNKNOWN : a + b;
}

static inline const char *plural(uint64_t count, const char *one, const char *several)
{
	return count == 1 ? one : several;
}

/* 1250000 as "1.25 ms". */
struct short_text text_duration(uint64_t ns);

/* 12.345 as "12.3%". Only nothing reads as 0.0%, and only everything as 100.0%. */
struct short_text text_percent(double percent);
struct short_text text_share(uint64_t part, uint64_t whole);

#endif
