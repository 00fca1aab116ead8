// SPDX-License-Identifier: GPL-2.0-only
/* AMD's platforms. CPUID tells which boxes there are, under a hypervisor too. */
#include <linux/bitfield.h>
#include <linux/topology.h>

#include "../compat/cpu.h"
#include "inventory.h"
#include "topology.h"

#define LEAF_POWER 0x80000007
#define EDX_ENERGY BIT(14)

#define LEAF_PMU 0x80000022
#define EAX_PERFMON_V2 BIT(0)
#define EBX_FABRIC_COUNTERS GENMASK(15, 10)
#define EBX_CHANNEL_COUNTERS GENMASK(23, 16) /* of all channels together */

#define ENERGY_UNIT_MSR 0xc0010299
#define PACKAGE_ENERGY_MSR 0xc001029b

#define EVENT_AND_MASK GENMASK_ULL(15, 0)

/* Which slices and threads an L3 event counts: Zen 2's fields, then those of its successors. */
#define L3_SLICES GENMASK_ULL(51, 48)
#define L3_THREADS GENMASK_ULL(63, 56)
#define L3_CORE_AND_SLICE (GENMASK_ULL(44, 42) | GENMASK_ULL(50, 48))
#define L3_EVERYWHERE GENMASK_ULL(47, 46)
#define L3_CORE_THREADS GENMASK_ULL(57, 56)

/* Each control register is followed by its counter. */
#define PAIRS(count)                                                                 \
	{                                                                            \
		.control = 0, .control_stride = 2, .control_bits = 64, .counter = 1, \
		.counter_stride = 2, .counter_bits = 48, .nr_counters = (count)      \
	}

struct pmu_leaf {
	u32 sizes;
	u32 channels; /* a bit for each that is active */
};

/* Zeros before PerfMonV2. */
static void pmu_leaf_read(void *data)
{
	struct pmu_leaf *leaf = data;

	*leaf = (struct pmu_leaf){};
	if (boot_cpu_data.extended_cpuid_level >= LEAF_PMU &&
	    cpuid_eax(LEAF_PMU) & EAX_PERFMON_V2) {
		leaf->sizes = cpuid_ebx(LEAF_PMU);
		leaf->channels = cpuid_ecx(LEAF_PMU);
	}
}

/* A box for each socket or complex, numbered within the socket. */
static int boxes_add(struct sep_inventory *inventory, const struct sep_box_type *type,
		     u32 nr_counters)
{
	unsigned int cpu;

	for_each_present_cpu(cpu) {
		struct sep_box *box;
		u32 index = 0;

		if (!sep_cpu_leads(cpu, type->scope))
			continue;
		do {
			box = sep_inventory_add(inventory, type, cpu, index++);
		} while (box == ERR_PTR(-EEXIST));
		if (IS_ERR(box))
			return PTR_ERR(box);
		sep_box_set_counters(box, nr_counters);
		sep_msr_place(box, type->base);
	}
	return 0;
}

static int fabric_find(struct sep_inventory *inventory, const struct sep_box_type *type)
{
	struct pmu_leaf leaf;

	if (!boot_cpu_has(X86_FEATURE_PERFCTR_NB))
		return 0;
	pmu_leaf_read(&leaf);
	return boxes_add(inventory, type,
			 leaf.sizes ? FIELD_GET(EBX_FABRIC_COUNTERS, leaf.sizes) :
				      type->layout.nr_counters);
}

static int caches_find(struct sep_inventory *inventory, const struct sep_box_type *type)
{
	if (!boot_cpu_has(X86_FEATURE_PERFCTR_LLC))
		return 0;
	return boxes_add(inventory, type, type->layout.nr_counters);
}

/* The active channels share the socket's registers evenly, in their order. */
static int channels_add(struct sep_inventory *inventory, const struct sep_box_type *type,
			unsigned int cpu, const struct pmu_leaf *leaf)
{
	u32 index, nr_counters = FIELD_GET(EBX_CHANNEL_COUNTERS, leaf->sizes), base = type->base;
	unsigned long channels = leaf->channels;

	if (!channels || !nr_counters)
		return 0;
	nr_counters /= hweight32(channels);
	for_each_set_bit(index, &channels, 32) {
		struct sep_box *box = sep_inventory_add(inventory, type, cpu, index);

		if (IS_ERR(box))
			return PTR_ERR(box);
		sep_box_set_counters(box, nr_counters);
		sep_msr_place(box, base);
		base += nr_counters * type->layout.control_stride;
	}
	return 0;
}

static int channels_find(struct sep_inventory *inventory, const struct sep_box_type *type)
{
	struct pmu_leaf leaf;
	unsigned int cpu;
	int err = 0;

	for_each_present_cpu(cpu)
		if (!err && sep_cpu_leads(cpu, SEP_SCOPE_SOCKET) &&
		    sep_scope_call(cpu, SEP_SCOPE_SOCKET, pmu_leaf_read, &leaf))
			err = channels_add(inventory, type, cpu, &leaf);
	return err;
}

