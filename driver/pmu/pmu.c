// SPDX-License-Identifier: GPL-2.0-only
/* Finds the core PMU, and says what it demands of an event. */
#include <linux/bitfield.h>
#include <linux/smp.h>

#include "../../pax/pax.h"
#include "../compat/cpu.h"
#include "pmu.h"
#include "trial.h"

#define MIN_DISTANCE 32

#define LEAF_CORE_TYPE 0x1a
#define EAX_CORE_TYPE GENMASK(31, 24)
#define CORE_TYPE_ATOM 0x20

/* It has two kinds of small core, with different events. */
#define MODEL_ARROW_LAKE_H 0xc5

struct sep_pmu sep_pmu __ro_after_init = { .nr_types = 1 };

u32 sep_pmu_this_type(void)
{
	if (sep_pmu.nr_types > 1 &&
	    FIELD_GET(EAX_CORE_TYPE, cpuid_eax(LEAF_CORE_TYPE)) == CORE_TYPE_ATOM)
		return SEP_TYPE_SMALL;
	return SEP_TYPE_BIG;
}

static void cpu_tell_type(void *type)
{
	*(u32 *)type = sep_pmu_this_type();
}

u32 sep_pmu_cpu_type(unsigned int cpu)
{
	u32 type = SEP_PMU_TYPES;

	if (sep_pmu.nr_types == 1)
		return SEP_TYPE_BIG;
	smp_call_function_single(cpu, cpu_tell_type, &type, true);
	return type;
}

unsigned int sep_pmu_find_cpu(const struct cpumask *cpus, u32 type)
{
	unsigned int cpu;

	for_each_cpu(cpu, cpus)
		if (cpu_online(cpu) && sep_pmu_cpu_type(cpu) == type)
			return cpu;
	return nr_cpu_ids;
}

static enum sep_pmu_state __init pmu_find(void)
{
	/* A paravirtual Xen guest gets the PMU's interrupts by another way than NMIs. */
	if (!boot_cpu_has(X86_FEATURE_APIC) || boot_cpu_has(X86_FEATURE_XENPV))
		return SEP_PMU_ABSENT;
	if (!sep_intel_probe(&sep_pmu) && !sep_amd_probe(&sep_pmu))
		return SEP_PMU_ABSENT;
	if (!pax_core_is_exclusive())
		return SEP_PMU_SHARED;
	if (sep_pmu.nr_types > 1 && boot_cpu_data.x86_model == MODEL_ARROW_LAKE_H)
		return SEP_PMU_HYBRID;
	sep_pmu.fault = sep_trial_glance();
	return sep_pmu.fault ? SEP_PMU_ABSENT : SEP_PMU_USABLE;
}

void __init sep_pmu_probe(void)
{
	sep_pmu.state = pmu_find();
}

void sep_pmu_describe(struct sep_info *info)
{
	u32 type;

	info->pmu_state = sep_pmu.state;
	info->pmu_fault = sep_pmu.fault;
	if (sep_pmu.state == SEP_PMU_ABSENT)
		return;
	/* A caller that knows nothing of core types would give one type's codes to the other. */
	if (sep_pmu.state == SEP_PMU_USABLE && sep_pmu.nr_types > 1) {
		info->pmu_state = SEP_PMU_HYBRID;
		info->features |= SEP_FEATURE_CORE_TYPES;
	}
	strscpy(info->pmu_name, sep_pmu.name, sizeof(info->pmu_name));
	info->pmu_version = sep_pmu.version;
	info->nr_core_types = sep_pmu.nr_types;
	for (type = 0; type < sep_pmu.nr_types; type++) {
		info->core_types[type].general_counters = lower_32_bits(sep_pmu.slots[type]);
		info->core_types[type].fixed_counters = upper_32_bits(sep_pmu.slots[type]);
		info->core_types[type].counter_bits = sep_pmu.general_bits;
	}
	info->nr_metrics = sep_pmu.nr_metrics;
	info->min_period = SEP_MIN_PERIOD;
	info->max_period = sep_pmu.max_period;
}

struct sep_demands sep_pmu_demands(const struct sep_core_event *event, u32 type)
{
	struct sep_demands demands = {
		.slots = SEP_GENERAL_SLOTS,
		.code = event->code[type],
		.min_period = SEP_MIN_PERIOD,
		.min_distance = MIN_DISTANCE,
		.grain = 1,
	};

	if (event->absent_types & BIT(type))
		return (struct sep_demands){};
	if (!(event->flags & SEP_EVENT_PRECISE))
		sep_pmu.event_demands(type, demands.code, event->extra, &demands);
	else if (sep_pmu.precise_demands)
		sep_pmu.precise_demands(type, event, &demands);
	else
		demands.slots = 0;
	demands.slots &= sep_pmu.slots[type] | SEP_PSEUDO_SLOTS;
	return demands;
}

bool sep_pmu_can_count(const struct sep_core_event *event)
{
	u32 type, all = BIT(sep_pmu.nr_types) - 1, present = all & ~event->absent_types;

	if (!present || event->absent_types & ~all)
		return false;
	for (type = 0; type < SEP_CORE_TYPES; type++)
		if (present & BIT(type) ? !sep_pmu_demands(event, type).slots : event->code[type])
			return false;
	return true;
}
