// SPDX-License-Identifier: GPL-2.0-or-later
/* An overflow's way to the CPU: skid, the APIC's counter entry, and interrupts too many. */
#include "lab.h"
#include "qemu/main-loop.h"
#include "hw/i386/apic_internal.h"

uint32_t *lab_lvt(const struct lab_cpu *cpu)
{
	return &APIC_COMMON(env_archcpu(cpu->env)->apic_state)->lvt[APIC_LVT_PERFORM];
}

static uint64_t arrival_draw(struct lab_cpu *cpu)
{
	uint64_t skid = lab_random(cpu, cpu->knob[LAB_KNOB_SKID]);

	if (lab_one_in(cpu, LAB_KNOB_LATE_EVERY)) {
		uint64_t half = cpu->knob[LAB_KNOB_LATE_SKID] / 2;

		skid = half + lab_random(cpu, half);
		cpu->tally[LAB_TALLY_LATE]++;
	}
	return lab_now(cpu) + skid;
}

/* Once on its way an interrupt arrives, even if its counter is stopped meanwhile. */
static void interrupt_launch(struct lab_cpu *cpu, bool is_duplicate)
{
	cpu->in_flight = true;
	cpu->is_duplicate = is_duplicate;
	cpu->arrival = arrival_draw(cpu);
}

void lab_ibs_interrupt_request(struct lab_cpu *cpu)
{
	if (cpu->ibs.in_flight)
		return;
	cpu->ibs.in_flight = true;
	cpu->ibs.arrival = arrival_draw(cpu);
}

/* Instructions until the next arrival. */
uint64_t lab_interrupt_distance(const struct lab_cpu *cpu)
{
	uint64_t distance = cpu->in_flight ? cpu->arrival - lab_now(cpu) : cpu->counter_mask;

	return cpu->ibs.in_flight ? MIN(distance, cpu->ibs.arrival - lab_now(cpu)) : distance;
}

/* Overflows that come while an interrupt is on its way share that one. */
void lab_interrupt_request(struct lab_cpu *cpu)
{
	if (*lab_lvt(cpu) & APIC_LVT_MASKED || cpu->knob[LAB_KNOB_BROKEN])
		cpu->tally[LAB_TALLY_UNDELIVERED]++;
	else if (!cpu->in_flight)
		interrupt_launch(cpu, false);
}

static void apic_signal(struct lab_cpu *cpu)
{
	bool locked = qemu_mutex_iothread_locked();
	uint32_t could_do_io = current_cpu->can_do_io;

	current_cpu->can_do_io = 1; /* exact time aborts on an interrupt raised without it */
	if (!locked)
		qemu_mutex_lock_iothread();
	lab_apic_deliver(env_archcpu(cpu->env)->apic_state);
	if (!locked)
		qemu_mutex_unlock_iothread();
	current_cpu->can_do_io = could_do_io;
}

static void interrupt_arrive(struct lab_cpu *cpu)
{
	uint32_t *lvt = lab_lvt(cpu);

	cpu->in_flight = false;
	/* A duplicate is past the entry already, so the mask that its original set is no bar. */
	if (cpu->is_duplicate && cpu->vendor->masks_on_delivery)
		*lvt &= ~APIC_LVT_MASKED;
	if (*lvt & APIC_LVT_MASKED) {
		cpu->tally[LAB_TALLY_UNDELIVERED]++;
		return;
	}
	apic_signal(cpu);
	if (cpu->vendor->masks_on_delivery)
		*lvt |= APIC_LVT_MASKED;
	cpu->tally[LAB_TALLY_INTERRUPTS]++;
	if (cpu->is_duplicate) {
		cpu->tally[LAB_TALLY_DUPLICATES]++;
	} else if (lab_one_in(cpu, LAB_KNOB_DUPLICATE_EVERY)) {
		interrupt_launch(cpu, true);
		cpu->arrival++; /* never at the same instant, or the two would merge */
	}
}

/* QEMU's APIC has no extended entries, so the counters' entry stands in for a moment. */
static void ibs_interrupt_arrive(struct lab_cpu *cpu)
{
	uint32_t *lvt = lab_lvt(cpu), saved = *lvt;

	cpu->ibs.in_flight = false;
	*lvt = lab_ibs_lvt(cpu);
	cpu->tally[*lvt & APIC_LVT_MASKED ? LAB_TALLY_UNDELIVERED : LAB_TALLY_INTERRUPTS]++;
	apic_signal(cpu);
	*lvt = saved;
}

/* A halted CPU retires nothing, so nothing may wait for it to. */
void lab_interrupt_poll(struct lab_cpu *cpu)
{
	bool is_halted = env_cpu(cpu->env)->halted;

	if (cpu->in_flight && (lab_now(cpu) >= cpu->arrival || is_halted))
		interrupt_arrive(cpu);
	if (cpu->ibs.in_flight && (lab_now(cpu) >= cpu->ibs.arrival || is_halted))
		ibs_interrupt_arrive(cpu);
}

void lab_halt(CPUX86State *env)
{
	struct lab_cpu *cpu = env->lab;

	lab_counters_sync(cpu);
	if (cpu->in_flight)
		interrupt_arrive(cpu);
	if (cpu->ibs.in_flight)
		ibs_interrupt_arrive(cpu);
	lab_counters_arm(cpu);
}

void lab_lvt_write(CPUX86State *env, uint32_t value)
{
	struct lab_cpu *cpu = env->lab;
	bool unmasks = *lab_lvt(cpu) & ~value & APIC_LVT_MASKED;

	lab_counters_sync(cpu);
	*lab_lvt(cpu) = value;
	if (unmasks && cpu->signalled && cpu->knob[LAB_KNOB_UNMASK_REFIRES] && !cpu->in_flight &&
	    !cpu->knob[LAB_KNOB_BROKEN]) {
		cpu->tally[LAB_TALLY_SPURIOUS]++;
		cpu->in_flight = true;
		cpu->is_duplicate = false;
		cpu->arrival = lab_now(cpu);
	}
	lab_counters_arm(cpu);
}
