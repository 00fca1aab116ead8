/* SPDX-License-Identifier: MIT */
/* Pairs the beginnings and ends of one process's named tasks, and stores them. */
#ifndef SEP_JIT_ITT_TASKS_H
#define SEP_JIT_ITT_TASKS_H

#include "jit/context.h"
#include "jit/itt_channel.h"

#define ITT_MAX_TASKS 4000000 /* in a trace */
#define ITT_MAX_DEPTH 256

struct itt_tasks {
	struct jit_context *context;
	uint32_t pid, inner_pid;
	struct u64map threads; /* by inner id */
};

/* The name is terminated. */
void itt_tasks_take(struct itt_tasks *tasks, const struct itt_record *record, const char *name);
/* Stores the open tasks as ending at end_ns; for 0, at their thread's last record. */
void itt_tasks_end(struct itt_tasks *tasks, uint64_t end_ns);

#endif
