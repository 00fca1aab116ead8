// SPDX-License-Identifier: GPL-2.0-only
/* Whose stack memory a session may see. A task's rights change, so each sample is judged anew. */
#include <linux/capability.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/coredump.h>
#include <linux/user_namespace.h>

#include "opener.h"

static bool copy_any_stack;
module_param(copy_any_stack, bool, 0644);
MODULE_PARM_DESC(copy_any_stack, "Let all who may open the device read any user's stack memory");

void sep_opener_init(struct sep_opener *opener)
{
	opener->cred = current_cred();
	opener->pid_ns = get_pid_ns(task_active_pid_ns(current));
	/* Most sessions need neither, so a refusal is not worth a line in the audit log. */
	opener->perfmon = ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
			  ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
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

/*
 * Safe in an NMI: only a task itself replaces its credentials, and it frees the old ones after.
 * Security modules cannot be asked here.
 */
bool sep_opener_may_read_stack(const struct sep_opener *opener)
{
	const struct cred *ours = opener->cred, *theirs = current_real_cred();

	if (opener->perfmon || READ_ONCE(copy_any_stack))
		return true;
	/* Containers often have the same credentials as each other. */
	if (!pid_nr_ns(task_pid(current), opener->pid_ns))
		return false;
	return ids_are_all(theirs, ours->euid, ours->egid) && theirs->user_ns == ours->user_ns &&
	       cap_issubset(theirs->cap_permitted, ours->cap_permitted) &&
	       get_dumpable(current->mm) == SUID_DUMP_USER;
}
