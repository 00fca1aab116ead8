// SPDX-License-Identifier: GPL-2.0-or-later
/* RDMSR, WRMSR and RDPMC: which part of the model answers, and which accesses fault. */
#include "lab.h"
#include "traffic.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "tcg/helper-tcg.h"

#define RDPMC_METRICS BIT(29)
#define MISC_HAS_COUNTERS BIT(7)
#define MISC_LACKS_BRANCH_TRACE BIT(11)

/* QEMU lets any unknown register be read and written. A PMU's must fault where it is absent. */
static bool is_pmu_register(const struct lab_cpu *cpu, uint32_t msr)
{
	static const struct {
		uint32_t base, count;
	} ranges[] = {
		{ 0xc1, 10 },	   { 0x186, 10 },      { 0x309, 7 },	  { 0x345, 1 },
		{ 0x38d, 6 },	   { 0x4c1, 10 },      { 0x1900, 0x100 }, { 0xc0000300, 4 },
		{ 0xc0010000, 8 }, { 0xc0010200, 16 }, { 0x1a6, 2 },	  { 0x3f7, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		if (lab_in_range(msr, ranges[i].base, ranges[i].count))
			return true;
	}
	/* Linux takes this one for granted on Granite Rapids, whose cores here are of version 4. */
	return msr == LAB_INTEL_METRICS && cpu->knob[LAB_KNOB_VERSION] >= 5;
}

/* A broken PMU still advertises itself, and the register of capabilities is a part of that. */
static bool pmu_read(struct lab_cpu *cpu, uint32_t msr, uint64_t *value)
{
	uint64_t broken = msr == LAB_INTEL_CAPABILITIES ? LAB_SOUND : cpu->knob[LAB_KNOB_BROKEN];

	cpu->tally[LAB_TALLY_READS]++;
	if (!cpu->knob[LAB_KNOB_VERSION] || broken == LAB_BROKEN_FAULTS ||
	    !cpu->vendor->read(cpu, msr, value))
		return false;
	if (broken == LAB_BROKEN_READS_ZERO)
		*value = 0;
	return true;
}

static bool pmu_write(struct lab_cpu *cpu, uint32_t msr, uint64_t value)
{
	uint64_t broken = cpu->knob[LAB_KNOB_BROKEN];

	cpu->tally[LAB_TALLY_WRITES]++;
	if (!cpu->knob[LAB_KNOB_VERSION] || broken == LAB_BROKEN_FAULTS)
		return false;
	return broken == LAB_BROKEN_READS_ZERO || cpu->vendor->write(cpu, msr, value);
}

/* The core's other registers. The knob "broken" leaves them alone, as Linux trusts them. */
static const struct lab_registers *precise_find(uint32_t msr)
{
	static const struct lab_registers *const precise[] = { &lab_pebs, &lab_lbr, &lab_ibs };

	for (size_t i = 0; i < ARRAY_SIZE(precise); i++) {
		if (lab_ranges_hold(precise[i]->ranges, msr))
			return precise[i];
	}
	return NULL;
}

static bool is_lab_register(uint32_t msr)
{
	return msr >= LAB_MSR_TALLY && msr < LAB_MSR_END;
}

static const struct lab_registers *const others[] = { &lab_frequency, &lab_intel_uncore,
						      &lab_amd_uncore, &lab_power };

void lab_registers_power_on(struct lab_cpu *cpu)
{
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		if (others[i]->power_on)
			others[i]->power_on(cpu);
	}
}

static const struct lab_registers *other_find(uint32_t msr)
{
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		if (lab_ranges_hold(others[i]->ranges, msr))
			return others[i];
	}
	return NULL;
}

static void result_put(CPUX86State *env, uint64_t value)
{
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
}

static bool other_read(struct lab_cpu *cpu, uint32_t msr, uintptr_t return_address)
{
	const struct lab_registers *registers = other_find(msr);
	uint64_t value;

	if (!registers)
		return false;
	cpu->tally[LAB_TALLY_UNCORE_READS] += registers->is_uncore;
	if (!cpu->knob[LAB_KNOB_VERSION] || !registers->read(cpu, msr, &value))
		raise_exception_ra(cpu->env, EXCP0D_GPF, return_address);
	result_put(cpu->env, value);
	return true;
}

