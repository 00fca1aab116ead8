/* SPDX-License-Identifier: GPL-2.0-only */
/* Shares counters among events: which events have which counters, in each of several turns. */
#ifndef SEP_SCHEDULE_H
#define SEP_SCHEDULE_H

#include "uapi/count.h"

#define SEP_NO_SLOT 0xff

/* What one event needs. */
struct sep_wish {
	u64 slots; /* a bit for each counter that can count it */
	u32 group; /* the events of a nonzero group share their turns */
	u32 extra_slots; /* a bit for each extra register that would do; 0 if it needs none */
	u64 extra; /* that register's value; events that agree on it can share one */
	bool absent; /* it needs nothing, and is in no turn */
};

struct sep_turn {
	u8 slots[SEP_MAX_COUNT_EVENTS]; /* by event; SEP_NO_SLOT while it waits */
	u8 extra_slots[SEP_MAX_COUNT_EVENTS];
};

/* Each event that is not absent is in some turn. With a single turn, nothing is multiplexed. */
struct sep_schedule {
	u32 nr_turns;
	struct sep_turn turns[];
};

/* -ENOSPC: event number *culprit, or its group, cannot fit even alone. kfree() the result. */
struct sep_schedule *sep_schedule_create(const struct sep_wish *wishes, u32 count, u32 *culprit);

#endif
