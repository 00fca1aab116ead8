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
#include <asm/apic.h>
#include <asm/nmi.h>
#include <asm/perf_event.h>

#include "../../pax/pax.h"
#include "pmu.h"
#include "source.h"

#define MAX_COUNTERS 12
#define MAX_ROUNDS 4

/*
 * An interrupt can arrive after another NMI has dealt with its counter. Unless it masks the APIC's
 * entry, nothing tells it from a foreign one. Under a hypervisor it can be a time slice late.
 */
#define LATE_NMI_JIFFIES (HZ / 10)

#define CHECK_INTERVAL_NS (100 * NSEC_PER_MSEC)

#define RDPMC_FIXED BIT(30)
#define FIXED_KERNEL 0x1
#define FIXED_USER 0x2
#define FIXED_INTERRUPT 0x8
#define FIXED_ALL 0xf

struct counter {
	u64 top_bit;
	u64 slot_bit;
	u32 rdpmc_index;
	u32 msr;
	u32 min_distance;
	u32 grain;
	struct sep_pace *pace;

	u32 slot;
	u64 saved_value;
	u64 saved_select; /* of a fixed counter: the whole control register */
};

struct counter_set {
	u32 count; /* 0 while the registers are not ours */
	bool sampling; /* else an overflow only parks its counter */
	bool counts_kernel;
	bool stopped;
	struct sep_sampler *sampler;
	u64 late_until; /* in jiffies */
	struct counter counters[MAX_COUNTERS];

	bool overdue; /* a counter had overflowed at the last check */
	u64 checked_taken;
	u64 slots;
	u64 saved_global_control;
	u32 saved_lvt;
	struct irq_work throttle_work;
};

static DEFINE_PER_CPU(struct counter_set, counter_sets);

/* These belong to the session that holds the lease. */
static struct pax_lease *core_lease;
static u8 event_slots[SEP_MAX_EVENTS];

/* Acknowledges before it loads: the other order could wipe out the next overflow's status. */
static __always_inline void counter_load(const struct counter *counter, u64 distance)
{
	if (sep_pmu.global_clear_msr)
		native_wrmsrq(sep_pmu.global_clear_msr, counter->slot_bit);
	native_wrmsrq(counter->msr, -distance & (2 * counter->top_bit - 1));
}

/* The events since the overflow count towards the next period, so that periods add up to all. */
static __always_inline void counter_arm(struct sep_sampler *sampler, const struct counter *counter,
					u64 overshoot)
{
	s64 distance = sep_sampler_draw(sampler, counter->pace) - overshoot + counter->grain / 2;

	counter_load(counter,
		     round_down(max_t(s64, distance, counter->min_distance), counter->grain));
}

/* Leaves the counter running, but too far from an overflow to interrupt. */
static void counter_park(const struct counter *counter)
{
	counter_load(counter, sep_pmu.max_period);
}

static void counters_arm(struct counter_set *set)
{
	u32 i;

	for (i = 0; i < set->count; i++)
		counter_arm(set->sampler, &set->counters[i], 0);
}

static void counters_throttle(struct counter_set *set)
{
	u32 i;

	set->sampling = false;
	for (i = 0; i < set->count; i++)
		counter_park(&set->counters[i]);
	sep_sampler_throttle(set->sampler);
	irq_work_queue(&set->throttle_work);
}

/* An NMI cannot start a timer itself. */
static void counters_throttle_work(struct irq_work *work)
{
	struct counter_set *set = container_of(work, struct counter_set, throttle_work);

	if (!set->stopped && !set->sampling)
		hrtimer_start(&set->sampler->timer, SEP_THROTTLE_NS, SEP_TIMER_MODE);
}

static void counters_resume(struct counter_set *set)
{
	sep_sampler_restart(set->sampler);
	/* Before any counter is armed: an overflow would otherwise park it for good. */
	barrier();
	WRITE_ONCE(set->sampling, true);
	counters_arm(set);
}

/*
 * A counter that stays overflowed while no sample is taken has lost its interrupt, or was cleared:
 * where every task may use RDPMC, the kernel wipes the counter that the watchdog last had.
 */
static bool counters_have_stalled(struct counter_set *set)
{
	bool was_overdue = set->overdue && set->checked_taken == READ_ONCE(set->sampler->taken);
	u32 i;

	set->checked_taken = READ_ONCE(set->sampler->taken);
	set->overdue = false;
	for (i = 0; i < set->count; i++)
		if (!(native_read_pmc(set->counters[i].rdpmc_index) & set->counters[i].top_bit))
			set->overdue = true;
	return was_overdue && set->overdue;
}

/* The handler writes nothing to the ring while it is not sampling. */
static void counters_revive(struct counter_set *set)
{
	WRITE_ONCE(set->sampling, false);
	barrier();
	sep_sampler_stalled(set->sampler, 2 * CHECK_INTERVAL_NS);
	set->overdue = false;
	counters_resume(set);
	apic->write(APIC_LVTPC, APIC_DM_NMI);
}

