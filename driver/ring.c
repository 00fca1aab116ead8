// SPDX-License-Identifier: GPL-2.0-only
/* The writer's side of a ring's protocol. tests/unit/ring.c also runs it against a reader. */
#include "ring.h"

void sep_ring_init(struct sep_ring *ring, u32 size)
{
	ring->size = size;
	ring->mask = size - 1;
	ring->woken_tail = U64_MAX;
	ring->loss.header.type = SEP_RECORD_LOST;
	ring->loss.header.size = sizeof(ring->loss);
}

static u64 ring_tail(const struct sep_ring *ring)
{
	/* Pairs with the collector's release: bytes before tail are free. */
	return smp_load_acquire(&ring->control->tail);
}

static u32 ring_bytes_to_end(const struct sep_ring *ring)
{
	return ring->size - (ring->head & ring->mask);
}

/* Unbroken room for size bytes at the head, after padding out the end if need be; or NULL. */
static void *ring_make_room(struct sep_ring *ring, u64 tail, u32 size)
{
	u32 to_end = ring_bytes_to_end(ring);
	u32 padding = size > to_end ? to_end : 0;
	u64 used = ring->head - tail;

	if (used > ring->size || padding + size > ring->size - used)
		return NULL;
	if (padding) {
		struct sep_record *pad = ring->data + ring->size - padding;

		*pad = (struct sep_record){ .type = SEP_RECORD_PAD, .size = padding };
		sep_ring_commit(ring, padding);
	}
	return sep_ring_at_head(ring);
}

static bool ring_write_gap(struct sep_ring *ring, u64 tail, const struct sep_gap *gap)
{
	struct sep_gap *record = ring_make_room(ring, tail, sizeof(*record));

	if (!record)
		return false;
	*record = *gap;
	sep_ring_commit(ring, sizeof(*record));
	return true;
}

/* Nothing may be written after a loss until the loss itself has been. */
static bool ring_report_loss(struct sep_ring *ring, u64 tail)
{
	if (!ring->loss.count)
		return true;
	if (!ring_write_gap(ring, tail, &ring->loss))
		return false;
	ring->loss.count = 0;
	/* A reader that sees the zero also sees the record that took its place. */
	smp_store_release(&ring->control->lost_since_ns, 0);
	return true;
}

void sep_ring_count_loss(struct sep_ring *ring, u64 now_ns)
{
	if (!ring->loss.count++) {
		ring->loss.time_ns = now_ns;
		WRITE_ONCE(ring->control->lost_since_ns, now_ns);
	}
	ring->loss.end_ns = now_ns;
	WRITE_ONCE(ring->control->lost, ++ring->lost);
	ring->limit = 0;
}

void *sep_ring_reserve_slowly(struct sep_ring *ring, u32 size, u64 now_ns)
{
	u64 tail = ring_tail(ring);
	void *record = ring_report_loss(ring, tail) ? ring_make_room(ring, tail, size) : NULL;
	u64 used = ring->head - tail;
	bool past_half = !record || used + size > ring->size / 2;

	if (past_half && ring->woken_tail != tail) {
		ring->woken_tail = tail;
		irq_work_queue(&ring->wake);
	}
	if (!record) {
		sep_ring_count_loss(ring, now_ns);
		return NULL;
	}
	ring->limit = ring->head + min_t(u64, ring_bytes_to_end(ring),
					 (past_half ? ring->size : ring->size / 2) - used);
	return record;
}

bool sep_ring_note(struct sep_ring *ring, const struct sep_gap *gap)
{
	u64 tail = ring_tail(ring);

	return ring_report_loss(ring, tail) && ring_write_gap(ring, tail, gap);
}

void sep_ring_flush(struct sep_ring *ring)
{
	ring_report_loss(ring, ring_tail(ring));
}

bool sep_ring_is_nearly_full(const struct sep_ring *ring)
{
	return ring->head - ring_tail(ring) > ring->size - ring->size / 4;
}

/* A lower mark than the wake-up's, which comes before the record that crosses it is committed. */
bool sep_ring_is_filling(const struct sep_ring *ring)
{
	return READ_ONCE(ring->head) - ring_tail(ring) >= ring->size / 4;
}
