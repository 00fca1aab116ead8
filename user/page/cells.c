// SPDX-License-Identifier: MIT
#include "page/cells.h"

#define SETTLE_SUMS (2U << 20)
#define SETTLE_MIN_SLICES 128

struct axis axis_create(uint64_t from_ns, uint64_t until_ns)
{
	static const uint64_t steps[] = { 1, 2, 5 };
	struct axis axis = { .until_ns = MAX(until_ns, 1) };

	from_ns = MIN(from_ns, axis.until_ns - 1);
	for (uint64_t decade = NS_PER_US;; decade *= 10) {
		for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
			axis.slice_ns = decade * steps[i];
			axis.from_ns = from_ns - from_ns % axis.slice_ns;
			if ((axis.until_ns - axis.from_ns) / axis.slice_ns < AXIS_MAX_SLICES)
				return axis;
		}
	}
}

static void part_add(struct cells *cells, struct cell_sum sum, size_t slice, size_t span,
		     struct amount amount)
{
	if (!span || (!amount.samples && !amount.weight))
		return;
	sum.slice = (uint16_t)slice;
	sum.span = (uint16_t)span;
	sum.amount = amount;
	vec_push(&cells->sums, sum);
}

void cells_add_sample(struct cells *cells, struct cell_sum sum, uint64_t time_ns)
{
	part_add(cells, sum, axis_slice(&cells->axis, time_ns), 1, sum.amount);
}

/* Three sums at most, however long it is: its first slice, its last, and those between. */
void cells_add_wait(struct cells *cells, struct cell_sum sum, uint64_t time_ns)
{
	const struct axis *axis = &cells->axis;
	uint64_t length_ns = sum.amount.weight, head_ns, inside_ns;
	size_t first = axis_slice(axis, time_ns);
	size_t last = axis_slice(axis, figure_add(time_ns, length_ns));

	if (first == last) {
		part_add(cells, sum, first, 1, sum.amount);
		return;
	}
	head_ns = axis->from_ns + (first + 1) * axis->slice_ns - time_ns;
	inside_ns = (last - first - 1) * axis->slice_ns;
	part_add(cells, sum, first, 1, (struct amount){ sum.amount.samples, head_ns });
	part_add(cells, sum, first + 1, last - first - 1, (struct amount){ 0, inside_ns });
	part_add(cells, sum, last, 1, (struct amount){ 0, length_ns - head_ns - inside_ns });
}

static int sum_compare(const void *left, const void *right)
{
	const struct cell_sum *a = left, *b = right;

	if (a->event != b->event)
		return COMPARE(a->event, b->event);
	if (a->thread != b->thread)
		return COMPARE(a->thread, b->thread);
	if (a->cpu != b->cpu)
		return COMPARE(a->cpu, b->cpu);
	if (a->slice != b->slice)
		return COMPARE(a->slice, b->slice);
	return a->node != b->node ? COMPARE(a->node, b->node) : COMPARE(a->span, b->span);
}

void cells_merge(struct cells *cells)
{
	struct cell_sum *sums = cells->sums.items;
	size_t kept = 0;

	vec_sort(&cells->sums, sum_compare);
	vec_for_each(sum, &cells->sums) {
		if (kept && !sum_compare(&sums[kept - 1], sum))
			amount_add(&sums[kept - 1].amount, sum->amount);
		else
			sums[kept++] = *sum;
	}
	cells->merged = cells->sums.count = kept;
}

void cells_coarsen(struct cells *cells)
{
	size_t count = cells->sums.count;

	cells->axis.slice_ns *= 2;
	for (size_t i = 0; i < count; i++) {
		struct cell_sum old = cells->sums.items[i], *sum = &cells->sums.items[i];
		size_t first = old.slice, end = first + old.span;
		struct amount each = { 0, old.amount.weight / old.span };

		sum->slice /= 2;
		if (old.span == 1)
			continue;
		/* Its first old slice stays here, with the second if they now are one. */
		sum->span = 1;
		sum->amount.weight = first % 2 ? each.weight : 2 * each.weight;
		first = first / 2 + 1;
		part_add(cells, old, first, end / 2 - first,
			 (struct amount){ 0, 2 * each.weight * (end / 2 - first) });
		part_add(cells, old, end / 2, end % 2, each);
	}
}

void cells_settle(struct cells *cells)
{
	if (cells->sums.count < MAX(SETTLE_SUMS, 2 * cells->merged))
		return;
	if (cells->merged > SETTLE_SUMS && axis_count(&cells->axis) >= 2 * SETTLE_MIN_SLICES)
		cells_coarsen(cells);
	cells_merge(cells);
}
