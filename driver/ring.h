/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_RING_H
#define SEP_RING_H

#include <linux/irq_work.h>
#include <linux/mm_types.h>

#include "uapi/sep.h"

/*
 * A ring has one writer at a time, on its own CPU, and so no lock. User space can write to all of
 * its pages; of those only the tail is read, and nonsense there just makes the ring look full.
 */
struct sep_ring {
	void *data;
	struct sep_ring_control *control;
	u64 head;
	u64 limit; /* the head may advance this far with no wrap, wake-up or look at the tail */
	u64 mask; /* size - 1 */
	u32 size;

	u64 lost;
	struct sep_gap loss; /* not yet reported, if its count is nonzero */

	u64 woken_tail;
	struct irq_work wake;
	wait_queue_head_t *readers;

	u32 nr_pages;
	struct page **pages; /* the control page, then the data */
} ____cacheline_aligned;

struct sep_ring *sep_ring_create(unsigned int cpu, u32 size, wait_queue_head_t *readers);
void sep_ring_destroy(struct sep_ring *ring);

void sep_ring_init(struct sep_ring *ring, u32 size);
void *sep_ring_reserve_slowly(struct sep_ring *ring, u32 size, u64 now_ns);

static __always_inline void *sep_ring_at_head(const struct sep_ring *ring)
{
	return ring->data + (ring->head & ring->mask);
}

/* Room for a record, or NULL with the loss counted. Safe in an NMI. */
static __always_inline void *sep_ring_reserve(struct sep_ring *ring, u32 size, u64 now_ns)
{
	if (likely(ring->head + size <= ring->limit))
		return sep_ring_at_head(ring);
	return sep_ring_reserve_slowly(ring, size, now_ns);
}

static __always_inline void sep_ring_advance(struct sep_ring *ring, u64 head)
{
	ring->head = head;
	/* Pairs with the collector's acquire: bytes before head are whole records. */
	smp_store_release(&ring->control->head, head);
}

static __always_inline void sep_ring_commit(struct sep_ring *ring, u32 size)
{
	sep_ring_advance(ring, ring->head + size);
}

/* For a record that could not be written. */
void sep_ring_count_loss(struct sep_ring *ring, u64 now_ns);

/* Writes the record and says so, if there is room. Being no sample, it never counts as lost. */
bool sep_ring_note(struct sep_ring *ring, const struct sep_gap *gap);

/* Once the writer has stopped: reports the last loss, if there is room now. */
void sep_ring_flush(struct sep_ring *ring);

/* For the writer: less than a quarter is free. */
bool sep_ring_is_nearly_full(const struct sep_ring *ring);

bool sep_ring_is_filling(const struct sep_ring *ring);

static inline u32 sep_ring_pages(u32 size)
{
	return 1 + size / PAGE_SIZE;
}

#endif
