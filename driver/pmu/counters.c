// SPDX-License-Identifier: GPL-2.0-only
/*
 * Samples from the core PMU's counters, in an NMI handler.
 *
 * A counter starts below zero and interrupts as it passes it, so one whose top bit is clear has
 * overflowed, and by how much. That makes RDPMC the whole test on every PMU: the status register
 * is slower to read, is missing before PerfMonV2, and has bits that are not ours.
 *
 * Everything in a struct counter_set is touched only by its own CPU. The one race is with that
 * CPU's NMI, which can come between any two instructions here but then runs to its end.
 */
#include <linux/cpu.h>
#include <linux/jiffies.h>
#include <linux/percpu.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <asm/apic.h>
#include <asm/nmi.h>

#include "registers.h"
#include "source.h"

#define MAX_ROUNDS 4

/*
 * An interrupt can arrive after another NMI has dealt with its counter. Unless it masks the APIC's
 * entry, nothing tells it from a foreign one. Under a hypervisor it can be a time slice late.
 */
#define LATE_NMI_JIFFIES (HZ / 10)

struct counter {
	struct sep_pace *pace; /* NULL while it is paused: an overflow then only parks it */
	struct sep_counter_address at;
	u64 slot_bit;
	u32 min_distance;
	u32 grain;
	bool missed; /* it overflowed while paused */
};

struct counter_set {
	u32 count; /* 0 while the registers are not ours */
	bool counts_kernel;
	bool throttled;
	bool stopped;
	struct sep_sampler *sampler;
	u64 late_until; /* in jiffies */
	struct counter counters[SEP_MAX_SEATS]; /* those of all turns, by slot */

	const struct sep_lineup *turn;
	struct rnd_state random;
	u32 unchecked_turns;
	bool overdue; /* a counter had overflowed at the last check */
	u64 checked_taken;
	struct sep_saved_registers saved;
	u32 saved_lvt;
	struct irq_work throttle_work;
};

static DEFINE_PER_CPU(struct counter_set, counter_sets);

/* Of the session that holds the lease. */
static struct sep_program *program;

/* Acknowledges before it loads: the other order could wipe out the next overflow's status. */
static __always_inline void counter_load(const struct counter *counter, u64 distance)
{
	if (sep_pmu.global_clear_msr)
		native_wrmsrq(sep_pmu.global_clear_msr, counter->slot_bit);
	native_wrmsrq(counter->at.msr, -distance & (2 * counter->at.top_bit - 1));
}

static __always_inline void counter_arm(const struct counter *counter, s64 distance)
{
	distance = max_t(s64, distance + counter->grain / 2, counter->min_distance);
	counter_load(counter, round_down(distance, counter->grain));
}

/* Leaves the counter running, but too far from an overflow to interrupt. */
static void counter_park(const struct counter *counter)
{
	counter_load(counter, sep_pmu.max_period);
}

static struct counter *seat_counter(struct counter_set *set, const struct sep_seat *seat)
{
	return &set->counters[hweight64(program->used.counters & (BIT_ULL(seat->slot) - 1))];
}

