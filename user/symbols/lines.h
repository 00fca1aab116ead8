/* SPDX-License-Identifier: MIT */
/* The source line of an offset, and the functions that were inlined there. */
#ifndef SEP_SYMBOLS_LINES_H
#define SEP_SYMBOLS_LINES_H

#include "symbols/elf.h"
#include "trace/model.h"

struct lines;

/* shared is dwz's file, or NULL. The readers are not used afterwards; the layout is. */
struct error *lines_load(const struct elf_layout *layout, const struct elf_reader *reader,
			 const struct elf_reader *shared, struct lines **loaded);
void lines_destroy(struct lines *lines);

/* As in a trace's location. Returns how many there are, or 0. The strings live as long as lines. */
uint32_t lines_find(struct lines *lines, uint64_t offset,
		    struct trace_line found[TRACE_MAX_INLINED]);
/* The file has cost all the time or memory that one may, and no more of it is read. */
bool lines_are_exhausted(const struct lines *lines);

#endif
