/* SPDX-License-Identifier: MIT */
/* Remembers the blocks of names that were read, so that their copies bring only what was lost. */
#ifndef SEP_TRACE_NAMES_LOG_H
#define SEP_TRACE_NAMES_LOG_H

#include "trace/cursor.h"
#include "util/u64map.h"

/* All zeros is an empty one. A block is known by its checksum, which its copy shares. */
struct names_log {
	struct u64map blocks; /* 1 once the copies have come as far as the block, else 0 */
	/* The last block to state the session, and each event, metric and module. */
	struct u64map statements;
	uint64_t jit_records;
};

/* For a copy. False if its original was read. */
bool names_log_lacks(struct names_log *log, uint64_t checksum);
/* Takes a sound body, and removes from a copy what a later block has replaced. */
void names_log_add(struct names_log *log, uint64_t checksum, bool is_copy, struct buffer *body);
void names_log_free(struct names_log *log);

#endif
