// SPDX-License-Identifier: GPL-2.0-only
/* The source of a session with precise events or branch records: its stations, and their hooks. */
#include <linux/binfmts.h>
#include <linux/cpu.h>
#include <linux/percpu.h>
#include <linux/smp.h>
#include <trace/events/sched.h>

#include "../compat/tracing.h"
#include "../tracepoints.h"
#include "guard.h"
#include "machine.h"
#include "pebs_format.h"
#include "station.h"

/* All of this belongs to the session that holds the lease. */
static DEFINE_PER_CPU(struct sep_station *, stations); /* NULL where nothing is sampled */
static struct {
	const struct sep_plan *plan;
	struct sep_calls *calls;
	struct sep_guard guard;
	enum sep_precise_state state;
} held;

#define SHIELD_NAME KBUILD_MODNAME "-shield"

/* From the first handler of an NMI to the last. */
struct shield {
	u64 slots; /* of PEBS */
	u64 paused; /* those that were running */
};

static DEFINE_PER_CPU(struct shield, shields);

/*
 * The lease does not keep out Intel PT, and while that has an event perf's handler runs before
 * ours. If it saw that PEBS has reached its threshold, it would follow a null pointer to its own
 * buffer. So this comes first, and clears that bit with the counters that could set it stopped.
 * perf's also unmasks the APIC's entry, by which a late interrupt is known.
 */
static int shield_nmi(unsigned int type, struct pt_regs *regs)
{
	struct sep_station *station = this_cpu_read(stations);
	struct shield *shield = this_cpu_ptr(&shields);

	if (!station || !READ_ONCE(station->has_engine))
		return NMI_DONE;
	shield->slots = station->engine_slots;
	shield->paused = sep_registers_pause(shield->slots);
	wrmsrq_safe(sep_pmu.global_clear_msr, PEBS_STATUS_THRESHOLD);
	return apic->read(APIC_LVTPC) & APIC_LVT_MASKED ? NMI_HANDLED : NMI_DONE;
}

static int source_nmi(unsigned int type, struct pt_regs *regs)
{
	struct counter_set *set = sep_counters_this_set();
	struct shield shield = *this_cpu_ptr(&shields);
	int handled;

	if (!READ_ONCE(set->taken))
		return sep_counters_own_nmi(set) ? NMI_HANDLED : NMI_DONE;
	*this_cpu_ptr(&shields) = (struct shield){};

	/* perf's handler enables every counter as it ends, also those that were to stay paused. */
	if (shield.slots)
		sep_registers_pause(shield.slots);
	handled = sep_station_serve_nmi(this_cpu_read(stations), regs);
	if (shield.paused)
		sep_registers_resume(shield.paused);
	return handled;
}

static SWITCH_HOOK(hook_switch)
{
	struct sep_station *station = this_cpu_read(stations);

	if (station)
		sep_station_switch(station, held.calls, next);
}

static void hook_exec(void *data, struct task_struct *task, pid_t old_pid,
		      struct linux_binprm *program)
{
	struct sep_station *station;
	unsigned long flags;

	local_irq_save(flags);
	station = this_cpu_read(stations);
	if (station)
		sep_station_exec(station);
	local_irq_restore(flags);
}

/* The last only for branch records. */
static const struct sep_tracepoint hooks[] = {
	SEP_TRACEPOINT(sched_switch, hook_switch),
	SEP_TRACEPOINT(sched_process_exec, hook_exec),
};

static u32 hooks_count(void)
{
	return ARRAY_SIZE(hooks) - !held.plan->branches;
}

static void cpu_end(void *unused)
{
	struct sep_station *station = this_cpu_read(stations);

	if (station)
		sep_station_end(station, READ_ONCE(held.state));
}

/* A CPU starts with interrupts off: either before this reaches it, or knowing the state. */
static void source_alarm(enum sep_precise_state why)
{
	WRITE_ONCE(held.state, why);
	cpus_read_lock();
	on_each_cpu(cpu_end, NULL, true);
	cpus_read_unlock();
}

static bool source_needs_guard(void)
{
	return held.plan->details & SEP_EVENT_PRECISE && sep_precise.kind != SEP_PRECISE_IBS;
}

static int source_protect(void)
{
	int err = register_nmi_handler(NMI_LOCAL, shield_nmi, NMI_FLAG_FIRST, SHIELD_NAME);

	if (err)
		return err;
	err = sep_guard_post(&held.guard, source_alarm);
	if (err)
		unregister_nmi_handler(NMI_LOCAL, SHIELD_NAME);
	return err;
}

static void source_unprotect(void)
{
	sep_guard_dismiss(&held.guard);
	unregister_nmi_handler(NMI_LOCAL, SHIELD_NAME);
}

