/* SPDX-License-Identifier: MIT */
/* Adds sampled loads and stores up: by data object, by row, by level and by NUMA node. */
#ifndef SEP_ANALYZE_ACCESSES_H
#define SEP_ANALYZE_ACCESSES_H

#include "analyze/cache_lines.h"
#include "analyze/instructions.h"
#include "analyze/lens.h"

struct object_sum {
	struct data_object object;
	const struct task *task; /* if it is one process's own; else NULL */
	struct access_sum sum;
	uint32_t instruction; /* the one whose accesses to it cost most */
};

struct node_sum {
	uint32_t node, cpu_node;
	struct access_sum sum;
};

/* What one instruction's accesses to one object cost. */
struct object_use {
	uint32_t object, instruction;
	double load_cycles, weight;
};

/*
 * Set the lens's request, leave the rest zero, and add the details. If there are then cache lines,
 * revisit the details. Last, call accesses_finish.
 */
struct accesses {
	struct lens lens;
	struct instructions instructions;
	struct access_sum all, levels[NR_ACCESS_LEVELS];
	/* In the end these two have the costliest first. */
	VEC(struct object_sum) objects;
	VEC(struct node_sum) nodes;
	VEC(struct access_sum) rows; /* beside the lens's */
	struct cache_lines contended;

	struct row_set object_keys;
	VEC(struct object_use) uses;
	struct u64map use_indexes, node_indexes;
};

void accesses_add(struct accesses *accesses, const struct trace_detail *details, size_t count);
void accesses_revisit(struct accesses *accesses, const struct trace_detail *details, size_t count);
void accesses_finish(struct accesses *accesses);
void accesses_free(struct accesses *accesses);

#endif
