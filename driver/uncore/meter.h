/* SPDX-License-Identifier: GPL-2.0-only */
/* A meter is one box at its duty in one session, with a tally for each event. */
#ifndef SEP_UNCORE_METER_H
#define SEP_UNCORE_METER_H

#include "duty.h"

/* What a counter showed, and when. */
struct sep_glance {
	u64 raw;
	u64 time_ns;
};

struct sep_tally {
	struct sep_glance last; /* while it is counting */
	bool counting;
	u32 disturbances;
	u64 value;
	u64 time_ns; /* 0 before the start */
	u64 enabled_ns;
	u64 running_ns;
};

/* A register that the meter has taken. It is the meter's while it reads as it was set. */
struct sep_loan {
	u64 found;
	u64 set;
};

struct sep_seat {
	struct sep_loan control;
	u64 found_count;
	u32 job;
};

struct sep_meter {
	struct list_head link;
	const struct sep_box *box;
	struct sep_duty *duty;

	/* The poller's */
	int reader; /* a CPU, or -1 */
	struct sep_meter *next; /* in its reader's queue */
	unsigned long due; /* in jiffies, if it is polled */
	bool polled;
	bool fresh; /* a visit has just done what a poll would */

	bool answers;
	bool stands_still; /* it answers, but not even its clock counts */
	u64 attached_ns; /* 0 while it leaves the box alone */

	/* For a programmable box. Each mask has a bit for each counter. */
	const struct sep_schedule *schedule;
	u32 turn;
	u32 held;
	u32 seated; /* of those, the ones that count for a job */
	u32 foreign; /* those that others have enabled */
	bool found_frozen;
	bool holds_filter;
	struct sep_loan filter;
	struct sep_seat *seats;

	struct sep_tally tallies[];
};

enum sep_visit {
	SEP_VISIT_SURVEY, /* learn which counters others have, and try a free one */
	SEP_VISIT_READ, /* bring the tallies up to date; the first one starts them */
	SEP_VISIT_POLL, /* the same, and go on to the next turn */
	SEP_VISIT_LEAVE, /* read for the last time, and put the registers back */
};

struct sep_meter *sep_meter_create(const struct sep_box *box, struct sep_duty *duty);
void sep_meter_destroy(struct sep_meter *meter);

/* On a CPU that shares the box, with interrupts off. */
void sep_meter_visit(struct sep_meter *meter, enum sep_visit visit);

/* As of the last visit. */
static inline bool sep_meter_is_alive(const struct sep_meter *meter)
{
	return meter->answers && !meter->stands_still;
}

/* Lets time pass for a meter that has no reader. */
void sep_meter_wait(struct sep_meter *meter);
/* Gives up the span since the last visit. */
void sep_meter_spoil(struct sep_meter *meter);
/* How soon it needs a poll; 0 for never. */
u32 sep_meter_poll_ms(const struct sep_meter *meter);
void sep_meter_report(const struct sep_meter *meter, struct sep_reading *readings);

/* For programmable.c and free.c, which make a visit's register accesses. */

void sep_programmable_visit(struct sep_meter *meter, enum sep_visit visit);
void sep_free_visit(struct sep_meter *meter);

bool sep_glance_take(const struct sep_box *box, u32 offset, u32 bits, struct sep_glance *glance);
void sep_tally_begin(struct sep_meter *meter, u32 job, const struct sep_glance *glance);
void sep_tally_add(struct sep_meter *meter, u32 job, const struct sep_glance *glance, u32 bits);
void sep_tally_spoil(struct sep_meter *meter, u32 job);

#define SEP_ENERGY_PERIOD_MS 100

#endif
