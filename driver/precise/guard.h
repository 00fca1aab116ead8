/* SPDX-License-Identifier: GPL-2.0-only */
/* When PEBS would write to memory that is not its buffer. */
#ifndef SEP_PRECISE_GUARD_H
#define SEP_PRECISE_GUARD_H

#include <linux/notifier.h>

#include "../uapi/sep.h"

struct sep_guard {
	/* May sleep, and must not return before PEBS is off on every CPU, for good. */
	void (*alarm)(enum sep_precise_state why);
	struct notifier_block modules;
	struct notifier_block reboot;
};

/* As of now. It holds only if the guard was posted first, and then until the alarm. */
enum sep_precise_state sep_guard_verdict(void);

int sep_guard_post(struct sep_guard *guard, void (*alarm)(enum sep_precise_state why));

/* Waits for an alarm that is under way, so not under the hotplug lock. */
void sep_guard_dismiss(struct sep_guard *guard);

#endif
