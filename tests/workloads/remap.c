// SPDX-License-Identifier: MIT
/*
 * remap MILLIONS: runs five functions in turn at one address, each for so many million instructions.
 * Each is a page of this program's file, and is named for the way in which it gets there.
 */
#include <fcntl.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "workload.h"

#define PAGE 4096
#define CODE (PROT_READ | PROT_EXEC)

#define SPINNER(name)                                                         \
	static NAMED __attribute__((aligned(PAGE))) void name(uint64_t turns) \
	{                                                                     \
		spin(turns);                                                  \
	}

SPINNER(by_mmap)
SPINNER(after_munmap)
SPINNER(by_mremap)
SPINNER(by_mprotect)
SPINNER(from_memfd)

typedef void spinner(uint64_t turns);

/* The linker's name for where the file's first byte is mapped. */
extern const char file_start[] __asm__("__ehdr_start");

static void *page_map(void *address, int protection, int fd, spinner *function)
{
	void *page = mmap(address, PAGE, protection, MAP_PRIVATE | (address ? MAP_FIXED : 0), fd,
			  (off_t)((uintptr_t)function - (uintptr_t)file_start));

	if (page == MAP_FAILED)
		err(1, "mmap");
	return page;
}

int main(int argc, char **argv)
{
	uint64_t turns = (argc > 1 ? number_parse(argv[1]) : 10) * 500000;
	int self = open("/proc/self/exe", O_RDONLY), copy = memfd_create("copy", 0);
	void *address = page_map(NULL, CODE, self, by_mmap);
	spinner *run = (spinner *)address;

	run(turns);
	if (munmap(address, PAGE))
		err(1, "munmap");
	page_map(address, CODE, self, after_munmap);
	run(turns);
	if (mremap(page_map(NULL, CODE, self, by_mremap), PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
		   address) != address)
		err(1, "mremap");
	run(turns);
	if (mprotect(page_map(address, PROT_READ, self, by_mprotect), PAGE, CODE))
		err(1, "mprotect");
	run(turns);
	if (sendfile(copy, self, NULL, INT32_MAX) <= 0)
		err(1, "sendfile");
	page_map(address, CODE, copy, from_memfd);
	run(turns);
	return 0;
}
