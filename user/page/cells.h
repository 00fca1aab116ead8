/* SPDX-License-Identifier: MIT */
/* Samples added up by event, thread, CPU, slice of time and stack: all that a page counts with. */
#ifndef SEP_PAGE_CELLS_H
#define SEP_PAGE_CELLS_H

#include "analyze/figures.h"

#define AXIS_MAX_SLICES 4096

/* Times are after the start of the recording. */
struct axis {
	uint64_t from_ns, until_ns;
	uint64_t slice_ns;
};

struct cell_sum {
	uint32_t thread, cpu, node;
	uint16_t slice;
	uint16_t span; /* above 1 for the inside of waits, which has equal weight in each slice */
	uint8_t event;
	struct amount amount; /* a wait is a sample of the slice in which it begins */
};

/* Set the axis, and leave the rest zero. */
struct cells {
	struct axis axis;
	VEC(struct cell_sum) sums;
	size_t merged; /* their count after the last merge */
};

/* With slices of a round length, of which from_ns becomes a multiple. */
struct axis axis_create(uint64_t from_ns, uint64_t until_ns);

/* Times outside the axis belong to its first or last slice. */
static inline uint16_t axis_slice(const struct axis *axis, uint64_t time_ns)
{
	time_ns = MAX(MIN(time_ns, axis->until_ns - 1), axis->from_ns);
	return (uint16_t)((time_ns - axis->from_ns) / axis->slice_ns);
}

static inline size_t axis_count(const struct axis *axis)
{
	return (size_t)axis_slice(axis, axis->until_ns) + 1;
}

/* These two set the sum's slice and span. A wait's weight is its length. */
void cells_add_sample(struct cells *cells, struct cell_sum sum, uint64_t time_ns);
void cells_add_wait(struct cells *cells, struct cell_sum sum, uint64_t time_ns);

/* Sorts the sums, and adds up those that differ only in their amounts. */
void cells_merge(struct cells *cells);
/* Doubles the slices' length. The sums then need a merge. */
void cells_coarsen(struct cells *cells);
/* Call it between batches: it merges, and coarsens if need be, so that memory stays bounded. */
void cells_settle(struct cells *cells);

#endif
