// SPDX-License-Identifier: GPL-2.0-only
/* The uncore's part of a counting session: which boxes it uses, under which leases. */
#include <linux/slab.h>

#include "../../pax/pax.h"
#include "../plan.h"
#include "inventory.h"
#include "poller.h"
#include "topology.h"

#define UNCORE_KINDS (GENMASK(SEP_UNIT_KINDS - 1, 0) & ~BIT(SEP_UNIT_CORE))

/* The kinds that each lease covers. The rest run free. */
static const u32 leased_kinds[PAX_RESOURCES] = {
	[PAX_RESOURCE_MEMORY] = BIT(SEP_UNIT_IMC) | BIT(SEP_UNIT_DF) | BIT(SEP_UNIT_UMC),
	[PAX_RESOURCE_CACHE] = BIT(SEP_UNIT_CHA) | BIT(SEP_UNIT_L3),
	[PAX_RESOURCE_LINK] = BIT(SEP_UNIT_UPI),
};

struct uncore {
	struct sep_count_part part;
	struct sep_inventory inventory;
	struct sep_duty *duties[SEP_UNIT_KINDS];
	struct list_head meters;
	struct pax_lease *leases[PAX_RESOURCES];
	struct sep_poller *poller;
};

static struct uncore *uncore_of(struct sep_count_part *part)
{
	return container_of(part, struct uncore, part);
}

static int uncore_list(struct sep_unit *units, u32 capacity)
{
	struct sep_inventory inventory;
	int err = sep_inventory_take(&inventory, UNCORE_KINDS);
	struct sep_box *box;
	u32 count = 0;

	list_for_each_entry(box, &inventory.boxes, link) {
		if (count < capacity)
			units[count] = box->unit;
		count++;
	}
	sep_inventory_clear(&inventory);
	return err ?: count;
}

/* A CPU that is offline joins in when it comes. A socket that is offline now stays out. */
static bool box_is_wanted(const struct sep_box *box, const struct sep_count_plan *plan)
{
	enum sep_scope scope = box->type->scope;
	unsigned int cpu;

	if (box->unit.state != SEP_UNIT_READY &&
	    (box->unit.state != SEP_UNIT_OFFLINE || scope == SEP_SCOPE_SOCKET))
		return false;
	if (scope == SEP_SCOPE_SOCKET || scope == SEP_SCOPE_COMPLEX)
		return true;
	for_each_cpu(cpu, &plan->cpus)
		if (sep_cpus_share(box->cpu, cpu, scope))
			return true;
	return false;
}

static int uncore_add(struct uncore *uncore, const struct sep_box *box,
		      const struct sep_count_plan *plan, struct sep_count_config *config)
{
	struct sep_duty *duty = uncore->duties[box->unit.kind];
	struct sep_meter *meter;
	u32 i, culprit;

	if (!duty) {
		duty = sep_duty_create(box->type, plan, &culprit);
		if (duty == ERR_PTR(-EINVAL))
			return sep_refuse(config, -EINVAL, SEP_REFUSAL_EVENT, culprit);
		if (IS_ERR(duty))
			return PTR_ERR(duty);
		uncore->duties[box->unit.kind] = duty;
	}
	for (i = 0; box->type->free && i < duty->nr_jobs; i++)
		if (!(box->unit.counters & BIT(duty->jobs[i].code)))
			return sep_refuse(config, -ENODEV, SEP_REFUSAL_NO_UNIT,
					  duty->jobs[i].event);

	meter = sep_meter_create(box, duty);
	if (!meter)
		return -ENOMEM;
	list_add_tail(&meter->link, &uncore->meters);
	return 0;
}

/* Each event needs a box. */
static int uncore_check_boxes(const struct uncore *uncore, const struct sep_count_plan *plan,
			      struct sep_count_config *config)
{
	u32 i;

	for (i = 0; i < plan->nr_events; i++) {
		const struct sep_duty *duty = uncore->duties[plan->events[i].kind];

		if (BIT(plan->events[i].kind) & UNCORE_KINDS && (!duty || !duty->nr_boxes))
			return sep_refuse(config, -ENODEV, SEP_REFUSAL_NO_UNIT, i);
	}
	return 0;
}

static int uncore_populate(struct uncore *uncore, const struct sep_count_plan *plan,
			   struct sep_count_config *config)
{
	struct sep_box *box;
	int err;

	list_for_each_entry(box, &uncore->inventory.boxes, link) {
		err = box_is_wanted(box, plan) ? uncore_add(uncore, box, plan, config) : 0;
		if (err)
			return err;
	}
	return uncore_check_boxes(uncore, plan, config);
}

