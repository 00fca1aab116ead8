// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each event is judged by the task's rights at that moment. Two things must be remembered even so.
 *
 * A task that ends has lost its memory, and with it the answer to whether it was dumpable. So its
 * end is told only if its process is known. That is also how a process that goes out of sight is
 * taken back exactly once.
 *
 * An exec gives the task its new name before its new credentials. So it is told with the new
 * program's first mapping, which comes after both.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "view.h"

struct sep_view {
	const struct sep_opener *opener;
	DECLARE_BITMAP(known, PID_MAX_LIMIT);
	DECLARE_BITMAP(in_exec, PID_MAX_LIMIT);
};

struct sep_view *sep_view_create(const struct sep_opener *opener)
{
	struct sep_view *view = kvzalloc(sizeof(*view), GFP_KERNEL_ACCOUNT);

	if (view)
		view->opener = opener;
	return view;
}

void sep_view_destroy(struct sep_view *view)
{
	kvfree(view);
}

bool sep_view_admit(struct sep_view *view, struct task_struct *task, struct mm_struct *mm)
{
	if (!view)
		return true;
	if (!mm)
		return test_bit(task->tgid, view->known) && sep_opener_matches(view->opener, task);
	if (!sep_opener_owns(view->opener, task, mm))
		return false;
	set_bit(task->tgid, view->known);
	return true;
}

bool sep_view_forget(struct sep_view *view, pid_t pid)
{
	if (!view)
		return false;
	clear_bit(pid, view->in_exec);
	return test_and_clear_bit(pid, view->known);
}

void sep_view_defer_exec(struct sep_view *view)
{
	set_bit(current->tgid, view->in_exec);
}

bool sep_view_take_exec(struct sep_view *view)
{
	return view && current->in_execve && test_and_clear_bit(current->tgid, view->in_exec);
}

bool sep_view_hides(const struct sep_view *view, pid_t pid)
{
	struct task_struct *task;
	bool hidden;

	if (!view)
		return false;
	rcu_read_lock();
	task = pid_task(find_pid_ns(pid, &init_pid_ns), PIDTYPE_TGID);
	hidden = task && sep_opener_is_stranger(view->opener, task);
	rcu_read_unlock();
	return hidden;
}
