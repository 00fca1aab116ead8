// SPDX-License-Identifier: GPL-2.0-or-later
/* How each PMU advertises itself. */
#include "lab.h"

#define INTEL_ARCHITECTURAL_EVENTS 7
#define INTEL_PMU_LEAF 0x23
#define INTEL_IS_HYBRID BIT(15)
#define INTEL_HAS_PMU_LEAF BIT(8)
#define INTEL_LACKS_ANY_THREAD BIT(15)
#define INTEL_LBR_LEAF 0x1c
#define INTEL_HAS_LBR_LEAF BIT(19)
#define AMD_IBS_LEAF 0x8000001b
#define AMD_HAS_LBR BIT(1)
#define AMD_LBR_FREEZES BIT(2)
#define AMD_PMU_LEAF 0x80000022
#define HAS_APERF_MPERF BIT(0)
#define AMD_HAS_RAPL BIT(14)
#define AMD_HAS_L3_COUNTERS BIT(28)

/* On a hybrid part, both types of core tell here what they have in common. */
static struct lab_cpuid_regs intel_common_cpuid(const struct lab_cpu *cpu)
{
	uint32_t version = cpu->knob[LAB_KNOB_VERSION], fixed = cpu->knob[LAB_KNOB_FIXED_COUNTERS];
	uint32_t bits = ctpop64(cpu->counter_mask);
	uint32_t events = INTEL_ARCHITECTURAL_EVENTS + (fixed > 3); /* the slots are the eighth */

	return (struct lab_cpuid_regs){
		.eax = version | cpu->knob[LAB_KNOB_COUNTERS] << 8 | bits << 16 | events << 24,
		.ecx = version >= 5 ? BIT(fixed) - 1 : 0,
		.edx = fixed | bits << 5 | (version >= 5 ? INTEL_LACKS_ANY_THREAD : 0),
	};
}

static struct lab_cpuid_regs intel_own_cpuid(const struct lab_cpu *cpu, uint32_t subleaf)
{
	switch (subleaf) {
	case 0: /* the subleaves; "equal" and the second unit mask */
		return (struct lab_cpuid_regs){ .eax = BIT(0) | BIT(1) | BIT(3), .ebx = 3 };
	case 1:
		return (struct lab_cpuid_regs){ .eax = (uint32_t)lab_slots(cpu),
						.ebx = lab_slots(cpu) >> LAB_FIXED0 };
	case 3:
		return (struct lab_cpuid_regs){ .eax = BIT(INTEL_ARCHITECTURAL_EVENTS) - 1 };
	default:
		return (struct lab_cpuid_regs){ 0 };
	}
}

static void intel_cpuid(const struct lab_cpu *cpu, uint32_t leaf, struct lab_cpuid_regs *regs)
{
	uint32_t subleaf = cpu->env->regs[R_ECX];
	bool has_pmu_leaf = cpu->knob[LAB_KNOB_VERSION] >= 6;
	bool has_lbr_leaf = cpu->lbr.kind == LAB_LBR_ARCHITECTURAL;
	bool has_pebs = cpu->knob[LAB_KNOB_PEBS_FORMAT];

	if (leaf == 1) {
		regs->ecx |= CPUID_EXT_PDCM | (has_pebs ? CPUID_EXT_DTES64 : 0);
		regs->edx |= has_pebs ? CPUID_DTS : 0;
	} else if (leaf == 7 && subleaf == 0) {
		regs->eax = MAX(regs->eax, has_pmu_leaf);
		regs->edx |= cpu->part->small_core ? INTEL_IS_HYBRID : 0;
		regs->edx |= has_lbr_leaf ? INTEL_HAS_LBR_LEAF : 0;
	} else if (leaf == 7 && subleaf == 1 && has_pmu_leaf) {
		regs->eax |= INTEL_HAS_PMU_LEAF;
	} else if (leaf == 0xa) {
		*regs = intel_common_cpuid(cpu);
	} else if (leaf == 0x1a && cpu->kind->hybrid_id) {
		*regs = (struct lab_cpuid_regs){ .eax = cpu->kind->hybrid_id };
	} else if (leaf == INTEL_LBR_LEAF && has_lbr_leaf) {
		/* Depths of 8, 16 and 32; every filter; mispredicts, cycles and types. */
		*regs = (struct lab_cpuid_regs){ .eax = 0xb, .ebx = 7, .ecx = 7 };
	} else if (leaf == INTEL_PMU_LEAF && has_pmu_leaf) {
		*regs = intel_own_cpuid(cpu, subleaf);
	}
}

/* QEMU has one L3 a socket, and silicon one a core complex. */
static void amd_cache_cpuid(const struct lab_cpu *cpu, struct lab_cpuid_regs *regs)
{
	uint32_t threads = lab_complex_cores(cpu) * pow2ceil(env_cpu(cpu->env)->nr_threads);

	if (extract32(regs->eax, 5, 3) == 3 && extract32(regs->eax, 14, 12) >= threads)
		regs->eax = deposit32(regs->eax, 14, 12, threads - 1);
}

static struct lab_cpuid_regs amd_pmu_cpuid(const struct lab_cpu *cpu)
{
	uint32_t umcs = cpu->knob[LAB_KNOB_UMC_MASK];

	return (struct lab_cpuid_regs){
		.eax = 1 | AMD_HAS_LBR | (cpu->knob[LAB_KNOB_LBR_FREEZES] ? AMD_LBR_FREEZES : 0),
		.ebx = cpu->knob[LAB_KNOB_COUNTERS] | LAB_AMD_LBR_ENTRIES << 4 |
		       LAB_FABRIC_COUNTERS << 10 | LAB_UMC_COUNTERS * ctpop32(umcs) << 16,
		.ecx = umcs,
	};
}

static void amd_cpuid(const struct lab_cpu *cpu, uint32_t leaf, struct lab_cpuid_regs *regs)
{
	if (leaf == 0x80000001)
		regs->ecx |= CPUID_EXT3_PERFCORE | CPUID_EXT3_PERFNB | AMD_HAS_L3_COUNTERS |
			     CPUID_EXT3_IBS;
	else if (leaf == AMD_IBS_LEAF)
		*regs = (struct lab_cpuid_regs){ .eax = lab_ibs_capabilities(cpu) };
	else if (leaf == 0x80000007)
		regs->edx |= AMD_HAS_RAPL;
	else if (leaf == 0x8000001d)
		amd_cache_cpuid(cpu, regs);
	if (cpu->knob[LAB_KNOB_VERSION] < 2)
		return;
	if (leaf == 0x80000000)
		regs->eax = MAX(regs->eax, AMD_PMU_LEAF);
	else if (leaf == AMD_PMU_LEAF)
		*regs = amd_pmu_cpuid(cpu);
	else if (leaf > cpu->env->cpuid_xlevel && leaf < AMD_PMU_LEAF)
		*regs = (struct lab_cpuid_regs){ 0 };
}

void lab_cpuid(CPUX86State *env, uint32_t leaf, uint32_t *eax, uint32_t *ebx, uint32_t *ecx,
	       uint32_t *edx)
{
	struct lab_cpuid_regs regs = { *eax, *ebx, *ecx, *edx };

	if (!env->lab->knob[LAB_KNOB_VERSION])
		return;
	if (leaf == 6)
		regs.ecx |= HAS_APERF_MPERF;
	if (IS_AMD_CPU(env))
		amd_cpuid(env->lab, leaf, &regs);
	else
		intel_cpuid(env->lab, leaf, &regs);
	*eax = regs.eax;
	*ebx = regs.ebx;
	*ecx = regs.ecx;
	*edx = regs.edx;
}
