// SPDX-License-Identifier: GPL-2.0-only
/* Intel's architectural performance monitoring. */
#include <linux/bitfield.h>
#include <linux/smp.h>
#include <asm/cpufeature.h>

#include "../compat/compat.h"
#include "registers.h"
#include "trial.h"

#define LEAF_PMU 0xa
#define EAX_VERSION GENMASK(7, 0)
#define EAX_COUNTERS GENMASK(15, 8)
#define EAX_BITS GENMASK(23, 16)
#define EAX_KNOWN_EVENTS GENMASK(31, 24)
#define EDX_FIXED_COUNTERS GENMASK(4, 0)
#define EDX_FIXED_BITS GENMASK(12, 5)

#define CAPABILITY_FULL_WIDTH_WRITES BIT_ULL(13)
#define CAPABILITY_METRICS BIT_ULL(15)

/* The registers of more general counters than these lie elsewhere. */
#define MAX_GENERAL 8
#define MAX_FIXED 16

/* Event and unit mask; edge; invert and counter mask. */
#define CODE_FIELDS (GENMASK_ULL(15, 0) | BIT_ULL(18) | GENMASK_ULL(31, 23))
#define CODE_EVENT GENMASK_ULL(7, 0)
#define EVENT_CYCLES 0x3c
#define EVENT_INSTRUCTIONS 0xc0

/* In the order of CPUID's bits that say which of them the CPU lacks. */
static const u16 architectural_codes[] = { 0x003c, 0x00c0, 0x013c, 0x4f2e, 0x412e, 0x00c4, 0x00c5 };

/* In the order of the fixed counters. */
static const u16 fixed_codes[] = { 0x00c0, 0x003c, SEP_CODE_INTEL_REF_CYCLES,
				   SEP_CODE_INTEL_SLOTS };
static_assert(MAX_GENERAL + ARRAY_SIZE(fixed_codes) + 1 <= SEP_MAX_COUNTERS);

/* Broadwell miscounts retired instructions unless the counter's low six bits start as zeros. */
static const u8 coarse_instruction_models[] = { 0x3d, 0x47, 0x4f, 0x56 };

static u32 missing_events __ro_after_init;
static u32 instruction_grain __ro_after_init = 1;

static bool code_fits_general_counter(u64 code)
{
	u32 i;

	for (i = 0; i < ARRAY_SIZE(architectural_codes); i++)
		if (code == architectural_codes[i])
			return !(missing_events & BIT(i));
	/* Event 0 is how perf writes the events that only a fixed counter has. */
	return code & CODE_EVENT && !(code & ~CODE_FIELDS);
}

static void intel_event_demands(u32 type, u64 code, u64 extra, struct sep_demands *demands)
{
	u32 i;

	demands->slots = code_fits_general_counter(code) ? sep_intel_counters_for(type, code) : 0;
	for (i = 0; i < ARRAY_SIZE(fixed_codes); i++)
		if (code == fixed_codes[i])
			demands->slots |= BIT_ULL(SEP_FIRST_FIXED_SLOT + i);
	for (i = 0; type == SEP_TYPE_BIG && i < sep_pmu.nr_metrics; i++)
		if (code == SEP_CODE_INTEL_METRIC(i))
			demands->slots = BIT_ULL(SEP_FIRST_METRIC_SLOT + i);
	if (extra)
		sep_intel_extras_for(type, code, extra, demands);
	if (!demands->extra_slots && (extra || sep_intel_needs_extra(type, code)))
		demands->slots = 0;

	/* Haswell and Broadwell can interrupt without end below 128 instructions. */
	if ((code & CODE_EVENT) == EVENT_INSTRUCTIONS) {
		demands->min_period = 2 * SEP_MIN_PERIOD;
		demands->min_distance = 128;
		demands->grain = instruction_grain;
	}
}

u64 __init sep_intel_capabilities(void)
{
	u64 capabilities;

	if (!boot_cpu_has(X86_FEATURE_PDCM) ||
	    rdmsrq_safe(MSR_IA32_PERF_CAPABILITIES, &capabilities))
		return 0;
	return capabilities;
}

static void __init intel_probe_fixed(struct sep_pmu *pmu, u32 ecx, u32 edx)
{
	u64 fixed = BIT_ULL(FIELD_GET(EDX_FIXED_COUNTERS, edx)) - 1;

	if (pmu->version >= 5)
		fixed |= ecx;
	pmu->fixed_bits = FIELD_GET(EDX_FIXED_BITS, edx);
	if (pmu->fixed_bits >= 32 && pmu->fixed_bits <= 64)
		pmu->slots[0] |= (fixed & GENMASK(MAX_FIXED - 1, 0)) << SEP_FIRST_FIXED_SLOT;
}

