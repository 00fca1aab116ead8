/* SPDX-License-Identifier: MIT */
/* Pairs each switch out with its wake-up and its switch in. It knows nothing of rings or traces. */
#ifndef SEP_COLLECT_WAITS_H
#define SEP_COLLECT_WAITS_H

#include "collect/held_stack.h"
#include "util/u64map.h"

enum wait_event_kind {
	WAIT_BLOCKED,
	WAIT_PREEMPTED,
	WAIT_WOKEN,
	WAIT_RUNNING,
	WAIT_EXITED, /* it waits no more, whatever its switches seem to say */
	WAIT_BORN, /* its id is a live thread's again */
	WAIT_DOUBT, /* until end_ns, any event of any thread may be missing */
};

struct wait_event {
	enum wait_event_kind kind;
	uint32_t cpu, pid, tid;
	uint64_t time_ns, end_ns;
	struct held_stack *held; /* in the first two kinds */
	uint64_t sequence; /* set as it is queued */
};

/* The part of a wait that has not been handed over. */
struct wait {
	uint32_t cpu, pid, tid;
	bool is_runnable;
	uint64_t start_ns;
	struct held_stack *held;
};

/* The caller sets the two functions, and leaves the rest zero. */
struct waits {
	/* The thread waited so from its start_ns to the later end_ns. */
	void (*span)(struct waits *waits, const struct wait *wait, uint64_t end_ns);
	/* The wait ended unseen, at some time before by_ns. */
	void (*broken)(struct waits *waits, const struct wait *wait, uint64_t by_ns);

	VEC(struct wait_event) queue;
	struct u64map open; /* struct wait, by tid */
	struct u64map exited; /* when each was last heard of, by tid */
	uint64_t sequence, doubt_end_ns, watermark_ns;
};

/* In any order of time; those of one time apply in this order. Takes over the held stack. */
void waits_queue(struct waits *waits, const struct wait_event *event);
/* Applies the events before the watermark, which must all have been queued. */
void waits_advance(struct waits *waits, uint64_t watermark_ns);
/* Hands over the open waits as far as the watermark. They go on from there. */
void waits_cut(struct waits *waits);
void waits_free(struct waits *waits);

#endif
