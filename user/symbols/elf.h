/* SPDX-License-Identifier: MIT */
/* The identity and the layout of an ELF file that can only be read in pieces. */
#ifndef SEP_SYMBOLS_ELF_H
#define SEP_SYMBOLS_ELF_H

#include <sys/types.h>

#include "util/error.h"

/* No read asks for more. */
#define ELF_READ_MAX (1U << 20)
#define ELF_IDENTITY_MAX 32
#define ELF_DEBUG_ROOT "/usr/lib/debug"

struct elf_reader {
	/* Returns the number of bytes, which may be fewer than size, or -errno. */
	ssize_t (*read)(void *context, uint64_t offset, void *buffer, size_t size);
	void *context;
	uint64_t size;
};

/* The descriptor stays the caller's. */
struct elf_reader elf_reader_of_fd(int fd, uint64_t size);
struct elf_reader elf_reader_of_memory(const void *memory, uint64_t size);

/* This process's vDSO, which is that of every 64-bit process. False if there is none. */
bool elf_reader_of_vdso(struct elf_reader *reader);

enum elf_identity_kind {
	ELF_IDENTITY_NONE,
	ELF_IDENTITY_BUILD_ID,
	ELF_IDENTITY_HASH, /* XXH3-128 of the whole file, big endian */
};

struct elf_identity {
	enum elf_identity_kind kind;
	uint32_t size;
	uint8_t bytes[ELF_IDENTITY_MAX]; /* zero after size */
};

/*
 * The cause of each error below is a short reason that does not name the file. Its number is the
 * reader's errno, ENOEXEC for a file that is not ELF or is corrupt, or EFBIG for one past a limit.
 */

/* Reads a page or two of a file that has a build ID, and all of one that has none. */
struct error *elf_identify(const struct elf_reader *reader, struct elf_identity *identity);

/* The same without the hash: the kind is ELF_IDENTITY_NONE if there is no build ID. */
struct error *elf_build_id(const struct elf_reader *reader, struct elf_identity *identity);

#define ELF_SEGMENTS_MAX 256

/* Where the linker put the file's code. */
struct elf_layout {
	size_t count;
	struct elf_segment {
		uint64_t offset, address, size;
	} segments[ELF_SEGMENTS_MAX];
};

/* False if there is no code at the offset. */
static inline bool elf_layout_address(const struct elf_layout *layout, uint64_t offset,
				      uint64_t *address)
{
	for (const struct elf_segment *s = layout->segments; s < layout->segments + layout->count;
	     s++) {
		*address = offset - s->offset + s->address;
		if (offset - s->offset < s->size)
			return true;
	}
	return false;
}

/* False unless all size bytes at the address are code. */
static inline bool elf_layout_offset(const struct elf_layout *layout, uint64_t address,
				     uint64_t size, uint64_t *offset)
{
	for (const struct elf_segment *s = layout->segments; s < layout->segments + layout->count;
	     s++) {
		uint64_t within = address - s->address;

		*offset = s->offset + within;
		if (within < s->size && size <= s->size - within)
			return true;
	}
	return false;
}

/* The bytes at file offsets start <= offset < end. */
struct elf_symbol {
	uint64_t start, end;
	const char *name;
};

#endif
