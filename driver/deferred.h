/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_DEFERRED_H
#define SEP_DEFERRED_H

#include <linux/path.h>
#include <linux/workqueue.h>

int sep_deferred_init(void);
/* Waits for all that was deferred. */
void sep_deferred_exit(void);

/* Runs it on a CPU that is not isolated, and never behind a path that is being put. */
void sep_deferred_queue(struct delayed_work *work, unsigned long delay);

/* path_put(), for what may be the last reference to a mount or to a deleted file. May sleep. */
void sep_deferred_put(const struct path *path);

/* Waits for those, but only a moment: enough for the mounts that someone can still unmount. */
void sep_deferred_settle(void);

#endif
