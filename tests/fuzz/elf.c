// SPDX-License-Identifier: MIT
/* A mapped file: its identity, functions, PLT and lines. */
#include "fuzz.h"
#include "symbols/binary.h"

#define OFFSET_STEP 16

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct elf_reader reader = elf_reader_of_memory(data, size);
	CLEANUP_IMAGE struct elf_image image = { 0 };
	struct trace_line lines[TRACE_MAX_INLINED];
	struct elf_identity identity;
	struct binary *binary;

	if (!fuzz_passed(elf_image_open(&image, &reader)) ||
	    !fuzz_passed(elf_image_identify(&image, &identity)) ||
	    !fuzz_passed(binary_open(&image, "", &identity, NULL, &binary)))
		return 0;
	for (uint64_t offset = 0; offset < size; offset += OFFSET_STEP) {
		const struct elf_symbol *function = binary_function(binary, offset);
		uint32_t count;

		if (!function)
			continue;
		assert(function->start <= offset && offset < function->end && function->name);
		count = binary_lines(binary, offset, lines);
		assert(count <= TRACE_MAX_INLINED);
	}
	binary_destroy(binary);
	return 0;
}
