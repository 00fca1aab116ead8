// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hypervisors advertise counters whose registers fault or read zero, that stand still, or whose
 * overflows never interrupt. A guest can also migrate to such a host, so each session asks anew.
 *
 * A sound PMU passes in its first round, within microseconds. A verdict against one takes both
 * work on the CPU itself and time: a stalled CPU does no work while the clock runs, and a fast one
 * may finish its work before a hypervisor has passed the interrupt on.
 */
#include <linux/delay.h>
#include <linux/smp.h>
#include <asm/apic.h>
#include <asm/perf_event.h>

#include "../compat/compat.h"
#include "registers.h"
#include "trial.h"

#define TEST_VALUE 0x5eb5eb

/* Long enough, and round enough, for every erratum. A round's work is many times this. */
#define DISTANCE 1024ULL
#define ROUND_LOOPS 8192

/* Attempts take turns between two events, since a hypervisor may filter either. */
#define ATTEMPTS 4
#define ROUNDS 32
#define ROUND_REST_US 2000

/* The lease keeps trials apart. Interrupts, NMIs included, on the trial's CPU do the work. */
struct trial {
	bool interrupts;
	bool began; /* the registers are saved */
	enum sep_pmu_fault fault; /* found outright */
	u32 slot;
	u32 round;
	struct sep_counter_address at;

	bool overflowed;
	bool interrupted;

	u64 saved_select;
	u64 saved_value;
	u64 saved_control;
	u32 saved_lvt;
};

static struct trial current_trial;

/* Set while an overflow of the trial's counter could interrupt this CPU. */
static DEFINE_PER_CPU(struct trial *, armed_trial);
static DEFINE_PER_CPU(u64, late_until);

enum sep_pmu_fault sep_trial_counter(u32 slot)
{
	u32 low, msr = sep_pmu_counter_msr(slot);
	u64 select, saved;
	bool keeps;

	if (rdmsrq_safe(sep_pmu_select_msr(slot), &select))
		return SEP_PMU_FAULTS;
	if (select & ARCH_PERFMON_EVENTSEL_ENABLE)
		return SEP_PMU_SOUND;
	if (rdmsrq_safe(msr, &saved) || wrmsrq_safe(msr, TEST_VALUE))
		return SEP_PMU_FAULTS;
	keeps = sep_counter_try_read(slot, &low) && low == TEST_VALUE;
	wrmsrq_safe(msr, saved);
	return keeps ? SEP_PMU_SOUND : SEP_PMU_NEVER_COUNTS;
}

/* Tries the last general counter that nobody has enabled. *slot is SEP_NO_SLOT without one. */
static enum sep_pmu_fault spare_counter_try(u32 *slot)
{
	u32 spare;

	*slot = SEP_NO_SLOT;
	if (!sep_registers_answer())
		return SEP_PMU_FAULTS;
	spare = lower_32_bits(sep_pmu.slots[sep_pmu_this_type()] & ~sep_registers_busy().counters);
	if (!spare)
		return SEP_PMU_SOUND;
	*slot = __fls(spare);
	return sep_trial_counter(*slot);
}

enum sep_pmu_fault __init sep_trial_glance(void)
{
	enum sep_pmu_fault fault;
	u32 slot;

	local_irq_disable();
	fault = spare_counter_try(&slot);
	local_irq_enable();
	return fault;
}

static bool trial_sees_overflow(struct trial *trial)
{
	if (!(native_read_pmc(trial->at.rdpmc_index) & trial->at.top_bit))
		WRITE_ONCE(trial->overflowed, true);
	return READ_ONCE(trial->overflowed);
}

bool sep_trial_owns_nmi(void)
{
	struct trial *trial = this_cpu_read(armed_trial);

	if (!trial)
		return !sep_pmu.always_masks &&
		       time_before64(get_jiffies_64(), this_cpu_read(late_until));
	if (!trial_sees_overflow(trial))
		return false;
	WRITE_ONCE(trial->interrupted, true);
	return true;
}

static void trial_write(struct trial *trial, u32 msr, u64 value)
{
	if (wrmsrq_safe(msr, value))
		trial->fault = SEP_PMU_FAULTS;
}

