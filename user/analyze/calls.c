// SPDX-License-Identifier: MIT
#include "analyze/calls.h"

enum relation {
	RELATION_SELF,
	RELATION_CALLER,
	RELATION_CALLEE,
};

static const struct profile_row *frame_of(const struct profile *profile, size_t node)
{
	return &profile->frames.set.rows.items[profile->tree.nodes.items[node].frame];
}

/* A frame's index. One past the frames is for the function itself, or its lack of a caller. */
static uint32_t bucket_of(const struct profile *profile, const struct focus *focus,
			  enum relation relation, const struct call_node *node)
{
	uint32_t extra = (uint32_t)profile->frames.set.rows.count;
	uint32_t caller = profile->tree.nodes.items[node->parent].frame;

	if (node->parent == CALL_ROOT)
		caller = extra;
	if (relation == RELATION_CALLEE)
		return focus->frames[caller] ? node->frame : CALL_NO_BUCKET;
	if (!focus->frames[node->frame])
		return CALL_NO_BUCKET;
	return relation == RELATION_CALLER ? caller : extra;
}

static struct call_sum *relation_sum(const struct profile *profile, const struct focus *focus,
				     enum relation relation, uint32_t event)
{
	const struct call_tree *tree = &profile->tree;
	CLEANUP_FREE uint32_t *buckets = xcalloc(tree->nodes.count + 1, sizeof(*buckets));

	for (size_t i = 1; i < tree->nodes.count; i++)
		buckets[i] = frame_of(profile, i)->key.event == event ?
				     bucket_of(profile, focus, relation, &tree->nodes.items[i]) :
				     CALL_NO_BUCKET;
	return call_tree_sum(tree, buckets, profile->frames.set.rows.count + 1);
}

struct call_sum calls_of_focus(const struct profile *profile, const struct focus *focus,
			       uint32_t event)
{
	CLEANUP_FREE struct call_sum *sums = relation_sum(profile, focus, RELATION_SELF, event);

	return sums[profile->frames.set.rows.count];
}

static void sums_list(struct rows *rows, const struct profile *profile, const struct call_sum *sums,
		      const char *extra_name, uint32_t event)
{
	const struct rows *frames = &profile->frames.set.rows;
	struct profile_row extra = {
		.key = { .name = extra_name, .event = (uint8_t)event, .kind = PROFILE_MARK },
	};
	size_t first = rows->count;

	for (size_t i = 0; i <= frames->count; i++) {
		struct profile_row row = i < frames->count ? frames->items[i] : extra;

		row.self = sums[i].self;
		row.total = sums[i].total;
		if (row.total.samples)
			vec_push(rows, row);
	}
	if (rows->count > first)
		qsort(&rows->items[first], rows->count - first, sizeof(*rows->items),
		      profile_row_compare_totals);
}

void calls_list_callers(struct rows *rows, const struct profile *profile, const struct focus *focus,
			uint32_t event)
{
	CLEANUP_FREE struct call_sum *sums = relation_sum(profile, focus, RELATION_CALLER, event);

	sums_list(rows, profile, sums, "[no caller]", event);
}

void calls_list_callees(struct rows *rows, const struct profile *profile, const struct focus *focus,
			uint32_t event)
{
	CLEANUP_FREE struct call_sum *sums = relation_sum(profile, focus, RELATION_CALLEE, event);
	struct amount self = calls_of_focus(profile, focus, event).self;

	sums[profile->frames.set.rows.count] = (struct call_sum){ self, self };
	sums_list(rows, profile, sums, "[self]", event);
}

static int index_compare(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* A parent is at least as heavy as its child and comes before it, so it is never left behind. */
static int total_compare(const void *left, const void *right, void *context)
{
	const struct call_node *nodes = context;

	return amount_compare(nodes[*(const uint32_t *)left].total, nodes[*(const uint32_t *)right].total) ?:
		       index_compare(left, right);
}

uint64_t calls_list_tree(struct rows *rows, const struct profile *profile, uint32_t event,
			 uint64_t limit, uint64_t least_weight)
{
	struct call_node *nodes = profile->tree.nodes.items;
	VEC(uint32_t) shown = { 0 };
	uint64_t omitted = 0;

	for (uint32_t i = 1; i < profile->tree.nodes.count; i++) {
		if (frame_of(profile, i)->key.event != event)
			continue;
		if (nodes[i].total.weight >= least_weight)
			vec_push(&shown, i);
		else
			omitted++;
	}
	if (shown.count > limit) {
		qsort_r(shown.items, shown.count, sizeof(*shown.items), total_compare, nodes);
		omitted += shown.count - limit;
		shown.count = limit;
		vec_sort(&shown, index_compare);
	}
	vec_for_each(index, &shown) {
		struct profile_row row = *frame_of(profile, *index);

		row.self = nodes[*index].self;
		row.total = nodes[*index].total;
		row.depth = nodes[*index].depth;
		vec_push(rows, row);
	}
	vec_free(&shown);
	return omitted;
}
