/* SPDX-License-Identifier: MIT */
/* perf follows threads, not processes: this finds each thread of some processes once. */
#ifndef SEP_COLLECT_PERF_ATTACH_H
#define SEP_COLLECT_PERF_ATTACH_H

#include <sys/types.h>

#include "util/error.h"

struct perf_attacher {
	void *context;
	/* ESRCH means that the thread has ended, which is no failure. */
	struct error *(*attach)(void *context, pid_t tid);
	void (*detach_all)(void *context);
};

/* *missed is set if threads kept beginning meanwhile, and some may have no events. */
struct error *perf_attach(const pid_t *pids, size_t count, const struct perf_attacher *attacher,
			  bool *missed);

#endif
