/* SPDX-License-Identifier: MIT */
/* Finds out, through perf_event_open, whether the PMU that is advertised works. */
#ifndef SEP_COLLECT_PERF_TRIAL_H
#define SEP_COLLECT_PERF_TRIAL_H

#include "util/base.h"

#define PERF_PMU_UNUSABLE "this machine advertises a PMU that the kernel cannot use"

/* The first call of perf_trial_fault() makes the trial. All zeros is one for counting. */
struct perf_trial {
	bool needs_interrupts;
	bool is_done;
	const char *fault;
};

/*
 * A clause on what is wrong with the PMU. NULL if it is sound, if none is advertised, and in any
 * doubt. It leaves no event open, and does not change where the thread may run.
 */
const char *perf_trial_fault(struct perf_trial *trial);

#endif
