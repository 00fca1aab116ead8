/* SPDX-License-Identifier: MIT */
/*
 * A thread that reads each task record as it comes. perf holds nothing for us: a process's files
 * and place must be taken from /proc before it ends, whatever the collector is busy with.
 */
#ifndef SEP_COLLECT_PERF_WATCHER_H
#define SEP_COLLECT_PERF_WATCHER_H

#include "collect/perf_tasks.h"

struct perf_waiting_event {
	struct task_event event;
	char *path; /* of a mapping */
};

struct perf_waiting_events {
	struct perf_waiting_event *items;
	size_t count, capacity;
};

struct perf_watcher {
	struct perf_session *session;
	pthread_t thread;
	int stop_fd;
	bool is_running;

	pthread_mutex_t lock; /* for the task rings, and the rest */
	struct perf_tracked tracked;
	struct source_sink sink;
	struct perf_waiting_events waiting;
};

/* The watcher starts as zeros. Free it after a failure too. */
struct error *perf_watcher_start(struct perf_watcher *watcher, struct perf_session *session);
void perf_watcher_stop(struct perf_watcher *watcher);
void perf_watcher_free(struct perf_watcher *watcher);

/* Hands over the events of every record that has been written. */
void perf_watcher_hand_over(struct perf_watcher *watcher, struct source_sink *sink);

#endif
