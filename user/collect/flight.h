/* SPDX-License-Identifier: MIT */
/* A flight recorder's memory: the latest blocks of a trace, in slices that go as they age. */
#ifndef SEP_COLLECT_FLIGHT_H
#define SEP_COLLECT_FLIGHT_H

#include "collect/ledger.h"
#include "util/u64map.h"

struct slice {
	struct ledger start;
	VEC(struct trace_block) blocks; /* without names */
	struct u64map topics; /* of the names that the blocks need */
	uint64_t bytes;
};

struct flight {
	uint64_t keep_ns, max_bytes;
	VEC(struct slice) slices; /* the oldest first; the last is open */
	uint64_t bytes;
	bool was_short; /* the last slice to go went for its size, and not its age */
};

/* Takes every block that writer makes from now on. */
void flight_init(struct flight *flight, uint64_t keep_ns, uint64_t max_bytes,
		 struct trace_writer *writer);
void flight_free(struct flight *flight);

static inline struct slice *flight_open_slice(const struct flight *flight)
{
	return &flight->slices.items[flight->slices.count - 1];
}

bool flight_wants_slice(const struct flight *flight, uint64_t now_ns);
/* After a flush: opens a slice, which takes over start. */
void flight_slice(struct flight *flight, const struct ledger *start);
/* Drops the slices that are too old at this time, or too many. */
void flight_trim(struct flight *flight, uint64_t now_ns);

#endif
