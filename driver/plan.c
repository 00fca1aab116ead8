// SPDX-License-Identifier: GPL-2.0-only
/* Copies a session's configuration from user space, once, and checks it. */
#include <linux/log2.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "plan.h"
#include "pmu/source.h"
#include "precise/detail.h"
#include "stack/stack.h"
#include "targets.h"

#define CPUS_SIZE_MAX SZ_8K
#define KNOWN_FLAGS                                                                                \
	(SEP_CONFIG_STACKS | SEP_CONFIG_FRAME_POINTERS | SEP_CONFIG_CGROUP | SEP_CONFIG_SWITCHES | \
	 SEP_CONFIG_DATA_MAPPINGS | SEP_CONFIG_BATCH | SEP_CONFIG_BRANCHES)

/* The last quarter of a switch ring then holds a record, its padding, and as much again. */
#define SWITCH_RING_RECORDS 16

static uint max_rate_hz = 100000;
module_param(max_rate_hz, uint, 0644);
MODULE_PARM_DESC(max_rate_hz, "Samples a second on one CPU above which it is throttled");

u32 sep_max_rate_hz(void)
{
	return clamp(READ_ONCE(max_rate_hz), 1000U, 10000000U);
}

static bool ring_size_is_valid(u32 size)
{
	return is_power_of_2(size) && size >= SEP_RING_SIZE_MIN && size <= SEP_RING_SIZE_MAX;
}

static bool event_is_well_formed(const struct sep_event *event)
{
	return sep_event_flags_are_valid(event->flags & ~SEP_EVENT_DETAILS) &&
	       (event->flags & SEP_EVENT_PRECISE || !(event->flags & SEP_EVENT_ACCESS)) &&
	       !memchr_inv(event->reserved, 0, sizeof(event->reserved));
}

static bool event_shows_kernel(const struct sep_plan *plan, const struct sep_event *event)
{
	return event->flags & SEP_EVENT_KERNEL ||
	       (event->flags & SEP_EVENT_BRANCHES && plan->branches & SEP_CONFIG_KERNEL_BRANCHES);
}

static int plan_read_events(struct sep_plan *plan, struct sep_config *config)
{
	u32 i;

	if (!config->nr_events || config->nr_events > SEP_MAX_EVENTS)
		return -EINVAL;
	plan->nr_events = config->nr_events;
	if (copy_from_user(plan->events, u64_to_user_ptr(config->events),
			   plan->nr_events * sizeof(plan->events[0])))
		return -EFAULT;

	for (i = 0; i < plan->nr_events; i++) {
		const struct sep_event *event = &plan->events[i];

		if (!event_is_well_formed(event))
			return -EINVAL;
		if (event->flags & SEP_EVENT_DETAILS && config->source != SEP_SOURCE_PMU)
			return sep_refuse(config, -EINVAL, SEP_REFUSAL_NOT_PRECISE, i);
		plan->details |= event->flags & SEP_EVENT_DETAILS;
		if (plan->opener->confined && event_shows_kernel(plan, event))
			return sep_refuse(config, -EPERM, SEP_REFUSAL_PER_USER, i);
		if (event->frequency_hz > plan->max_rate_hz)
			return sep_refuse(config, -ERANGE, SEP_REFUSAL_PERIOD, i);
	}
	return 0;
}

static int cpus_set(struct cpumask *cpus, const unsigned long *asked, u32 size, u32 *culprit)
{
	unsigned int cpu;

	for_each_set_bit(cpu, asked, size * BITS_PER_BYTE) {
		if (cpu >= nr_cpu_ids || !cpu_present(cpu)) {
			*culprit = cpu;
			return -ENODEV;
		}
		cpumask_set_cpu(cpu, cpus);
	}
	return cpumask_empty(cpus) ? -EINVAL : 0;
}

int sep_cpus_read(struct cpumask *cpus, u64 address, u32 size, u32 *culprit)
{
	unsigned long *asked;
	int err = -EFAULT;

	if (!size) {
		cpumask_copy(cpus, cpu_present_mask);
		return 0;
	}
	if (size > CPUS_SIZE_MAX)
		return -EINVAL;
	asked = bitmap_zalloc(size * BITS_PER_BYTE, GFP_KERNEL);
	if (!asked)
		return -ENOMEM;
	if (!copy_from_user(asked, u64_to_user_ptr(address), size))
		err = cpus_set(cpus, asked, size, culprit);
	bitmap_free(asked);
	return err;
}

/* No record wraps, so only half of an empty ring is sure to be in one piece. */
static int ring_check_size(struct sep_config *config, u32 record_size)
{
	u32 least_size = roundup_pow_of_two(2 * min(record_size, U16_MAX + 0U));

	if (config->sample_ring_size < least_size)
		return sep_refuse(config, -EINVAL, SEP_REFUSAL_RING, least_size);
	return 0;
}

