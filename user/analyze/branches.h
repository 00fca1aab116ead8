/* SPDX-License-Identifier: MIT */
/* Adds branch records up: by their two ends, and by the row of their source. */
#ifndef SEP_ANALYZE_BRANCHES_H
#define SEP_ANALYZE_BRANCHES_H

#include "analyze/instructions.h"
#include "analyze/lens.h"

struct branch_sum {
	uint64_t count;
	uint64_t judged, mispredicted; /* the first: those whose prediction is known */
	uint64_t timed, cycles;
};

struct branch_edge {
	uint32_t from, to; /* numbers of instructions */
	struct branch_sum sum;
	/* Of the runs of straight code between two records: how many reached from, and left by it. */
	uint64_t reached, left;
};

/* Set the lens's request, leave the rest zero, add the details, then call branches_finish. */
struct branches {
	struct lens lens;
	struct instructions instructions;
	struct branch_sum all;
	uint64_t samples;
	VEC(struct branch_edge) edges; /* in the end by their sources */
	VEC(struct branch_sum) rows; /* beside the lens's */

	struct u64map edge_by_ends, runs;
};

void branches_add(struct branches *branches, const struct trace_detail *details, size_t count);
void branches_finish(struct branches *branches);
void branches_free(struct branches *branches);

#endif
