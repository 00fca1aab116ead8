/* SPDX-License-Identifier: MIT */
/* The rows of the groupings that are not by code. */
#ifndef SEP_ANALYZE_GROUPS_H
#define SEP_ANALYZE_GROUPS_H

#include "analyze/core_map.h"
#include "analyze/frames.h"

/* Set the first four members, and leave the rest zero. */
struct groups {
	enum profile_by by;
	const struct core_map *core_types;
	const char *host; /* from the pool */
	struct frames *frames; /* which has the rows */

	/* A row's samples in one process, to find its busiest. Their depth is that row. */
	struct row_set parts;

	/* Of the last sample */
	uint64_t batch;
	const struct trace_thread *thread;
	uint32_t cpu, event, row, part;
};

/* The sample's row. weight is what it adds to its process's claim to be the busiest there. */
uint32_t groups_find(struct groups *groups, const struct trace_sample *sample, uint64_t weight);
/* Gives each row its process. */
void groups_finish(struct groups *groups);
void groups_free(struct groups *groups);

#endif
