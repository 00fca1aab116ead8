// SPDX-License-Identifier: MIT
#include "analyze/phases.h"

/* A smaller excess, in standard deviations, may be chance. */
#define CHANCE_SIGMAS 3

/*
 * The weight that a row has in the high phases beyond what its pace at other times would give it.
 * Code that runs all along has none, however hot it is.
 */
static double row_excess(const struct profile_row *row, const struct timeline *timeline)
{
	const struct row_phases *phases = row->phases;
	double high = (double)phases->high_samples, low = (double)phases->low_samples;
	double ratio, excess, mean_weight, variance;

	if (!timeline->low_ns)
		return 0;
	ratio = (double)timeline->high_ns / (double)timeline->low_ns;
	excess = (double)phases->high_weight - (double)phases->low_weight * ratio;
	mean_weight = ((double)phases->high_weight + (double)phases->low_weight) / (high + low);
	/* As seen, or as an even pace would give: each is too small where one phase is brief. */
	variance = fmax(high + low * ratio * ratio, (high + low) * ratio);
	return excess > CHANCE_SIGMAS * sqrt(variance) * mean_weight ? excess : 0;
}

static int excess_compare(const void *left, const void *right)
{
	const struct profile_row *a = left, *b = right;

	return COMPARE(b->phases->excess, a->phases->excess) ?: profile_row_compare(a, b);
}

struct phases phases_rank(struct profile *profile, const struct event_overview *event)
{
	struct phases all = { .high = *event };
	size_t kept = 0;

	all.high.samples = all.high.weight = 0;
	vec_for_each(row, &profile->rows) {
		all.low_weight = figure_add(all.low_weight, row->phases->low_weight);
		if (!row->phases->high_samples)
			continue;
		row->self.samples = row->phases->high_samples;
		row->self.weight = row->phases->high_weight;
		row->phases->excess = row_excess(row, profile->request.timeline);
		all.high.samples += row->self.samples;
		all.high.weight = figure_add(all.high.weight, row->self.weight);
		all.excess += row->phases->excess;
		profile->rows.items[kept++] = *row;
	}
	profile->rows.count = kept;
	vec_sort(&profile->rows, excess_compare);
	return all;
}
