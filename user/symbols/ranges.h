/* SPDX-License-Identifier: MIT */
/* Decides which of a file's symbols, aliases and nested ones among them, has each byte. */
#ifndef SEP_SYMBOLS_RANGES_H
#define SEP_SYMBOLS_RANGES_H

#include "symbols/elf.h"

/* Among aliases, the lowest wins. */
enum rank {
	RANK_EXPORTED,
	RANK_LOCAL,
	RANK_UNTYPED,
	RANK_RESOLVER, /* an indirect function's symbol covers only the code that chooses it */
};

struct candidate {
	struct elf_symbol symbol;
	enum rank rank;
	uint32_t next; /* for ranges.c: the index + 1 of another in its zone, or 0 */
};

struct ranges;

/* Takes over the candidates, which come from malloc() and in any order. None may be empty. */
struct ranges *ranges_create(struct candidate *candidates, size_t count);
void ranges_destroy(struct ranges *ranges);

/* The range at an offset, or NULL. It lives as long as the whole. */
const struct elf_symbol *ranges_find(struct ranges *ranges, uint64_t offset);

#endif
