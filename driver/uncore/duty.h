/* SPDX-License-Identifier: GPL-2.0-only */
/* A duty is what a session wants of every box of one type: its events, checked and encoded. */
#ifndef SEP_UNCORE_DUTY_H
#define SEP_UNCORE_DUTY_H

#include "../count/provider.h"
#include "../schedule.h"
#include "box.h"

/* One event. */
struct sep_job {
	u64 code; /* a control register's value, or an enum sep_free_counter */
	u64 filter;
	u32 counters; /* a bit for each that can count it */
	u32 group;
	u32 max_per_ns; /* a counter that gains more was written to */
	u16 event; /* its index in the plan */
	bool filtered;
};

struct sep_duty {
	const struct sep_box_type *type;
	bool privileged;
	bool filtered; /* some job is */
	u32 nr_boxes;
	struct list_head schedules;
	u32 nr_jobs;
	struct sep_job jobs[];
};

/* Takes the plan's events of the type's kind. -EINVAL: number *culprit is not valid there. */
struct sep_duty *sep_duty_create(const struct sep_box_type *type, const struct sep_count_plan *plan,
				 u32 *culprit);
void sep_duty_destroy(struct sep_duty *duty);

/* Its turns on these counters; the duty keeps them. -ENOSPC: event *culprit does not fit. */
const struct sep_schedule *sep_duty_schedule(struct sep_duty *duty, u32 counters, u32 *culprit);

/* A schedule fills its slots from the first, and so does Linux's perf. Start at the other end. */
static inline u32 sep_slot_counter(u32 slot)
{
	return SEP_BOX_MAX_COUNTERS - 1 - slot;
}

#endif
