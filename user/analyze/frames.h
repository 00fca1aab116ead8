/* SPDX-License-Identifier: MIT */
/* From addresses to the rows that they count in. The names must be finished. */
#ifndef SEP_ANALYZE_FRAMES_H
#define SEP_ANALYZE_FRAMES_H

#include "analyze/rows.h"

/* The rows of an address: its own, and those of what is inlined into it. */
struct address_rows {
	uint32_t innermost;
	uint32_t chain; /* if there are several: where they all begin in chains, outermost first */
	uint8_t count;
	bool is_inlined; /* whether or not that has rows */
};

/* An address in a file or the kernel, which is the same code in any process and at any time. */
struct known_address {
	uint64_t offset;
	uint32_t module; /* 0 in an empty entry */
	uint8_t event, count;
	bool is_inlined;
	uint32_t innermost, chain;
};

/* For how long an answer holds. */
struct lifetime {
	uint64_t from_ns, until_ns;
};

/* Set the first three members, and leave the rest zero. */
struct frames {
	struct names *names;
	enum profile_by kind; /* by function, line or module */
	bool inlined; /* inlined functions have rows */

	struct row_set set;
	VEC(uint32_t) chains;
	struct u64map chain_by_location;
	VEC(void *) parts; /* what the rows point to */
	uint64_t batch;

	/* It forgets, and grows if it does so often. */
	struct known_address *cache;
	size_t cache_bits, misses;
	uint32_t cached_trace;
	const char *host; /* for new tasks; or NULL */
};

/* Call it before each batch of samples. */
void frames_begin_batch(struct frames *frames);
void frames_free(struct frames *frames);

/* Zeros that last as long as the rows. */
void *frames_allocate(struct frames *frames, size_t size);
/* Gives a row the names of the sample's thread, unless it has those of a later sample. */
void frames_name_task(struct frames *frames, struct profile_row *row,
		      const struct trace_sample *sample);

/* The row of a name in brackets. */
uint32_t frames_mark(struct frames *frames, const char *name, const struct trace_sample *sample);

struct address_rows frames_resolve(struct frames *frames, const struct trace_frame *frame,
				   const struct trace_sample *sample, struct lifetime *lifetime);

static inline struct known_address *frames_slot(const struct frames *frames, uint32_t module,
						uint64_t offset, uint8_t event)
{
	uint64_t key = offset + ((uint64_t)module << 32) + ((uint64_t)event << 24);

	return &frames->cache[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - frames->cache_bits)];
}

/* For a sample that comes soon: a large cache is not in the CPU's own. */
static inline void frames_prefetch(const struct frames *frames, const struct trace_sample *sample)
{
	__builtin_prefetch(frames_slot(frames, sample->mapping->module, trace_sample_offset(sample),
				       sample->event));
}

/* For a frame of the sample. Narrows the lifetime to that of the answer. */
static inline struct address_rows frames_find(struct frames *frames,
					      const struct trace_frame *frame,
					      const struct trace_sample *sample,
					      struct lifetime *lifetime)
{
	uint32_t module = frame->mapping->module;
	uint64_t offset = trace_frame_offset(frame);
	const struct known_address *known = frames_slot(frames, module, offset, sample->event);

	if (known->offset != offset || known->module != module || known->event != sample->event ||
	    !module || frame->mode == TRACE_MODE_GUEST)
		return frames_resolve(frames, frame, sample, lifetime);
	return (struct address_rows){ known->innermost, known->chain, known->count,
				      known->is_inlined };
}

/* Counted from the outermost. */
static inline uint32_t frames_row(const struct frames *frames, struct address_rows rows,
				  uint32_t number)
{
	return rows.count == 1 ? rows.innermost : frames->chains.items[rows.chain + number];
}

#endif
