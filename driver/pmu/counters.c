// SPDX-License-Identifier: GPL-2.0-only
/*
 * Samples from the core PMU's counters, in an NMI handler.
 *
 * A counter starts below zero and interrupts as it passes it, so one whose top bit is clear has
 * overflowed, and by how much. That makes RDPMC the whole test on every PMU: the status register
 * is slower to read, is missing before PerfMonV2, and has bits that are not ours.
 */
#include <linux/cpu.h>
#include <linux/percpu.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <asm/apic.h>
#include <asm/nmi.h>

#include "counter_set.h"
#include "trial.h"

static DEFINE_PER_CPU(struct counter_set, counter_sets);

/* Of the session that holds the lease. */
static struct sep_program *program;

/*
 * Tells whether the counter had overflowed. The events since then count towards the next period, so
 * that periods add up to all.
 */
static __always_inline bool counter_service(struct counter *counter, struct sep_sampler *sampler,
					    struct pt_regs *regs, bool stacks)
{
	u64 value = native_read_pmc(counter->at.rdpmc_index);
	struct sep_pace *pace = counter->pace;

	if (value & counter->at.top_bit)
		return false;
	if (likely(pace)) {
		sep_sampler_take(sampler, pace, regs, true, stacks);
		counter_arm(counter, sep_sampler_draw(sampler, pace) - value);
	} else {
		counter->missed = true;
		counter_park(counter);
	}
	return true;
}

/* One round over the counters. Tells whether any had overflowed. */
static noinline bool counters_service(struct counter_set *set, struct pt_regs *regs)
{
	struct sep_sampler *sampler = set->sampler;
	bool found = false;
	u32 i;

	for (i = 0; i < set->count; i++)
		found |= counter_service(&set->counters[i], sampler, regs, sampler->stack);
	return found;
}

struct counter_set *sep_counters_this_set(void)
{
	return this_cpu_ptr(&counter_sets);
}

bool sep_counters_own_nmi(const struct counter_set *set)
{
	if (sep_trial_owns_nmi())
		return true;
	if (set->count && apic->read(APIC_LVTPC) & APIC_LVT_MASKED)
		return true;
	return !sep_pmu.always_masks && time_before64(get_jiffies_64(), set->late_until);
}

/* Ends an interrupt that found an overflow. */
static __always_inline int counters_settle(struct counter_set *set, struct sep_sampler *sampler,
					   u64 began, bool endless, bool stacks)
{
	set->late_until = get_jiffies_64() + LATE_NMI_JIFFIES;
	if (unlikely(sep_sampler_charge(sampler, began, stacks) || endless))
		sep_turns_throttle(set);
	return NMI_HANDLED_WITH_NEXT;
}

/*
 * After the unmasking, and so many rounds that found an overflow. Counters run on in here, and one
 * that overflowed behind the mask will never interrupt. If they keep doing so, a period is shorter
 * than this handler.
 */
static noinline int counters_finish(struct counter_set *set, struct pt_regs *regs, u64 began,
				    u32 rounds)
{
	if (set->counts_kernel)
		while (rounds < SEP_MAX_ROUNDS && counters_service(set, regs))
			rounds++;
	if (!rounds)
		return NMI_HANDLED_WITH_NEXT;
	return counters_settle(set, set->sampler, began, rounds == SEP_MAX_ROUNDS, true);
}

/* For an NMI in which no counter had overflowed. */
static noinline int counters_judge(struct counter_set *set, struct pt_regs *regs, u64 began)
{
	if (!sep_counters_own_nmi(set))
		return NMI_DONE;
	if (!set->count)
		return NMI_HANDLED;
	counters_unmask();
	return counters_finish(set, regs, began, 0);
}

static int counters_nmi(unsigned int type, struct pt_regs *regs)
{
	struct counter_set *set = this_cpu_ptr(&counter_sets);
	u64 began = rdtsc();

	if (!counters_service(set, regs))
		return counters_judge(set, regs, began);
	counters_unmask();
	return counters_finish(set, regs, began, 1);
}

