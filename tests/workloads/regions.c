// SPDX-License-Identifier: MIT
/*
 * regions [LOADS]: makes so many loads from each of: a second thread's stack, a variable of the C
 * library, one in the program's .data, a constant, the file "first.data", and then anonymous memory
 * and the file "second.data" at that same address. Each has a function of its own.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

#define PAGE 4096

#define READER(name)                                                  \
	static NAMED void name(const void *address)                   \
	{                                                             \
		uint64_t left = loads;                                \
		__asm__ volatile("1: mov (%1), %%eax; dec %0; jnz 1b" \
				 : "+r"(left)                         \
				 : "r"(address)                       \
				 : "rax", "cc", "memory");            \
	}

static uint64_t loads;
static int counters[16] = { 1 };
static const int constants[16] = { 1 };

READER(read_thread_stack)
READER(read_library)
READER(read_data)
READER(read_constant)
READER(read_first_file)
READER(read_anonymous)
READER(read_second_file)

static void *thread_run(void *unused)
{
	int local = 0;

	read_thread_stack(&local);
	return unused;
}

/* path is NULL for anonymous memory. */
static void *page_map(void *address, const char *path)
{
	int fd = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0644) : -1;

	if (path && (fd < 0 || ftruncate(fd, PAGE)))
		err(1, "%s", path);
	address = mmap(address, PAGE, PROT_READ,
		       MAP_PRIVATE | (address ? MAP_FIXED : 0) | (path ? 0 : MAP_ANONYMOUS), fd, 0);
	if (address == MAP_FAILED)
		err(1, "mmap");
	if (path)
		close(fd);
	return address;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	void *page;

	loads = (argc > 1 ? number_parse(argv[1]) : 200000) ?: 1;
	errno = pthread_create(&thread, NULL, thread_run, NULL);
	if (errno)
		err(1, "starting a thread");
	pthread_join(thread, NULL);
	read_library(stdout);
	read_data(&counters[3]);
	read_constant(&constants[3]);
	page = page_map(NULL, "first.data");
	read_first_file(page);
	read_anonymous(page_map(page, NULL));
	read_second_file(page_map(page, "second.data"));
	return 0;
}