static int plan_read_stacks(struct sep_plan *plan, struct sep_config *config)
{
	plan->stacks = config->flags & SEP_CONFIG_STACKS;
	plan->frame_pointers = config->flags & SEP_CONFIG_FRAME_POINTERS;
	plan->stack_copy_size = config->stack_copy_size;
	if (!plan->stacks)
		return plan->frame_pointers || plan->stack_copy_size ? -EINVAL : 0;
	if (config->source == SEP_SOURCE_NONE || plan->stack_copy_size > SEP_STACK_COPY_MAX ||
	    plan->stack_copy_size % sizeof(u64))
		return -EINVAL;
	return ring_check_size(config, sep_stack_record_size_max(plan));
}

static int plan_read_details(struct sep_plan *plan, struct sep_config *config)
{
	if (!plan->branches != !(plan->details & SEP_EVENT_BRANCHES) ||
	    (plan->branches & SEP_CONFIG_CALL_STACK && plan->branches != SEP_CONFIG_CALL_STACK))
		return -EINVAL;
	if (!plan->details)
		return 0;
	plan->source = &sep_precise_source;
	if (!plan->stacks)
		return 0;
	return ring_check_size(config, sep_stack_record_size_max(plan) + SEP_PARTS_SIZE_MAX);
}

static int plan_read_sampling(struct sep_plan *plan, struct sep_config *config)
{
	u32 culprit = 0;
	int err;

	switch (config->source) {
	case SEP_SOURCE_NONE:
		return config->nr_events || plan->branches ? -EINVAL : 0;
	case SEP_SOURCE_PMU:
		plan->source = &sep_counters_source;
		break;
	case SEP_SOURCE_TIMER:
		plan->source = &sep_timer_source;
		break;
	default:
		return -EINVAL;
	}
	if (!ring_size_is_valid(config->sample_ring_size))
		return -EINVAL;
	plan->sample_ring_size = config->sample_ring_size;
	err = plan_read_events(plan, config) ?: plan_read_details(plan, config);
	if (err)
		return err;
	err = sep_cpus_read(&plan->cpus, config->cpus, config->cpus_size, &culprit);
	if (err)
		return sep_refuse(config, err, sep_scope_refusal(err), culprit);
	return plan->source->check(plan, config);
}

static int plan_read_switches(struct sep_plan *plan, const struct sep_config *config)
{
	u32 least_size = roundup_pow_of_two(SWITCH_RING_RECORDS * sep_stack_record_size_max(plan));

	if (!(config->flags & SEP_CONFIG_SWITCHES))
		return 0;
	if (!plan->source)
		return -EINVAL;
	plan->switch_ring_size = max(plan->sample_ring_size, least_size);
	return 0;
}

struct sep_plan *sep_plan_create(struct sep_config *config, const struct sep_opener *opener)
{
	struct sep_plan *plan;
	u32 culprit = 0;
	int err;

	if (config->flags & ~KNOWN_FLAGS || config->reserved ||
	    !ring_size_is_valid(config->task_ring_size))
		return ERR_PTR(-EINVAL);
	if (config->cgroup_fd && !(config->flags & SEP_CONFIG_CGROUP))
		return ERR_PTR(-EINVAL);
	plan = kzalloc(sizeof(*plan), GFP_KERNEL_ACCOUNT);
	if (!plan)
		return ERR_PTR(-ENOMEM);
	plan->task_ring_size = config->task_ring_size;
	plan->max_rate_hz = sep_max_rate_hz();
	plan->opener = opener;
	plan->data_mappings = config->flags & SEP_CONFIG_DATA_MAPPINGS;
	plan->may_batch = config->flags & SEP_CONFIG_BATCH;
	plan->branches = config->flags & SEP_CONFIG_BRANCHES;

	err = plan_read_stacks(plan, config) ?: plan_read_sampling(plan, config);
	if (!err)
		err = plan_read_switches(plan, config);
	if (!err) {
		err = sep_targets_create(&plan->targets, opener, config->targets,
					 config->nr_targets, &culprit);
		err = sep_refuse(config, err, sep_scope_refusal(err), culprit);
	}
	if (!err && config->flags & SEP_CONFIG_CGROUP) {
		err = sep_targets_limit(&plan->targets, config->cgroup_fd);
		if (err && err != -ENOMEM)
			err = sep_refuse(config, err, SEP_REFUSAL_CGROUP, 0);
	}
	if (err) {
		sep_plan_destroy(plan);
		return ERR_PTR(err);
	}
	return plan;
}

void sep_plan_destroy(struct sep_plan *plan)
{
	sep_targets_destroy(plan->targets);
	kfree(plan);
}
