/* SPDX-License-Identifier: MIT */
/*
 * Which addresses have more than one record of JIT code. If damage takes one of them, another would
 * name code that it does not describe, so the end block lists them.
 */
#ifndef SEP_TRACE_JIT_REUSE_H
#define SEP_TRACE_JIT_REUSE_H

#include "trace/cursor.h"
#include "trace/reader.h"
#include "util/u64map.h"

/* All zeros is an empty one. */
struct jit_reuse {
	struct u64map processes;
	uint64_t records;
	bool began_late; /* it has not seen all of the trace, and so can vouch for nothing */
	size_t spans; /* that are remembered, in all processes */
};

void jit_reuse_add(struct jit_reuse *reuse, const struct trace_jit_code *code);
/* Appends the record, if there was any code, and forgets that code. */
void jit_reuse_move(struct jit_reuse *reuse, struct buffer *out);
void jit_reuse_free(struct jit_reuse *reuse);

/* For a trace that lost blocks, and gave so many records. end is its end block's body, or empty. */
void jit_doubts_visit(struct cursor end, uint64_t records, const struct trace_visitor *visitor);

#endif
