/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A station is one CPU's part of a session with precise events or branch records: the ordinary
 * counters, the engine that takes precise samples, and the branch records.
 *
 * Except where it says otherwise, only its own CPU calls, with interrupts off.
 */
#ifndef SEP_PRECISE_STATION_H
#define SEP_PRECISE_STATION_H

#include "../pmu/counter_set.h"
#include "calls.h"
#include "detail.h"

struct sep_station {
	const struct sep_engine *engine; /* NULL in a session without precise events */
	void *engine_state;
	struct counter_set *set;

	bool started;
	bool has_engine; /* its registers are ours */
	bool running; /* it has been given this turn's events */
	bool ended; /* for the rest of the session */
	struct sep_gap end; /* the record of that, until the ring has had room for it */
	u64 engine_slots; /* the counters that are its own just now */

	bool busy; /* the NMI is to leave the ring, the engine and the branch records alone */
	bool interrupted; /* one came meanwhile */
	unsigned long postponed; /* the ordinary counters that it found overflowed, by index */

	struct sep_detail detail;
};

/* PEBS or IBS. From take to restore each is called in the NMI, or while the station is busy. */
struct sep_engine {
	/* From any CPU, and they may sleep. */
	void *(*create)(const struct sep_plan *plan, unsigned int cpu);
	void (*destroy)(void *state);

	/* Whether nothing else has it on this CPU. */
	bool (*is_free)(void);
	bool (*take)(struct sep_station *station);
	void (*restore)(struct sep_station *station);

	/*
	 * Starts the turn's precise events, and returns those that it cannot. A halt comes between
	 * a pause and a resume, after a collection, and keeps the rest of each period.
	 */
	u32 (*run)(struct sep_station *station);
	void (*halt)(struct sep_station *station);

	/* While it runs. It takes no sample from a collection until the resume. */
	void (*pause)(struct sep_station *station);
	/* Stores its samples as the current task's. Tells whether it had interrupted for them. */
	bool (*collect)(struct sep_station *station);
	void (*resume)(struct sep_station *station);

	/* At any time. With batches, from any CPU. */
	bool (*has_samples)(const struct sep_station *station);
};

/* A bit for each. */
u32 sep_plan_precise_events(const struct sep_plan *plan);

/* Whether PEBS may gather many samples for an interrupt. */
bool sep_plan_is_batched(const struct sep_plan *plan);

/* From any CPU, and they may sleep. */
struct sep_station *sep_station_create(const struct sep_plan *plan, unsigned int cpu);
void sep_station_destroy(struct sep_station *station);

/* As a source's. Unless state is SEP_PRECISE_USABLE, the precise events end at once. */
void sep_station_start(struct sep_station *station, struct sep_sampler *sampler,
		       enum sep_precise_state state);
void sep_station_stop(struct sep_station *station);
void sep_station_restore(struct sep_station *station);
enum hrtimer_restart sep_station_tick(struct sep_station *station, struct hrtimer *timer);

/* While the counters' registers are ours. */
int sep_station_serve_nmi(struct sep_station *station, struct pt_regs *regs);

/* These do nothing unless it is started. */
void sep_station_flush(struct sep_station *station);
void sep_station_end(struct sep_station *station, enum sep_precise_state why);
/* calls is NULL without call stacks. */
void sep_station_switch(struct sep_station *station, struct sep_calls *calls,
			const struct task_struct *next);
void sep_station_exec(struct sep_station *station);

static inline void sep_station_expect_late_nmi(struct sep_station *station)
{
	WRITE_ONCE(station->set->late_until, get_jiffies_64() + LATE_NMI_JIFFIES);
}

/* The steering of a frequency is not to see the time for which an event waited. */
static inline void sep_pace_end_wait(struct sep_pace *pace, u64 now_ns)
{
	pace->window_start_ns += now_ns - pace->waiting_since_ns;
}

#endif
