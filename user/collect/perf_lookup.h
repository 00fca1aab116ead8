/* SPDX-License-Identifier: MIT */
/* Looks for the file behind a mapping, and gives up on a file system that does not answer. */
#ifndef SEP_COLLECT_PERF_LOOKUP_H
#define SEP_COLLECT_PERF_LOOKUP_H

#include "collect/perf_held.h"
#include "util/u64map.h"
#include "util/vec.h"

struct perf_stall {
	dev_t device;
	struct worker *worker; /* which waits for it */
};

/* All zeros at first. One call at a time. */
struct perf_lookups {
	struct worker *worker;
	VEC(struct perf_stall) stalls;
};

/*
 * Sets *found to a file of by_key, or to a new one that has a key and no id. Returns 0, ETIMEDOUT,
 * or as perf_candidates_offer().
 */
int perf_lookup(struct perf_lookups *lookups, const struct perf_mapping *mapping,
		const struct u64map *by_key, const struct held_allowance *allowance,
		struct held_file **found);
/* A thread that is still waiting is left to it. */
void perf_lookups_free(struct perf_lookups *lookups);

/* What the kernel said of a mapping's file, and the state of the candidate; or 0 if that is young. */
uint64_t perf_proof_key(const struct perf_mapping *mapping, const struct statx *status,
			bool is_direct);

#endif
