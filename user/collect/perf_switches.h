/* SPDX-License-Identifier: MIT */
/* From perf's switch rings to a sink's switches and their losses. */
#ifndef SEP_COLLECT_PERF_SWITCHES_H
#define SEP_COLLECT_PERF_SWITCHES_H

#include "collect/perf_kernel.h"
#include "collect/perf_session.h"

void perf_drain_switches(const struct perf_switch_plan *plan, struct perf_switch_ring *switches,
			 const struct perf_kernel *kernel, uint64_t until_ns,
			 struct source_sink *sink);

#endif
