// SPDX-License-Identifier: GPL-2.0-only
/* Turns the caller's process ids into the set that a session follows. */
#include <linux/pid.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "targets.h"

static bool targets_add(struct sep_targets *targets, pid_t id)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_vpid(id), PIDTYPE_PID);
	if (task)
		__set_bit(task->tgid, targets->pids);
	rcu_read_unlock();
	return task;
}

static int targets_read(struct sep_targets *targets, u32 __user *ids, u32 count, u32 *culprit)
{
	u32 i, id;

	for (i = 0; i < count; i++) {
		if (get_user(id, &ids[i]))
			return -EFAULT;
		if (id >= PID_MAX_LIMIT || !targets_add(targets, id)) {
			*culprit = id;
			return -ESRCH;
		}
	}
	return 0;
}

int sep_targets_create(struct sep_targets **result, u64 address, u32 count, u32 *culprit)
{
	struct sep_targets *targets;
	int err;

	*result = NULL;
	if (!count)
		return 0;
	if (count > SEP_MAX_TARGETS)
		return -EINVAL;
	targets = kvzalloc(sizeof(*targets), GFP_KERNEL_ACCOUNT);
	if (!targets)
		return -ENOMEM;
	err = targets_read(targets, u64_to_user_ptr(address), count, culprit);
	if (err)
		kvfree(targets);
	else
		*result = targets;
	return err;
}

int sep_targets_limit(struct sep_targets **targets, u32 cgroup_fd)
{
	struct cgroup *cgroup;

	if (!*targets) {
		*targets = kvzalloc(sizeof(**targets), GFP_KERNEL_ACCOUNT);
		if (!*targets)
			return -ENOMEM;
		bitmap_fill((*targets)->pids, PID_MAX_LIMIT);
	}
	cgroup = sep_cgroup_get(cgroup_fd);
	if (IS_ERR(cgroup))
		return PTR_ERR(cgroup);
	(*targets)->cgroup = cgroup;
	return 0;
}

void sep_targets_destroy(struct sep_targets *targets)
{
	if (targets && targets->cgroup)
		sep_cgroup_put(targets->cgroup);
	kvfree(targets);
}
