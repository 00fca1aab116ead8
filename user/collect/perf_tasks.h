/* SPDX-License-Identifier: MIT */
/* From perf's task rings to task events, and to what must be had while a task still lives. */
#ifndef SEP_COLLECT_PERF_TASKS_H
#define SEP_COLLECT_PERF_TASKS_H

#include "collect/perf_bpf.h"
#include "collect/perf_jit.h"
#include "collect/perf_places.h"

struct perf_tracked {
	struct perf_files files; /* has a lock of its own; the others are under the watcher's */
	struct perf_places places;
	struct perf_jit jit;
	struct perf_bpf bpf;
};

/* Drops what lost records may have made wrong. */
void perf_tracked_forget(struct perf_tracked *tracked);

void perf_tasks_drain(struct perf_task_ring *tasks, struct perf_tracked *tracked,
		      struct source_sink *sink);

#endif