static enum hrtimer_restart counters_tick(struct hrtimer *timer)
{
	struct counter_set *set = this_cpu_ptr(&counter_sets);

	if (set->stopped)
		return HRTIMER_NORESTART;
	if (!set->count)
		sep_sampler_stalled(set->sampler, CHECK_INTERVAL_NS);
	else if (!READ_ONCE(set->sampling))
		counters_resume(set);
	else if (counters_have_stalled(set))
		counters_revive(set);
	hrtimer_forward_now(timer, CHECK_INTERVAL_NS);
	return HRTIMER_RESTART;
}

/* One round over the counters. Tells whether any had overflowed. */
static __always_inline bool counters_service(struct counter_set *set, struct pt_regs *regs)
{
	const struct counter *counter = set->counters, *end = counter + set->count;
	bool found = false;

	do {
		u64 value = native_read_pmc(counter->rdpmc_index);

		if (value & counter->top_bit)
			continue;
		found = true;
		if (likely(set->sampling)) {
			sep_sampler_take(set->sampler, counter->pace, regs, true);
			counter_arm(set->sampler, counter, value);
		} else {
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
	if (unlikely(sep_sampler_charge(set->sampler, began) || rounds == MAX_ROUNDS) &&
	    set->sampling)
		counters_throttle(set);

	/* More than one, so that the kernel forgives an NMI that is already waiting behind this. */
	return 2 * NMI_HANDLED;
}

static void msr_update(u32 msr, u64 mask, u64 bits)
{
	native_wrmsrq(msr, (native_rdmsrq(msr) & ~mask) | (bits & mask));
}

/* Sets a counter's own bits of its control register, which fixed counters share. */
static void counter_select(const struct counter *counter, u64 select)
{
	if (counter->slot < SEP_FIRST_FIXED_SLOT)
		native_wrmsrq(sep_pmu_select_msr(counter->slot), select);
	else
		msr_update(MSR_CORE_PERF_FIXED_CTR_CTRL,
			   sep_pmu_fixed_field(counter->slot, FIXED_ALL), select);
}

static u64 event_select(const struct sep_event *event, u32 slot)
{
	bool user = event->flags & SEP_EVENT_USER, kernel = event->flags & SEP_EVENT_KERNEL;

	if (slot >= SEP_FIRST_FIXED_SLOT)
		return sep_pmu_fixed_field(slot, FIXED_INTERRUPT | (user ? FIXED_USER : 0) |
							 (kernel ? FIXED_KERNEL : 0));
	return event->code[0] | ARCH_PERFMON_EVENTSEL_ENABLE | ARCH_PERFMON_EVENTSEL_INT |
	       (user ? ARCH_PERFMON_EVENTSEL_USR : 0) | (kernel ? ARCH_PERFMON_EVENTSEL_OS : 0);
}

static void counter_init(struct counter *counter, struct sep_sampler *sampler, u32 index)
{
	struct sep_demands demands = sep_pmu_demands(sampler->plan->events[index].code[0]);
	u32 slot = event_slots[index];

	counter->slot = slot;
	counter->slot_bit = BIT_ULL(slot);
	counter->pace = &sampler->paces[index];
	counter->min_distance = demands.min_distance;
	counter->grain = demands.grain;
	if (slot < SEP_FIRST_FIXED_SLOT) {
		counter->top_bit = BIT_ULL(sep_pmu.general_bits - 1);
		counter->rdpmc_index = slot;
		counter->msr = sep_pmu_counter_msr(slot);
		counter->saved_select = native_rdmsrq(sep_pmu_select_msr(slot));
	} else {
		counter->top_bit = BIT_ULL(sep_pmu.fixed_bits - 1);
		counter->rdpmc_index = RDPMC_FIXED | (slot - SEP_FIRST_FIXED_SLOT);
		counter->msr = MSR_CORE_PERF_FIXED_CTR0 + slot - SEP_FIRST_FIXED_SLOT;
		counter->saved_select = native_rdmsrq(MSR_CORE_PERF_FIXED_CTR_CTRL);
	}
	counter->saved_value = native_rdmsrq(counter->msr);
}

static void counters_cpu_start(struct sep_sampler *sampler)
{
	struct counter_set *set = this_cpu_ptr(&counter_sets);
	const struct sep_plan *plan = sampler->plan;
	u32 i;

	set->sampler = sampler;
	set->slots = 0;
	set->counts_kernel = false;
	for (i = 0; i < plan->nr_events; i++) {
		counter_init(&set->counters[i], sampler, i);
		set->slots |= set->counters[i].slot_bit;
		set->counts_kernel |= sampler->paces[i].counts_kernel;
	}
	set->stopped = false;
	set->overdue = false;
	hrtimer_start(&sampler->timer, CHECK_INTERVAL_NS, SEP_TIMER_MODE);
	/* It may have been offline when the counters were shared out. The tick reports the gap. */
	if (set->slots & sep_pmu_busy_slots())
		return;

	set->saved_lvt = apic->read(APIC_LVTPC);
	apic->write(APIC_LVTPC, APIC_DM_NMI);
	if (sep_pmu.global_control_msr) {
		set->saved_global_control = native_rdmsrq(sep_pmu.global_control_msr);
		native_wrmsrq(sep_pmu.global_control_msr, set->saved_global_control | set->slots);
	}
	for (i = 0; i < plan->nr_events; i++)
		counter_arm(sampler, &set->counters[i], 0);
	set->sampling = true;

	/* A foreign NMI must not look at the counters until they hold our values. */
	barrier();
	WRITE_ONCE(set->count, plan->nr_events);
	for (i = 0; i < plan->nr_events; i++)
		counter_select(&set->counters[i], event_select(&plan->events[i], event_slots[i]));
}

/* The counters keep their values, by which the handler knows an interrupt still on its way. */
static void counters_cpu_stop(void)
{
	struct counter_set *set = this_cpu_ptr(&counter_sets);
	u32 i;

	WRITE_ONCE(set->stopped, true);
	WRITE_ONCE(set->sampling, false);
	for (i = 0; i < set->count; i++)
		counter_select(&set->counters[i], 0);
}

static void counters_cpu_restore(void)
{
	struct counter_set *set = this_cpu_ptr(&counter_sets);
	u32 i, count = set->count;

	if (!count)
		return;
	/* The handler would take the old values for overflows. */
	WRITE_ONCE(set->count, 0);
	barrier();
	for (i = 0; i < count; i++) {
		native_wrmsrq(set->counters[i].msr, set->counters[i].saved_value);
		counter_select(&set->counters[i], set->counters[i].saved_select);
	}
	if (sep_pmu.global_control_msr) {
		native_wrmsrq(sep_pmu.global_clear_msr, set->slots);
		msr_update(sep_pmu.global_control_msr, set->slots, set->saved_global_control);
	}
	apic->write(APIC_LVTPC, set->saved_lvt);
}

static int counters_check(const struct sep_plan *plan, struct sep_config *config)
{
	u8 slots[SEP_MAX_EVENTS];
	u32 i;

	if (sep_pmu.state != SEP_PMU_USABLE)
		return sep_refuse(config, -EOPNOTSUPP, SEP_REFUSAL_NO_PMU, 0);
	for (i = 0; i < plan->nr_events; i++) {
		const struct sep_event *event = &plan->events[i];
		struct sep_demands demands = sep_pmu_demands(event->code[0]);

		if (!demands.slots ||
		    memchr_inv(&event->code[1], 0, sizeof(event->code) - sizeof(event->code[0])))
			return sep_refuse(config, -EINVAL, SEP_REFUSAL_EVENT, i);
		if (event->period < demands.min_period || event->period > sep_pmu.max_period)
			return sep_refuse(config, -ERANGE, SEP_REFUSAL_PERIOD, i);
		if (i == MAX_COUNTERS)
			return sep_refuse(config, -ENOSPC, SEP_REFUSAL_COUNTERS, i);
	}
	return sep_pmu_assign(plan, sep_pmu.slots, slots, config);
}

static void counters_set_frequency(struct sep_pace *pace, u32 interval_ns)
{
	pace->interval_ns = interval_ns;
	pace->min_mean = pace->mean;
	pace->max_mean = sep_pmu.max_period;
}

static void counters_survey(void *busy)
{
	atomic64_or(sep_pmu_busy_slots(), busy);
}

static int counters_claim(const struct sep_plan *plan, struct sep_config *config)
{
	atomic64_t busy = ATOMIC64_INIT(0);
	struct pax_lease *lease;
	unsigned int cpu;
	int err;

	lease = pax_lease_acquire(PAX_RESOURCE_CORE, PAX_HOLDER_SESSION, &config->holder);
	err = PTR_ERR_OR_ZERO(lease);
	if (err)
		return err == -EBUSY ? sep_refuse(config, err, SEP_REFUSAL_HELD, 0) : err;

	on_each_cpu_mask(&plan->cpus, counters_survey, &busy, true);
	err = sep_pmu_assign(plan, ~atomic64_read(&busy), event_slots, config);
	if (err)
		goto release;
	for_each_possible_cpu(cpu) {
		struct counter_set *set = per_cpu_ptr(&counter_sets, cpu);

		set->stopped = true;
		set->late_until = 0;
		init_irq_work(&set->throttle_work, counters_throttle_work);
	}
	err = register_nmi_handler(NMI_LOCAL, counters_nmi, 0, KBUILD_MODNAME);
	if (err)
		goto release;
	core_lease = lease;
	return 0;

release:
	pax_lease_release(lease);
	return err;
}

static void counters_unclaim(void)
{
	unsigned int cpu;

	/* This waits for running handlers. The work that they queued finds its set stopped. */
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu_ptr(&counter_sets, cpu)->throttle_work);
	pax_lease_release(core_lease);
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
