/* SPDX-License-Identifier: MIT */
/* From perf's records to a sink's samples, gaps and task events. */
#ifndef SEP_COLLECT_PERF_DRAIN_H
#define SEP_COLLECT_PERF_DRAIN_H

#include "collect/perf_files.h"
#include "collect/perf_session.h"

void perf_drain_tasks(struct perf_task_ring *tasks, struct perf_files *files,
		      struct source_sink *sink);

/* With until_ns at UINT64_MAX, this also ends the loss or throttle that is still open. */
void perf_drain_samples(const struct perf_session *session, struct perf_sample_ring *samples,
			uint64_t until_ns, struct source_sink *sink);

#endif
