// SPDX-License-Identifier: GPL-2.0-only
/* What happens to a CPU's sampling counters between samples: turns, throttling and stalls. */
#include <asm/apic.h>

#include "counter_set.h"

/*
 * Takes a counter's event away, and keeps the rest of its period. If that has just ended, the
 * interrupt may still be on its way. It will find no overflow, and so no event to mistake for this
 * one; the sample is taken when this one resumes.
 */
static void counter_pause(struct counter_set *set, struct counter *counter)
{
	struct sep_pace *pace = xchg(&counter->pace, NULL);
	u64 value = native_read_pmc(counter->at.rdpmc_index);

	/* If the handler has parked it before that read, this sees the mark. */
	barrier();
	if (!(value & counter->at.top_bit)) {
		WRITE_ONCE(set->late_until, get_jiffies_64() + LATE_NMI_JIFFIES);
		counter->missed = true;
		counter_park(counter);
	}
	if (pace && READ_ONCE(counter->missed))
		pace->rest = 1;
	else if (pace)
		pace->rest = min(2 * counter->at.top_bit - value, 2 * pace->mean);
}

bool sep_turns_pause(struct counter_set *set)
{
	bool paused = false;
	u32 i;

	for (i = 0; i < set->count; i++) {
		if (READ_ONCE(set->counters[i].pace)) {
			counter_pause(set, &set->counters[i]);
			counter_park(&set->counters[i]);
			paused = true;
		}
	}
	return paused;
}

/* Gives each paused counter of this turn its event, and a period or the rest of one. */
static void counters_resume(struct counter_set *set)
{
	const struct sep_seat *seat;

	sep_sampler_set_running(set->sampler, set->turn->events & ~set->idle_events);
	for (seat = set->turn->seats; seat < set->turn->end; seat++) {
		const struct sep_demands *demands = &set->rota->demands[seat->event];
		struct sep_pace *pace = &set->sampler->paces[seat->event];
		struct counter *counter = seat_counter(set, seat);
		u64 rest;

		if (READ_ONCE(counter->pace) || READ_ONCE(set->throttled))
			continue;
		rest = pace->rest;
		pace->rest = 0;
		counter->min_distance = demands->min_distance;
		counter->half_grain = demands->grain / 2;
		counter->grain_mask = -(u64)demands->grain;
		counter->missed = false;
		/* Before it is armed: an overflow would otherwise park it for good. */
		barrier();
		WRITE_ONCE(counter->pace, pace);
		/* Were a short rest lengthened at every turn, a rare event would never end it. */
		if (rest && !sep_pmu.has_turn_errata)
			counter_load(counter, rest);
		else
			counter_arm(counter, rest ?: sep_sampler_draw(set->sampler, pace));
	}
}

void sep_turns_set_idle(struct counter_set *set, u32 events)
{
	if (events == set->idle_events)
		return;
	set->idle_events = events;
	if (!READ_ONCE(set->throttled))
		sep_sampler_set_running(set->sampler, set->turn->events & ~events);
}

void sep_turns_rest(struct counter_set *set)
{
	set->throttled = true;
	sep_sampler_throttle(set->sampler);
	irq_work_queue(&set->throttle_work);
}

void sep_turns_throttle(struct counter_set *set)
{
	if (sep_turns_pause(set))
		sep_turns_rest(set);
}

/* An NMI cannot start a timer itself. */
void sep_turns_throttle_work(struct irq_work *work)
{
	struct counter_set *set = container_of(work, struct counter_set, throttle_work);

	if (set->stopped || !set->throttled)
		return;
	sep_sampler_set_running(set->sampler, 0);
	hrtimer_start(&set->sampler->timer, set->sampler->rest_ns, SEP_TIMER_MODE);
}

/* The steering of a frequency is not to see the time for which an event waited. */
static void counters_rotate(struct counter_set *set)
{
	struct sep_pace *paces = set->sampler->paces;
	u64 now_ns = ktime_get_mono_fast_ns();
	const struct sep_seat *seat;

	for (seat = set->turn->seats; seat < set->turn->end; seat++) {
		if (seat->leaves) {
			sep_seat_disable(seat);
			counter_pause(set, seat_counter(set, seat));
			paces[seat->event].waiting_since_ns = now_ns;
		}
	}
	set->turn = sep_rota_next(set->rota, set->turn);
	for (seat = set->turn->seats; seat < set->turn->end; seat++)
		if (seat->arrives)
			paces[seat->event].window_start_ns +=
				now_ns - paces[seat->event].waiting_since_ns;
	counters_resume(set);
	for (seat = set->turn->seats; seat < set->turn->end; seat++)
		if (seat->arrives)
			sep_seat_enable(seat);
}

/*
 * A counter that stays overflowed while no sample is taken has lost its interrupt, or was cleared:
 * where every task may use RDPMC, the kernel wipes the counter that the watchdog last had.
 */
static bool counters_have_stalled(struct counter_set *set)
{
	bool was_overdue = set->overdue && set->checked_taken == READ_ONCE(set->sampler->taken);
	const struct sep_seat *seat;

	if (set->rota->nr_turns > 1 && ++set->unchecked_turns < SEP_CHECK_INTERVAL_NS / SEP_TURN_NS)
		return false;
	set->unchecked_turns = 0;
	set->checked_taken = READ_ONCE(set->sampler->taken);
	set->overdue = false;
	for (seat = set->turn->seats; seat < set->turn->end; seat++)
		set->overdue |= counter_has_overflowed(seat_counter(set, seat));
	return was_overdue && set->overdue;
}

/* The handler writes nothing to the ring while every counter is paused. */
static void counters_revive(struct counter_set *set)
{
	const struct sep_seat *seat;

	sep_turns_pause(set);
	/* What the counters held says nothing of their periods. */
	for (seat = set->turn->seats; seat < set->turn->end; seat++)
		set->sampler->paces[seat->event].rest = 0;
	sep_sampler_stalled(set->sampler, 2 * SEP_CHECK_INTERVAL_NS);
	set->overdue = false;
	sep_sampler_restart(set->sampler);
	apic->write(APIC_LVTPC, APIC_DM_NMI);
}

u64 sep_turns_tick(struct counter_set *set)
{
	if (xchg(&set->throttled, false))
		sep_sampler_restart(set->sampler);
	else if (counters_have_stalled(set))
		counters_revive(set);
	counters_rotate(set);
	return sep_rota_tick_ns(set->rota, &set->random);
}

void sep_turns_begin(struct counter_set *set)
{
	const struct sep_seat *seat;

	set->turn = set->rota->turns;
	set->idle_events = 0;
	set->throttled = false;
	set->overdue = false;
	hrtimer_start(&set->sampler->timer, sep_rota_tick_ns(set->rota, &set->random),
		      SEP_TIMER_MODE);
	counters_resume(set);
	for (seat = set->turn->seats; seat < set->turn->end; seat++)
		sep_seat_enable(seat);
}

/* The counters keep their values, by which the handler knows an interrupt still on its way. */
void sep_turns_end(struct counter_set *set)
{
	const struct sep_seat *seat;

	for (seat = set->turn->seats; seat < set->turn->end; seat++) {
		WRITE_ONCE(seat_counter(set, seat)->pace, NULL);
		sep_seat_disable(seat);
	}
}
