/* SPDX-License-Identifier: MIT */
/* The average and peak of any number of intervals of memory traffic, in constant memory. */
#ifndef SEP_ANALYZE_TRAFFIC_SUMMARY_H
#define SEP_ANALYZE_TRAFFIC_SUMMARY_H

#include "trace/traffic.h"

/* All zeros is an empty one. */
struct traffic_summary {
	uint64_t intervals, disturbed, uncounted;
	uint64_t counted_ns; /* in the other intervals, which alone make the figures */
	bool is_multiplexed;
	struct traffic sum; /* of each figure times its nanoseconds */
	struct traffic peak;
};

/* So brief that its rate says little: the last of a run, mostly. */
bool traffic_span_is_sliver(uint64_t span_ns, uint64_t planned_ns);

void traffic_summary_add(struct traffic_summary *summary, const struct traffic *traffic,
			 uint64_t span_ns, uint64_t planned_ns);
struct traffic traffic_summary_average(const struct traffic_summary *summary);
/* Reads, writes and their total each have their own. Slivers count only through the average. */
struct traffic traffic_summary_peak(const struct traffic_summary *summary);

/* The least of 1, 2, 5, 10, 20 and so on that is no less: a step for a scale. */
double traffic_round_up(double mb_s);

#endif
