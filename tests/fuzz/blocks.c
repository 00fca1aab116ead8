// SPDX-License-Identifier: MIT
/* A trace's bytes as they are: the headers, and the search for blocks after damage. */
#include "fuzz.h"
#include "trace/reader.h"

static void on_damage(void *context, const struct trace_damage *damage)
{
	uint64_t *damaged_until = context;

	assert(damage->offset >= *damaged_until);
	*damaged_until = damage->offset + damage->size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP_CLOSE int fd = fuzz_file(data, size);
	uint64_t damaged_until = 0;
	struct trace_visitor visitor = { .context = &damaged_until, .damage = on_damage };
	struct trace_extent extent;

	if (fuzz_passed(trace_read(fd, "input", &visitor, 1, &extent)))
		assert(damaged_until <= size && extent.bytes <= size && extent.seam.offset <= size);
	return 0;
}
