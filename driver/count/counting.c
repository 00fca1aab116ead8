// SPDX-License-Identifier: GPL-2.0-only
/* Checks a counting session's configuration, and shares its events out among the providers. */
#include <linux/capability.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "../plan.h"
#include "../targets.h"
#include "counting.h"
#include "gate.h"
#include "provider.h"

static const struct sep_count_provider *const providers[] = {
	&sep_core_provider,
	&sep_uncore_provider,
};

#define NR_PROVIDERS ((int)ARRAY_SIZE(providers))

struct sep_counting {
	struct sep_count_plan plan;
	struct sep_count_part *parts[NR_PROVIDERS]; /* NULL where a provider has no event */
	struct sep_reading *readings;
	u32 nr_readings;
	bool stopped;
};

static int units_find(const struct sep_count_provider *provider, struct sep_unit *units,
		      u32 capacity)
{
	int count, err = sep_gate_enter();

	if (err)
		return err;
	count = provider->list(units, capacity);
	sep_gate_leave();
	return count;
}

/* Adds a provider's units to those that the list has counted so far. */
static int units_append(struct sep_unit_list *list, const struct sep_count_provider *provider)
{
	struct sep_unit __user *user = u64_to_user_ptr(list->units);
	int count = units_find(provider, NULL, 0);
	struct sep_unit *units;
	u32 room;

	if (count < 0)
		return count;
	room = min_t(u32, count, list->capacity - min(list->capacity, list->count));
	if (room) {
		int found;

		units = kvcalloc(room, sizeof(*units), GFP_KERNEL);
		if (!units)
			return -ENOMEM;
		found = units_find(provider, units, room);
		count = min(count, found);
		if (count > 0 && copy_to_user(user + list->count, units,
					      min_t(u32, count, room) * sizeof(*units)))
			count = -EFAULT;
		kvfree(units);
	}
	if (count < 0)
		return count;
	list->count += count;
	return 0;
}

int sep_units_list(struct sep_unit_list *list)
{
	int i, err = 0;

	list->count = 0;
	for (i = 0; i < NR_PROVIDERS && !err; i++)
		err = units_append(list, providers[i]);
	return err;
}

static bool event_is_well_formed(const struct sep_count_event *event)
{
	if (event->kind >= SEP_UNIT_KINDS ||
	    memchr_inv(event->reserved, 0, sizeof(event->reserved)))
		return false;
	if (event->kind == SEP_UNIT_CORE)
		return sep_event_flags_are_valid(event->flags);
	return !event->flags && !event->absent_types;
}

static int plan_read_events(struct sep_count_plan *plan, struct sep_count_config *config)
{
	u32 kinds = 0;
	int i;

	if (!config->nr_events || config->nr_events > SEP_MAX_COUNT_EVENTS)
		return -EINVAL;
	plan->nr_events = config->nr_events;
	if (copy_from_user(plan->events, u64_to_user_ptr(config->events),
			   plan->nr_events * sizeof(plan->events[0])))
		return -EFAULT;

	for (i = 0; i < NR_PROVIDERS; i++)
		kinds |= providers[i]->kinds;
	for (i = 0; i < plan->nr_events; i++) {
		if (!event_is_well_formed(&plan->events[i]))
			return -EINVAL;
		if (!(kinds & BIT(plan->events[i].kind)))
			return sep_refuse(config, -ENODEV, SEP_REFUSAL_NO_UNIT, i);
	}
	return 0;
}

/* Only the cores' events can be kept to one user's tasks. */
static int plan_check_confined(const struct sep_count_plan *plan, struct sep_count_config *config)
{
	u32 i;

	for (i = 0; i < plan->nr_events; i++)
		if (plan->events[i].kind != SEP_UNIT_CORE || !config->nr_targets)
			return sep_refuse(config, -EPERM, SEP_REFUSAL_PER_USER, i);
	return 0;
}