/* Pauses and parks every counter. Tells whether any was not paused yet. */
static bool counters_pause(struct counter_set *set)
{
	bool paused = false;
	u32 i;

	for (i = 0; i < set->count; i++) {
		if (xchg(&set->counters[i].pace, NULL)) {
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

	sep_sampler_set_running(set->sampler, set->turn->events);
	for (seat = set->turn->seats; seat < set->turn->end; seat++) {
		struct sep_pace *pace = &set->sampler->paces[seat->event];
		struct counter *counter = seat_counter(set, seat);

		if (READ_ONCE(counter->pace) || READ_ONCE(set->throttled))
			continue;
		counter->min_distance = program->demands[seat->event].min_distance;
		counter->grain = program->demands[seat->event].grain;
		counter->missed = false;
		/* Before it is armed: an overflow would otherwise park it for good. */
		barrier();
		WRITE_ONCE(counter->pace, pace);
		counter_arm(counter, pace->rest ?: sep_sampler_draw(set->sampler, pace));
		pace->rest = 0;
	}
}

static void counters_throttle(struct counter_set *set)
{
	if (!counters_pause(set))
		return;
	set->throttled = true;
	sep_sampler_throttle(set->sampler);
	irq_work_queue(&set->throttle_work);
}

/* An NMI cannot start a timer itself. */
static void counters_throttle_work(struct irq_work *work)
{
	struct counter_set *set = container_of(work, struct counter_set, throttle_work);

	if (set->stopped || !set->throttled)
		return;
	sep_sampler_set_running(set->sampler, 0);
	hrtimer_start(&set->sampler->timer, SEP_THROTTLE_NS, SEP_TIMER_MODE);
}

/*
 * Takes an event off its counter, and keeps the rest of its period. If that has just ended, the
 * interrupt may still be on its way. It will find no overflow, and so no event to mistake for this
 * one; the sample is taken when this one's next turn begins.
 */
static void counters_unseat(struct counter_set *set, const struct sep_seat *seat)
{
	struct counter *counter = seat_counter(set, seat);
	struct sep_pace *pace;
	u64 value;

	sep_seat_disable(seat);
	pace = xchg(&counter->pace, NULL);
	value = native_read_pmc(counter->at.rdpmc_index);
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

/* The steering of a frequency is not to see the time for which an event waited. */
static void counters_rotate(struct counter_set *set)
{
	struct sep_pace *paces = set->sampler->paces;
	u64 now_ns = ktime_get_mono_fast_ns();
	const struct sep_seat *seat;

	for (seat = set->turn->seats; seat < set->turn->end; seat++) {
		if (seat->leaves) {
			counters_unseat(set, seat);
			paces[seat->event].waiting_since_ns = now_ns;
		}
	}
	set->turn = sep_program_next(program, set->turn);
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

	if (program->nr_turns > 1 && ++set->unchecked_turns < SEP_CHECK_INTERVAL_NS / SEP_TURN_NS)
		return false;
	set->unchecked_turns = 0;
	set->checked_taken = READ_ONCE(set->sampler->taken);
	set->overdue = false;
	for (seat = set->turn->seats; seat < set->turn->end; seat++) {
		const struct counter *counter = seat_counter(set, seat);

		if (!(native_read_pmc(counter->at.rdpmc_index) & counter->at.top_bit))
			set->overdue = true;
	}
	return was_overdue && set->overdue;
}

/* The handler writes nothing to the ring while every counter is paused. */
static void counters_revive(struct counter_set *set)
{
	counters_pause(set);
	sep_sampler_stalled(set->sampler, 2 * SEP_CHECK_INTERVAL_NS);
	set->overdue = false;
	sep_sampler_restart(set->sampler);
	apic->write(APIC_LVTPC, APIC_DM_NMI);
}

static enum hrtimer_restart counters_tick(struct hrtimer *timer)
{
	struct counter_set *set = this_cpu_ptr(&counter_sets);

	if (set->stopped)
		return HRTIMER_NORESTART;
	if (!set->count) {
		sep_sampler_stalled(set->sampler, SEP_CHECK_INTERVAL_NS);
		hrtimer_forward_now(timer, SEP_CHECK_INTERVAL_NS);
		return HRTIMER_RESTART;
	}
	if (xchg(&set->throttled, false))
		sep_sampler_restart(set->sampler);
	else if (counters_have_stalled(set))
		counters_revive(set);
	counters_rotate(set);
	hrtimer_forward_now(timer, sep_program_tick_ns(program, &set->random));
	return HRTIMER_RESTART;
}

/*
 * One round over the counters. Tells whether any had overflowed. The events since an overflow
 * count towards the next period, so that periods add up to all.
 */
static __always_inline bool counters_service(struct counter_set *set, struct pt_regs *regs)
{
	struct counter *counter = set->counters, *end = counter + set->count;
	bool found = false;

	do {
		u64 value = native_read_pmc(counter->at.rdpmc_index);
		struct sep_pace *pace;

		if (value & counter->at.top_bit)
			continue;
		found = true;
		pace = counter->pace;
		if (likely(pace)) {
			sep_sampler_take(set->sampler, pace, regs, true);
			counter_arm(counter, sep_sampler_draw(set->sampler, pace) - value);
		} else {
			counter->missed = true;
			counter_park(counter);
		}
	} while (++counter < end);
	return found;
}

/* Whether an NMI that no counter explains is ours, and only came late. */
static bool counters_own_nmi(const struct counter_set *set)
{
	if (set->count && apic->read(APIC_LVTPC) & APIC_LVT_MASKED)
		return true;
	return !sep_pmu.always_masks && time_before64(get_jiffies_64(), set->late_until);
}

static int counters_nmi(unsigned int type, struct pt_regs *regs)
{
	struct counter_set *set = this_cpu_ptr(&counter_sets);
	u64 began = rdtsc();
	u32 rounds;

	if (unlikely(!set->count))
		return counters_own_nmi(set);
	rounds = counters_service(set, regs);
	if (unlikely(!rounds) && !counters_own_nmi(set))
		return NMI_DONE;

	/*
	 * Intel masks the entry on each delivery, a late one's too. Unmasking it before the
	 * counters are acknowledged gives spurious interrupts from Haswell on.
	 */
	apic->write(APIC_LVTPC, APIC_DM_NMI);

	/*
	 * Counters run on in here, and one that overflowed behind the mask will never interrupt.
	 * If they keep doing so, a period is shorter than this handler.
	 */
	if (set->counts_kernel)
		while (rounds < MAX_ROUNDS && counters_service(set, regs))
			rounds++;
	if (unlikely(!rounds))
		return NMI_HANDLED;

	set->late_until = get_jiffies_64() + LATE_NMI_JIFFIES;
	if (unlikely(sep_sampler_charge(set->sampler, began) || rounds == MAX_ROUNDS))
		counters_throttle(set);

	/* More than one, so that the kernel forgives an NMI that is already waiting behind this. */
	return 2 * NMI_HANDLED;
}

static void counters_cpu_start(struct sep_sampler *sampler)
{
	struct counter_set *set = this_cpu_ptr(&counter_sets);
	unsigned long slots = program->used.counters;
	const struct sep_seat *seat;
	u32 i, slot, count = 0;

	set->sampler = sampler;
	set->turn = program->turns;
	set->counts_kernel = false;
	for (i = 0; i < program->nr_events; i++)
		set->counts_kernel |= sampler->paces[i].counts_kernel;
	set->stopped = false;
	set->throttled = false;
	set->overdue = false;
	if (!sep_registers_take(program, &set->saved)) {
		/* The tick reports the gap. */
		hrtimer_start(&sampler->timer, SEP_CHECK_INTERVAL_NS, SEP_TIMER_MODE);
		return;
	}
	hrtimer_start(&sampler->timer, sep_program_tick_ns(program, &set->random), SEP_TIMER_MODE);

	set->saved_lvt = apic->read(APIC_LVTPC);
	apic->write(APIC_LVTPC, APIC_DM_NMI);
	for_each_set_bit(slot, &slots, BITS_PER_LONG) {
		set->counters[count] = (struct counter){
			.at = sep_counter_address(slot),
			.slot_bit = BIT_ULL(slot),
		};
		counter_park(&set->counters[count++]);
	}

	/* A foreign NMI must not look at the counters until they hold our values. */
	barrier();
	WRITE_ONCE(set->count, count);
	counters_resume(set);
	for (seat = set->turn->seats; seat < set->turn->end; seat++)
		sep_seat_enable(seat);
}

/* The counters keep their values, by which the handler knows an interrupt still on its way. */
static void counters_cpu_stop(void)
{
	struct counter_set *set = this_cpu_ptr(&counter_sets);
	const struct sep_seat *seat;

	WRITE_ONCE(set->stopped, true);
	if (!set->count)
		return;
	for (seat = set->turn->seats; seat < set->turn->end; seat++) {
		WRITE_ONCE(seat_counter(set, seat)->pace, NULL);
		sep_seat_disable(seat);
	}
}

static void counters_cpu_restore(void)
{
	struct counter_set *set = this_cpu_ptr(&counter_sets);

	if (!set->count)
		return;
	/* The handler would take the old values for overflows. */
	WRITE_ONCE(set->count, 0);
	barrier();
	sep_registers_restore(program, &set->saved);
	apic->write(APIC_LVTPC, set->saved_lvt);
}

static int counters_check(const struct sep_plan *plan, struct sep_config *config)
{
	u32 i;

	if (sep_pmu.state != SEP_PMU_USABLE)
		return sep_refuse(config, -EOPNOTSUPP, SEP_REFUSAL_NO_PMU, 0);
	for (i = 0; i < plan->nr_events; i++) {
		struct sep_core_event event = SEP_CORE_EVENT(&plan->events[i]);
		struct sep_demands demands = sep_pmu_demands(&event);
		u64 period = plan->events[i].period;

		if (!demands.slots)
			return sep_refuse(config, -EINVAL, SEP_REFUSAL_EVENT, i);
		if (period < demands.min_period || period > sep_pmu.max_period)
			return sep_refuse(config, -ERANGE, SEP_REFUSAL_PERIOD, i);
	}
	return 0;
}

static void counters_set_frequency(struct sep_pace *pace, u32 interval_ns)
{
	pace->interval_ns = interval_ns;
	pace->min_mean = pace->mean;
	pace->max_mean = sep_pmu.max_period;
}

static int counters_attach(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct counter_set *set = per_cpu_ptr(&counter_sets, cpu);

		set->stopped = true;
		set->late_until = 0;
		prandom_seed_state(&set->random, get_random_u64());
		init_irq_work(&set->throttle_work, counters_throttle_work);
	}
	return register_nmi_handler(NMI_LOCAL, counters_nmi, 0, KBUILD_MODNAME);
}

static int counters_claim(const struct sep_plan *plan, struct sep_config *config)
{
	struct sep_program *claimed = kvzalloc(sizeof(*claimed), GFP_KERNEL_ACCOUNT);
	u32 i, culprit = 0;
	int err;

	if (!claimed)
		return -ENOMEM;
	claimed->interrupts = true;
	claimed->nr_events = plan->nr_events;
	for (i = 0; i < plan->nr_events; i++)
		claimed->events[i] = SEP_CORE_EVENT(&plan->events[i]);
	err = sep_program_claim(claimed, &plan->cpus, &config->holder, &culprit);
	if (err) {
		kvfree(claimed);
		return sep_refuse(config, err, sep_program_refusal(err), culprit);
	}
	program = claimed;
	err = counters_attach();
	if (err) {
		sep_program_release(claimed);
		kvfree(claimed);
	}
	return err;
}

static void counters_unclaim(void)
{
	/* Once the lease is free, the next session may put its own there. */
	struct sep_program *claimed = program;
	unsigned int cpu;

	/* This waits for running handlers. The work that they queued finds its set stopped. */
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu_ptr(&counter_sets, cpu)->throttle_work);
	sep_program_release(claimed);
	kvfree(claimed);
}

const struct sep_source_ops sep_counters_source = {
	.check = counters_check,
	.set_frequency = counters_set_frequency,
	.claim = counters_claim,
	.unclaim = counters_unclaim,
	.cpu_start = counters_cpu_start,
	.cpu_stop = counters_cpu_stop,
	.cpu_restore = counters_cpu_restore,
	.timer_expired = counters_tick,
};
