// SPDX-License-Identifier: GPL-2.0-only
/*
 * PEBS and IBS do not say whose samples they hold. So those are brought in not only by the NMI, but
 * also before each context switch, at the tick and for the reader; and the ring has one writer only
 * because an NMI that finds the station busy writes nothing. It leaves a mark instead, by which the
 * work is done over, and lengthens the period of an ordinary counter by a few events.
 */
#include <linux/slab.h>

#include "machine.h"
#include "pebs_format.h"
#include "station.h"

struct sep_station *sep_station_create(const struct sep_plan *plan, unsigned int cpu)
{
	struct sep_station *station =
		kzalloc_node(sizeof(*station), GFP_KERNEL_ACCOUNT, cpu_to_node(cpu));

	if (!station || !(plan->details & SEP_EVENT_PRECISE))
		return station;
	station->engine = sep_precise.engine;
	station->engine_state = station->engine->create(plan, cpu);
	if (station->engine_state)
		return station;
	kfree(station);
	return NULL;
}

void sep_station_destroy(struct sep_station *station)
{
	if (station && station->engine)
		station->engine->destroy(station->engine_state);
	kfree(station);
}

/* Pauses the engine and stores what it holds. Tells whether it had interrupted for that. */
static bool station_collect(struct sep_station *station, struct pt_regs *regs)
{
	sep_detail_begin(&station->detail, regs);
	if (!station->running)
		return false;
	station->engine->pause(station);
	if (!station->engine->collect(station))
		return false;
	sep_station_expect_late_nmi(station);
	return true;
}

static void station_resume(struct sep_station *station)
{
	if (station->running)
		station->engine->resume(station);
}

/* After a collection. Tells whether the engine ran. */
static bool station_halt(struct sep_station *station)
{
	if (!station->running)
		return false;
	station->engine->halt(station);
	station->engine->resume(station);
	station->running = false;
	return true;
}

u32 sep_plan_precise_events(const struct sep_plan *plan)
{
	u32 i, events = 0;

	for (i = 0; i < plan->nr_events; i++)
		if (plan->events[i].flags & SEP_EVENT_PRECISE)
			events |= BIT(i);
	return events;
}

static void station_run(struct sep_station *station)
{
	struct counter_set *set = station->set;

	if (!station->has_engine || station->ended || set->throttled ||
	    set->turn->end == set->turn->special_end)
		return;
	station->running = true;
	sep_turns_set_idle(set, station->engine->run(station));
}

/* Ends some work on samples that began at the given time stamp. */
static void station_charge(struct sep_station *station, u64 began, bool endless)
{
	bool ran;

	if (!sep_sampler_charge(station->detail.sampler, began, true) && !endless)
		return;
	ran = station_halt(station);
	if (sep_turns_pause(station->set) || ran)
		sep_turns_rest(station->set);
}

static void station_set_busy(struct sep_station *station, bool busy)
{
	barrier();
	WRITE_ONCE(station->busy, busy);
	barrier();
}

/* Outside the NMI, which then keeps off until station_leave(). */
static void station_enter(struct sep_station *station)
{
	u64 began, taken;

	station_set_busy(station, true);
	began = rdtsc();
	taken = station->detail.sampler->taken;
	station_collect(station, NULL);
	if (taken != station->detail.sampler->taken)
		station_charge(station, began, false);
}

static void station_leave(struct sep_station *station)
{
	unsigned long postponed;
	u32 i;

	for (i = 0;; i++) {
		station_resume(station);
		station_set_busy(station, false);
		/* If the engine is that quick each time, the next switch or tick will see to it. */
		if (!xchg(&station->interrupted, false) || i == SEP_MAX_ROUNDS)
			break;
		station_enter(station);
	}
	if (!READ_ONCE(station->postponed))
		return;
	/* If one has been paused meanwhile, its overflow only parks it again. */
	postponed = xchg(&station->postponed, 0);
	for_each_set_bit(i, &postponed, SEP_MAX_COUNTERS)
		counter_arm(&station->set->counters[i], 0);
}

