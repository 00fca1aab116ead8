/* SPDX-License-Identifier: MIT */
/*
 * The kernel ends a CPU's machine-wide events for good when it goes offline, as all but one do in
 * a suspend. This opens them again. The events of a task last, and need none of it.
 */
#ifndef SEP_COLLECT_PERF_HOTPLUG_H
#define SEP_COLLECT_PERF_HOTPLUG_H

#include "collect/perf_session.h"

struct perf_cpu_state {
	uint32_t cpu;
	const struct perf_sample_ring *samples; /* NULL unless all its tasks are sampled */
	bool is_alive;
	size_t witness; /* while alive: a counter whose time stands still once it has been ended */
	uint64_t alive_ns, enabled_ns; /* when it was last read, and its time then */
	uint64_t unsampled_ns, untracked_ns; /* while not alive: since when, as yet unreported */
};

/* All zeros until it is started. */
struct perf_hotplug {
	VEC(struct perf_cpu_state) cpus;
	uint64_t next_look_ns, next_try_ns;
	size_t dead_count;
};

void perf_hotplug_start(struct perf_hotplug *hotplug, struct perf_session *session);
/* Hands over the gaps. True after a loss, for the time in which a CPU may have run tasks unseen. */
bool perf_hotplug_step(struct perf_hotplug *hotplug, struct perf_session *session,
		       struct source_sink *sink);
/* Call it just before the session stops. The next step is the last. */
void perf_hotplug_stop(struct perf_hotplug *hotplug, struct perf_session *session);

#endif
