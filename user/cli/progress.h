/* SPDX-License-Identifier: MIT */
/* A bar on the terminal, for a reading that takes long. */
#ifndef SEP_CLI_PROGRESS_H
#define SEP_CLI_PROGRESS_H

#include "trace/reader.h"

/* Set the first two members, and leave the rest zero. */
struct progress {
	const struct trace_extent *extent; /* of the reading */
	uint64_t total_bytes; /* 0 if unknown */
	uint64_t samples, due_ns;
	bool is_shown;
};

struct trace_visitor progress_visitor(struct progress *progress);
void progress_hide(const struct progress *progress);

#endif
