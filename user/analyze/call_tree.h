/* SPDX-License-Identifier: MIT */
/* Stacks that share their outer frames. A frame is a number; nothing here recurses. */
#ifndef SEP_ANALYZE_CALL_TREE_H
#define SEP_ANALYZE_CALL_TREE_H

#include "analyze/figures.h"
#include "util/u64map.h"

/* The node above the outermost frames. It has no frame itself. */
#define CALL_ROOT 0
#define CALL_NO_BUCKET UINT32_MAX

struct call_node {
	uint32_t parent, frame;
	struct amount self;

	/* Once the tree is finished: */
	struct amount total;
	uint32_t size; /* of its subtree, which is this node and those right after it */
	uint32_t depth; /* 0 for an outermost frame */
};

/* All zeros is an empty one. A parent always comes before its children. */
struct call_tree {
	VEC(struct call_node) nodes;
	struct u64map children;
};

enum call_order {
	CALL_ORDER_WEIGHT,
	CALL_ORDER_FRAME,
};

struct call_sum {
	struct amount self, total;
};

/* The node for frame under parent, which is added if it is new. */
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t frame);

/* Adds up the totals, and renumbers the nodes depth first, with siblings in this order. */
void call_tree_finish(struct call_tree *tree, enum call_order order);
void call_tree_free(struct call_tree *tree);

/*
 * Adds up a finished tree's nodes by their buckets, of which the array has one for each node. A
 * sample counts once in a total, however often its stack passes there. The caller frees the sums.
 */
struct call_sum *call_tree_sum(const struct call_tree *tree, const uint32_t *buckets,
			       size_t nr_buckets);

#endif
