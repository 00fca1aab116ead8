// SPDX-License-Identifier: GPL-2.0-only
/* The one mapping through which the collector reaches every ring. */
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "area.h"
#include "compat/compat.h"

/* Many virtual machines have room for hundreds of CPUs that never come. */
#define ABSENT_CPU_RING_SIZE SZ_16K

/* The rings of all sessions together may have this part of the machine's memory. */
#define MEMORY_SHARE 8

static atomic_long_t pages_in_use;

static u32 slots_count(void)
{
	return nr_cpu_ids * SEP_RING_KINDS;
}

static unsigned int slot_cpu(u32 slot)
{
	return slot / SEP_RING_KINDS;
}

static enum sep_ring_kind slot_kind(u32 slot)
{
	return slot % SEP_RING_KINDS + 1;
}

/* 0 where the slot has no ring. */
static u32 slot_ring_size(const struct sep_plan *plan, u32 slot)
{
	unsigned int cpu = slot_cpu(slot);

	if (slot_kind(slot) == SEP_RING_SAMPLES)
		return cpumask_test_cpu(cpu, &plan->cpus) ? plan->sample_ring_size : 0;
	if (slot_kind(slot) == SEP_RING_SWITCHES) {
		if (!plan->switch_ring_size || cpumask_test_cpu(cpu, &plan->cpus))
			return plan->switch_ring_size;
		/* A wait may end on any CPU. A sampled one keeps a quarter of its ring for that. */
		if (cpu_present(cpu))
			return max(plan->switch_ring_size / 4, plan->task_ring_size);
	}
	if (cpu_present(cpu))
		return plan->task_ring_size;
	return cpu_possible(cpu) ? ABSENT_CPU_RING_SIZE : 0;
}

/* What is added stays charged until the area is destroyed, even on failure. */
static int area_charge(struct sep_area *area, u32 pages, struct sep_config *config)
{
	long allowed = totalram_pages() / MEMORY_SHARE;

	area->size += (u64)pages * PAGE_SIZE;
	if (atomic_long_add_return(pages, &pages_in_use) > allowed)
		return sep_refuse(config, -ENOMEM, SEP_REFUSAL_MEMORY, allowed * PAGE_SIZE / SZ_1M);
	return 0;
}

static int area_fill(struct sep_area *area, const struct sep_plan *plan, wait_queue_head_t *readers,
		     struct sep_config *config)
{
	struct sep_ring_layout *described = (void *)(area->layout + 1);
	int err = area_charge(area, area->layout_size / PAGE_SIZE, config);
	u32 slot;

	area->layout->ring_stride = sizeof(*described);
	area->layout->rings_offset = sizeof(*area->layout);
	for (slot = 0; !err && slot < slots_count(); slot++) {
		u32 size = slot_ring_size(plan, slot);

		if (!size)
			continue;
		described[area->layout->nr_rings++] = (struct sep_ring_layout){
			.kind = slot_kind(slot),
			.cpu = slot_cpu(slot),
			.control_offset = area->size,
			.data_offset = area->size + PAGE_SIZE,
			.data_size = size,
		};
		err = area_charge(area, sep_ring_pages(size), config);
		if (err)
			break;
		area->rings[slot] = sep_ring_create(slot_cpu(slot), size, readers);
		if (!area->rings[slot])
			err = -ENOMEM;
	}
	return err;
}

struct sep_area *sep_area_create(const struct sep_plan *plan, wait_queue_head_t *readers,
				 struct sep_config *config)
{
	struct sep_area *area;
	int err;

	area = kvzalloc(struct_size(area, rings, slots_count()), GFP_KERNEL_ACCOUNT);
	if (!area)
		return ERR_PTR(-ENOMEM);
	area->layout_size = PAGE_ALIGN(sizeof(struct sep_layout) +
				       slots_count() * sizeof(struct sep_ring_layout));
	area->layout = __vmalloc(area->layout_size, GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	err = area->layout ? area_fill(area, plan, readers, config) : -ENOMEM;
	if (err) {
		sep_area_destroy(area);
		return ERR_PTR(err);
	}
	return area;
}

/* A mapping holds the session's file open, so none is left by now. */
void sep_area_destroy(struct sep_area *area)
{
	u32 slot;

	for (slot = 0; slot < slots_count(); slot++)
		sep_ring_destroy(area->rings[slot]);
	atomic_long_sub(area->size / PAGE_SIZE, &pages_in_use);
	vfree(area->layout);
	kvfree(area);
}

int sep_area_mmap(const struct sep_area *area, struct vm_area_struct *vma)
{
	unsigned long address = vma->vm_start;
	u32 slot, i;
	int err = 0;

	if (vma->vm_pgoff || vma->vm_end - address != area->size || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	/* A child with a copy of the mapping would keep the session alive after kill -9. */
	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);

	for (i = 0; !err && i < area->layout_size; i += PAGE_SIZE, address += PAGE_SIZE)
		err = vm_insert_page(vma, address, vmalloc_to_page((void *)area->layout + i));
	for (slot = 0; slot < slots_count(); slot++) {
		const struct sep_ring *ring = area->rings[slot];

		for (i = 0; !err && ring && i < ring->nr_pages; i++, address += PAGE_SIZE)
			err = vm_insert_page(vma, address, ring->pages[i]);
		cond_resched();
	}
	return err;
}

bool sep_area_is_filling(const struct sep_area *area)
{
	u32 slot;

	for (slot = 0; slot < slots_count(); slot++)
		if (area->rings[slot] && sep_ring_is_filling(area->rings[slot]))
			return true;
	return false;
}

void sep_area_flush(struct sep_area *area)
{
	u32 slot;

	for (slot = 0; slot < slots_count(); slot++)
		if (area->rings[slot])
			sep_ring_flush(area->rings[slot]);
}
