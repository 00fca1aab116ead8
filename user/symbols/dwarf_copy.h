/* SPDX-License-Identifier: MIT */
/* A private copy of some of a file's DWARF sections, for libdw. The file may change or go. */
#ifndef SEP_SYMBOLS_DWARF_COPY_H
#define SEP_SYMBOLS_DWARF_COPY_H

#include <elfutils/libdw.h>

#include "symbols/elf_image.h"
#include "util/vec.h"

/* All zeros is a closed one. */
struct dwarf_copy {
	struct elf_image image;
	Dwarf *dwarf;
	VEC(void *) buffers; /* of the sections that were unpacked here */
	uint64_t size; /* unpacked */
};

/* names ends in NULL, and has "info" for .debug_info. Close the copy after a failure too. */
struct error *dwarf_copy_open(struct dwarf_copy *copy, const struct elf_reader *reader,
			      const char *const *names);
void dwarf_copy_close(struct dwarf_copy *copy);

/* An unpacked section, or NULL. */
Elf_Data *dwarf_copy_section(struct dwarf_copy *copy, const char *name);

/* All copies together have a limit. This says that half of it is taken. */
bool dwarf_copies_are_large(void);

#endif
