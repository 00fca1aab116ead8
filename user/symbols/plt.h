/* SPDX-License-Identifier: MIT */
/* The entries of a file's procedure linkage tables, which have no symbols. */
#ifndef SEP_SYMBOLS_PLT_H
#define SEP_SYMBOLS_PLT_H

#include "symbols/elf_symbols.h"

/* All zeros is an empty one. */
struct plt {
	VEC(struct elf_symbol) entries; /* by start, each with the name of its target */
};

/* An entry that is not understood is left out. */
void plt_load(struct plt *plt, struct elf_image *image, const struct elf_layout *layout,
	      struct elf_symbols *symbols);
void plt_free(struct plt *plt);

#endif
