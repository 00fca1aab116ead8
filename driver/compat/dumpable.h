/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a task's owner may dump it. Newer kernels ask the task, and older ones its memory. */
#ifndef SEP_COMPAT_DUMPABLE_H
#define SEP_COMPAT_DUMPABLE_H

#include <linux/sched.h>
#include <linux/sched/coredump.h>

#include "sep-probes.h"

#ifdef HAVE_EXEC_STATE
#include <linux/sched/exec_state.h>

/* The kernel's own accessor is not exported. */
static inline bool sep_task_is_dumpable(struct task_struct *task, struct mm_struct *mm)
{
	bool dumpable;

	rcu_read_lock();
	dumpable = READ_ONCE(rcu_dereference(task->exec_state)->dumpable) == TASK_DUMPABLE_OWNER;
	rcu_read_unlock();
	return dumpable;
}
#else
static inline bool sep_task_is_dumpable(struct task_struct *task, struct mm_struct *mm)
{
	return get_dumpable(mm) == SUID_DUMP_USER;
}
#endif

#endif
