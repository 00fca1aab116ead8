// SPDX-License-Identifier: GPL-2.0-only
/*
 * The collector learns that a process runs code made at run time from its samples, by when a short
 * one has gone. So the way to its files is taken as it exits, and kept until the collector has
 * caught up.
 */
#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "compat/init_fs.h"
#include "deferred.h"
#include "origins.h"
#include "records.h"

#define MAX_ENDED 256

/* Ids that share a mark cost a root that is held in vain, or the names of a short process. */
#define MARKS BIT(16)

struct ended_process {
	pid_t pid;
	u64 time_ns;
	struct sep_process_origin origin;
};

struct sep_origins {
	struct sep_view *view;
	DECLARE_BITMAP(marks, MARKS);
	spinlock_t lock; /* for what follows: a queue, in order of time */
	u32 first;
	u32 count;
	struct ended_process ended[MAX_ENDED];
	DECLARE_BITMAP(dropped, MARKS); /* those that found it full */
	u64 dropped_ns; /* when the last did; 0 if there are none */
};

static struct ended_process *origins_at(struct sep_origins *origins, u32 index)
{
	return &origins->ended[(origins->first + index) % MAX_ENDED];
}

/* False if the thread is too far into its exit, or out of view. */
static bool origin_take(struct sep_view *view, struct sep_process_origin *origin,
			struct task_struct *thread)
{
	bool found;

	rcu_read_lock();
	origin->inner_pid = sep_task_inner_id(thread, PIDTYPE_TGID);
	origin->user = __task_cred(thread)->fsuid;
	origin->start_ns = origin->inner_pid ? thread->group_leader->start_boottime : 0;
	rcu_read_unlock();

	task_lock(thread);
	found = origin->inner_pid && thread->real_fs && sep_view_admit(view, thread, thread->mm);
	if (found)
		get_fs_root(thread->real_fs, &origin->root);
	task_unlock(thread);
	return found;
}

void sep_origins_mark(struct sep_origins *origins, pid_t pid)
{
	set_bit(pid % MARKS, origins->marks);
}

void sep_origins_note_fork(struct sep_origins *origins, pid_t parent, pid_t child)
{
	if (test_bit(parent % MARKS, origins->marks))
		sep_origins_mark(origins, child);
}

void sep_origins_note_exec(struct sep_origins *origins)
{
	clear_bit(current->tgid % MARKS, origins->marks);
}

void sep_origins_note_exit(struct sep_origins *origins)
{
	struct ended_process *ended;

	if (!test_and_clear_bit(current->tgid % MARKS, origins->marks))
		return;
	spin_lock(&origins->lock);
	ended = origins_at(origins, origins->count);
	if (origins->count == MAX_ENDED) {
		__set_bit(current->tgid % MARKS, origins->dropped);
		origins->dropped_ns = ktime_get_ns();
	} else if (origin_take(origins->view, &ended->origin, current)) {
		ended->pid = current->tgid;
		ended->time_ns = ktime_get_ns();
		origins->count++;
	}
	spin_unlock(&origins->lock);
}

/* Any thread that still has a root will do, even one that has begun to exit. */
static bool origin_find_live(struct sep_view *view, u32 pid, struct sep_process_origin *origin)
{
	struct task_struct *task, *thread;
	bool found = false;

	rcu_read_lock();
	task = pid_task(find_pid_ns(pid, &init_pid_ns), PIDTYPE_TGID);
	if (task) {
		for_each_thread(task, thread) {
			found = origin_take(view, origin, thread);
			if (found)
				break;
		}
	}
	rcu_read_unlock();
	return found;
}

int sep_origins_find(struct sep_origins *origins, u32 pid, struct sep_process_origin *origin)
{
	int err = -ESRCH;
	u32 i;

	if (pid >= PID_MAX_LIMIT)
		return -ESRCH;
	if (origin_find_live(origins->view, pid, origin))
		return 0;
	spin_lock(&origins->lock);
	if (test_bit(pid % MARKS, origins->dropped))
		err = -ENOBUFS;
	for (i = origins->count; err == -ESRCH && i--;) {
		if (origins_at(origins, i)->pid == pid) {
			*origin = origins_at(origins, i)->origin;
			path_get(&origin->root);
			err = 0;
		}
	}
	spin_unlock(&origins->lock);
	return err;
}

void sep_origins_forget(struct sep_origins *origins, u64 ended_before_ns)
{
	spin_lock(&origins->lock);
	if (origins->dropped_ns && origins->dropped_ns < ended_before_ns) {
		bitmap_zero(origins->dropped, MARKS);
		origins->dropped_ns = 0;
	}
	while (origins->count && origins_at(origins, 0)->time_ns < ended_before_ns) {
		struct path root = origins_at(origins, 0)->origin.root;

		origins->first = (origins->first + 1) % MAX_ENDED;
		origins->count--;
		spin_unlock(&origins->lock);
		sep_deferred_put(&root);
		spin_lock(&origins->lock);
	}
	spin_unlock(&origins->lock);
}

struct sep_origins *sep_origins_create(struct sep_view *view)
{
	struct sep_origins *origins = kvzalloc(sizeof(*origins), GFP_KERNEL_ACCOUNT);

	if (!origins)
		return NULL;
	origins->view = view;
	spin_lock_init(&origins->lock);
	return origins;
}

void sep_origins_destroy(struct sep_origins *origins)
{
	if (origins)
		sep_origins_forget(origins, U64_MAX);
	kvfree(origins);
}
