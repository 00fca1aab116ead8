// SPDX-License-Identifier: GPL-2.0-only
/*
 * A thread that waits for a stalled file system survives SIGKILL, and keeps all of its process's
 * files open. Neither flush nor release is called, and if it is the only thread nothing exits
 * either. With no event to hook, the process is looked at from time to time.
 * So is the kernel's lockdown, which has no notifier.
 */
#include <linux/sched/signal.h>

#include "deferred.h"
#include "opener.h"
#include "vigil.h"

#define INTERVAL HZ

static bool process_is_dying(struct pid *process)
{
	struct task_struct *leader;
	bool dying;

	rcu_read_lock();
	leader = pid_task(process, PIDTYPE_TGID);
	dying = leader && READ_ONCE(leader->signal->flags) & SIGNAL_GROUP_EXIT &&
		!(READ_ONCE(leader->exit_state) && thread_group_empty(leader));
	rcu_read_unlock();
	return dying;
}

/* It takes two looks, since a process that ends in good order may have passed its files on. */
static void vigil_look(struct work_struct *work)
{
	struct sep_vigil *vigil = container_of(to_delayed_work(work), struct sep_vigil, work);
	bool dying = process_is_dying(vigil->process);

	if ((dying && vigil->was_dying) || sep_is_locked_down()) {
		vigil->on_stuck(vigil);
		return;
	}
	vigil->was_dying = dying;
	sep_deferred_queue(&vigil->work, INTERVAL);
}

void sep_vigil_begin(struct sep_vigil *vigil, void (*on_stuck)(struct sep_vigil *vigil))
{
	vigil->process = get_pid(task_tgid(current));
	vigil->on_stuck = on_stuck;
	INIT_DELAYED_WORK(&vigil->work, vigil_look);
	sep_deferred_queue(&vigil->work, INTERVAL);
}

void sep_vigil_end(struct sep_vigil *vigil)
{
	if (!vigil->process)
		return;
	cancel_delayed_work_sync(&vigil->work);
	put_pid(vigil->process);
}
