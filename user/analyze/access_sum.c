// SPDX-License-Identifier: MIT
#include "analyze/access_sum.h"

void access_sum_add(struct access_sum *sum, const struct trace_access *access, double weight)
{
	double timed_weight = access->latency ? weight : 0, cycles = weight * access->latency;

	sum->samples++;
	if (access->flags & TRACE_ACCESS_CONTENDED) {
		sum->contended++;
		sum->contended_weight += weight;
	}
	if (access->kind == TRACE_ACCESS_LOAD) {
		sum->loads++;
		sum->load_weight += weight;
		sum->timed_load_weight += timed_weight;
		sum->load_cycles += cycles;
		sum->level_cycles[access_level(access)] += cycles;
		sum->max_latency = MAX(sum->max_latency, access->latency);
	} else if (access->kind == TRACE_ACCESS_STORE) {
		sum->stores++;
		sum->store_weight += weight;
		sum->timed_store_weight += timed_weight;
		sum->store_cycles += cycles;
	}
}

int access_sum_compare(const struct access_sum *a, const struct access_sum *b)
{
	if (a->load_cycles != b->load_cycles)
		return COMPARE(b->load_cycles, a->load_cycles);
	return COMPARE(b->load_weight + b->store_weight, a->load_weight + a->store_weight) ?:
		       COMPARE(b->samples, a->samples);
}

enum trace_level access_sum_main_level(const struct access_sum *sum)
{
	enum trace_level most = TRACE_LEVEL_UNKNOWN;

	for (enum trace_level level = 0; level < NR_ACCESS_LEVELS; level++)
		if (sum->level_cycles[level] > sum->level_cycles[most])
			most = level;
	return most;
}
