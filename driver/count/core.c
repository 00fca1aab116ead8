// SPDX-License-Identifier: GPL-2.0-only
/* Counts core events: a meter on each CPU, and the hooks that tell it when a target runs. */
#include <linux/binfmts.h>
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/slab.h>
#include <linux/topology.h>
#include <trace/events/sched.h>

#include "../compat/tracing.h"
#include "../targets.h"
#include "../tracepoints.h"
#include "meter.h"
#include "provider.h"

struct core_part {
	struct sep_count_part part;
	const struct sep_count_plan *plan;
	struct sep_program program;
	u8 plan_events[SEP_MAX_COUNT_EVENTS]; /* for each of the program's */
	u32 nr_hooks;
	bool before_exec;
	bool running; /* changes under the hotplug lock */
	int hotplug_state;
	struct hlist_node hotplug;

	struct {
		struct sep_core_meter *meter; /* NULL where nothing is counted */
		u32 first_reading;
	} cpus[];
};

struct core_read {
	struct core_part *core;
	struct sep_reading *readings;
};

/* With interrupts off, when the task runs here or is about to. */
static void core_follow(const struct core_part *core, struct task_struct *task)
{
	struct sep_core_meter *meter = core->cpus[smp_processor_id()].meter;
	bool is_target = sep_targets_want_count(core->plan->targets, task);

	if (meter)
		sep_core_meter_watch(meter, is_target && !READ_ONCE(core->before_exec));
}

static SWITCH_HOOK(hook_switch)
{
	core_follow(data, next);
}

/* A child from before the exec is no part of the new program. */
static void hook_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	const struct core_part *core = data;

	if (!READ_ONCE(core->before_exec) || !sep_targets_include(core->plan->targets, parent))
		sep_targets_inherit(core->plan->targets, parent, child);
}

/* An exec leaves its process one thread, so no other CPU needs to hear of it. */
static void hook_exec(void *data, struct task_struct *task, pid_t old_pid,
		      struct linux_binprm *program)
{
	struct core_part *core = data;
	unsigned long flags;

	if (!sep_targets_include(core->plan->targets, task))
		return;
	local_irq_save(flags);
	WRITE_ONCE(core->before_exec, false);
	core_follow(core, task);
	local_irq_restore(flags);
}

/* The last only for a session that waits for an exec, or that may lose sight of a task in one. */
static const struct sep_tracepoint hooks[] = {
	SEP_TRACEPOINT(sched_process_fork, hook_fork),
	SEP_TRACEPOINT(sched_switch, hook_switch),
	SEP_TRACEPOINT(sched_process_exec, hook_exec),
};

static void cpu_start(void *data)
{
	struct core_part *core = data;

	sep_core_meter_start(core->cpus[smp_processor_id()].meter);
	core_follow(core, current);
}

static void cpu_stop(void *data)
{
	struct core_part *core = data;

	sep_core_meter_stop(core->cpus[smp_processor_id()].meter);
}

static int core_hotplug(unsigned int cpu, struct hlist_node *node, smp_call_func_t change)
{
	struct core_part *core = container_of(node, struct core_part, hotplug);

	if (core->running && core->cpus[cpu].meter)
		on_each_cpu_mask(cpumask_of(cpu), change, core, true);
	return 0;
}

static int core_cpu_online(unsigned int cpu, struct hlist_node *node)
{
	return core_hotplug(cpu, node, cpu_start);
}

static int core_cpu_offline(unsigned int cpu, struct hlist_node *node)
{
	return core_hotplug(cpu, node, cpu_stop);
}

static u32 cpu_socket(unsigned int cpu)
{
	/* A CPU that has never been online may have none. */
	return max_t(int, topology_physical_package_id(cpu), 0);
}

/* An offline CPU has at least those of the last type. */
static u32 cpu_counters(unsigned int cpu)
{
	return lower_32_bits(sep_pmu.slots[min(sep_pmu_cpu_type(cpu), sep_pmu.nr_types - 1)]);
}

static int core_list(struct sep_unit *units, u32 capacity)
{
	unsigned int cpu;
	u32 count = 0;

	if (sep_pmu.state != SEP_PMU_USABLE)
		return 0;
	for_each_present_cpu(cpu) {
		if (count < capacity)
			units[count] = (struct sep_unit){
				.kind = SEP_UNIT_CORE,
				.state = cpu_online(cpu) ? SEP_UNIT_READY : SEP_UNIT_OFFLINE,
				.socket = cpu_socket(cpu),
				.index = cpu,
				.counters = cpu_counters(cpu),
			};
		count++;
	}
	return count;
}

static int core_claim(struct core_part *core, struct sep_count_config *config)
{
	const struct sep_count_plan *plan = core->plan;
	struct sep_program *program = &core->program;
	u32 i, culprit = 0;
	int err;

	for (i = 0; i < plan->nr_events; i++) {
		if (plan->events[i].kind != SEP_UNIT_CORE)
			continue;
		core->plan_events[program->nr_events] = i;
		program->events[program->nr_events++] = SEP_CORE_EVENT(&plan->events[i]);
	}
	err = sep_program_claim(program, &plan->cpus, &config->holder, &culprit);
	if (!err) {
		err = sep_program_prove(program, &plan->cpus, &culprit);
		if (!err)
			return 0;
		sep_program_release(program);
	}
	config->resource = PAX_RESOURCE_CORE;
	return sep_refuse(config, err, sep_program_refusal(err),
			  err == -EIO ? culprit : core->plan_events[culprit]);
}

