// SPDX-License-Identifier: GPL-2.0-only
/* AMD's core counters, with or without the global registers of PerfMonV2. */
#include <linux/bitfield.h>
#include <linux/perf_event.h>

#include "../compat/cpu.h"
#include "pmu.h"

#define LEAF_PMU 0x80000022
#define EAX_PERFMON_V2 BIT(0)
#define EBX_COUNTERS GENMASK(3, 0)

#define GLOBAL_CONTROL_MSR 0xc0000301
#define GLOBAL_CLEAR_MSR 0xc0000302

#define COUNTER_BITS 48
#define FAMILY_BULLDOZER 0x15
#define FAMILY_ZEN 0x17

/* Event and unit mask; edge; invert, counter mask and the event's high bits. */
#define CODE_FIELDS (GENMASK_ULL(15, 0) | BIT_ULL(18) | GENMASK_ULL(35, 23))
#define CODE_EVENT (GENMASK_ULL(7, 0) | GENMASK_ULL(35, 32))

#define EVENT_CYCLES 0x076
#define EVENT_INSTRUCTIONS 0x0c0

/* On Zen it can step by more than one counter holds, and needs two merged into a pair. */
#define EVENT_RETIRED_FLOPS 0x003
#define EVENT_MERGE CODE_EVENT

/* Bulldozer ties most events to certain counters. Counter 0 takes all but these. */
static u64 bulldozer_counters_for(u64 event)
{
	bool is_floating_point = event < 0x020 || event == 0x02d || event == (BIT_ULL(32) | 0xc0);
	bool is_northbridge = (event & 0xe0) == 0xe0;

	return is_northbridge ? 0 : BIT_ULL(is_floating_point ? 3 : 0);
}

static void amd_event_demands(u32 type, u64 code, u64 extra, struct sep_demands *demands)
{
	u64 event = code & CODE_EVENT;

	if (extra || code & ~CODE_FIELDS || event == EVENT_MERGE ||
	    (event == EVENT_RETIRED_FLOPS && boot_cpu_data.x86 >= FAMILY_ZEN))
		demands->slots = 0;
	else if (boot_cpu_data.x86 == FAMILY_BULLDOZER)
		demands->slots = bulldozer_counters_for(event);
}

bool __init sep_amd_probe(struct sep_pmu *pmu)
{
	u32 counters = AMD64_NUM_COUNTERS_CORE;

	/*
	 * Without this feature CPUID says nothing of counters, and a hypervisor that has none lets
	 * their registers read as zeros.
	 */
	if (!boot_cpu_has(X86_FEATURE_PERFCTR_CORE))
		return false;

	pmu->name = "AMD";
	pmu->version = 1;
	pmu->general_bits = COUNTER_BITS;
	pmu->max_period = BIT_ULL(COUNTER_BITS - 2);
	pmu->event_demands = amd_event_demands;
	pmu->trial_codes[0] = EVENT_INSTRUCTIONS;
	pmu->trial_codes[1] = EVENT_CYCLES;
	pmu->select_msr = MSR_F15H_PERF_CTL;
	pmu->counter_msr = MSR_F15H_PERF_CTR;
	pmu->msr_stride = 2;
	if (boot_cpu_data.extended_cpuid_level >= LEAF_PMU &&
	    cpuid_eax(LEAF_PMU) & EAX_PERFMON_V2) {
		pmu->version = 2;
		pmu->global_control_msr = GLOBAL_CONTROL_MSR;
		pmu->global_clear_msr = GLOBAL_CLEAR_MSR;
		counters = min_t(u32, counters, FIELD_GET(EBX_COUNTERS, cpuid_ebx(LEAF_PMU)));
	}
	pmu->slots[0] = BIT_ULL(counters) - 1;
	return counters;
}
