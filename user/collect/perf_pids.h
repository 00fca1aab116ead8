/* SPDX-License-Identifier: MIT */
/*
 * What /proc says of one task. Ids are those of our own pid namespace, as perf gives them, also
 * where /proc was mounted in an outer one.
 */
#ifndef SEP_COLLECT_PERF_PIDS_H
#define SEP_COLLECT_PERF_PIDS_H

#include <sys/types.h>

#include "util/u64map.h"

struct perf_task_ids {
	uint32_t inner_pid, inner_tid;
	bool is_nested; /* its pid namespace is below ours */
	uid_t user, file_user; /* effective, and the owner of the files that it makes */
};

struct perf_task_state {
	uint64_t start_boot_ns; /* on CLOCK_BOOTTIME, rounded down */
	bool is_exiting;
};

/* A task's folder, which never comes to stand for another task; or -errno. */
int perf_pid_open(uint32_t tid);

/*
 * Adds our ids of the tasks in a folder of numbers ("/proc", or "task" in a task's folder) as keys,
 * with the numbers as values. Returns 0 or an errno.
 */
int perf_pids_list(int at, const char *name, struct u64map *ids);

/* The whole of a small file in a folder, or NULL. The caller frees it. */
char *perf_pid_read(int folder, const char *name);

/* False if the task has gone. */
bool perf_pid_ids(int folder, struct perf_task_ids *ids);
bool perf_pid_state(int folder, struct perf_task_state *state);
/* Where brk() began to give the process memory; 0 if that cannot be known. */
uint64_t perf_pid_heap_start(uint32_t pid);

/* Opens a path with O_PATH as the task sees it, never leaving its root. Or returns -errno. */
int perf_pid_open_path(int folder, const char *path);

#endif
