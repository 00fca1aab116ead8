/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_TARGETS_H
#define SEP_TARGETS_H

#include <linux/sched.h>
#include <linux/threads.h>

#include "cgroups.h"
#include "opener.h"
#include "uapi/sep.h"

/* The processes that a session follows: a bit for each id, so that an NMI needs no lock. */
struct sep_targets {
	bool narrowed; /* by one of the next two, which are NULL otherwise */
	struct cgroup *cgroup; /* their samples count only while they are in it */
	const struct sep_opener *owner; /* they count only while they are its own */
	DECLARE_BITMAP(pids, PID_MAX_LIMIT);
};

/*
 * From a caller's array of ids; NULL if it is empty and the opener may see every task.
 * -ESRCH: no process has the id *culprit. -EPERM: the opener may not see that process.
 */
int sep_targets_create(struct sep_targets **result, const struct sep_opener *opener, u64 address,
		       u32 count, u32 *culprit);
void sep_targets_destroy(struct sep_targets *targets);

/* Narrows the samples to the cgroup that the caller has open. Replaces a NULL in *targets. */
int sep_targets_limit(struct sep_targets **targets, u32 cgroup_fd);

/* Neither owner nor cgroup plays a part: a task that moves into one must be known already. */
static inline bool sep_targets_include(const struct sep_targets *targets,
				       const struct task_struct *task)
{
	return !targets || test_bit(task->tgid, targets->pids);
}

/* Whether to count the task, which is the running one or is about to run. */
static inline bool sep_targets_want_count(const struct sep_targets *targets,
					  struct task_struct *task)
{
	return !targets || (test_bit(task->tgid, targets->pids) &&
			    (!targets->owner || sep_opener_owns(targets->owner, task, task->mm)));
}

bool sep_targets_pass_current(const struct sep_targets *targets);

/* Whether to keep a sample of the running task. Safe in an NMI. */
static __always_inline bool sep_targets_want_sample(const struct sep_targets *targets)
{
	return !targets || (test_bit(current->tgid, targets->pids) &&
			    (!targets->narrowed || sep_targets_pass_current(targets)));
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
