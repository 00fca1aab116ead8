// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lets a test of the lab be a careless driver. The test writes steps to the parameter "run"; they
 * run on its CPU with interrupts off, and reading the parameter gives the numbers that they noted.
 *
 *   wrmsr ADDRESS VALUE    rdmsr ADDRESS    notes the value
 *   lvt VALUE              nmis             notes the NMIs since the first step
 *   spin INSTRUCTIONS      pending VECTOR   notes whether the APIC holds that interrupt
 *   halt                   until any interrupt
 */
#include <linux/module.h>
#include <linux/string.h>
#include <asm/apic.h>
#include <asm/nmi.h>

#include "driver/compat/cpu.h"

#define STEPS_MAX 48

struct step {
	char verb[8];
	u64 first, second;
};

/* The parameter's lock guards these. */
static struct step steps[STEPS_MAX];
static u64 notes[STEPS_MAX];
static unsigned int note_count;

static DEFINE_PER_CPU(unsigned int, nmis);

static int probe_nmi(unsigned int type, struct pt_regs *regs)
{
	this_cpu_inc(nmis);
	return NMI_HANDLED;
}

static void spin(u64 instructions)
{
	u64 turns = instructions / 2 + 1;

	asm volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc", "memory");
}

static bool is_pending(u8 vector)
{
	return apic->read(APIC_IRR + vector / 32 * 0x10) & BIT(vector % 32);
}

/* Verbs differ in their first letter, which keeps the steps few instructions apart. */
static int step_run(const struct step *step)
{
	switch (step->verb[0]) {
	case 'w':
		return wrmsrq_safe(step->first, step->second);
	case 'r':
		return rdmsrq_safe(step->first, &notes[note_count++]);
	case 'l':
		apic->write(APIC_LVTPC, step->first);
		return 0;
	case 'n':
		notes[note_count++] = this_cpu_read(nmis);
		return 0;
	case 's':
		spin(step->first);
		return 0;
	case 'p':
		notes[note_count++] = is_pending(step->first);
		return 0;
	case 'h':
		asm volatile("sti; hlt; cli" : : : "memory");
		return 0;
	default:
		return -EINVAL;
	}
}

static int steps_parse(const char *text)
{
	int count;

	for (count = 0; text; count++) {
		struct step *step = &steps[count];

		if (count == STEPS_MAX ||
		    sscanf(text, " %7s %lli %lli", step->verb, &step->first, &step->second) < 1)
			return -EINVAL;
		text = strchr(text, ';');
		text = text ? text + 1 : NULL;
	}
	return count;
}

static int run_set(const char *text, const struct kernel_param *param)
{
	int count = steps_parse(text);
	int error = min(count, 0);
	u32 lvt;
	int i;

	note_count = 0;
	preempt_disable();
	local_irq_disable();
	lvt = apic->read(APIC_LVTPC);
	this_cpu_write(nmis, 0);
	for (i = 0; i < count && !error; i++)
		error = step_run(&steps[i]);
	apic->write(APIC_LVTPC, lvt);
	local_irq_enable();
	preempt_enable();
	return error;
}

static int run_get(char *buffer, const struct kernel_param *param)
{
	unsigned int i;
	int length = 0;

	for (i = 0; i < note_count; i++)
		length += sprintf(buffer + length, "%lld ", notes[i]);
	return length + sprintf(buffer + length, "\n");
}

static const struct kernel_param_ops run_ops = { .set = run_set, .get = run_get };
module_param_cb(run, &run_ops, NULL, 0600);

static int __init probe_init(void)
{
	return register_nmi_handler(NMI_LOCAL, probe_nmi, 0, "lab_probe");
}

static void __exit probe_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, "lab_probe");
}

module_init(probe_init);
module_exit(probe_exit);
MODULE_DESCRIPTION("Drives the lab's emulated PMU for its tests");
MODULE_LICENSE("GPL");