/*
 * On a hybrid CPU, CPUID tells only of the counters that all cores have. The big cores of the known
 * models have eight general ones, the slots and the metrics, unless a hypervisor holds some back.
 */
static void __init big_core_add_counters(void *data)
{
	struct sep_pmu *pmu = data;
	u32 slot;

	for (slot = fls(lower_32_bits(pmu->slots[SEP_TYPE_BIG])); slot < MAX_GENERAL; slot++)
		if (!sep_trial_counter(slot))
			pmu->slots[SEP_TYPE_BIG] |= BIT_ULL(slot);
	if (sep_counter_answers(SEP_SLOTS_SLOT))
		pmu->slots[SEP_TYPE_BIG] |= BIT_ULL(SEP_SLOTS_SLOT);
	if (!sep_counter_answers(SEP_FIRST_METRIC_SLOT))
		pmu->nr_metrics = 0;
}

bool __init sep_intel_probe(struct sep_pmu *pmu)
{
	u32 eax, ebx, ecx, edx, known_events;

	if (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL || !boot_cpu_has(X86_FEATURE_ARCH_PERFMON))
		return false;
	cpuid(LEAF_PMU, &eax, &ebx, &ecx, &edx);
	pmu->general_bits = FIELD_GET(EAX_BITS, eax);
	if (pmu->general_bits < 32 || pmu->general_bits > 64)
		return false;

	pmu->name = "Intel";
	pmu->version = FIELD_GET(EAX_VERSION, eax);
	pmu->slots[0] = BIT_ULL(min_t(u32, FIELD_GET(EAX_COUNTERS, eax), MAX_GENERAL)) - 1;
	/* Where transactions have not been switched off, each one may overwrite counter 3. */
	if (boot_cpu_has(X86_FEATURE_TSX_FORCE_ABORT) &&
	    !boot_cpu_has(X86_FEATURE_RTM_ALWAYS_ABORT))
		pmu->slots[0] &= ~BIT_ULL(3);
	/* Not every hypervisor imitates the masking. */
	pmu->always_masks = !boot_cpu_has(X86_FEATURE_HYPERVISOR);
	pmu->event_demands = intel_event_demands;
	pmu->trial_codes[0] = EVENT_INSTRUCTIONS;
	pmu->trial_codes[1] = EVENT_CYCLES;
	pmu->select_msr = MSR_P6_EVNTSEL0;
	pmu->msr_stride = 1;
	if (pmu->version >= 2) {
		pmu->global_control_msr = MSR_CORE_PERF_GLOBAL_CTRL;
		pmu->global_clear_msr = MSR_CORE_PERF_GLOBAL_OVF_CTRL;
		intel_probe_fixed(pmu, ecx, edx);
	}
	if (sep_intel_capabilities() & CAPABILITY_FULL_WIDTH_WRITES) {
		pmu->counter_msr = MSR_IA32_PMC0;
		pmu->max_period = BIT_ULL(min3(pmu->general_bits, pmu->fixed_bits ?: 48, 48U) - 2);
	} else {
		/* This address takes 32 bits and extends their sign. */
		pmu->counter_msr = MSR_IA32_PERFCTR0;
		pmu->max_period = BIT_ULL(30);
	}

	known_events = min_t(u32, FIELD_GET(EAX_KNOWN_EVENTS, eax), 31);
	missing_events = ebx | ~(BIT(known_events) - 1);
	if (boot_cpu_data.x86 == 6 && memchr(coarse_instruction_models, boot_cpu_data.x86_model,
					     sizeof(coarse_instruction_models)))
		instruction_grain = 64;
	if (boot_cpu_has(X86_FEATURE_HYBRID_CPU)) {
		pmu->nr_types = SEP_PMU_TYPES;
		pmu->slots[SEP_TYPE_SMALL] = pmu->slots[SEP_TYPE_BIG];
	}
	if (sep_intel_model_probe(pmu) && pmu->nr_types > 1)
		smp_call_function_single(sep_pmu_find_cpu(cpu_online_mask, SEP_TYPE_BIG),
					 big_core_add_counters, pmu, true);
	if (!(pmu->slots[SEP_TYPE_BIG] & BIT_ULL(SEP_SLOTS_SLOT)) ||
	    (pmu->nr_types == 1 && !(sep_intel_capabilities() & CAPABILITY_METRICS)))
		pmu->nr_metrics = 0;
	return true;
}
