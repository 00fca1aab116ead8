/* SPDX-License-Identifier: MIT */
/* Lets samples into a trace only while it can still be finished within a size. */
#ifndef SEP_COLLECT_CAP_H
#define SEP_COLLECT_CAP_H

#include "trace/writer.h"

/* All zeros is none, on which only cap_is_reached() may be called. */
struct cap {
	struct trace_writer *writer;
	uint64_t budget; /* bytes, without those that are held back for the end */
	uint64_t sample_bytes; /* more than a sample takes */
	uint64_t unflushed; /* samples; the caller zeroes it at a flush */
	bool full;
};

/* What a sample may have besides its address. */
struct cap_parts {
	bool stack, access, branches;
};

void cap_init(struct cap *cap, struct trace_writer *writer, uint64_t max_bytes, size_t cpu_count,
	      struct cap_parts parts);
/* How many of count samples may be written now. 0 is for good. It may flush. */
size_t cap_admit(struct cap *cap, size_t count);
bool cap_is_reached(const struct cap *cap);

#endif
