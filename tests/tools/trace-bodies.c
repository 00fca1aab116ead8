// SPDX-License-Identifier: MIT
/* trace-bodies <TRACE: prints each sound block as its marker, a byte for its kind, and its body. */
#include "trace/shelf.h"
#include "util/vec.h"

int main(void)
{
	CLEANUP(block_reader_free) struct block_reader in = { .fd = STDIN_FILENO };
	ZSTD_DCtx *zstd = ZSTD_createDCtx();
	struct buffer body = { 0 };
	struct block block;

	while (block_reader_next(&in, UINT64_MAX, &block) &&
	       payload_decompress(zstd, block.payload, block.body_size, &body)) {
		printf("%s%c", BLOCK_MARKER, (int)block.kind);
		fwrite(body.items, 1, body.count, stdout);
	}
	vec_free(&body);
	ZSTD_freeDCtx(zstd);
	return fclose(stdout) != 0;
}
