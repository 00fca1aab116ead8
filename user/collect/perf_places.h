/* SPDX-License-Identifier: MIT */
/* Each thread's inner ids and cgroup: from /proc while it lives, and from its samples. */
#ifndef SEP_COLLECT_PERF_PLACES_H
#define SEP_COLLECT_PERF_PLACES_H

#include <pthread.h>

#include "collect/perf_cgroups.h"
#include "collect/perf_session.h"

struct perf_places {
	struct perf_cgroups cgroups;
	struct u64map threads;
	uint64_t forgot_ns;
};

/* Each takes an event that has been handed over. A path in what follows lasts as the table does. */
void perf_places_fork(struct perf_places *places, const struct task_event *fork,
		      struct source_sink *sink);
void perf_places_exec(struct perf_places *places, const struct task_event *exec,
		      struct source_sink *sink);
void perf_places_listed(struct perf_places *places, const struct task_event *process);

/* The process that made this one, or 0. */
uint32_t perf_places_parent(const struct perf_places *places, uint32_t pid);

/*
 * Looks ahead at the samples in the rings, and hands over the places of their threads. It takes
 * the lock, which is that of places, for one thread at a time.
 */
void perf_places_report(struct perf_places *places, pthread_mutex_t *lock,
			const struct perf_session *session, struct source_sink *sink);

/* Forgets the threads that have not been heard of since then. */
void perf_places_forget(struct perf_places *places, uint64_t since_ns);
void perf_places_free(struct perf_places *places);

#endif
