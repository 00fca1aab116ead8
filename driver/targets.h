/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_TARGETS_H
#define SEP_TARGETS_H

#include <linux/sched.h>
#include <linux/threads.h>

#include "uapi/sep.h"

/* The processes that a session follows: a bit for each id, so that an NMI needs no lock. */
struct sep_targets {
	DECLARE_BITMAP(pids, PID_MAX_LIMIT);
};

/* From a caller's array of ids; NULL if it is empty. -ESRCH: no process has the id *culprit. */
int sep_targets_create(struct sep_targets **result, u64 address, u32 count, u32 *culprit);
void sep_targets_destroy(struct sep_targets *targets);

static inline bool sep_targets_include(const struct sep_targets *targets,
				       const struct task_struct *task)
{
	return !targets || test_bit(task->tgid, targets->pids);
}

/* Before the child first runs. A stranger that reuses a target's id clears its bit here. */
static inline void sep_targets_inherit(struct sep_targets *targets,
				       const struct task_struct *parent,
				       const struct task_struct *child)
{
	if (targets && child->tgid != parent->tgid)
		assign_bit(child->tgid, targets->pids, test_bit(parent->tgid, targets->pids));
}

#endif
