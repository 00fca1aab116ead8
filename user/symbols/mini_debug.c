// SPDX-License-Identifier: MIT
#include "symbols/mini_debug.h"

#include <lzma.h>

#define PACKED_MAX (16U << 20)
#define UNPACKED_MAX (64U << 20)
#define DECODER_MEMORY_MAX (128U << 20)

void *mini_debug_unpack(struct elf_image *image, size_t *size)
{
	CLEANUP(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
	CLEANUP_FREE uint8_t *bytes = NULL;
	lzma_ret result = LZMA_OK;
	GElf_Shdr header;

	*size = 0;
	if (!elf_image_section(image, ".gnu_debugdata", &header) ||
	    lzma_stream_decoder(&stream, DECODER_MEMORY_MAX, 0) != LZMA_OK)
		return NULL;
	stream.next_in = (const uint8_t *)elf_image_bytes(image, &header, PACKED_MAX);
	stream.avail_in = stream.next_in ? header.sh_size : 0;
	for (size_t room = 1U << 16; result == LZMA_OK && room <= UNPACKED_MAX; room *= 2) {
		bytes = xreallocarray(bytes, room, 1);
		stream.next_out = bytes + stream.total_out;
		stream.avail_out = room - stream.total_out;
		result = lzma_code(&stream, LZMA_RUN);
	}
	if (result != LZMA_STREAM_END)
		return NULL;
	*size = stream.total_out;
	return TAKE(bytes);
}