static int package_find(struct sep_inventory *inventory, const struct sep_box_type *type)
{
	return cpuid_edx(LEAF_POWER) & EDX_ENERGY ? sep_msr_find_free(inventory, type) : 0;
}

static u64 zen2_l3_complete(u64 code)
{
	return code | (code & L3_SLICES ? 0 : L3_SLICES) | (code & L3_THREADS ? 0 : L3_THREADS);
}

static u64 zen3_l3_complete(u64 code)
{
	return code & L3_CORE_THREADS ? code : code | L3_CORE_THREADS | L3_EVERYWHERE;
}

#define FABRIC                                                                            \
	.kind = SEP_UNIT_DF, .find = fabric_find, .base = 0xc0010240, .layout = PAIRS(4), \
	.enable = BIT(22), SEP_TIMES_48_BITS

#define CACHE                                                                                     \
	.kind = SEP_UNIT_L3, .scope = SEP_SCOPE_COMPLEX, .find = caches_find, .base = 0xc0010230, \
	.layout = PAIRS(6), .enable = BIT(22), SEP_TIMES_48_BITS

static const struct sep_box_type zen2_df = {
	FABRIC,
	.fields = EVENT_AND_MASK | GENMASK_ULL(35, 32) | GENMASK_ULL(60, 59),
};

static const struct sep_box_type zen4_df = {
	FABRIC,
	.fields = EVENT_AND_MASK | GENMASK_ULL(27, 24) | GENMASK_ULL(37, 32),
};

static const struct sep_box_type zen2_l3 = {
	CACHE,
	.fields = EVENT_AND_MASK | L3_SLICES | L3_THREADS,
	.complete = zen2_l3_complete,
};

static const struct sep_box_type zen3_l3 = {
	CACHE,
	.fields = EVENT_AND_MASK | L3_CORE_AND_SLICE | L3_EVERYWHERE | L3_CORE_THREADS,
	.complete = zen3_l3_complete,
};

static const struct sep_event_rule channel_rules[] = {
	{ 0x0a, .single = true },
	{},
};

static const struct sep_box_type zen4_umc = {
	.kind = SEP_UNIT_UMC,
	.find = channels_find,
	.base = 0xc0010800,
	.layout = PAIRS(0),
	.fields = GENMASK_ULL(9, 0), /* the event; reads, writes or both */
	.enable = BIT(31),
	.clock = BIT(31),
	.rules = channel_rules,
	.saturates = true,
	SEP_TIMES_48_BITS,
};

static const struct sep_free_register package_registers[SEP_FREE_COUNTERS] = {
	[SEP_FREE_ENERGY_PACKAGE] = { PACKAGE_ENERGY_MSR, 32 },
	[SEP_FREE_TSC] = { MSR_IA32_TSC, 64 },
};

static const struct sep_box_type zen_package = {
	.kind = SEP_UNIT_PACKAGE,
	.find = package_find,
	.free = package_registers,
	.counters = BIT(SEP_FREE_ENERGY_PACKAGE) | BIT(SEP_FREE_TSC),
	.energy_unit_msr = ENERGY_UNIT_MSR,
	SEP_TIMES_ENERGY,
};

static const struct sep_platform zen2 = { .types = { &zen2_df, &zen2_l3, &zen_package } };
static const struct sep_platform zen3 = { .types = { &zen2_df, &zen3_l3, &zen_package } };
static const struct sep_platform zen4 = {
	.types = { &zen4_df, &zen4_umc, &zen3_l3, &zen_package },
};

static const struct {
	u8 family;
	u8 first_model;
	u8 last_model;
	const struct sep_platform *platform;
} models[] = {
	{ 0x17, 0x30, 0x4f, &zen2 }, /* Zen 2: EPYC and Threadripper */
	{ 0x17, 0x60, 0xaf, &zen2 }, /* Zen 2: Ryzen */
	{ 0x19, 0x00, 0x0f, &zen3 }, /* Zen 3: EPYC and Threadripper */
	{ 0x19, 0x20, 0x5f, &zen3 }, /* Zen 3: Ryzen */
	{ 0x19, 0x10, 0x1f, &zen4 }, /* Zen 4: EPYC and Threadripper */
	{ 0x19, 0x60, 0xaf, &zen4 }, /* Zen 4: Ryzen, and the dense EPYC */
	{ 0x1a, 0x00, 0x4f, &zen4 }, /* Zen 5 */
	{ 0x1a, 0x60, 0x7f, &zen4 }, /* Zen 5: later Ryzen */
};

const struct sep_platform *sep_amd_platform(void)
{
	u32 i;

	if (boot_cpu_data.x86_vendor != X86_VENDOR_AMD || !boot_cpu_has(X86_FEATURE_TOPOEXT))
		return NULL;
	for (i = 0; i < ARRAY_SIZE(models); i++)
		if (models[i].family == boot_cpu_data.x86 &&
		    models[i].first_model <= boot_cpu_data.x86_model &&
		    boot_cpu_data.x86_model <= models[i].last_model)
			return models[i].platform;
	return NULL;
}
