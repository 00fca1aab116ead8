/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_ORIGINS_H
#define SEP_ORIGINS_H

#include <linux/path.h>
#include <linux/sched.h>

#include "view.h"

/* What it takes to find and judge the files that a process writes for profilers. */
struct sep_process_origin {
	struct path root;
	kuid_t user;
	pid_t inner_pid;
	u64 start_ns; /* on CLOCK_BOOTTIME */
};

/* The origins of processes that made code at run time, kept for a moment after their end. */
struct sep_origins;

struct sep_origins *sep_origins_create(struct sep_view *view);
void sep_origins_destroy(struct sep_origins *origins);

/* The process has executable memory without a file. Never sleeps. */
void sep_origins_mark(struct sep_origins *origins, pid_t pid);

/* A new process has its parent's memory, and an exec leaves none of it. Neither sleeps. */
void sep_origins_note_fork(struct sep_origins *origins, pid_t parent, pid_t child);
void sep_origins_note_exec(struct sep_origins *origins);

/* The last thread of the running process is ending. Never sleeps. */
void sep_origins_note_exit(struct sep_origins *origins);

/*
 * Of a live process in view, or else of the last to end with that id. The caller puts the root.
 * -ENOBUFS: there was no room to keep it.
 */
int sep_origins_find(struct sep_origins *origins, u32 pid, struct sep_process_origin *origin);

void sep_origins_forget(struct sep_origins *origins, u64 ended_before_ns);

#endif
