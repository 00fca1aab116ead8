// SPDX-License-Identifier: MIT
#include "collect/perf_ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

int perf_ring_map(struct perf_ring *ring, size_t size)
{
	size_t page = (size_t)getpagesize();
	char *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);

	if (memory == MAP_FAILED)
		return errno;
	ring->control = (struct perf_event_mmap_page *)memory;
	ring->data = memory + page;
	ring->size = size;
	return 0;
}

void perf_ring_close(struct perf_ring *ring)
{
	if (ring->control)
		munmap(ring->control, (size_t)getpagesize() + ring->size);
	close_pointer(&ring->fd);
	*ring = (struct perf_ring){ .fd = -1 };
}

const struct perf_event_header *perf_ring_unwrap(struct perf_ring *ring,
						 struct perf_scratch *scratch)
{
	size_t offset = ring->tail & (ring->size - 1), first = ring->size - offset;
	const struct perf_event_header *record = (const void *)(ring->data + offset);

	/* The kernel writes no such record, and nothing behind one could be trusted. */
	if (!record->size || record->size > ring->size) {
		ring->tail = ring->head;
		return NULL;
	}
	memcpy(scratch, record, first);
	memcpy((char *)scratch + first, ring->data, record->size - first);
	return (const struct perf_event_header *)scratch;
}
