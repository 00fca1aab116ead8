/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_TARGETS_H
#define SEP_TARGETS_H

#include <linux/sched.h>
#include <linux/threads.h>

#include "cgroups.h"
#include "uapi/sep.h"

/* The processes that a session follows: a bit for each id, so that an NMI needs no lock. */
struct sep_targets {
	struct cgroup *cgroup; /* if not NULL, their samples count only while they are in it */
	DECLARE_BITMAP(pids, PID_MAX_LIMIT);
};

/* From a caller's array of ids; NULL if it is empty. -ESRCH: no process has the id *culprit. */
int sep_targets_create(struct sep_targets **result, u64 address, u32 count, u32 *culprit);
void sep_targets_destroy(struct sep_targets *targets);

/* Narrows the samples to the cgroup that the caller has open. Replaces a NULL in *targets. */
int sep_targets_limit(struct sep_targets **targets, u32 cgroup_fd);

/* The cgroup plays no part: a task that moves into it must be known already. */
static inline bool sep_targets_include(const struct sep_targets *targets,
				       const struct task_struct *task)
{
	return !targets || test_bit(task->tgid, targets->pids);
}

/* Whether to keep a sample of the running task. Safe in an NMI. */
static __always_inline bool sep_targets_want_sample(const struct sep_targets *targets)
{
	return !targets || (test_bit(current->tgid, targets->pids) &&
			    (!targets->cgroup || sep_cgroup_has_current(targets->cgroup)));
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
