/* SPDX-License-Identifier: GPL-2.0-only */
/* One gate, for all sessions, before the calls that interrupt other CPUs at a user's wish. */
#ifndef SEP_COUNT_GATE_H
#define SEP_COUNT_GATE_H

#include <linux/ktime.h>

/*
 * Waits for its turn; -EINTR if the task is killed. Touch no user memory before leaving: a fault
 * can take as long as its owner likes.
 */
int sep_gate_enter(void);
void sep_gate_leave(void);

/* For work that must not wait. The next to enter waits for it instead. */
void sep_gate_charge(ktime_t began);

#endif
