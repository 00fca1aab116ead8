// SPDX-License-Identifier: GPL-2.0-or-later
/* Suspend to RAM, in which the cores lose power. An INIT leaves the PMU alone, as on silicon. */
#include "lab.h"
#include "qemu/timer.h"
#include "sysemu/reset.h"
#include "sysemu/runstate.h"

/* On a busy host a guest's alarm can ring before the guest is asleep, and nothing else would wake it. */
#define LONGEST_SLEEP_MS 20000

static QEMUTimer *button;

static void button_press(void *unused)
{
	if (runstate_check(RUN_STATE_SUSPENDED))
		qemu_system_wakeup_request(QEMU_WAKEUP_REASON_OTHER, NULL);
}

static void sleep_begin(Notifier *notifier, void *unused)
{
	timer_mod(button, qemu_clock_get_ms(QEMU_CLOCK_REALTIME) + LONGEST_SLEEP_MS);
}

static void power_return(void *cpu)
{
	lab_counters_sync(cpu);
	lab_pmu_reset(cpu);
}

void lab_sleep_prepare(struct lab_cpu *cpu)
{
	static Notifier notifier = { .notify = sleep_begin };

	qemu_register_reset(power_return, cpu);
	if (button)
		return;
	button = timer_new_ms(QEMU_CLOCK_REALTIME, button_press, NULL);
	qemu_register_suspend_notifier(&notifier);
}
