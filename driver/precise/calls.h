/* SPDX-License-Identifier: GPL-2.0-only */
/* The call stacks of the threads that are off their CPUs. Safe under a run queue's lock. */
#ifndef SEP_PRECISE_CALLS_H
#define SEP_PRECISE_CALLS_H

#include "branches.h"

struct sep_calls;

struct sep_calls *sep_calls_create(void);
void sep_calls_destroy(struct sep_calls *calls);

/* As the task leaves its CPU. This may push out another's. */
void sep_calls_keep(struct sep_calls *calls, const struct task_struct *task,
		    const struct sep_lbr_entry *entries, u32 count);

/* As it comes onto one. Gives none unless they were kept when it last ran. */
u32 sep_calls_fetch(struct sep_calls *calls, const struct task_struct *task,
		    struct sep_lbr_entry *entries);

#endif
