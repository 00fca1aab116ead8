// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reports when threads leave a CPU, are woken, and run again.
 *
 * The hooks run under a run queue's lock, and so keep to the rules of the NMI path: no lock, no
 * allocation, and the reader is woken through irq_work. They write with interrupts off, so a
 * switch ring has one writer at a time.
 */
#include <linux/atomic.h>
#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <trace/events/sched.h>

#include "compat/compat.h"
#include "compat/tracing.h"
#include "stack/stack.h"
#include "switches.h"
#include "targets.h"
#include "tracepoints.h"

/* Switches out may have one part in this many of a CPU, once they have run up this much debt. */
#define CPU_SHARE 4
#define MAX_DEBT_NS (100 * NSEC_PER_MSEC)

/* A coarse clock sees no time pass in most switches. */
#define MIN_COST_NS 500

/* What takes longer, for itself and for each step of a walk, had the CPU taken away meanwhile. */
#define MAX_COST_NS (250 * NSEC_PER_USEC)
#define MAX_STEP_COST_NS (8 * NSEC_PER_USEC)

#define BITS_PER_LINE (L1_CACHE_BYTES * BITS_PER_BYTE)
#define BITMAP_LINES (PID_MAX_LIMIT / BITS_PER_LINE)

struct switch_cpu {
	struct sep_ring *ring;
	struct sep_stack *stack; /* NULL where the CPU is not sampled */
	u64 paid_until_ns; /* when the work so far would be within the budget */
	u64 no_room;
	u64 throttles;
	bool busy; /* in a switch, where a warning from the walk could wake a task */
};

struct sep_switches {
	const struct sep_targets *targets;
	struct switch_cpu __percpu *cpus;
	unsigned long relay; /* see sep_tracepoint_relay() */
	bool running;

	/*
	 * The threads whose switch out was reported. Only their waits' ends are, so a thread is
	 * judged once for each wait, and the budget for switches out bounds the other records too.
	 * The scheduler's locks order all accesses to one bit.
	 */
	DECLARE_BITMAP(waiting, PID_MAX_LIMIT) ____cacheline_aligned;
};

/* Each has an equal part of the budget, so that one whose hook runs first cannot starve another. */
static atomic_t nr_sessions;

/* The threads of a pool have neighbouring ids, and would fight over one cache line. */
static unsigned long waiting_bit(const struct task_struct *task)
{
	unsigned long id = task->pid;

	return id % BITMAP_LINES * BITS_PER_LINE + id / BITMAP_LINES;
}

static void cpu_charge(struct switch_cpu *cpu, u64 began_ns, u32 steps)
{
	s64 most_ns = MAX_COST_NS + steps * MAX_STEP_COST_NS;
	s64 cost_ns = clamp_t(s64, ktime_get_mono_fast_ns() - began_ns, MIN_COST_NS, most_ns);

	cpu->paid_until_ns =
		max(cpu->paid_until_ns, began_ns) + CPU_SHARE * cost_ns * atomic_read(&nr_sessions);
}

/* Whether another wait may begin. The ring's last quarter is kept for the ends of the others. */
static bool cpu_admit(struct switch_cpu *cpu, u64 now_ns)
{
	struct sep_ring_control *control = cpu->ring->control;

	if (cpu->paid_until_ns > now_ns + MAX_DEBT_NS)
		WRITE_ONCE(control->throttles, ++cpu->throttles);
	else if (sep_ring_is_nearly_full(cpu->ring))
		WRITE_ONCE(control->filtered, ++cpu->no_room);
	else
		return true;
	return false;
}

static void cpu_write(struct switch_cpu *cpu, enum sep_record_type type,
		      const struct task_struct *task)
{
	u64 now_ns = ktime_get_mono_fast_ns();
	struct sep_switch *record = sep_ring_reserve(cpu->ring, sizeof(*record), now_ns);

	if (!record)
		return;
	*record = (struct sep_switch){
		.header = { .type = type, .size = sizeof(*record) },
		.time_ns = now_ns,
		.pid = task->tgid,
		.tid = task->pid,
	};
	sep_ring_commit(cpu->ring, sizeof(*record));
}

/* A task that has ended never comes back, and its id may be another's already. */
static bool task_can_wait(const struct task_struct *task)
{
	return task->pid && !task->exit_state;
}

static bool switches_follow(const struct sep_switches *switches, const struct task_struct *task)
{
	return task_can_wait(task) && test_bit(waiting_bit(task), switches->waiting);
}

