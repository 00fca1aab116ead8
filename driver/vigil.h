/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_VIGIL_H
#define SEP_VIGIL_H

#include <linux/workqueue.h>

/*
 * Watches for a process that was told to end and cannot, and for a lockdown of the kernel. Zeros
 * are one that has not begun.
 */
struct sep_vigil {
	struct delayed_work work;
	struct pid *process;
	bool was_dying;
	void (*on_stuck)(struct sep_vigil *vigil);
};

/* Over the running process. on_stuck is called at most once, and may sleep. */
void sep_vigil_begin(struct sep_vigil *vigil, void (*on_stuck)(struct sep_vigil *vigil));

/* Waits for an on_stuck that is running. */
void sep_vigil_end(struct sep_vigil *vigil);

#endif
