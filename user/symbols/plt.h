/* SPDX-License-Identifier: MIT */
/* The entries of a file's procedure linkage tables, which have no symbols. */
#ifndef SEP_SYMBOLS_PLT_H
#define SEP_SYMBOLS_PLT_H

#include "symbols/elf_symbols.h"

struct plt_entry {
	struct elf_symbol symbol; /* with its target's name, once that is known */
	uint32_t
		target; /* in the dynamic symbols; or 0, and the name is one of the file's functions' */
};

/* All zeros is an empty one. */
struct plt {
	VEC(struct plt_entry) entries; /* by start */
	GElf_Shdr symbols, names; /* the dynamic ones */
};

/* The file offsets between which all of the tables lie. */
struct elf_symbol plt_extent(struct elf_image *image);
/* An entry that is not understood is left out. */
void plt_load(struct plt *plt, struct elf_image *image, const struct elf_layout *layout,
	      struct elf_symbols *symbols);
/* The entry at an offset, or NULL. It lives as long as the table. */
const struct elf_symbol *plt_find(struct plt *plt, const struct elf_reader *reader,
				  uint64_t offset);
void plt_free(struct plt *plt);

#endif
