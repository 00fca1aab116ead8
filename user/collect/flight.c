// SPDX-License-Identifier: MIT
#include "collect/flight.h"

#include <string.h>

/* What is kept is longer than what was asked for by up to one slice. */
#define SLICES 16

static void block_keep(void *context, const struct trace_block *block)
{
	struct flight *flight = context;
	struct slice *slice = flight_open_slice(flight);
	struct trace_block kept = *block;

	kept.payload = memcpy(xcalloc(1, block->size), block->payload, block->size);
	vec_push(&slice->blocks, kept);
	slice->bytes += sizeof(kept) + block->size;
	flight->bytes += sizeof(kept) + block->size;
}

static void slice_free(struct slice *slice)
{
	vec_for_each(block, &slice->blocks)
		free(block->payload);
	vec_free(&slice->blocks);
	u64map_free(&slice->topics);
	ledger_free(&slice->start);
}

bool flight_wants_slice(const struct flight *flight, uint64_t now_ns)
{
	const struct slice *slice = flight_open_slice(flight);

	return now_ns - slice->start.time_ns >= MAX(flight->keep_ns / SLICES, 50 * NS_PER_MS) ||
	       slice->bytes >= flight->max_bytes / SLICES;
}

void flight_slice(struct flight *flight, const struct ledger *start)
{
	vec_push(&flight->slices, (struct slice){ .start = *start });
}

void flight_trim(struct flight *flight, uint64_t now_ns)
{
	while (flight->slices.count > 1) {
		struct slice *slices = flight->slices.items;
		bool is_old = now_ns - slices[1].start.time_ns >= flight->keep_ns;

		/* The open slice may be empty, so the one before it stays whatever its size. */
		if (!is_old && (flight->bytes <= flight->max_bytes || flight->slices.count == 2))
			break;
		flight->was_short = !is_old;
		flight->bytes -= slices->bytes;
		slice_free(slices);
		memmove(slices, slices + 1, --flight->slices.count * sizeof(*slices));
	}
}

void flight_init(struct flight *flight, uint64_t keep_ns, uint64_t max_bytes,
		 struct trace_writer *writer)
{
	*flight = (struct flight){ .keep_ns = keep_ns, .max_bytes = max_bytes };
	flight_slice(flight, &(struct ledger){ 0 });
	trace_writer_divert(writer, block_keep, flight);
}

void flight_free(struct flight *flight)
{
	vec_for_each(slice, &flight->slices)
		slice_free(slice);
	vec_free(&flight->slices);
}
