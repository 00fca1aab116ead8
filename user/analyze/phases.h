/* SPDX-License-Identifier: MIT */
/* Which code ran while memory bandwidth was high, and ran less at other times. */
#ifndef SEP_ANALYZE_PHASES_H
#define SEP_ANALYZE_PHASES_H

#include "analyze/profile.h"

struct phases {
	struct event_overview high; /* the event, with its samples and weight in the high phases */
	uint64_t low_weight;
	double excess; /* of all rows */
};

/*
 * For a finished profile of one event that was read with a timeline. Keeps the rows that ran in a
 * high phase, with only those samples, and puts first those whose excess is largest.
 */
struct phases phases_rank(struct profile *profile, const struct event_overview *event);

#endif
