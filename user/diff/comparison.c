// SPDX-License-Identifier: MIT
#include "diff/comparison.h"

#include <math.h>
#include <string.h>

static void on_samples(void *context, const struct trace_sample *samples, size_t count)
{
	struct weight_sums *sums = context;

	for (const struct trace_sample *sample = samples; count; sample++, count--) {
		double weight = (double)sample->weight;

		sums->plain[sample->event] += weight;
		sums->squared[sample->event] += weight * weight;
	}
}

struct trace_visitor weight_sums_visitor(struct weight_sums *sums)
{
	return (struct trace_visitor){ .context = sums, .samples = on_samples };
}

static struct noise_base base_of(const struct comparison_side *side)
{
	struct amount all = side->profile->events[side->event].all;
	uint64_t estimate = overview_estimate(&side->overview->events[side->event], all.weight);

	return (struct noise_base){
		.all = all,
		.unit = side->sums.squared[side->event] / side->sums.plain[side->event],
		.scale = estimate == TRACE_UNKNOWN ? 1 : (double)estimate / (double)all.weight,
	};
}

double comparison_percent(const struct comparison *comparison, size_t side, struct amount amount)
{
	return 100 * (double)amount.weight / (double)comparison->bases[side].all.weight;
}

double comparison_figure(const struct comparison *comparison, size_t side, struct amount amount)
{
	if (comparison->is_absolute)
		return (double)amount.weight * comparison->bases[side].scale;
	return comparison_percent(comparison, side, amount);
}

void comparison_judge(const struct comparison *comparison, struct changes *changes)
{
	CLEANUP_FREE double *adjusted = xcalloc(changes->count + 1, sizeof(*adjusted));

	for (size_t i = 0; i < changes->count; i++) {
		struct change *change = &changes->items[i];

		change->size = comparison_figure(comparison, 1, change->amounts[1]) -
			       comparison_figure(comparison, 0, change->amounts[0]);
		change->p_value = comparison->is_absolute ?
					  noise_test_amounts(comparison->bases, change->amounts) :
					  noise_test_shares(comparison->bases, change->amounts);
		adjusted[i] = change->p_value;
	}
	noise_adjust(adjusted, changes->count);
	for (size_t i = 0; i < changes->count; i++) {
		changes->items[i].adjusted_p_value = adjusted[i];
		changes->items[i].is_real = adjusted[i] <= comparison->alpha;
	}
}

/* The rows that a tree's frames index, if there is one. */
static const struct rows *rows_of(const struct profile *profile)
{
	return profile->request.as_stacks ? &profile->frames.set.rows : &profile->rows;
}

/* Adds a side's stacks to a tree, and returns the node there of each of its own. */
static uint32_t *tree_graft(struct call_tree *tree, const struct comparison_side *side,
			    const uint32_t *matches)
{
	const struct call_tree *own = &side->profile->tree;
	const struct rows *frames = rows_of(side->profile);
	uint32_t *nodes = xcalloc(own->nodes.count + 1, sizeof(*nodes));

	for (size_t i = 1; i < own->nodes.count; i++) {
		const struct call_node *node = &own->nodes.items[i];

		if (frames->items[node->frame].key.event == side->event)
			nodes[i] = call_tree_child(tree, nodes[node->parent], matches[node->frame]);
	}
	return nodes;
}

static void trees_build(struct comparison *comparison)
{
	struct call_tree *trees = comparison->trees;
	uint32_t *nodes[2];

	for (size_t side = 0; side < 2; side++)
		nodes[side] = tree_graft(&trees[0], &comparison->sides[side],
					 comparison->matching.of_rows[side]);
	vec_for_each(node, &trees[0].nodes)
		vec_push(&trees[1].nodes, *node);
	for (size_t side = 0; side < 2; side++) {
		const struct call_tree *own = &comparison->sides[side].profile->tree;

		for (size_t i = 1; trees[side].nodes.count && i < own->nodes.count; i++)
			if (nodes[side][i] != CALL_ROOT)
				amount_add(&trees[side].nodes.items[nodes[side][i]].self,
					   own->nodes.items[i].self);
		/* This order does not depend on the amounts, so the two stay alike. */
		call_tree_finish(&trees[side], CALL_ORDER_FRAME);
		free(nodes[side]);
	}
}

static void selves_add(struct comparison *comparison, size_t side)
{
	const struct rows *rows = rows_of(comparison->sides[side].profile);
	const uint32_t *matches = comparison->matching.of_rows[side];

	for (size_t i = 0; i < rows->count; i++)
		if (rows->items[i].key.event == comparison->sides[side].event)
			amount_add(&comparison->rows.items[matches[i]].amounts[side],
				   rows->items[i].self);
}

/* From the tree, since rows that have one match may be on one stack. */
static void totals_add(struct comparison *comparison, size_t side)
{
	const struct call_tree *tree = &comparison->trees[side];
	CLEANUP_FREE uint32_t *buckets = xcalloc(tree->nodes.count + 1, sizeof(*buckets));
	CLEANUP_FREE struct call_sum *sums = NULL;

	for (size_t i = 0; i < tree->nodes.count; i++)
		buckets[i] = tree->nodes.items[i].frame;
	sums = call_tree_sum(tree, buckets, comparison->rows.count);
	for (size_t i = 0; i < comparison->rows.count; i++)
		comparison->rows.items[i].amounts[side] = sums[i].total;
}

static int change_compare(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	int order = COMPARE(b->is_real, a->is_real) ?: COMPARE(fabs(b->size), fabs(a->size));

	if (!order)
		order = amount_compare(a->amounts[1], b->amounts[1]);
	return order ?: COMPARE(a->match, b->match);
}

static void rows_build(struct comparison *comparison)
{
	struct changes *rows = &comparison->rows;
	size_t kept = 0;

	vec_for_each(match, &comparison->matching.matches)
		vec_push(rows, { .match = match });
	for (size_t side = 0; rows->count && side < 2; side++)
		(comparison->of_totals ? totals_add : selves_add)(comparison, side);
	vec_for_each(row, rows)
		if (row->match->module && (row->amounts[0].samples || row->amounts[1].samples))
			rows->items[kept++] = *row;
	rows->count = kept;
	comparison_judge(comparison, rows);
	vec_sort(rows, change_compare);
}

void comparison_run(struct comparison *comparison)
{
	const struct rows *rows[2];

	for (size_t side = 0; side < 2; side++) {
		comparison->bases[side] = base_of(&comparison->sides[side]);
		rows[side] = rows_of(comparison->sides[side].profile);
	}
	matching_run(&comparison->matching, rows);
	if (comparison->sides[0].profile->request.as_stacks)
		trees_build(comparison);
	rows_build(comparison);
	comparison_warn(comparison);
}

void comparison_free(struct comparison *comparison)
{
	warnings_free(&comparison->warnings);
	call_tree_free(&comparison->trees[0]);
	call_tree_free(&comparison->trees[1]);
	vec_free(&comparison->rows);
	matching_free(&comparison->matching);
}
