/* SPDX-License-Identifier: MIT */
/* What `sep stat` counts unless it is told, and which preset those counts call for. */
#ifndef SEP_COUNT_OVERVIEW_H
#define SEP_COUNT_OVERVIEW_H

#include "count/tally.h"
#include "events/presets.h"

/* As much as fits on the counters at once. Every hardware event is optional. */
struct error *overview_choose(struct event_list *events, struct metric_list *metrics,
			      bool system_wide, const struct cpu_model *cpu);

struct suggestion {
	enum preset_kind preset;
	char *reason; /* a sentence; the caller frees it */
};

/* From the totals of the whole machine, or of all the processes. The preset is one that the CPU has. */
struct suggestion overview_suggest(const struct tally *tally, double seconds,
				   const struct cpu_model *cpu);

#endif
