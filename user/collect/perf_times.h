/* SPDX-License-Identifier: MIT */
/* For how long each event of a session should have been on a counter, and was. */
#ifndef SEP_COLLECT_PERF_TIMES_H
#define SEP_COLLECT_PERF_TIMES_H

#include "collect/perf_session.h"

/* Whether a thread's events may have to wait for each other. */
bool perf_times_need_presences(const struct perf_session *session);
/* Whether its running time says how long its target was on a sampled CPU. */
bool perf_times_is_reference(const struct perf_session *session,
			     const struct perf_counter *counter);
/* From the counters' latest readings. */
void perf_times_sum(const struct perf_session *session, struct source_times *times);

#endif
