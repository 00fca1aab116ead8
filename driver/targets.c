// SPDX-License-Identifier: GPL-2.0-only
/* Turns the caller's process ids into the set that a session follows. */
#include <linux/pid.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "plan.h"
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

static int targets_read(struct sep_targets *targets, struct sep_config *config)
{
	u32 __user *ids = u64_to_user_ptr(config->targets);
	u32 i, id;

	for (i = 0; i < config->nr_targets; i++) {
		if (get_user(id, &ids[i]))
			return -EFAULT;
		if (id >= PID_MAX_LIMIT || !targets_add(targets, id))
			return sep_refuse(config, -ESRCH, SEP_REFUSAL_TARGET, id);
	}
	return 0;
}

struct sep_targets *sep_targets_create(struct sep_config *config)
{
	struct sep_targets *targets;
	int err;

	if (config->nr_targets > SEP_MAX_TARGETS)
		return ERR_PTR(-EINVAL);
	targets = kvzalloc(sizeof(*targets), GFP_KERNEL_ACCOUNT);
	if (!targets)
		return ERR_PTR(-ENOMEM);
	err = targets_read(targets, config);
	if (err) {
		kvfree(targets);
		return ERR_PTR(err);
	}
	return targets;
}

void sep_targets_destroy(struct sep_targets *targets)
{
	kvfree(targets);
}