/* As counter_service() does in a plain session. */
static bool station_serve_counter(struct sep_station *station, u32 index)
{
	struct counter *counter = &station->set->counters[index];
	struct sep_pace *pace = counter->pace;
	u64 value, now_ns;

	if (station->engine_slots & counter->slot_bit)
		return false;
	value = native_read_pmc(counter->at.rdpmc_index);
	if (value & counter->at.top_bit)
		return false;
	if (!pace || station->busy) {
		if (pace)
			__set_bit(index, &station->postponed);
		counter->missed |= !pace;
		counter_park(counter);
		return true;
	}
	now_ns = ktime_get_mono_fast_ns();
	sep_detail_take_interrupt(&station->detail, pace, now_ns);
	if (pace->interval_ns)
		sep_pace_steer(pace, now_ns);
	counter_arm(counter, sep_sampler_draw(station->detail.sampler, pace) - value);
	return true;
}

static bool station_serve_counters(struct sep_station *station)
{
	bool found = false;
	u32 i;

	for (i = 0; i < station->set->count; i++)
		found |= station_serve_counter(station, i);
	return found;
}

/*
 * Unmasks the interrupt, and serves the counters that overflowed behind the mask. Tells whether
 * they kept doing so.
 */
static bool station_acknowledge(struct sep_station *station)
{
	u32 rounds = 1;

	if (station->engine && sep_precise.kind != SEP_PRECISE_IBS)
		wrmsrq_safe(sep_pmu.global_clear_msr, PEBS_STATUS_THRESHOLD);
	counters_unmask();
	if (station->set->counts_kernel)
		while (rounds < SEP_MAX_ROUNDS && station_serve_counters(station))
			rounds++;
	sep_lbr_thaw(&station->detail.lbr);
	return rounds == SEP_MAX_ROUNDS;
}

/* The engine may be in any state, and is only looked at. */
static int station_defer_nmi(struct sep_station *station)
{
	if (station_serve_counters(station) ||
	    (station->running && station->engine->has_samples(station)))
		sep_station_expect_late_nmi(station);
	else if (!sep_counters_own_nmi(station->set))
		return NMI_DONE;
	station->interrupted = true;
	station_acknowledge(station);
	return NMI_HANDLED_WITH_NEXT;
}

int sep_station_serve_nmi(struct sep_station *station, struct pt_regs *regs)
{
	u64 began = rdtsc(), taken = station->detail.sampler->taken;
	bool ours, endless = false;

	if (station->busy)
		return station_defer_nmi(station);

	/* The engine's samples are the older ones, and so go first. */
	ours = station_collect(station, regs);
	if (station_serve_counters(station)) {
		sep_station_expect_late_nmi(station);
		ours = true;
	}
	ours = ours || sep_counters_own_nmi(station->set);
	if (ours)
		endless = station_acknowledge(station);
	if (taken != station->detail.sampler->taken)
		station_charge(station, began, endless);
	station_resume(station);
	return ours ? NMI_HANDLED_WITH_NEXT : NMI_DONE;
}

static void station_give_back_engine(struct sep_station *station)
{
	if (station->has_engine)
		station->engine->restore(station);
	station->has_engine = false;
}

static void station_tell_end(struct sep_station *station)
{
	if (station->end.header.size && sep_ring_note(station->detail.sampler->ring, &station->end))
		station->end.header.size = 0;
}

/* While busy, after a collection. */
static void station_end(struct sep_station *station, enum sep_precise_state why)
{
	struct sep_sampler *sampler = station->detail.sampler;
	u64 now_ns = ktime_get_mono_fast_ns();
	struct sep_gap gap = {
		.header = { .type = SEP_RECORD_PRECISE_END, .size = sizeof(gap) },
		.time_ns = now_ns,
		.end_ns = now_ns,
		.count = why,
	};

	station_halt(station);
	station_give_back_engine(station);
	sep_turns_set_idle(station->set, sep_plan_precise_events(sampler->plan));
	if (!station->ended)
		station->end = gap;
	station->ended = true;
	station_tell_end(station);
}

