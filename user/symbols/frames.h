/* SPDX-License-Identifier: MIT */
/* An ELF file's rules for unwinding. One thread at a time may use them. */
#ifndef SEP_SYMBOLS_FRAMES_H
#define SEP_SYMBOLS_FRAMES_H

#include <elfutils/libdw.h>
#include <gelf.h>

#include "symbols/elf.h"

struct elf_frames;

/*
 * Copies .eh_frame, and the .debug_frame of the file or of its debug file; path is where to look
 * for a debug link. The reader is not used afterwards. A file without rules is no error.
 */
struct error *elf_frames_load(const struct elf_reader *reader, const char *path,
			      struct elf_frames **frames);
void elf_frames_destroy(struct elf_frames *frames);

/* The rule at a file offset, or NULL. Free it before the frames, with free(). */
Dwarf_Frame *elf_frames_find(struct elf_frames *frames, uint64_t offset);

/* The rules' own addresses are the linker's: this translates. */
const struct elf_layout *elf_frames_layout(const struct elf_frames *frames);
/* The file's class and entry point. */
const GElf_Ehdr *elf_frames_header(const struct elf_frames *frames);

#endif
