// SPDX-License-Identifier: MIT
#include "count/verdicts.h"

#include <math.h>
#include <string.h>

/* The figures of a place follow each other, so its trees are the last ones. */
static struct verdict_tree *tree_get(struct verdicts *verdicts, const struct place *place,
				     enum core_type type)
{
	struct verdict_tree tree = { .place = *place, .core_type = type };

	for (size_t i = verdicts->count; i--;) {
		if (memcmp(&verdicts->items[i].place, place, sizeof(*place)) != 0)
			break;
		if (verdicts->items[i].core_type == type)
			return &verdicts->items[i];
	}
	for (size_t i = 0; i < TOPDOWN_NODES; i++)
		tree.percent[i] = NAN;
	vec_push(verdicts, tree);
	return &verdicts->items[verdicts->count - 1];
}

struct verdicts verdicts_gather(const struct tally *tally)
{
	struct verdicts verdicts = { 0 };
	size_t kept = 0;

	vec_for_each(figure, &tally->figures) {
		enum core_type type = CORE_TYPES;
		enum topdown_node node = figure->metric ?
						 topdown_node_find(figure->metric->name, &type) :
						 TOPDOWN_NODES;
		struct verdict_tree *tree;

		if (node == TOPDOWN_NODES || !isfinite(figure->value))
			continue;
		tree = tree_get(&verdicts, &figure->place, type);
		tree->percent[node] = figure->value;
		tree->covered_ns = fmax(tree->covered_ns, figure->covered_ns);
	}
	vec_for_each(tree, &verdicts) {
		tree->bound = topdown_bound(tree->percent);
		if (tree->bound < TOPDOWN_NODES)
			verdicts.items[kept++] = *tree;
	}
	verdicts.count = kept;
	return verdicts;
}
