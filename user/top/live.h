/* SPDX-License-Identifier: MIT */
/* One run of sep top: it collects as sep record does, and shows a slice at each interval. */
#ifndef SEP_TOP_LIVE_H
#define SEP_TOP_LIVE_H

#include "analyze/rows.h"
#include "collect/recording.h"

struct top_plan {
	/* What to sample, and for how long. With its bandwidth set, the lack of any is an error. */
	struct recording_plan recording;
	bool no_bandwidth, is_plain;
	uint64_t interval_ns;
	uint64_t frames, limit; /* each 0 if not asked for */
	enum profile_by by;
};

/* Reports its own errors, and returns the exit status. */
int top_run(struct top_plan *plan);

#endif
