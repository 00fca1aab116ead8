/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_OPENER_H
#define SEP_OPENER_H

#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/security.h>

/* Who opened the device. What a session sees follows from this, whoever holds its descriptor. */
struct sep_opener {
	const struct cred *cred; /* the open file holds it */
	struct pid_namespace *pid_ns;
	bool perfmon;
	bool confined; /* to its own tasks in user mode, by per-user mode */
};

/* While the device is being opened. */
void sep_opener_init(struct sep_opener *opener);
void sep_opener_release(struct sep_opener *opener);

/* Whether the current task may use the opener's descriptor. */
bool sep_opener_admits_caller(const struct sep_opener *opener);

/* Whether the task has the opener's ids and no further capability. Safe in an NMI. */
bool sep_opener_matches(const struct sep_opener *opener, struct task_struct *task);

/*
 * Whether it matches and is dumpable too. mm is its memory, or NULL, and must not change meanwhile:
 * the task is the current one, or cannot run, or is locked. Safe in an NMI.
 */
bool sep_opener_owns(const struct sep_opener *opener, struct task_struct *task,
		     struct mm_struct *mm);

/* Whether the process of this task is alive and not the opener's own. Under RCU. */
bool sep_opener_is_stranger(const struct sep_opener *opener, struct task_struct *task);

/* Whether the opener may see the current task's registers and stack. That task has memory. */
bool sep_opener_may_read_stack(const struct sep_opener *opener);

/* Lockdown can be raised at any time, and then holds for everybody. */
static inline bool sep_is_locked_down(void)
{
	return security_locked_down(LOCKDOWN_PERF);
}

#endif