void sep_station_end(struct sep_station *station, enum sep_precise_state why)
{
	if (!station->started)
		return;
	station_enter(station);
	station_end(station, why);
	station_leave(station);
}

void sep_station_start(struct sep_station *station, struct sep_sampler *sampler,
		       enum sep_precise_state state)
{
	station->detail.sampler = sampler;
	station->set = sep_counters_this_set();
	station_set_busy(station, true);
	sep_counters_source.cpu_start(sampler);
	station->started = station->set->taken;
	if (station->started && sampler->plan->branches)
		sep_lbr_take(&station->detail.lbr, sampler->plan->branches);
	if (station->started && station->engine) {
		if (state == SEP_PRECISE_USABLE && !station->ended)
			station->has_engine = station->engine->take(station);
		if (station->has_engine)
			station_run(station);
		else
			station_end(station,
				    state == SEP_PRECISE_USABLE ? SEP_PRECISE_IN_USE : state);
	}
	station_leave(station);
}

/* The engine gives its registers back at once: an interrupt of its own is known without them. */
void sep_station_stop(struct sep_station *station)
{
	if (!station->started) {
		sep_counters_source.cpu_stop();
		return;
	}
	station_enter(station);
	station_halt(station);
	station_give_back_engine(station);
	station_tell_end(station);
	sep_counters_source.cpu_stop();
	station->started = false;
	station_leave(station);
}

void sep_station_restore(struct sep_station *station)
{
	station_set_busy(station, true);
	sep_lbr_restore(&station->detail.lbr);
	sep_counters_source.cpu_restore();
	station_set_busy(station, false);
}

/* The ordinary counters change turns while the engine has none of them, and writes nothing. */
enum hrtimer_restart sep_station_tick(struct sep_station *station, struct hrtimer *timer)
{
	bool was_resting = READ_ONCE(station->set->throttled);
	enum hrtimer_restart restart;

	if (!station->started)
		return sep_counters_source.timer_expired(timer);
	station_enter(station);
	station_halt(station);
	station_tell_end(station);
	station_leave(station);

	/* A rest that has only just begun is not the one whose end this tick is. */
	if (!was_resting && READ_ONCE(station->set->throttled)) {
		hrtimer_forward_now(timer, station->detail.sampler->rest_ns);
		return HRTIMER_RESTART;
	}
	restart = sep_counters_source.timer_expired(timer);

	station_enter(station);
	/* An interrupt that was lost has left them frozen. */
	sep_lbr_thaw(&station->detail.lbr);
	station_run(station);
	station_leave(station);
	return restart;
}

static bool station_has_samples(const struct sep_station *station)
{
	return READ_ONCE(station->running) && station->engine->has_samples(station);
}

void sep_station_flush(struct sep_station *station)
{
	if (!station_has_samples(station))
		return;
	station_enter(station);
	station_leave(station);
}

/*
 * What the engine takes between this and the switch itself counts as the next task's. That is a few
 * hundred instructions of the scheduler.
 */
void sep_station_switch(struct sep_station *station, struct sep_calls *calls,
			const struct task_struct *next)
{
	struct sep_detail *detail = &station->detail;
	u32 count = 0;

	if (!station->started || !detail->lbr.taken) {
		sep_station_flush(station);
		return;
	}
	station_enter(station);
	if (calls && current->mm && sep_targets_include(detail->sampler->targets, current))
		sep_calls_keep(calls, current, detail->entries,
			       sep_lbr_read(&detail->lbr, detail->entries));
	/* A task cannot become a target while it runs, so the others are spared the registers. */
	detail->lbr.owner = NULL;
	if (sep_targets_include(detail->sampler->targets, next)) {
		if (calls && next->mm)
			count = sep_calls_fetch(calls, next, detail->entries);
		sep_lbr_hand_over(&detail->lbr, next, detail->entries, count);
	}
	station_leave(station);
}

void sep_station_exec(struct sep_station *station)
{
	if (!station->started)
		return;
	station_enter(station);
	sep_lbr_hand_over(&station->detail.lbr, current, NULL, 0);
	station_leave(station);
}