static void cpu_ask_engine(void *in_use)
{
	if (!sep_precise.engine->is_free())
		WRITE_ONCE(*(bool *)in_use, true);
}

static enum sep_precise_state source_survey(void)
{
	bool in_use = false;

	if (!(held.plan->details & SEP_EVENT_PRECISE))
		return SEP_PRECISE_USABLE;
	on_each_cpu_mask(&held.plan->cpus, cpu_ask_engine, &in_use, true);
	return in_use ? SEP_PRECISE_IN_USE : sep_precise_state();
}

static void stations_destroy(void)
{
	unsigned int cpu;

	for_each_cpu(cpu, &held.plan->cpus) {
		sep_station_destroy(per_cpu(stations, cpu));
		per_cpu(stations, cpu) = NULL;
	}
	sep_calls_destroy(held.calls);
	held.calls = NULL;
}

/* On failure the caller destroys those that were made. */
static int stations_create(void)
{
	unsigned int cpu;

	for_each_cpu(cpu, &held.plan->cpus) {
		per_cpu(stations, cpu) = sep_station_create(held.plan, cpu);
		if (!per_cpu(stations, cpu))
			return -ENOMEM;
	}
	if (held.plan->branches != SEP_CONFIG_CALL_STACK)
		return 0;
	held.calls = sep_calls_create();
	return held.calls ? 0 : -ENOMEM;
}

/*
 * Every CPU has given its registers back by now, so no hardware knows of a buffer any more. Each of
 * the first three steps waits for whatever of its kind still looks at a station. The lease goes
 * last, since the next session uses the same variables.
 */
static void source_unclaim(void)
{
	if (source_needs_guard())
		source_unprotect();
	sep_tracepoints_detach(hooks, hooks_count(), NULL);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	stations_destroy();
	sep_counters_release();
}

static int source_attach(struct sep_config *config)
{
	int err = register_nmi_handler(NMI_LOCAL, source_nmi, 0, KBUILD_MODNAME);

	if (err)
		return err;
	err = sep_tracepoints_attach(hooks, hooks_count(), NULL);
	if (err) {
		if (err != -ENOMEM)
			config->refusal = SEP_REFUSAL_HOOKS;
		goto unregister_handler;
	}
	err = source_needs_guard() ? source_protect() : 0;
	if (!err)
		return 0;

	sep_tracepoints_detach(hooks, hooks_count(), NULL);
unregister_handler:
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	return err;
}

static int source_claim(const struct sep_plan *plan, struct sep_config *config)
{
	int err = sep_counters_reserve(plan, config);
	enum sep_precise_state state;

	if (err)
		return err;
	held.plan = plan;
	held.state = SEP_PRECISE_USABLE;
	err = stations_create() ?: source_attach(config);
	if (err) {
		stations_destroy();
		sep_counters_release();
		return err;
	}

	/* The plan's check came before the guard, and KVM may have come in between. */
	state = source_survey();
	if (state == SEP_PRECISE_USABLE)
		err = sep_counters_prove(plan, config);
	else
		err = sep_refuse(config, -EOPNOTSUPP, SEP_REFUSAL_PRECISE, state);
	if (err)
		source_unclaim();
	return err;
}

static void cpu_flush(void *unused)
{
	sep_station_flush(this_cpu_read(stations));
}

static bool cpu_has_samples(int cpu, void *unused)
{
	return sep_precise.engine->has_samples(per_cpu(stations, cpu));
}

static void source_flush(void)
{
	if (sep_plan_is_batched(held.plan))
		on_each_cpu_cond_mask(cpu_has_samples, cpu_flush, NULL, true, &held.plan->cpus);
}

static void source_set_frequency(struct sep_pace *pace, u32 interval_ns)
{
	sep_counters_source.set_frequency(pace, interval_ns);
}

static void source_cpu_start(struct sep_sampler *sampler)
{
	sep_station_start(this_cpu_read(stations), sampler, READ_ONCE(held.state));
}

static void source_cpu_stop(void)
{
	sep_station_stop(this_cpu_read(stations));
}

static void source_cpu_restore(void)
{
	sep_station_restore(this_cpu_read(stations));
}

static enum hrtimer_restart source_tick(struct hrtimer *timer)
{
	return sep_station_tick(this_cpu_read(stations), timer);
}

const struct sep_source_ops sep_precise_source = {
	.check = sep_precise_check,
	.set_frequency = source_set_frequency,
	.claim = source_claim,
	.unclaim = source_unclaim,
	.flush = source_flush,
	.cpu_start = source_cpu_start,
	.cpu_stop = source_cpu_stop,
	.cpu_restore = source_cpu_restore,
	.timer_expired = source_tick,
	.timer_expired_with_stacks = source_tick,
};
