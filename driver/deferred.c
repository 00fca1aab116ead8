// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module's work queues. Whoever drops the last reference to a dead container's mount shuts its
 * file system down, which can mean seconds of writing. The collector has rings to drain meanwhile.
 */
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/wait.h>

#include "deferred.h"

#define SETTLE_TIMEOUT HZ

struct deferred_path {
	struct work_struct work;
	struct path path;
};

static struct workqueue_struct *timed_queue, *path_queue;
static atomic_t paths_pending;
static DECLARE_WAIT_QUEUE_HEAD(paths_settled);

int sep_deferred_init(void)
{
	timed_queue = alloc_workqueue("sep", WQ_UNBOUND, 0);
	if (!timed_queue)
		return -ENOMEM;
	path_queue = alloc_workqueue("sep_paths", WQ_UNBOUND, 0);
	if (path_queue)
		return 0;
	destroy_workqueue(timed_queue);
	return -ENOMEM;
}

void sep_deferred_exit(void)
{
	destroy_workqueue(path_queue);
	destroy_workqueue(timed_queue);
}

void sep_deferred_queue(struct delayed_work *work, unsigned long delay)
{
	queue_delayed_work(timed_queue, work, delay);
}

static void deferred_path_put(struct work_struct *work)
{
	struct deferred_path *deferred = container_of(work, struct deferred_path, work);

	path_put(&deferred->path);
	kfree(deferred);
	if (atomic_dec_and_test(&paths_pending))
		wake_up_all(&paths_settled);
}

void sep_deferred_put(const struct path *path)
{
	struct deferred_path *deferred = kmalloc(sizeof(*deferred), GFP_KERNEL_ACCOUNT);

	if (!deferred) {
		path_put(path);
		return;
	}
	deferred->path = *path;
	INIT_WORK(&deferred->work, deferred_path_put);
	atomic_inc(&paths_pending);
	queue_work(path_queue, &deferred->work);
}

void sep_deferred_settle(void)
{
	wait_event_timeout(paths_settled, !atomic_read(&paths_pending), SETTLE_TIMEOUT);
}
