/* SPDX-License-Identifier: MIT */
/* One of perf's ring buffers. */
#ifndef SEP_COLLECT_PERF_RING_H
#define SEP_COLLECT_PERF_RING_H

#include <linux/perf_event.h>

#include "util/base.h"

/* A record's size has 16 bits. */
#define PERF_RING_RECORD_MAX (1U << 16)

struct perf_ring {
	int fd; /* of the event that owns it, or -1 */
	struct perf_event_mmap_page *control;
	const char *data;
	size_t size;
	uint64_t head, tail;
};

/* Where a record that wraps around the end is put together. */
struct perf_scratch {
	uint64_t words[PERF_RING_RECORD_MAX / sizeof(uint64_t)];
};

struct perf_lost_record {
	struct perf_event_header header;
	uint64_t id, count;
};

/*
 * A word, counted from the record's end. Every record but a sample ends with its time, and in a
 * sample ring then with an id. A sample ends with its cgroup's id, where that was asked for.
 */
static inline uint64_t perf_record_word(const struct perf_event_header *record, size_t index)
{
	return ((const uint64_t *)record)[record->size / sizeof(uint64_t) - 1 - index];
}

/* Maps size bytes for the ring's descriptor. Returns 0 or an errno. */
int perf_ring_map(struct perf_ring *ring, size_t size);
void perf_ring_close(struct perf_ring *ring);

const struct perf_event_header *perf_ring_unwrap(struct perf_ring *ring,
						 struct perf_scratch *scratch);

/* Looks how far the kernel has written. */
static inline void perf_ring_begin(struct perf_ring *ring)
{
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

/* The record at the tail, or NULL. Add its size to the tail to consume it. */
static inline const struct perf_event_header *perf_ring_peek(struct perf_ring *ring,
							     struct perf_scratch *scratch)
{
	size_t offset = ring->tail & (ring->size - 1);
	const struct perf_event_header *record = (const void *)(ring->data + offset);

	if (ring->tail >= ring->head)
		return NULL;
	if (record->size && offset + record->size <= ring->size)
		return record;
	return perf_ring_unwrap(ring, scratch);
}

/* Gives the consumed records' room back to the kernel. */
static inline void perf_ring_end(struct perf_ring *ring)
{
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_SEQ_CST);
}

#endif
