// SPDX-License-Identifier: MIT
#include "collect/cap.h"

/* Names, lines and stacks come after their samples, so a part of the size is held back. */
#define RESERVE_SHARE 4
#define RESERVE_MAX_BYTES (2U << 20)
#define TOTALS_BYTES 32 /* for each CPU */
#define SAMPLE_BYTES 32
#define STACK_SAMPLE_BYTES 512
#define ACCESS_BYTES 64
#define BRANCHES_BYTES 768

void cap_init(struct cap *cap, struct trace_writer *writer, uint64_t max_bytes, size_t cpu_count,
	      struct cap_parts parts)
{
	uint64_t usable = max_bytes - MIN(cpu_count * TOTALS_BYTES, max_bytes / 2);
	uint64_t reserve = MIN(usable / RESERVE_SHARE, RESERVE_MAX_BYTES);

	*cap = (struct cap){
		.writer = writer,
		.budget = usable - reserve,
		.sample_bytes = (parts.stack ? STACK_SAMPLE_BYTES : SAMPLE_BYTES) +
				(parts.access ? ACCESS_BYTES : 0) +
				(parts.branches ? BRANCHES_BYTES : 0),
	};
	trace_writer_limit(writer, usable - reserve * 3 / 4, usable - reserve * 3 / 8);
}

static uint64_t cap_room(const struct cap *cap)
{
	uint64_t bytes = MIN(trace_writer_bytes(cap->writer), cap->budget);
	uint64_t samples = (cap->budget - bytes) / cap->sample_bytes;

	return samples - MIN(samples, cap->unflushed);
}

size_t cap_admit(struct cap *cap, size_t count)
{
	if (!cap->full && !cap_room(cap)) {
		/* The writer remembers a failure for the next flush. */
		error_destroy(trace_writer_flush(cap->writer));
		cap->unflushed = 0;
		cap->full = !cap_room(cap);
	}
	count = cap->full ? 0 : MIN(count, cap_room(cap));
	cap->unflushed += count;
	return count;
}

bool cap_is_reached(const struct cap *cap)
{
	return cap->writer && (cap->full || trace_writer_bytes(cap->writer) >= cap->budget);
}
