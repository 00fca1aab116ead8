// SPDX-License-Identifier: MIT
#include "analyze/call_tree.h"

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t frame)
{
	struct u64map_entry *entry;

	if (!tree->nodes.count)
		vec_push(&tree->nodes, (struct call_node){ 0 });
	/* Most nodes are a first child, which follows its parent and needs no entry in the map. */
	if (parent + 1 == tree->nodes.count)
		vec_push(&tree->nodes, (struct call_node){ .parent = parent, .frame = frame });
	if (tree->nodes.items[parent + 1].parent == parent &&
	    tree->nodes.items[parent + 1].frame == frame)
		return parent + 1;
	entry = u64map_insert(&tree->children, (uint64_t)parent << 32 | frame);
	if (!entry->value) {
		entry->value = tree->nodes.count;
		vec_push(&tree->nodes, (struct call_node){ .parent = parent, .frame = frame });
	}
	return (uint32_t)entry->value;
}

static int frame_compare(const void *left, const void *right, void *context)
{
	const struct call_node *nodes = context;

	return COMPARE(nodes[*(const uint32_t *)left].frame, nodes[*(const uint32_t *)right].frame);
}

static int weight_compare(const void *left, const void *right, void *context)
{
	const struct call_node *nodes = context;

	return amount_compare(nodes[*(const uint32_t *)left].total, nodes[*(const uint32_t *)right].total) ?:
		       frame_compare(left, right, context);
}

/* Where each node belongs, depth first. The caller frees it. */
static uint32_t *places_find(const struct call_tree *tree, enum call_order order)
{
	struct call_node *nodes = tree->nodes.items;
	size_t count = tree->nodes.count;
	CLEANUP_FREE uint32_t *first_child = xcalloc(count, sizeof(*first_child));
	CLEANUP_FREE uint32_t *next_sibling = xcalloc(count, sizeof(*next_sibling));
	CLEANUP_FREE uint32_t *siblings = xcalloc(count, sizeof(*siblings));
	uint32_t *places = xcalloc(count, sizeof(*places));

	for (uint32_t i = 1; i < count; i++) {
		next_sibling[i] = first_child[nodes[i].parent];
		first_child[nodes[i].parent] = i;
	}
	for (size_t parent = 0; parent < count; parent++) {
		uint32_t place = places[parent] + 1;
		size_t nr_siblings = 0;

		for (uint32_t child = first_child[parent]; child; child = next_sibling[child])
			siblings[nr_siblings++] = child;
		if (nr_siblings > 1)
			qsort_r(siblings, nr_siblings, sizeof(*siblings),
				order == CALL_ORDER_FRAME ? frame_compare : weight_compare, nodes);
		for (size_t i = 0; i < nr_siblings; i++) {
			places[siblings[i]] = place;
			place += nodes[siblings[i]].size;
		}
	}
	return places;
}

void call_tree_finish(struct call_tree *tree, enum call_order order)
{
	struct call_node *nodes = tree->nodes.items, *sorted;
	CLEANUP_FREE uint32_t *places = NULL;
	size_t count = tree->nodes.count;

	u64map_free(&tree->children);
	if (!count)
		return;
	for (size_t i = count - 1; i; i--) {
		amount_add(&nodes[i].total, nodes[i].self);
		amount_add(&nodes[nodes[i].parent].total, nodes[i].total);
		nodes[nodes[i].parent].size += ++nodes[i].size;
	}
	places = places_find(tree, order);
	sorted = xcalloc(count, sizeof(*sorted));
	for (size_t i = 0; i < count; i++) {
		uint32_t parent = places[nodes[i].parent];

		sorted[places[i]] = nodes[i];
		sorted[places[i]].parent = parent;
		sorted[places[i]].depth = parent == CALL_ROOT ? 0 : sorted[parent].depth + 1;
	}
	free(nodes);
	tree->nodes.items = sorted;
	tree->nodes.capacity = count;
}

void call_tree_free(struct call_tree *tree)
{
	vec_free(&tree->nodes);
	u64map_free(&tree->children);
}

struct call_sum *call_tree_sum(const struct call_tree *tree, const uint32_t *buckets,
			       size_t nr_buckets)
{
	CLEANUP_FREE size_t *counted_until = xcalloc(nr_buckets + 1, sizeof(*counted_until));
	struct call_sum *sums = xcalloc(nr_buckets + 1, sizeof(*sums));

	for (size_t i = 1; i < tree->nodes.count; i++) {
		const struct call_node *node = &tree->nodes.items[i];
		uint32_t bucket = buckets[i];

		if (bucket == CALL_NO_BUCKET)
			continue;
		amount_add(&sums[bucket].self, node->self);
		if (i >= counted_until[bucket]) {
			amount_add(&sums[bucket].total, node->total);
			counted_until[bucket] = i + node->size;
		}
	}
	return sums;
}
