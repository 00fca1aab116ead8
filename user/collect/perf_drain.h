/* SPDX-License-Identifier: MIT */
/* From perf's sample rings to a sink's samples and gaps. */
#ifndef SEP_COLLECT_PERF_DRAIN_H
#define SEP_COLLECT_PERF_DRAIN_H

#include "collect/perf_session.h"
#include "symbols/kallsyms.h"

/*
 * With until_ns at UINT64_MAX, this also ends the loss or throttle that is still open. kallsyms,
 * which may be NULL, tells which kernel stacks are cut.
 */
void perf_drain_samples(const struct perf_session *session, struct perf_sample_ring *samples,
			const struct kallsyms *kallsyms, uint64_t until_ns,
			struct source_sink *sink);

#endif
