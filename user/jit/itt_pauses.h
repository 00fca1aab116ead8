/* SPDX-License-Identifier: MIT */
/* The times for which the workload asked that no sample be kept. The latest request counts. */
#ifndef SEP_JIT_ITT_PAUSES_H
#define SEP_JIT_ITT_PAUSES_H

#include "collect/source.h"
#include "trace/writer.h"
#include "util/vec.h"

struct itt_request {
	uint64_t time_ns;
	bool pause;
};

struct itt_pause {
	uint64_t start_ns, end_ns; /* UINT64_MAX while it lasts */
	uint64_t stored_ns; /* the trace has it up to then */
};

/* All zeros is none. */
struct itt_pauses {
	VEC(struct itt_request) requests; /* in any order, until the next advance */
	VEC(struct itt_pause) recent; /* in order */
	uint64_t watermark_ns;
};

/* Applies the requests, and stores the gaps. With last, an open pause ends at the watermark. */
void itt_pauses_advance(struct itt_pauses *pauses, uint64_t watermark_ns, bool last,
			struct trace_writer *writer);
/* As jit_split_paused(). */
size_t itt_pauses_split(const struct itt_pauses *pauses, const struct source_sample *samples,
			size_t count, bool *paused);
void itt_pauses_free(struct itt_pauses *pauses);

#endif
