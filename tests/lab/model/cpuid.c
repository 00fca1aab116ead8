// SPDX-License-Identifier: GPL-2.0-or-later
/* How each PMU advertises itself. */
#include "lab.h"

#define COUNTER_BITS 48
#define INTEL_ARCHITECTURAL_EVENTS 7
#define AMD_PMU_LEAF 0x80000022

static void intel_cpuid(const struct lab_cpu *cpu, uint32_t leaf, struct lab_cpuid_regs *regs)
{
	if (leaf == 1) {
		regs->ecx |= CPUID_EXT_PDCM;
	} else if (leaf == 0xa) {
		*regs = (struct lab_cpuid_regs){
			.eax = cpu->knob[LAB_KNOB_VERSION] | cpu->knob[LAB_KNOB_COUNTERS] << 8 |
			       COUNTER_BITS << 16 | INTEL_ARCHITECTURAL_EVENTS << 24,
			.edx = cpu->knob[LAB_KNOB_FIXED_COUNTERS] | COUNTER_BITS << 5,
		};
	}
}

static void amd_cpuid(const struct lab_cpu *cpu, uint32_t leaf, struct lab_cpuid_regs *regs)
{
	if (leaf == 0x80000001)
		regs->ecx |= CPUID_EXT3_PERFCORE;
	if (cpu->knob[LAB_KNOB_VERSION] < 2)
		return;
	if (leaf == 0x80000000)
		regs->eax = MAX(regs->eax, AMD_PMU_LEAF);
	else if (leaf == AMD_PMU_LEAF)
		*regs = (struct lab_cpuid_regs){ .eax = 1, .ebx = cpu->knob[LAB_KNOB_COUNTERS] };
	else if (leaf > cpu->env->cpuid_xlevel && leaf < AMD_PMU_LEAF)
		*regs = (struct lab_cpuid_regs){ 0 };
}

void lab_cpuid(CPUX86State *env, uint32_t leaf, uint32_t *eax, uint32_t *ebx, uint32_t *ecx,
	       uint32_t *edx)
{
	struct lab_cpuid_regs regs = { *eax, *ebx, *ecx, *edx };

	if (!env->lab->knob[LAB_KNOB_VERSION])
		return;
	if (IS_AMD_CPU(env))
		amd_cpuid(env->lab, leaf, &regs);
	else
		intel_cpuid(env->lab, leaf, &regs);
	*eax = regs.eax;
	*ebx = regs.ebx;
	*ecx = regs.ecx;
	*edx = regs.edx;
}