/* Fits the events on the counters that others have not been seen to use. */
static int uncore_schedule(struct uncore *uncore, struct sep_count_config *config)
{
	struct sep_meter *meter;

	list_for_each_entry(meter, &uncore->meters, link) {
		u32 culprit, foreign = meter->foreign;
		const struct sep_schedule *schedule;

		if (meter->box->type->free)
			continue;
		schedule = sep_duty_schedule(meter->duty, meter->box->unit.counters & ~foreign,
					     &culprit);
		if (schedule == ERR_PTR(-ENOSPC) && foreign)
			return sep_refuse(config, -EBUSY, SEP_REFUSAL_UNIT_BUSY, culprit);
		if (schedule == ERR_PTR(-ENOSPC))
			return sep_refuse(config, -ENOSPC, SEP_REFUSAL_COUNTERS, culprit);
		if (IS_ERR(schedule))
			return PTR_ERR(schedule);
		meter->schedule = schedule;
	}
	return 0;
}

static int uncore_lease(struct uncore *uncore, u32 kinds, struct sep_count_config *config)
{
	u32 resource;

	for (resource = 0; resource < PAX_RESOURCES; resource++) {
		struct pax_lease *lease;

		if (!(kinds & leased_kinds[resource]))
			continue;
		lease = pax_lease_acquire(resource, PAX_HOLDER_SESSION, &config->holder);
		if (lease == ERR_PTR(-EBUSY)) {
			config->resource = resource;
			return sep_refuse(config, -EBUSY, SEP_REFUSAL_HELD, 0);
		}
		if (IS_ERR(lease))
			return PTR_ERR(lease);
		uncore->leases[resource] = lease;
	}
	return 0;
}

static int uncore_build(struct uncore *uncore, const struct sep_count_plan *plan,
			struct sep_count_config *config)
{
	struct sep_poller *poller;
	struct sep_meter *meter;
	u32 i, kinds = 0;
	int err;

	for (i = 0; i < plan->nr_events; i++)
		kinds |= BIT(plan->events[i].kind) & UNCORE_KINDS;

	/* Events that could never be counted are refused before anyone is said to be in the way. */
	err = sep_inventory_take(&uncore->inventory, kinds);
	if (!err)
		err = uncore_populate(uncore, plan, config);
	if (!err)
		err = uncore_schedule(uncore, config);
	if (!err)
		err = uncore_lease(uncore, kinds, config);
	if (err)
		return err;

	poller = sep_poller_create(&uncore->meters);
	if (IS_ERR(poller))
		return PTR_ERR(poller);
	uncore->poller = poller;
	list_for_each_entry(meter, &uncore->meters, link)
		uncore->part.nr_readings += meter->duty->nr_jobs;
	return uncore_check_boxes(uncore, plan, config) ?: uncore_schedule(uncore, config);
}

static void uncore_start(struct sep_count_part *part)
{
	sep_poller_start(uncore_of(part)->poller);
}

static void uncore_read(struct sep_count_part *part, struct sep_reading *readings)
{
	sep_poller_read(uncore_of(part)->poller, readings);
}

static void uncore_stop(struct sep_count_part *part)
{
	struct uncore *uncore = uncore_of(part);
	u32 resource;

	if (uncore->poller)
		sep_poller_stop(uncore->poller);
	for (resource = 0; resource < PAX_RESOURCES; resource++)
		if (uncore->leases[resource])
			pax_lease_release(uncore->leases[resource]);
}

static void uncore_destroy(struct sep_count_part *part)
{
	struct uncore *uncore = uncore_of(part);
	struct sep_meter *meter, *next;
	u32 kind;

	if (uncore->poller)
		sep_poller_destroy(uncore->poller);
	list_for_each_entry_safe(meter, next, &uncore->meters, link)
		sep_meter_destroy(meter);
	for (kind = 0; kind < SEP_UNIT_KINDS; kind++)
		sep_duty_destroy(uncore->duties[kind]);
	sep_inventory_clear(&uncore->inventory);
	kfree(uncore);
}

static struct sep_count_part *uncore_create(const struct sep_count_plan *plan,
					    struct sep_count_config *config)
{
	struct uncore *uncore = kzalloc(sizeof(*uncore), GFP_KERNEL_ACCOUNT);
	int err;

	if (!uncore)
		return ERR_PTR(-ENOMEM);
	INIT_LIST_HEAD(&uncore->meters);
	err = uncore_build(uncore, plan, config);
	if (!err)
		return &uncore->part;
	uncore_stop(&uncore->part);
	uncore_destroy(&uncore->part);
	return ERR_PTR(err);
}

const struct sep_count_provider sep_uncore_provider = {
	.kinds = UNCORE_KINDS,
	.list = uncore_list,
	.create = uncore_create,
	.start = uncore_start,
	.read = uncore_read,
	.stop = uncore_stop,
	.destroy = uncore_destroy,
};
