// SPDX-License-Identifier: GPL-2.0-only
/* The list of a machine's boxes, each with its state. It is made anew for each caller. */
#include <linux/sched.h>
#include <linux/slab.h>

#include "inventory.h"
#include "topology.h"

static u64 box_rank(u32 kind, u32 socket, u32 index)
{
	return (u64)kind << 56 | (u64)socket << 32 | index;
}

struct sep_box *sep_inventory_add(struct sep_inventory *inventory, const struct sep_box_type *type,
				  unsigned int cpu, u32 index)
{
	u32 socket = sep_cpu_socket(cpu);
	u64 rank = box_rank(type->kind, socket, index);
	struct sep_box *box, *next;

	list_for_each_entry(next, &inventory->boxes, link) {
		u64 other = box_rank(next->unit.kind, next->unit.socket, next->unit.index);

		if (other == rank)
			return ERR_PTR(-EEXIST);
		if (other > rank)
			break;
	}
	box = kzalloc(sizeof(*box), GFP_KERNEL_ACCOUNT);
	if (!box)
		return ERR_PTR(-ENOMEM);
	box->type = type;
	box->cpu = cpu;
	box->unit.kind = type->kind;
	box->unit.state = SEP_UNIT_ABSENT;
	box->unit.socket = socket;
	box->unit.index = index;
	box->layout = type->layout;
	if (type->free)
		box->unit.counters = type->counters;
	else
		sep_box_set_counters(box, type->layout.nr_counters);
	list_add_tail(&box->link, &next->link);
	return box;
}

void sep_box_set_counters(struct sep_box *box, u32 nr_counters)
{
	box->layout.nr_counters = min_t(u32, nr_counters, SEP_BOX_MAX_COUNTERS);
	box->unit.counters = BIT(box->layout.nr_counters) - 1;
}

/* Each socket has a place for as many as the table says, or as the fullest socket has. */
static int inventory_add_absent(struct sep_inventory *inventory, const struct sep_box_type *type)
{
	u32 index, nr_places = type->nr_places;
	struct sep_box *box;
	unsigned int cpu;

	list_for_each_entry(box, &inventory->boxes, link)
		if (box->type == type)
			nr_places = max(nr_places, box->unit.index + 1);
	for_each_present_cpu(cpu) {
		if (!sep_cpu_stands_for_socket(cpu))
			continue;
		for (index = 0; index < nr_places; index++)
			if (sep_inventory_add(inventory, type, cpu, index) == ERR_PTR(-ENOMEM))
				return -ENOMEM;
	}
	return 0;
}

static void box_probe(void *data)
{
	struct sep_box *box = data;
	const struct sep_free_register *free = box->type->free;
	u32 offset = sep_box_control(box, 0), bits = box->layout.control_bits;
	u64 value;

	if (free) {
		offset = free[__ffs(box->unit.counters)].offset;
		bits = free[__ffs(box->unit.counters)].bits;
	}
	box->unit.state = sep_box_read(box, offset, bits, &value) ? SEP_UNIT_READY : SEP_UNIT_DEAD;
}

static void box_judge(struct sep_box *box)
{
	enum sep_scope scope = box->type->scope;

	if (sep_reader_choose(box->cpu, scope, cpu_online_mask) < 0) {
		box->unit.state = SEP_UNIT_OFFLINE;
		return;
	}
	if (!box->access || !box->unit.counters)
		box->unit.state = SEP_UNIT_ABSENT;
	else if (box->access != &sep_msr_access)
		box_probe(box);
	else if (box->type->free) /* tried when it was found, so no CPU need wake */
		box->unit.state = SEP_UNIT_READY;
	else if (!sep_scope_call(box->cpu, scope, box_probe, box))
		box->unit.state = SEP_UNIT_OFFLINE;
}

static int inventory_find(struct sep_inventory *inventory, const struct sep_box_type *type,
			  u32 kinds)
{
	int err;

	if (!type || !(kinds & BIT(type->kind)))
		return 0;
	err = type->find(inventory, type);
	if (!err && type->scope == SEP_SCOPE_SOCKET)
		err = inventory_add_absent(inventory, type);
	return err;
}

int sep_inventory_take(struct sep_inventory *inventory, u32 kinds)
{
	struct sep_box *box;
	int err = 0;
	u32 i;

	INIT_LIST_HEAD(&inventory->boxes);
	inventory->platform = sep_intel_platform() ?: sep_amd_platform();
	for (i = 0; !err && inventory->platform && i < SEP_PLATFORM_MAX_TYPES; i++)
		err = inventory_find(inventory, inventory->platform->types[i], kinds);
	if (!err)
		err = inventory_find(inventory, &sep_clocks_type, kinds);
	if (err)
		return err;
	list_for_each_entry(box, &inventory->boxes, link) {
		box_judge(box);
		cond_resched();
	}
	return 0;
}

void sep_inventory_clear(struct sep_inventory *inventory)
{
	struct sep_box *box, *next;

	list_for_each_entry_safe(box, next, &inventory->boxes, link) {
		if (box->access && box->access->release)
			box->access->release(box);
		kfree(box);
	}
	INIT_LIST_HEAD(&inventory->boxes);
}