/* The same for a session of one event, which has one counter. Most have, so this is all inline. */
static __always_inline int counter_handle(struct pt_regs *regs, bool stacks)
{
	struct counter_set *set = this_cpu_ptr(&counter_sets);
	struct counter *counter = set->counters;
	struct sep_sampler *sampler = set->sampler;
	u64 began = rdtsc();

	if (unlikely(!set->count || !counter_service(counter, sampler, regs, stacks)))
		return counters_judge(set, regs, began);
	counters_unmask();
	if (set->counts_kernel && unlikely(counter_has_overflowed(counter)))
		return counters_finish(set, regs, began, 1);
	return counters_settle(set, sampler, began, false, stacks);
}

static int counter_nmi(unsigned int type, struct pt_regs *regs)
{
	return counter_handle(regs, false);
}

static int counter_nmi_with_stacks(unsigned int type, struct pt_regs *regs)
{
	return counter_handle(regs, true);
}

static enum hrtimer_restart counters_tick(struct hrtimer *timer)
{
	struct counter_set *set = this_cpu_ptr(&counter_sets);
	u64 next_ns = SEP_CHECK_INTERVAL_NS;

	if (set->stopped)
		return HRTIMER_NORESTART;
	if (set->taken)
		next_ns = sep_turns_tick(set);
	else
		sep_sampler_stalled(set->sampler, SEP_CHECK_INTERVAL_NS);
	hrtimer_forward_now(timer, next_ns);
	return HRTIMER_RESTART;
}

static void counters_cpu_start(struct sep_sampler *sampler)
{
	struct counter_set *set = this_cpu_ptr(&counter_sets);
	const struct sep_rota *rota = sep_program_this_rota(program);
	unsigned long slots = rota->used.counters;
	u32 i, slot, count = 0;

	sampler->absent_events = rota->absent_events;
	if (!rota->turns->events)
		return;
	set->sampler = sampler;
	set->rota = rota;
	set->counts_kernel = false;
	for (i = 0; i < sampler->plan->nr_events; i++)
		set->counts_kernel |= sampler->paces[i].counts_kernel;
	set->stopped = false;
	if (!sep_registers_take(rota, &set->saved)) {
		/* The tick reports the gap. */
		hrtimer_start(&sampler->timer, SEP_CHECK_INTERVAL_NS, SEP_TIMER_MODE);
		return;
	}

	sep_registers_forget_overflows();
	set->saved_lvt = apic->read(APIC_LVTPC);
	apic->write(APIC_LVTPC, APIC_DM_NMI);
	for_each_set_bit(slot, &slots, BITS_PER_LONG) {
		struct sep_counter_address at = sep_counter_address(slot);

		set->counters[count] = (struct counter){
			.at = at,
			.slot_bit = BIT_ULL(slot),
			.value_mask = 2 * at.top_bit - 1,
		};
		counter_park(&set->counters[count++]);
	}

	/* A foreign NMI must not look at the counters until they hold our values. */
	barrier();
	WRITE_ONCE(set->count, count);
	WRITE_ONCE(set->taken, true);
	sep_turns_begin(set);
}

static void counters_cpu_stop(void)
{
	struct counter_set *set = this_cpu_ptr(&counter_sets);

	WRITE_ONCE(set->stopped, true);
	if (set->taken)
		sep_turns_end(set);
}

static void counters_cpu_restore(void)
{
	struct counter_set *set = this_cpu_ptr(&counter_sets);

	if (!set->taken)
		return;
	/* The handler would take the old values for overflows. */
	WRITE_ONCE(set->taken, false);
	WRITE_ONCE(set->count, 0);
	barrier();
	sep_registers_restore(set->rota, &set->saved);
	apic->write(APIC_LVTPC, set->saved_lvt);
}

