// SPDX-License-Identifier: MIT
/*
 * objects [ROUNDS [FILE]]: each round loads every line of four objects once: 70% of them are in a
 * global array, 15% on the heap, 10% on the stack and 5% in FILE, which it writes and maps. Then it
 * stores to each line of another array. The first array alone empties the lab's caches.
 */
#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

#define PAGE 4096
#define UNIT ((size_t)5120 * 64) /* 5% */

/* Four instructions a line. */
#define SWEEP(access, start, size)                                               \
	do {                                                                     \
		const char *at = (start);                                        \
		__asm__ volatile("1: " access "; add $64, %0; cmp %1, %0; jb 1b" \
				 : "+r"(at)                                      \
				 : "r"(at + (size))                              \
				 : "rax", "cc", "memory");                       \
	} while (0)
#define LOAD "mov (%0), %%rax"

char hot_array[14 * UNIT] __attribute__((aligned(PAGE)));
char log_array[UNIT] __attribute__((aligned(PAGE)));

static NAMED void read_global(void)
{
	SWEEP(LOAD, hot_array, sizeof(hot_array));
}

static NAMED void read_heap(const char *heap)
{
	SWEEP(LOAD, heap, 3 * UNIT);
}

static NAMED void read_stack(const char *stack)
{
	SWEEP(LOAD, stack, 2 * UNIT);
}

static NAMED void read_file(const char *file)
{
	SWEEP(LOAD, file, UNIT);
}

static NAMED void write_log(void)
{
	SWEEP("mov %0, (%0)", log_array, sizeof(log_array));
}

/* Pages that were never written are all the same one. */
static void pages_own(char *start, size_t size)
{
	for (size_t i = 0; i < size; i += PAGE)
		start[i] = 1;
}

static const char *file_map(const char *path)
{
	int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	const char *file;

	if (fd < 0 || write(fd, log_array, UNIT) != UNIT)
		err(1, "%s", path);
	file = mmap(NULL, UNIT, PROT_READ, MAP_PRIVATE, fd, 0);
	if (file == MAP_FAILED)
		err(1, "mapping %s", path);
	close(fd);
	return file;
}

int main(int argc, char **argv)
{
	uint64_t rounds = argc > 1 ? number_parse(argv[1]) : 20;
	const char *file = file_map(argc > 2 ? argv[2] : "objects.data");
	char stack[2 * UNIT] __attribute__((aligned(64))), *heap;

	mallopt(M_MMAP_MAX, 0);
	heap = aligned_alloc(64, 3 * UNIT);
	if (!heap)
		err(1, "the heap");
	pages_own(hot_array, sizeof(hot_array));
	pages_own(heap, 3 * UNIT);
	pages_own(stack, sizeof(stack));
	while (rounds--) {
		read_global();
		read_heap(heap);
		read_stack(stack);
		read_file(file);
		write_log();
	}
	free(heap);
	return 0;
}
