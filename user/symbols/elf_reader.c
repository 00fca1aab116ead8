// SPDX-License-Identifier: MIT
/* Readers for the files that are at hand. */
#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

#include "symbols/elf.h"

static ssize_t fd_read(void *context, uint64_t offset, void *buffer, size_t size)
{
	ssize_t got = pread((int)(intptr_t)context, buffer, size, (off_t)offset);

	return got < 0 ? -errno : got;
}

struct elf_reader elf_reader_of_fd(int fd, uint64_t size)
{
	return (struct elf_reader){ fd_read, (void *)(intptr_t)fd, size };
}

static ssize_t memory_read(void *context, uint64_t offset, void *buffer, size_t size)
{
	memcpy(buffer, (const char *)context + offset, size);
	return (ssize_t)size;
}

struct elf_reader elf_reader_of_memory(const void *memory, uint64_t size)
{
	return (struct elf_reader){ memory_read, (void *)memory, size };
}

bool elf_reader_of_vdso(struct elf_reader *reader)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	uint64_t size;

	if (!header)
		return false;
	/* The section headers are its last part, and it is mapped in whole pages. */
	size = header->e_shoff + (uint64_t)header->e_shnum * header->e_shentsize;
	*reader = elf_reader_of_memory(header, roundup(size, (uint64_t)getpagesize()));
	return true;
}
