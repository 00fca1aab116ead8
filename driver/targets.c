// SPDX-License-Identifier: GPL-2.0-only
/* Turns the caller's process ids into the set that a session follows. */
#include <linux/pid.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "targets.h"

static int targets_add(struct sep_targets *targets, pid_t id)
{
	struct task_struct *task;
	int err = 0;

	rcu_read_lock();
	task = pid_task(find_vpid(id), PIDTYPE_PID);
	if (!task)
		err = -ESRCH;
	else if (targets->owner && sep_opener_is_stranger(targets->owner, task))
		err = -EPERM;
	else
		__set_bit(task->tgid, targets->pids);
	rcu_read_unlock();
	return err;
}

static int targets_read(struct sep_targets *targets, u32 __user *ids, u32 count, u32 *culprit)
{
	u32 i, id;
	int err;

	for (i = 0; i < count; i++) {
		if (get_user(id, &ids[i]))
			return -EFAULT;
		err = id < PID_MAX_LIMIT ? targets_add(targets, id) : -ESRCH;
		if (err) {
			*culprit = id;
			return err;
		}
	}
	return 0;
}

static struct sep_targets *targets_allocate(bool every_task)
{
	struct sep_targets *targets = kvzalloc(sizeof(*targets), GFP_KERNEL_ACCOUNT);

	if (targets && every_task)
		bitmap_fill(targets->pids, PID_MAX_LIMIT);
	return targets;
}

int sep_targets_create(struct sep_targets **result, const struct sep_opener *opener, u64 address,
		       u32 count, u32 *culprit)
{
	struct sep_targets *targets;
	int err;

	*result = NULL;
	if (!count && !opener->confined)
		return 0;
	if (count > SEP_MAX_TARGETS)
		return -EINVAL;
	targets = targets_allocate(!count);
	if (!targets)
		return -ENOMEM;
	if (opener->confined) {
		targets->owner = opener;
		targets->narrowed = true;
	}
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

	if (!*targets)
		*targets = targets_allocate(true);
	if (!*targets)
		return -ENOMEM;
	cgroup = sep_cgroup_get(cgroup_fd);
	if (IS_ERR(cgroup))
		return PTR_ERR(cgroup);
	(*targets)->cgroup = cgroup;
	(*targets)->narrowed = true;
	return 0;
}

bool sep_targets_pass_current(const struct sep_targets *targets)
{
	return (!targets->cgroup || sep_cgroup_has_current(targets->cgroup)) &&
	       (!targets->owner || sep_opener_owns(targets->owner, current, current->mm));
}

void sep_targets_destroy(struct sep_targets *targets)
{
	if (targets && targets->cgroup)
		sep_cgroup_put(targets->cgroup);
	kvfree(targets);
}
