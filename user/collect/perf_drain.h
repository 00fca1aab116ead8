/* SPDX-License-Identifier: MIT */
/* From perf's sample rings to a sink's samples and gaps. */
#ifndef SEP_COLLECT_PERF_DRAIN_H
#define SEP_COLLECT_PERF_DRAIN_H

#include "collect/perf_kernel.h"
#include "collect/perf_session.h"

/*
 * With until_ns at UINT64_MAX, this also ends the loss or throttle that is still open. The kernel's
 * symbols tell which of its stacks are cut. Any call of the sink may replace them.
 */
void perf_drain_samples(const struct perf_session *session, struct perf_sample_ring *samples,
			const struct perf_kernel *kernel, uint64_t until_ns,
			struct source_sink *sink);

/* Of a sample at ip in the kernel. kallsyms may be NULL. */
bool perf_kernel_stack_is_cut(const struct kallsyms *kallsyms, uint64_t ip,
			      const struct source_stack *stack);

#endif
