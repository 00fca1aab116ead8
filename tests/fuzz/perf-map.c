// SPDX-License-Identifier: MIT
#include "jit.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return runtime_fuzz(perf_map_parse, data, size);
}