static int plan_read(struct sep_count_plan *plan, struct sep_count_config *config,
		     const struct sep_opener *opener)
{
	u32 culprit = 0;
	int err;

	plan->from_exec = config->flags & SEP_COUNT_FROM_EXEC;
	if (config->flags & ~SEP_COUNT_FROM_EXEC || (plan->from_exec && config->nr_targets != 1))
		return -EINVAL;
	/* Most callers lack both, and are refused nothing for it: that is not worth an audit. */
	plan->privileged = ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
			   ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
	err = plan_read_events(plan, config);
	if (!err && opener->confined)
		err = plan_check_confined(plan, config);
	if (err)
		return err;
	err = sep_cpus_read(&plan->cpus, config->cpus, config->cpus_size, &culprit);
	if (!err)
		err = sep_targets_create(&plan->targets, opener, config->targets,
					 config->nr_targets, &culprit);
	return sep_refuse(config, err, sep_scope_refusal(err), culprit);
}

static bool plan_needs(const struct sep_count_plan *plan, const struct sep_count_provider *provider)
{
	u32 i;

	for (i = 0; i < plan->nr_events; i++)
		if (provider->kinds & BIT(plan->events[i].kind))
			return true;
	return false;
}

static int parts_create(struct sep_counting *counting, struct sep_count_config *config)
{
	int i;

	for (i = 0; i < NR_PROVIDERS; i++) {
		struct sep_count_part *part;

		if (!plan_needs(&counting->plan, providers[i]))
			continue;
		part = providers[i]->create(&counting->plan, config);
		if (IS_ERR(part))
			return PTR_ERR(part);
		counting->parts[i] = part;
		counting->nr_readings += part->nr_readings;
	}
	counting->readings =
		kvcalloc(counting->nr_readings, sizeof(*counting->readings), GFP_KERNEL_ACCOUNT);
	return counting->readings ? 0 : -ENOMEM;
}

static void parts_read(struct sep_counting *counting)
{
	struct sep_reading *readings = counting->readings;
	int i;

	for (i = 0; i < NR_PROVIDERS; i++) {
		if (!counting->parts[i])
			continue;
		providers[i]->read(counting->parts[i], readings);
		readings += counting->parts[i]->nr_readings;
	}
}

static void parts_stop(struct sep_counting *counting)
{
	int i = NR_PROVIDERS;

	while (i--)
		if (counting->parts[i])
			providers[i]->stop(counting->parts[i]);
}

struct sep_counting *sep_counting_create(struct sep_count_config *config,
					 const struct sep_opener *opener)
{
	struct sep_counting *counting = kvzalloc(sizeof(*counting), GFP_KERNEL_ACCOUNT);
	int err;

	if (!counting)
		return ERR_PTR(-ENOMEM);
	err = plan_read(&counting->plan, config, opener);
	if (!err)
		err = sep_gate_enter();
	if (!err) {
		err = parts_create(counting, config);
		if (err)
			parts_stop(counting);
		sep_gate_leave();
	}
	if (err) {
		sep_counting_destroy(counting);
		return ERR_PTR(err);
	}
	config->nr_readings = counting->nr_readings;
	return counting;
}

void sep_counting_start(struct sep_counting *counting)
{
	ktime_t began = ktime_get();
	int i;

	for (i = 0; i < NR_PROVIDERS; i++)
		if (counting->parts[i])
			providers[i]->start(counting->parts[i]);
	sep_gate_charge(began);
}

struct sep_reading *sep_counting_read(struct sep_counting *counting, u32 nr_readings)
{
	struct sep_reading *copy;

	if (nr_readings != counting->nr_readings)
		return ERR_PTR(-EINVAL);
	if (!counting->stopped) {
		int err = sep_gate_enter();

		if (err)
			return ERR_PTR(err);
		parts_read(counting);
		sep_gate_leave();
	}
	copy = kvmalloc_array(nr_readings, sizeof(*copy), GFP_KERNEL_ACCOUNT);
	if (!copy)
		return ERR_PTR(-ENOMEM);
	return memcpy(copy, counting->readings, nr_readings * sizeof(*copy));
}

/* The totals are taken first, and all together: giving the hardware back can take a while. */
void sep_counting_stop(struct sep_counting *counting)
{
	ktime_t began = ktime_get();

	parts_read(counting);
	counting->stopped = true;
	parts_stop(counting);
	sep_gate_charge(began);
}

void sep_counting_destroy(struct sep_counting *counting)
{
	int i = NR_PROVIDERS;

	while (i--)
		if (counting->parts[i])
			providers[i]->destroy(counting->parts[i]);
	sep_targets_destroy(counting->plan.targets);
	kvfree(counting->readings);
	kvfree(counting);
}
