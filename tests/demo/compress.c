// SPDX-License-Identifier: MIT
/* The demonstration's workload: zstd compresses a file at several levels, and unpacks it again. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <zstd.h>

#define CPU_SECONDS 2

static size_t checked(size_t result)
{
	if (ZSTD_isError(result))
		errx(1, "%s", ZSTD_getErrorName(result));
	return result;
}

static void round_trip(const void *input, size_t size, int level)
{
	size_t room = ZSTD_compressBound(size);
	char *packed = malloc(room), *unpacked = malloc(size);
	size_t packed_size;

	if (!packed || !unpacked)
		err(1, "malloc");
	packed_size = checked(ZSTD_compress(packed, room, input, size, level));
	if (checked(ZSTD_decompress(unpacked, size, packed, packed_size)) != size ||
	    memcmp(input, unpacked, size))
		errx(1, "level %d changed the data", level);
	free(unpacked);
	free(packed);
}

int main(int argc, char **argv)
{
	struct stat file;
	void *input;
	int fd;

	if (argc != 2)
		errx(2, "usage: compress FILE");
	fd = open(argv[1], O_RDONLY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &file))
		err(1, "%s", argv[1]);
	input = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (input == MAP_FAILED)
		err(1, "%s", argv[1]);
	for (int round = 0; clock() < CPU_SECONDS * CLOCKS_PER_SEC; round++)
		round_trip(input, file.st_size, 1 + round % 9);
	return 0;
}
