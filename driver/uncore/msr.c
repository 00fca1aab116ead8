// SPDX-License-Identifier: GPL-2.0-only
/* Boxes in model-specific registers, which only their own CPUs can reach. No access may fault. */
#include <linux/bitfield.h>
#include <linux/pci.h>
#include <asm/cpufeature.h>

#include "../compat/compat.h"
#include "inventory.h"
#include "topology.h"

/* A bit for each slice that is enabled; the second register continues the first. */
#define SLICE_MASK_REGISTER 0x9c

#define ENERGY_UNIT_SHIFT GENMASK_ULL(12, 8)

static bool msr_read(const struct sep_box *box, u32 offset, u32 bits, u64 *value)
{
	if (box->base + offset == MSR_IA32_TSC) {
		*value = rdtsc_ordered();
		return true;
	}
	if (rdmsrq_safe(box->base + offset, value))
		return false;
	if (bits <= 32)
		*value = lower_32_bits(*value);
	return true;
}

static bool msr_write(const struct sep_box *box, u32 offset, u32 bits, u64 value)
{
	return !wrmsrq_safe(box->base + offset, value);
}

const struct sep_box_access sep_msr_access = {
	.read = msr_read,
	.write = msr_write,
};

void sep_msr_place(struct sep_box *box, u32 base)
{
	box->access = &sep_msr_access;
	box->base = base;
}

/* The slices that are enabled are numbered without gaps, and all sockets have as many. */
static u32 slices_count(const struct sep_box_type *type)
{
	struct pci_dev *device = pci_get_device(PCI_VENDOR_ID_INTEL, type->device, NULL);
	u32 low, high = 0;
	int err;

	if (!device)
		return 0;
	err = pci_read_config_dword(device, SLICE_MASK_REGISTER, &low);
	if (!err && type->max_slices > 32)
		err = pci_read_config_dword(device, SLICE_MASK_REGISTER + 4, &high);
	pci_dev_put(device);
	if (err)
		return 0;
	if (type->max_slices < 32)
		low &= BIT(type->max_slices) - 1;
	return hweight32(low) + hweight32(high);
}

int sep_msr_find_slices(struct sep_inventory *inventory, const struct sep_box_type *type)
{
	u32 index, count = slices_count(type);
	unsigned int cpu;

	if (count > type->max_slices)
		return 0;
	for_each_present_cpu(cpu) {
		if (!sep_cpu_leads(cpu, SEP_SCOPE_SOCKET))
			continue;
		for (index = 0; index < count; index++) {
			struct sep_box *box = sep_inventory_add(inventory, type, cpu, index);

			if (IS_ERR(box))
				return PTR_ERR(box);
			sep_msr_place(box, type->msr_base(index));
		}
	}
	return 0;
}

static int free_boxes_add(struct sep_inventory *inventory, const struct sep_box_type *type,
			  u32 counters, u8 energy_shift)
{
	unsigned int cpu;

	for_each_present_cpu(cpu) {
		struct sep_box *box;

		if (!sep_cpu_leads(cpu, type->scope))
			continue;
		box = sep_inventory_add(inventory, type, cpu,
					type->scope == SEP_SCOPE_SOCKET ? 0 : cpu);
		if (IS_ERR(box))
			return PTR_ERR(box);
		box->unit.counters = counters;
		box->energy_shift = energy_shift;
		sep_msr_place(box, 0);
	}
	return 0;
}

/* This CPU answers for all. A domain whose energy is not measured reads zero. */
int sep_msr_find_free(struct sep_inventory *inventory, const struct sep_box_type *type)
{
	unsigned long counters = type->counters;
	u64 value, energy_unit = 0;
	u32 i;

	if (!type->energy_unit_msr || rdmsrq_safe(type->energy_unit_msr, &energy_unit) ||
	    !FIELD_GET(ENERGY_UNIT_SHIFT, energy_unit))
		counters &= ~SEP_ENERGY_COUNTERS;
	for_each_set_bit(i, &counters, SEP_FREE_COUNTERS)
		if (i != SEP_FREE_TSC && (rdmsrq_safe(type->free[i].offset, &value) ||
					  (BIT(i) & SEP_ENERGY_COUNTERS && !lower_32_bits(value))))
			counters &= ~BIT(i);
	return free_boxes_add(inventory, type, counters, FIELD_GET(ENERGY_UNIT_SHIFT, energy_unit));
}

/* CPUID tells of these, so any CPU has them, and none is tried. */
static int clocks_find(struct sep_inventory *inventory, const struct sep_box_type *type)
{
	u32 counters = BIT(SEP_FREE_TSC);

	if (boot_cpu_has(X86_FEATURE_APERFMPERF))
		counters |= BIT(SEP_FREE_APERF) | BIT(SEP_FREE_MPERF);
	return free_boxes_add(inventory, type, counters, 0);
}

static const struct sep_free_register clock_registers[SEP_FREE_COUNTERS] = {
	[SEP_FREE_TSC] = { MSR_IA32_TSC, 64 },
	[SEP_FREE_APERF] = { MSR_IA32_APERF, 64 },
	[SEP_FREE_MPERF] = { MSR_IA32_MPERF, 64 },
};

const struct sep_box_type sep_clocks_type = {
	.kind = SEP_UNIT_CLOCKS,
	.scope = SEP_SCOPE_CPU,
	.find = clocks_find,
	.free = clock_registers,
};
