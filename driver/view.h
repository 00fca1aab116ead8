/* SPDX-License-Identifier: GPL-2.0-only */
/* Which tasks a confined session is told of. Others have a NULL view. Only creating it sleeps. */
#ifndef SEP_VIEW_H
#define SEP_VIEW_H

#include "opener.h"

struct sep_view;

struct sep_view *sep_view_create(const struct sep_opener *opener);
void sep_view_destroy(struct sep_view *view);

/*
 * Whether the session may be told of the task now; if so, its process counts as known from now on.
 * mm is as for sep_opener_owns(). Without one the process must be known already.
 */
bool sep_view_admit(struct sep_view *view, struct task_struct *task, struct mm_struct *mm);

/* The process has ended, is new, or may not be seen any more. True if it was known. */
bool sep_view_forget(struct sep_view *view, pid_t pid);

/* The current task is in an exec, and its new program cannot be judged yet. */
void sep_view_defer_exec(struct sep_view *view);

/* True once after each such exec. */
bool sep_view_take_exec(struct sep_view *view);

/* Whether a live process that may not be seen has this id. */
bool sep_view_hides(const struct sep_view *view, pid_t pid);

#endif
