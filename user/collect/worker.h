/* SPDX-License-Identifier: MIT */
/* A thread for slow work, which must not hold up the rings. Every call is the collector's. */
#ifndef SEP_COLLECT_WORKER_H
#define SEP_COLLECT_WORKER_H

#include <sys/queue.h>

#include "util/base.h"

/* Patience is counted in waits of this length, since the clock also runs while we are stopped. */
#define WORKER_POLL_NS (20 * NS_PER_MS)
/* After so many in which a job got no CPU time, it is taken to be blocked for good. */
#define WORKER_BLOCKED_POLLS (15 * NS_PER_S / WORKER_POLL_NS)

/* A member of the caller's own structure, which the caller leaves alone until it is finished. */
struct job {
	void (*run)(struct job *job); /* on the worker's thread */
	void (*finish)(struct job *job); /* then on the collector's; it may submit jobs */
	bool urgent; /* runs before the waiting jobs that are not */
	STAILQ_ENTRY(job) link;
};

struct worker;

/* The thread starts with the first job. If there can be none, jobs run as they are submitted. */
struct worker *worker_create(const char *name);
/* Waits for every job, and finishes it. */
void worker_destroy(struct worker *worker);

void worker_submit(struct worker *worker, struct job *job);
/*
 * Finishes the jobs that have run, and waits for the others until a time on CLOCK_MONOTONIC: 0 for
 * no waiting, UINT64_MAX for no limit. True if any is left.
 */
bool worker_collect(struct worker *worker, uint64_t deadline_ns);
/* Finishes every job, unless one is blocked: then false, and the worker must not be destroyed. */
bool worker_settle(struct worker *worker);
/* Whether a job is still to be finished. */
bool worker_is_busy(const struct worker *worker);
/* The thread's CPU time, which stands still while a job is blocked. */
uint64_t worker_cpu_ns(const struct worker *worker);

/* The errno of the first pthread_create that failed for any worker, or 0. */
int worker_start_failure(void);

#endif