static int core_create_meters(struct core_part *core)
{
	unsigned int cpu;

	for_each_cpu(cpu, &core->plan->cpus) {
		core->cpus[cpu].meter = sep_core_meter_create(&core->program, cpu);
		if (!core->cpus[cpu].meter)
			return -ENOMEM;
		core->cpus[cpu].first_reading = core->part.nr_readings;
		core->part.nr_readings += core->program.nr_events;
	}
	return 0;
}

static int core_attach(struct core_part *core, struct sep_count_config *config)
{
	int err;

	core->hotplug_state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "sep/counting:online",
						      core_cpu_online, core_cpu_offline);
	if (core->hotplug_state < 0)
		return core->hotplug_state;
	err = cpuhp_state_add_instance_nocalls(core->hotplug_state, &core->hotplug);
	if (err)
		goto remove_state;

	core->before_exec = core->plan->from_exec;
	if (core->plan->targets)
		core->nr_hooks =
			ARRAY_SIZE(hooks) - !(core->before_exec || core->plan->targets->owner);
	err = sep_tracepoints_attach(hooks, core->nr_hooks, core);
	if (!err)
		return 0;
	if (err != -ENOMEM)
		config->refusal = SEP_REFUSAL_HOOKS;
	cpuhp_state_remove_instance_nocalls(core->hotplug_state, &core->hotplug);
remove_state:
	cpuhp_remove_multi_state(core->hotplug_state);
	return err;
}

static void core_destroy(struct sep_count_part *part)
{
	struct core_part *core = container_of(part, struct core_part, part);
	unsigned int cpu;

	for_each_cpu(cpu, &core->plan->cpus)
		sep_core_meter_destroy(core->cpus[cpu].meter);
	kvfree(core);
}

static struct sep_count_part *core_create(const struct sep_count_plan *plan,
					  struct sep_count_config *config)
{
	struct core_part *core;
	int err;

	core = kvzalloc(struct_size(core, cpus, nr_cpu_ids), GFP_KERNEL_ACCOUNT);
	if (!core)
		return ERR_PTR(-ENOMEM);
	core->plan = plan;
	err = core_claim(core, config);
	if (err)
		goto destroy;
	err = core_create_meters(core) ?: core_attach(core, config);
	if (!err)
		return &core->part;

	sep_program_release(&core->program);
destroy:
	core_destroy(&core->part);
	return ERR_PTR(err);
}

static void core_set_running(struct core_part *core, bool running)
{
	cpus_read_lock();
	if (running != core->running)
		on_each_cpu_mask(&core->plan->cpus, running ? cpu_start : cpu_stop, core, true);
	core->running = running;
	cpus_read_unlock();
}

static void core_start(struct sep_count_part *part)
{
	core_set_running(container_of(part, struct core_part, part), true);
}

/* The hooks ignore a stopped meter. The lease goes outside the hotplug lock, as PAX demands. */
static void core_stop(struct sep_count_part *part)
{
	struct core_part *core = container_of(part, struct core_part, part);

	core_set_running(core, false);
	sep_tracepoints_detach(hooks, core->nr_hooks, core);
	cpuhp_state_remove_instance_nocalls(core->hotplug_state, &core->hotplug);
	cpuhp_remove_multi_state(core->hotplug_state);
	sep_program_release(&core->program);
}

static void core_read_cpu(const struct core_read *read, unsigned int cpu)
{
	const struct core_part *core = read->core;
	struct sep_reading *readings = read->readings + core->cpus[cpu].first_reading;
	u32 i;

	sep_core_meter_read(core->cpus[cpu].meter, readings);
	for (i = 0; i < core->program.nr_events; i++) {
		readings[i].event = core->plan_events[i];
		readings[i].socket = cpu_socket(cpu);
		readings[i].index = cpu;
		if (!core->running && cpu_online(cpu))
			readings[i].state = SEP_UNIT_READY;
	}
}

static void cpu_read(void *data)
{
	core_read_cpu(data, smp_processor_id());
}

static void core_read(struct sep_count_part *part, struct sep_reading *readings)
{
	struct core_read read = { container_of(part, struct core_part, part), readings };
	const struct cpumask *cpus = &read.core->plan->cpus;
	unsigned int cpu;

	cpus_read_lock();
	on_each_cpu_mask(cpus, cpu_read, &read, true);
	for_each_cpu(cpu, cpus)
		if (!cpu_online(cpu))
			core_read_cpu(&read, cpu);
	cpus_read_unlock();
}

const struct sep_count_provider sep_core_provider = {
	.kinds = BIT(SEP_UNIT_CORE),
	.list = core_list,
	.create = core_create,
	.start = core_start,
	.read = core_read,
	.stop = core_stop,
	.destroy = core_destroy,
};
