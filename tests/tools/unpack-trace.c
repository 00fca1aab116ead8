// SPDX-License-Identifier: MIT
/* unpack-trace FILE: prints its bytes, and what every zstd frame in it holds, for a search. */
#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zstd.h>

#include "trace/format.h"

int main(int argc, char **argv)
{
	static char block[BLOCK_MAX_SIZE];
	int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
	struct stat status;
	const char *file;
	size_t size;

	if (fd < 0 || fstat(fd, &status))
		errx(2, "usage: unpack-trace FILE");
	size = (size_t)status.st_size;
	file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (file == MAP_FAILED)
		err(1, "%s", argv[1]);
	fwrite(file, 1, size, stdout);
	for (size_t at = 0; at < size; at++) {
		size_t length = ZSTD_findFrameCompressedSize(file + at, size - at);

		if (!ZSTD_isError(length))
			length = ZSTD_decompress(block, sizeof(block), file + at, length);
		if (!ZSTD_isError(length))
			fwrite(block, 1, length, stdout);
	}
	return fclose(stdout) != 0;
}
