// SPDX-License-Identifier: GPL-2.0-only
/* Finds the core PMU, and says what it demands of an event. */
#include <linux/bitops.h>
#include <asm/cpufeature.h>
#include <asm/perf_event.h>

#include "../../pax/pax.h"
#include "../compat/compat.h"
#include "pmu.h"

#define MIN_DISTANCE 32
#define TEST_VALUE 0x5eb5eb

struct sep_pmu sep_pmu __ro_after_init;

/* The low half of a counter, or 0 if RDPMC faults. In the NMI handler a fault would be fatal. */
static u32 __init rdpmc_or_zero(u32 index)
{
	u32 low = 0, high;

	asm volatile("1: rdpmc\n2:\n" _ASM_EXTABLE(1b, 2b) : "+a"(low), "=d"(high) : "c"(index));
	return low;
}

/* Only for a counter that is disabled. Its value is put back. */
static bool __init counter_keeps_values(u32 slot)
{
	u32 msr = sep_pmu_counter_msr(slot);
	u64 saved;
	bool keeps;

	if (rdmsrq_safe(msr, &saved) || wrmsrq_safe(msr, TEST_VALUE))
		return false;
	keeps = rdpmc_or_zero(slot) == TEST_VALUE;
	wrmsrq_safe(msr, saved);
	return keeps;
}

/*
 * Hypervisors advertise counters whose registers fault, or always read zero. Interrupts are off,
 * so the kernel's perf cannot take the counter that is tried.
 */
static bool __init pmu_answers(void)
{
	unsigned long general = sep_pmu.slots & SEP_GENERAL_SLOTS;
	int unused_slot = -1;
	u64 value;
	u32 slot;

	for_each_set_bit(slot, &general, SEP_FIRST_FIXED_SLOT) {
		if (rdmsrq_safe(sep_pmu_select_msr(slot), &value))
			return false;
		if (!(value & ARCH_PERFMON_EVENTSEL_ENABLE))
			unused_slot = slot;
	}
	if (sep_pmu.slots != general && rdmsrq_safe(MSR_CORE_PERF_FIXED_CTR_CTRL, &value))
		return false;
	if (sep_pmu.global_control_msr && rdmsrq_safe(sep_pmu.global_control_msr, &value))
		return false;
	return unused_slot < 0 || counter_keeps_values(unused_slot);
}

static enum sep_pmu_state __init pmu_find(void)
{
	bool answers;

	/* A paravirtual Xen guest gets the PMU's interrupts by another way than NMIs. */
	if (!boot_cpu_has(X86_FEATURE_APIC) || boot_cpu_has(X86_FEATURE_XENPV))
		return SEP_PMU_ABSENT;
	if (!sep_intel_probe(&sep_pmu) && !sep_amd_probe(&sep_pmu))
		return SEP_PMU_ABSENT;
	if (!pax_core_is_exclusive())
		return SEP_PMU_SHARED;
	if (boot_cpu_has(X86_FEATURE_HYBRID_CPU))
		return SEP_PMU_HYBRID;
	local_irq_disable();
	answers = pmu_answers();
	local_irq_enable();
	return answers ? SEP_PMU_USABLE : SEP_PMU_ABSENT;
}

void __init sep_pmu_probe(void)
{
	sep_pmu.state = pmu_find();
}

void sep_pmu_describe(struct sep_info *info)
{
	info->pmu_state = sep_pmu.state;
	if (sep_pmu.state == SEP_PMU_ABSENT)
		return;
	strscpy(info->pmu_name, sep_pmu.name, sizeof(info->pmu_name));
	info->pmu_version = sep_pmu.version;
	info->nr_core_types = 1;
	info->core_types[0].general_counters = lower_32_bits(sep_pmu.slots);
	info->core_types[0].fixed_counters = upper_32_bits(sep_pmu.slots);
	info->core_types[0].counter_bits = sep_pmu.general_bits;
	info->min_period = SEP_MIN_PERIOD;
	info->max_period = sep_pmu.max_period;
}

struct sep_demands sep_pmu_demands(const struct sep_core_event *event)
{
	struct sep_demands demands = {
		.slots = SEP_GENERAL_SLOTS,
		.min_period = SEP_MIN_PERIOD,
		.min_distance = MIN_DISTANCE,
		.grain = 1,
	};

	sep_pmu.event_demands(event->code[0], event->extra, &demands);
	demands.slots &= sep_pmu.slots;
	/* There is one core type. */
	if (memchr_inv(&event->code[1], 0, (SEP_CORE_TYPES - 1) * sizeof(event->code[0])))
		demands.slots = 0;
	return demands;
}
