/* SPDX-License-Identifier: MIT */
/* The top-down trees among a tally's figures. */
#ifndef SEP_COUNT_VERDICTS_H
#define SEP_COUNT_VERDICTS_H

#include "count/tally.h"
#include "events/topdown.h"

/* One core type's tree in one place. */
struct verdict_tree {
	struct place place;
	enum core_type core_type; /* CORE_TYPES unless the CPU is hybrid */
	double percent[TOPDOWN_NODES];
	double covered_ns; /* as in struct figure */
	enum topdown_node bound;
};

struct verdicts {
	struct verdict_tree *items;
	size_t count, capacity;
};

/* Those that say what bounds the code, in the order of the figures. Free them with vec_free(). */
struct verdicts verdicts_gather(const struct tally *tally);

#endif
