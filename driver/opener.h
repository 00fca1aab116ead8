/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_OPENER_H
#define SEP_OPENER_H

#include <linux/cred.h>
#include <linux/pid_namespace.h>

/* Who opened the device. */
struct sep_opener {
	const struct cred *cred; /* the open file holds it */
	struct pid_namespace *pid_ns;
	bool perfmon;
};

/* While the device is being opened. */
void sep_opener_init(struct sep_opener *opener);
void sep_opener_release(struct sep_opener *opener);

/* Whether the opener may see the current task's registers and stack. That task has memory. */
bool sep_opener_may_read_stack(const struct sep_opener *opener);

#endif
