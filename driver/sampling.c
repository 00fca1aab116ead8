// SPDX-License-Identifier: GPL-2.0-only
/* Starts and stops a session's source on its CPUs: also as they come and go, or are suspended. */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/smp.h>

#include "compat/syscore.h"
#include "pmu/source.h"
#include "sampling.h"

/* An interrupt that is on its way when its counter stops arrives within microseconds. */
#define SETTLE_US 1000

struct sep_sampling {
	const struct sep_plan *plan;
	struct hlist_node hotplug;
	bool running; /* changes under the hotplug lock */
	struct sep_sampler *samplers[]; /* by CPU; NULL where it is not sampled */
};

static enum cpuhp_state hotplug_state;

/* The session whose counters run on a CPU. The lease lets there be only one. */
static DEFINE_PER_CPU(struct sep_sampling *, counters_user);

/* That of the last CPU, while the machine is suspended. */
static struct sep_sampling *suspended;

static void cpu_start(void *data)
{
	struct sep_sampling *sampling = data;
	struct sep_sampler *sampler = sampling->samplers[smp_processor_id()];

	sep_sampler_restart(sampler);
	sampling->plan->source->cpu_start(sampler);
	if (sampling->plan->source->cpu_stop)
		__this_cpu_write(counters_user, sampling);
}

static void cpu_stop(void *data)
{
	struct sep_sampling *sampling = data;

	__this_cpu_write(counters_user, NULL);
	sampling->plan->source->cpu_stop();
}

static void cpu_restore(void *data)
{
	struct sep_sampling *sampling = data;

	sampling->plan->source->cpu_restore();
}

static void sampler_halt(struct sep_sampler *sampler)
{
	hrtimer_cancel(&sampler->timer);
	sep_sampler_set_running(sampler, 0);
}

/*
 * No CPU comes or goes meanwhile. The order matters: a stopped counter may still interrupt, so
 * its registers stay ours until that has had time to happen. After the restore nothing can start
 * the timer again, and only then is it safe to cancel.
 */
static void sampling_halt(struct sep_sampling *sampling, const struct cpumask *cpus)
{
	unsigned int cpu;

	if (sampling->plan->source->cpu_stop) {
		on_each_cpu_mask(cpus, cpu_stop, sampling, true);
		usleep_range(SETTLE_US, 2 * SETTLE_US);
		on_each_cpu_mask(cpus, cpu_restore, sampling, true);
	}
	for_each_cpu(cpu, cpus)
		sampler_halt(sampling->samplers[cpu]);
}

static int sampling_cpu_online(unsigned int cpu, struct hlist_node *node)
{
	struct sep_sampling *sampling = container_of(node, struct sep_sampling, hotplug);

	if (sampling->running && sampling->samplers[cpu])
		on_each_cpu_mask(cpumask_of(cpu), cpu_start, sampling, true);
	return 0;
}

static int sampling_cpu_offline(unsigned int cpu, struct hlist_node *node)
{
	struct sep_sampling *sampling = container_of(node, struct sep_sampling, hotplug);

	if (sampling->running && sampling->samplers[cpu])
		sampling_halt(sampling, cpumask_of(cpu));
	return 0;
}

/*
 * A suspend takes all CPUs but one offline, and that one loses its registers too. It halts in the
 * same order, but with interrupts off, after the devices and before the clock and the APIC. A
 * timer needs nothing: the kernel keeps it.
 */
static int sampling_suspend(SYSCORE_PARAMETERS)
{
	suspended = __this_cpu_read(counters_user);
	if (suspended) {
		cpu_stop(suspended);
		udelay(SETTLE_US);
		cpu_restore(suspended);
		irq_work_run(); /* the sleep would lose the interrupt for what an NMI has queued */
		sampler_halt(suspended->samplers[smp_processor_id()]);
	}
	return 0;
}

static void sampling_resume(SYSCORE_PARAMETERS)
{
	if (suspended)
		cpu_start(suspended);
}

static struct syscore_ops sampling_syscore_ops = {
	.suspend = sampling_suspend,
	.resume = sampling_resume,
};

static struct syscore sampling_syscore = { .ops = &sampling_syscore_ops };

static void sampling_free(struct sep_sampling *sampling)
{
	unsigned int cpu;

	for_each_cpu(cpu, &sampling->plan->cpus)
		sep_sampler_destroy(sampling->samplers[cpu]);
	kfree(sampling);
}

struct sep_sampling *sep_sampling_create(const struct sep_plan *plan, struct sep_area *area,
					 struct sep_config *config)
{
	struct sep_sampling *sampling;
	unsigned int cpu;
	int err = -ENOMEM;

	sampling = kzalloc(struct_size(sampling, samplers, nr_cpu_ids), GFP_KERNEL_ACCOUNT);
	if (!sampling)
		return ERR_PTR(-ENOMEM);
	sampling->plan = plan;
	for_each_cpu(cpu, &plan->cpus) {
		struct sep_ring *ring = sep_area_ring(area, cpu, SEP_RING_SAMPLES);

		sampling->samplers[cpu] = sep_sampler_create(plan, cpu, ring);
		if (!sampling->samplers[cpu])
			goto free;
	}
	err = cpuhp_state_add_instance_nocalls(hotplug_state, &sampling->hotplug);
	if (err)
		goto free;
	err = plan->source->claim ? plan->source->claim(plan, config) : 0;
	if (err)
		goto remove_instance;
	return sampling;

remove_instance:
	cpuhp_state_remove_instance_nocalls(hotplug_state, &sampling->hotplug);
free:
	sampling_free(sampling);
	return ERR_PTR(err);
}

void sep_sampling_start(struct sep_sampling *sampling)
{
	cpus_read_lock();
	sampling->running = true;
	on_each_cpu_mask(&sampling->plan->cpus, cpu_start, sampling, true);
	cpus_read_unlock();
}

void sep_sampling_times(struct sep_sampling *sampling, struct sep_event_times *times)
{
	unsigned int cpu;

	memset(times, 0, sizeof(*times));
	for_each_cpu(cpu, &sampling->plan->cpus)
		sep_sampler_add_times(sampling->samplers[cpu], times);
}

void sep_sampling_destroy(struct sep_sampling *sampling)
{
	const struct sep_source_ops *source = sampling->plan->source;

	cpus_read_lock();
	if (sampling->running)
		sampling_halt(sampling, &sampling->plan->cpus);
	sampling->running = false;
	cpus_read_unlock();

	/* Outside the hotplug lock, which the NMI watchdog needs in order to restart. */
	if (source->unclaim)
		source->unclaim();
	cpuhp_state_remove_instance_nocalls(hotplug_state, &sampling->hotplug);
	sampling_free(sampling);
}

int __init sep_sampling_init(void)
{
	int state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "sep/sampling:online",
					    sampling_cpu_online, sampling_cpu_offline);

	if (state < 0)
		return state;
	hotplug_state = state;
	register_syscore(&sampling_syscore);
	return 0;
}

void sep_sampling_exit(void)
{
	unregister_syscore(&sampling_syscore);
	cpuhp_remove_multi_state(hotplug_state);
}