static void switches_begin_wait(struct sep_switches *switches, struct switch_cpu *cpu,
				bool runnable, unsigned long ip)
{
	struct sep_sample sample = {
		.header.flags = runnable ? SEP_SWITCH_RUNNABLE : 0,
		.time_ns = ktime_get_mono_fast_ns(),
		.pid = current->tgid,
		.tid = current->pid,
	};
	/* The relay is a short loop, and the scheduler's code is in another section. */
	bool is_relayed = ip - switches->relay < PAGE_SIZE;
	u32 steps;

	if (!cpu_admit(cpu, sample.time_ns))
		return;
	set_bit(waiting_bit(current), switches->waiting);
	steps = sep_stack_store_switch(cpu->stack, cpu->ring, &sample, ip, is_relayed);
	cpu_charge(cpu, sample.time_ns, steps);
}

/*
 * Interrupts are off, and previous is still the current task, with its memory. The state that some
 * kernels pass is from before a pending signal undid the sleep, so ask the task.
 *
 * A tracer of function graphs would replace the return address, by which the walk finds its start.
 */
static notrace SWITCH_HOOK(hook_switch)
{
	struct sep_switches *switches = data;
	struct switch_cpu *cpu = this_cpu_ptr(switches->cpus);

	if (!READ_ONCE(switches->running))
		return;
	WRITE_ONCE(cpu->busy, true);
	barrier();
	if (cpu->stack && task_can_wait(previous) && sep_targets_want_sample(switches->targets))
		switches_begin_wait(switches, cpu, preempt || task_is_running(previous), _RET_IP_);
	if (switches_follow(switches, next)) {
		clear_bit(waiting_bit(next), switches->waiting);
		cpu_write(cpu, SEP_RECORD_SWITCH_IN, next);
	}
	barrier();
	WRITE_ONCE(cpu->busy, false);
}

/* Unlike sched_waking, this tracepoint cannot come before the switch out that it undoes. */
static void hook_wake_up(void *data, struct task_struct *task)
{
	struct sep_switches *switches = data;
	struct switch_cpu *cpu;
	unsigned long flags;

	if (!READ_ONCE(switches->running) || !switches_follow(switches, task) || in_nmi())
		return;
	local_irq_save(flags);
	cpu = this_cpu_ptr(switches->cpus);
	if (!READ_ONCE(cpu->busy))
		cpu_write(cpu, SEP_RECORD_WAKE_UP, task);
	local_irq_restore(flags);
}

static const struct sep_tracepoint tracepoints[] = {
	SEP_TRACEPOINT(sched_wakeup, hook_wake_up),
	SEP_TRACEPOINT(sched_switch, hook_switch),
};

static void switches_free(struct sep_switches *switches)
{
	unsigned int cpu;

	if (switches->cpus) {
		for_each_possible_cpu(cpu)
			sep_stack_destroy(per_cpu_ptr(switches->cpus, cpu)->stack);
	}
	free_percpu(switches->cpus);
	kvfree(switches);
}

static int switches_prepare(struct sep_switches *switches, const struct sep_plan *plan,
			    const struct sep_area *area)
{
	unsigned int cpu;

	switches->targets = plan->targets;
	switches->relay = sep_tracepoint_relay("sched_switch");
	switches->cpus = alloc_percpu_gfp(struct switch_cpu, GFP_KERNEL_ACCOUNT);
	if (!switches->cpus)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct switch_cpu *own = per_cpu_ptr(switches->cpus, cpu);

		own->ring = sep_area_ring(area, cpu, SEP_RING_SWITCHES);
		if (!cpumask_test_cpu(cpu, &plan->cpus))
			continue;
		own->stack = sep_stack_create(plan, cpu);
		if (!own->stack)
			return -ENOMEM;
	}
	return 0;
}

struct sep_switches *sep_switches_create(const struct sep_plan *plan, struct sep_area *area,
					 struct sep_config *config)
{
	struct sep_switches *switches = kvzalloc(sizeof(*switches), GFP_KERNEL_ACCOUNT);
	int err;

	if (!switches)
		return ERR_PTR(-ENOMEM);
	err = switches_prepare(switches, plan, area);
	if (!err)
		err = sep_tracepoints_attach(tracepoints, ARRAY_SIZE(tracepoints), switches);
	if (!err) {
		atomic_inc(&nr_sessions);
		return switches;
	}

	switches_free(switches);
	return ERR_PTR(err == -ENOMEM ? err : sep_refuse(config, err, SEP_REFUSAL_HOOKS, 0));
}

void sep_switches_start(struct sep_switches *switches)
{
	WRITE_ONCE(switches->running, true);
}

/* The rings outlive this, and their destruction waits for a wake-up that a hook has queued. */
void sep_switches_destroy(struct sep_switches *switches)
{
	/* The hooks go one by one, and the last must not go on alone. */
	WRITE_ONCE(switches->running, false);
	sep_tracepoints_detach(tracepoints, ARRAY_SIZE(tracepoints), switches);
	atomic_dec(&nr_sessions);
	switches_free(switches);
}
