/* SPDX-License-Identifier: MIT */
/* Some sampled loads and stores, added up. */
#ifndef SEP_ANALYZE_ACCESS_SUM_H
#define SEP_ANALYZE_ACCESS_SUM_H

#include "analyze/data_objects.h"

/* A weight is the number of accesses that the samples stand for, and cycles are weighted so. */
struct access_sum {
	uint64_t samples, loads, stores, contended;
	double load_weight, store_weight, contended_weight;
	double timed_load_weight, timed_store_weight; /* of those with a latency */
	double load_cycles, store_cycles;
	double level_cycles[NR_ACCESS_LEVELS]; /* of the loads */
	uint32_t max_latency; /* likewise */
};

void access_sum_add(struct access_sum *sum, const struct trace_access *access, double weight);

/* The costlier first: by the latency of the loads, and then by weight. */
int access_sum_compare(const struct access_sum *a, const struct access_sum *b);

/* The one that took most of the loads' cycles. */
enum trace_level access_sum_main_level(const struct access_sum *sum);

#endif
