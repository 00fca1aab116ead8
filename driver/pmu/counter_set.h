/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One CPU's sampling counters, as the NMI handler (counters.c) and the timer (turns.c) share them.
 *
 * Everything in a struct counter_set is touched only by its own CPU. The one race is with that
 * CPU's NMI, which can come between any two instructions but then runs to its end.
 */
#ifndef SEP_PMU_COUNTER_SET_H
#define SEP_PMU_COUNTER_SET_H

#include <asm/apic.h>
#include <asm/nmi.h>

#include "registers.h"
#include "source.h"

struct counter {
	struct sep_pace *pace; /* NULL while it is paused: an overflow then only parks it */
	struct sep_counter_address at;
	u64 slot_bit;
	u64 value_mask;
	s64 min_distance;
	u64 half_grain;
	u64 grain_mask; /* clears the bits below the grain */
	bool missed; /* it overflowed while paused */
};

struct counter_set {
	u32 count; /* 0 while the registers are not ours */
	bool counts_kernel;
	bool throttled;
	bool stopped;
	struct sep_sampler *sampler;
	u64 late_until; /* in jiffies */
	struct counter counters[SEP_MAX_COUNTERS]; /* those of all turns, by slot */

	bool taken; /* the registers are ours; with IBS alone there are none to count */
	u32 idle_events; /* these have their turns, but take no samples */
	const struct sep_rota *rota;
	const struct sep_lineup *turn;
	struct rnd_state random;
	u32 unchecked_turns;
	bool overdue; /* a counter had overflowed at the last check */
	u64 checked_taken;
	struct sep_saved_registers saved;
	u32 saved_lvt;
	struct irq_work throttle_work;
};

/* The kernel then forgives an NMI that is already waiting, and whose mask this one has cleared. */
#define NMI_HANDLED_WITH_NEXT (2 * NMI_HANDLED)

/* Of the handler over the counters. One that needs more has a period shorter than itself. */
#define SEP_MAX_ROUNDS 4

/*
 * For a source that adds to sep_counters_source, and has an NMI handler of its own. That must be in
 * place from before the proof until before the release.
 */
int sep_counters_reserve(const struct sep_plan *plan, struct sep_config *config);
int sep_counters_prove(const struct sep_plan *plan, struct sep_config *config);
void sep_counters_release(void);
struct counter_set *sep_counters_this_set(void);

/* Whether an NMI that no counter explains is ours, and only came late. */
bool sep_counters_own_nmi(const struct counter_set *set);

/* Once the registers are ours, and until they are restored. */
void sep_turns_begin(struct counter_set *set);
void sep_turns_end(struct counter_set *set);

/* The timer's work. Returns the time until it is due again. */
u64 sep_turns_tick(struct counter_set *set);

/* In the NMI: takes no sample until the throttle's work has let the sampler's rest_ns pass. */
void sep_turns_throttle(struct counter_set *set);
void sep_turns_throttle_work(struct irq_work *work);

/* The same in two steps. The first tells whether any counter was not paused yet. */
bool sep_turns_pause(struct counter_set *set);
void sep_turns_rest(struct counter_set *set);

/* Not in an NMI. */
void sep_turns_set_idle(struct counter_set *set, u32 events);

/*
 * Intel masks the entry on each delivery, a late one's too. Unmasking it before the counters are
 * acknowledged gives spurious interrupts from Haswell on.
 */
static __always_inline void counters_unmask(void)
{
	apic->write(APIC_LVTPC, APIC_DM_NMI);
}

static inline struct counter *seat_counter(struct counter_set *set, const struct sep_seat *seat)
{
	return &set->counters[hweight64(set->rota->used.counters & (BIT_ULL(seat->slot) - 1))];
}

static __always_inline bool counter_has_overflowed(const struct counter *counter)
{
	return !(native_read_pmc(counter->at.rdpmc_index) & counter->at.top_bit);
}

/* Acknowledges before it loads: the other order could wipe out the next overflow's status. */
static __always_inline void counter_load(const struct counter *counter, u64 distance)
{
	if (sep_pmu.global_clear_msr)
		native_wrmsrq(sep_pmu.global_clear_msr, counter->slot_bit);
	native_wrmsrq(counter->at.msr, -distance & counter->value_mask);
}

static __always_inline void counter_arm(const struct counter *counter, s64 distance)
{
	distance = max_t(s64, distance + counter->half_grain, counter->min_distance);
	counter_load(counter, distance & counter->grain_mask);
}

/* Leaves the counter running, but too far from an overflow to interrupt. */
static inline void counter_park(const struct counter *counter)
{
	counter_load(counter, sep_pmu.max_period);
}

#endif