/* Stops the counter, and acknowledges its overflow. */
static void trial_halt(struct trial *trial)
{
	trial_write(trial, sep_pmu_select_msr(trial->slot), trial->saved_select);
	if (sep_pmu.global_clear_msr)
		trial_write(trial, sep_pmu.global_clear_msr, BIT_ULL(trial->slot));
}

static void trial_arm(struct trial *trial, u64 code)
{
	u32 modes = SEP_EVENT_USER | SEP_EVENT_KERNEL;

	trial_halt(trial);
	trial_write(trial, trial->at.msr, -DISTANCE & (2 * trial->at.top_bit - 1));
	if (trial->interrupts) {
		this_cpu_write(armed_trial, trial);
		apic->write(APIC_LVTPC, APIC_DM_NMI);
	}
	if (sep_pmu.global_control_msr)
		trial_write(trial, sep_pmu.global_control_msr,
			    trial->saved_control | BIT_ULL(trial->slot));
	trial_write(trial, sep_pmu_select_msr(trial->slot),
		    sep_select_encode(trial->slot, code, modes, trial->interrupts));
}

static void cpu_begin(void *data)
{
	struct trial *trial = data;

	trial->fault = spare_counter_try(&trial->slot);
	if (trial->fault || trial->slot == SEP_NO_SLOT)
		return;
	trial->at = sep_counter_address(trial->slot);
	trial->saved_select = native_rdmsrq(sep_pmu_select_msr(trial->slot));
	trial->saved_value = native_rdmsrq(trial->at.msr);
	if (sep_pmu.global_control_msr)
		trial->saved_control = native_rdmsrq(sep_pmu.global_control_msr);
	sep_registers_forget_overflows();
	trial->saved_lvt = apic->read(APIC_LVTPC);
	trial->began = true;
}

static void cpu_round(void *data)
{
	struct trial *trial = data;
	u32 i, attempt = trial->round / ROUNDS;

	if (trial->round % ROUNDS == 0)
		trial_arm(trial, sep_pmu.trial_codes[attempt % ARRAY_SIZE(sep_pmu.trial_codes)]);
	/* Not cpu_relax(), on which a hypervisor gives the CPU away. */
	for (i = 0; i < ROUND_LOOPS; i++)
		barrier();
	trial_sees_overflow(trial);
}

static void cpu_end(void *data)
{
	struct trial *trial = data;

	trial_halt(trial);
	if (trial->interrupts) {
		this_cpu_write(late_until, get_jiffies_64() + LATE_NMI_JIFFIES);
		this_cpu_write(armed_trial, NULL);
		apic->write(APIC_LVTPC, trial->saved_lvt);
	}
	trial_write(trial, trial->at.msr, trial->saved_value);
	if (sep_pmu.global_control_msr)
		trial_write(trial, sep_pmu.global_control_msr, trial->saved_control);
}

static enum sep_pmu_fault trial_verdict(const struct trial *trial)
{
	if (trial->fault)
		return trial->fault;
	if (!READ_ONCE(trial->overflowed))
		return SEP_PMU_NEVER_COUNTS;
	if (trial->interrupts && !READ_ONCE(trial->interrupted))
		return SEP_PMU_NEVER_INTERRUPTS;
	return SEP_PMU_SOUND;
}

enum sep_pmu_fault sep_trial_run(unsigned int cpu, bool interrupts)
{
	struct trial *trial = &current_trial;

	*trial = (struct trial){ .interrupts = interrupts };
	smp_call_function_single(cpu, cpu_begin, trial, true);
	/* Where firmware has every general counter, the fixed ones are taken on trust. */
	if (!trial->began)
		return trial->fault;
	for (; trial->round < ATTEMPTS * ROUNDS; trial->round++) {
		smp_call_function_single(cpu, cpu_round, trial, true);
		if (trial->fault || !trial_verdict(trial))
			break;
		usleep_range(ROUND_REST_US, 2 * ROUND_REST_US);
	}
	smp_call_function_single(cpu, cpu_end, trial, true);
	return trial_verdict(trial);
}
