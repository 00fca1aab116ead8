// SPDX-License-Identifier: GPL-2.0-only
/* Whose tasks and stacks a session may see. A task's rights change, so it is judged each time. */
#include <linux/capability.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/user_namespace.h>

#include "compat/dumpable.h"
#include "opener.h"

static bool copy_any_stack;
module_param(copy_any_stack, bool, 0644);
MODULE_PARM_DESC(copy_any_stack, "Let all who may open the device read any user's stack memory");

static bool per_user;
module_param(per_user, bool, 0444);
MODULE_PARM_DESC(per_user, "Show users without CAP_PERFMON only their own tasks, in user mode");

void sep_opener_init(struct sep_opener *opener)
{
	opener->cred = current_cred();
	opener->pid_ns = get_pid_ns(task_active_pid_ns(current));
	/* Most sessions need neither, so a refusal is not worth a line in the audit log. */
	opener->perfmon = ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
			  ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
	opener->confined = per_user && !opener->perfmon;
}

void sep_opener_release(struct sep_opener *opener)
{
	put_pid_ns(opener->pid_ns);
}

static bool ids_are_all(const struct cred *cred, kuid_t uid, kgid_t gid)
{
	return uid_eq(cred->uid, uid) && uid_eq(cred->euid, uid) && uid_eq(cred->suid, uid) &&
	       gid_eq(cred->gid, gid) && gid_eq(cred->egid, gid) && gid_eq(cred->sgid, gid);
}

bool sep_opener_admits_caller(const struct sep_opener *opener)
{
	return !per_user || uid_eq(current_euid(), opener->cred->euid);
}

/* Security modules cannot be asked in an NMI. */
bool sep_opener_matches(const struct sep_opener *opener, struct task_struct *task)
{
	const struct cred *ours = opener->cred, *theirs;
	bool matches;

	rcu_read_lock();
	theirs = __task_cred(task);
	/* Containers often have the same credentials as each other, hence the last test. */
	matches = ids_are_all(theirs, ours->euid, ours->egid) && theirs->user_ns == ours->user_ns &&
		  cap_issubset(theirs->cap_permitted, ours->cap_permitted) &&
		  pid_nr_ns(task_pid(task), opener->pid_ns);
	rcu_read_unlock();
	return matches;
}

bool sep_opener_owns(const struct sep_opener *opener, struct task_struct *task,
		     struct mm_struct *mm)
{
	if (!mm || !sep_opener_matches(opener, task))
		return false;
	/* Pairs with commit_creds(): a task that drops its rights ceases to be dumpable first. */
	smp_rmb();
	return sep_task_is_dumpable(task, mm);
}

bool sep_opener_is_stranger(const struct sep_opener *opener, struct task_struct *task)
{
	struct task_struct *thread;

	for_each_thread(task, thread) {
		bool alive, own;

		task_lock(thread);
		alive = thread->mm || thread->flags & PF_KTHREAD;
		own = sep_opener_owns(opener, thread, thread->mm);
		task_unlock(thread);
		if (alive)
			return !own;
	}
	return false;
}

bool sep_opener_may_read_stack(const struct sep_opener *opener)
{
	return opener->perfmon || READ_ONCE(copy_any_stack) ||
	       sep_opener_owns(opener, current, current->mm);
}
