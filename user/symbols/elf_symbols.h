/* SPDX-License-Identifier: MIT */
/* An ELF file's functions, by file offset. Names are as in the file: not demangled. */
#ifndef SEP_SYMBOLS_ELF_SYMBOLS_H
#define SEP_SYMBOLS_ELF_SYMBOLS_H

#include "symbols/elf_image.h"
#include "util/vec.h"

struct elf_symbols;

/* From a file and its debug file, either of which may be NULL. Neither is used afterwards. */
struct error *elf_symbols_load(const struct elf_layout *layout, struct elf_image *image,
			       struct elf_image *debug, struct elf_symbols **symbols);
/* The same for its variables, but for those that each thread has. */
struct error *elf_symbols_load_data(const struct elf_layout *layout, struct elf_image *image,
				    struct elf_image *debug, struct elf_symbols **symbols);
void elf_symbols_destroy(struct elf_symbols *symbols);

/* The function at a file offset, or NULL. Ranges never overlap. It lives as long as the table. */
const struct elf_symbol *elf_symbols_find(const struct elf_symbols *symbols, uint64_t offset);
/* The name of the indirect function whose resolver starts at an offset, or NULL. */
const char *elf_symbols_indirect(struct elf_symbols *symbols, uint64_t offset);
/* Whether a file has the same full symbol table, or lack of one, as the one that was loaded. */
bool elf_symbols_came_from(const struct elf_symbols *symbols, struct elf_image *image);
/* It has the exported functions at most. */
bool elf_symbols_are_stripped(const struct elf_symbols *symbols);

/* Of symbols that are sorted by start, the last to start by an offset, if it reaches that. */
static inline const struct elf_symbol *elf_symbol_search(const struct elf_symbol *symbols,
							 size_t count, uint64_t offset)
{
	size_t after = array_count_upto(symbols, count, start, offset);

	return after && offset < symbols[after - 1].end ? &symbols[after - 1] : NULL;
}

#endif