static int counters_check(const struct sep_plan *plan, struct sep_config *config)
{
	u32 i, type;

	if (sep_pmu.state != SEP_PMU_USABLE)
		return sep_refuse(config, -EOPNOTSUPP, SEP_REFUSAL_NO_PMU, 0);
	for (i = 0; i < plan->nr_events; i++) {
		struct sep_core_event event = SEP_CORE_EVENT(&plan->events[i]);
		u64 period = plan->events[i].period;

		if (!sep_pmu_can_count(&event))
			return sep_refuse(config, -EINVAL, SEP_REFUSAL_EVENT, i);
		for (type = 0; type < sep_pmu.nr_types; type++)
			if (period < sep_pmu_demands(&event, type).min_period ||
			    period > sep_pmu.max_period)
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

static u32 program_unused_group(const struct sep_program *claimed)
{
	u32 group, i;

	for (group = 1;; group++) {
		for (i = 0; i < claimed->nr_events && claimed->events[i].group != group; i++)
			;
		if (i == claimed->nr_events)
			return group;
	}
}

/* It comes after all of the session's events, so a refusal of its group blames one of those. */
static void program_add_companion(struct sep_program *claimed, struct sep_core_event *event)
{
	const u64 *code = sep_pmu_demands(event, SEP_TYPE_BIG).companion;

	BUILD_BUG_ON(ARRAY_SIZE(claimed->events) < 2 * SEP_MAX_EVENTS);
	if (!code)
		return;
	if (!event->group)
		event->group = program_unused_group(claimed);
	claimed->events[claimed->nr_events++] = (struct sep_core_event){
		.code = code,
		.flags = (event->flags & SEP_EVENT_MODES) | SEP_EVENT_COMPANION,
		.group = event->group,
		.absent_types = (BIT(sep_pmu.nr_types) - 1) & ~BIT(SEP_TYPE_BIG),
	};
}

int sep_counters_reserve(const struct sep_plan *plan, struct sep_config *config)
{
	struct sep_program *claimed = kvzalloc(sizeof(*claimed), GFP_KERNEL_ACCOUNT);
	u32 i, culprit = 0;
	unsigned int cpu;
	int err;

	if (!claimed)
		return -ENOMEM;
	claimed->interrupts = true;
	claimed->nr_events = plan->nr_events;
	for (i = 0; i < plan->nr_events; i++)
		claimed->events[i] = SEP_CORE_EVENT(&plan->events[i]);
	for (i = 0; i < plan->nr_events; i++)
		program_add_companion(claimed, &claimed->events[i]);
	err = sep_program_claim(claimed, &plan->cpus, &config->holder, &culprit);
	if (err) {
		kvfree(claimed);
		return sep_refuse(config, err, sep_program_refusal(err), culprit);
	}
	program = claimed;
	for_each_possible_cpu(cpu) {
		struct counter_set *set = per_cpu_ptr(&counter_sets, cpu);

		set->stopped = true;
		set->late_until = 0;
		prandom_seed_state(&set->random, get_random_u64());
		init_irq_work(&set->throttle_work, sep_turns_throttle_work);
	}
	return 0;
}

int sep_counters_prove(const struct sep_plan *plan, struct sep_config *config)
{
	u32 fault;
	int err = sep_program_prove(program, &plan->cpus, &fault);

	return err ? sep_refuse(config, err, sep_program_refusal(err), fault) : 0;
}

void sep_counters_release(void)
{
	/* Once the lease is free, the next session may put its own there. */
	struct sep_program *claimed = program;
	unsigned int cpu;

	/* The work that a handler has queued finds its set stopped. */
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu_ptr(&counter_sets, cpu)->throttle_work);
	sep_program_release(claimed);
	kvfree(claimed);
}

static int counters_attach(const struct sep_plan *plan)
{
	if (plan->nr_events > 1)
		return register_nmi_handler(NMI_LOCAL, counters_nmi, 0, KBUILD_MODNAME);
	if (plan->stacks)
		return register_nmi_handler(NMI_LOCAL, counter_nmi_with_stacks, 0, KBUILD_MODNAME);
	return register_nmi_handler(NMI_LOCAL, counter_nmi, 0, KBUILD_MODNAME);
}

static void counters_unclaim(void)
{
	/* This waits for running handlers. */
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	sep_counters_release();
}

static int counters_claim(const struct sep_plan *plan, struct sep_config *config)
{
	int err = sep_counters_reserve(plan, config);

	if (err)
		return err;
	err = counters_attach(plan);
	if (err) {
		sep_counters_release();
		return err;
	}
	err = sep_counters_prove(plan, config);
	if (err)
		counters_unclaim();
	return err;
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
	.timer_expired_with_stacks = counters_tick,
};
