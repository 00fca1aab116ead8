// SPDX-License-Identifier: MIT
/* The text of -e. */
#include "events.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP_FREE char *text = memcpy(xcalloc(size + 1, 1), data, size);

	events_fuzz(text, &cpus[size % ARRAY_SIZE(cpus)]);
	return 0;
}
