/* SPDX-License-Identifier: GPL-2.0-only */
/* Which cgroups a task is in, of either version. */
#ifndef SEP_CGROUPS_H
#define SEP_CGROUPS_H

#include <linux/cgroup.h>
#include <linux/err.h>

#ifdef CONFIG_CGROUPS

/*
 * The cgroup whose folder the caller has open. -ENOTDIR: it is no such folder. -EOPNOTSUPP: it lies
 * in a version 1 hierarchy without a controller.
 */
struct cgroup *sep_cgroup_get(u32 fd);
void sep_cgroup_put(struct cgroup *cgroup);

/* Whether the running task is in the cgroup or below it. Safe in an NMI. */
bool sep_cgroup_has_current(struct cgroup *cgroup);

/* Equal for tasks that share all of their cgroups. Only to be compared. */
static inline const void *sep_cgroups_token(const struct task_struct *task)
{
	return rcu_access_pointer(task->cgroups);
}

/* Writes the task's paths as struct sep_place has them, and returns their bytes. Never sleeps. */
u32 sep_cgroups_describe(struct task_struct *task, char *paths, u32 size);

#else

static inline struct cgroup *sep_cgroup_get(u32 fd)
{
	return ERR_PTR(-ENOTDIR);
}

static inline void sep_cgroup_put(struct cgroup *cgroup)
{
}

static inline bool sep_cgroup_has_current(struct cgroup *cgroup)
{
	return false;
}

static inline const void *sep_cgroups_token(const struct task_struct *task)
{
	return NULL;
}

static inline u32 sep_cgroups_describe(struct task_struct *task, char *paths, u32 size)
{
	return 0;
}

#endif
#endif