static bool other_write(struct lab_cpu *cpu, uint32_t msr, uint64_t value, uintptr_t return_address)
{
	const struct lab_registers *registers = other_find(msr);

	if (!registers)
		return false;
	cpu->tally[LAB_TALLY_UNCORE_WRITES] += registers->is_uncore;
	if (!cpu->knob[LAB_KNOB_VERSION] || !registers->write || !registers->write(cpu, msr, value))
		raise_exception_ra(cpu->env, EXCP0D_GPF, return_address);
	return true;
}

bool lab_rdmsr(CPUX86State *env, uintptr_t return_address)
{
	struct lab_cpu *cpu = env->lab;
	uint32_t msr = env->regs[R_ECX];
	const struct lab_registers *precise = precise_find(msr);
	uint64_t value;
	bool exists;

	/* Or else a DS area would promise a branch trace store. */
	if (msr == MSR_IA32_MISC_ENABLE && cpu->knob[LAB_KNOB_PEBS_FORMAT])
		env->msr_ia32_misc_enable |= MISC_HAS_COUNTERS | MISC_LACKS_BRANCH_TRACE;
	if (precise) {
		cpu->tally[LAB_TALLY_READS]++;
		exists = precise->read(cpu, msr, &value);
	} else if (is_lab_register(msr) || is_pmu_register(cpu, msr)) {
		helper_lab_due(env);
		exists = is_lab_register(msr) ? lab_truth_read(cpu, msr, &value) :
						pmu_read(cpu, msr, &value);
	} else {
		return other_read(cpu, msr, return_address);
	}
	if (!exists)
		raise_exception_ra(env, EXCP0D_GPF, return_address);
	result_put(env, value);
	return true;
}

bool lab_wrmsr(CPUX86State *env, uintptr_t return_address)
{
	struct lab_cpu *cpu = env->lab;
	uint32_t msr = env->regs[R_ECX];
	uint64_t value = deposit64(env->regs[R_EAX], 32, 32, env->regs[R_EDX]);
	const struct lab_registers *precise = precise_find(msr);
	bool accepted;

	if (!precise && !is_lab_register(msr) && !is_pmu_register(cpu, msr))
		return other_write(cpu, msr, value, return_address);
	lab_counters_sync(cpu);
	if (is_lab_register(msr)) {
		accepted = lab_in_range(msr, LAB_MSR_KNOB, LAB_KNOB_COUNT) ?
				   lab_knob_set(cpu, msr - LAB_MSR_KNOB, value) :
				   lab_traffic_write(msr, value);
	} else if (precise) {
		cpu->tally[LAB_TALLY_WRITES]++;
		accepted = precise->write(cpu, msr, value);
	} else {
		accepted = pmu_write(cpu, msr, value);
	}
	lab_counters_decode(cpu);
	lab_counters_arm(cpu);
	if (!accepted)
		raise_exception_ra(env, EXCP0D_GPF, return_address);
	lab_stepping_update(cpu);
	return true;
}

void helper_lab_rdpmc(CPUX86State *env)
{
	struct lab_cpu *cpu = env->lab;
	bool allowed = env->cr[4] & CR4_PCE_MASK || !(env->hflags & HF_CPL_MASK);
	int slot = cpu->vendor->rdpmc_slot(cpu, env->regs[R_ECX]);
	uint64_t broken = cpu->knob[LAB_KNOB_BROKEN], value;

	if (allowed && (uint32_t)env->regs[R_ECX] == RDPMC_METRICS &&
	    pmu_read(cpu, LAB_INTEL_METRICS, &value)) {
		result_put(env, value);
		return;
	}
	if (allowed && slot < 0 && IS_AMD_CPU(env) &&
	    other_read(cpu, lab_amd_rdpmc_msr(env->regs[R_ECX]), GETPC()))
		return;
	if (!allowed || slot < 0 || !cpu->knob[LAB_KNOB_VERSION] || broken == LAB_BROKEN_FAULTS ||
	    cpu->knob[LAB_KNOB_RDPMC_FAULTS] & BIT_ULL(slot))
		raise_exception_ra(env, EXCP0D_GPF, GETPC());
	cpu->tally[LAB_TALLY_READS]++;
	helper_lab_due(env);
	result_put(env, broken == LAB_BROKEN_READS_ZERO ? 0 : cpu->value[slot]);
}
