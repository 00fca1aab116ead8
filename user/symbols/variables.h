/* SPDX-License-Identifier: MIT */
/*
 * The global variables of a program or library. A variable need not have a place in the file, so its
 * offset is the one that it would have if the file's first segment of code reached that far.
 */
#ifndef SEP_SYMBOLS_VARIABLES_H
#define SEP_SYMBOLS_VARIABLES_H

#include "symbols/elf_image.h"
#include "trace/model.h"

struct variables;

/* What lies at an offset. A size of 0 is for none. */
struct variable {
	struct trace_symbol segment; /* with an empty name */
	struct trace_symbol symbol; /* demangled */
};

/* From a file and its debug file, either of which may be NULL. A corrupt file has none. */
struct variables *variables_load(const struct elf_layout *code, struct elf_image *image,
				 struct elf_image *debug);
/* NULL is allowed. */
void variables_destroy(struct variables *variables);

/* The modules are 0. The name holds until the next call. */
struct variable variables_find(struct variables *variables, uint64_t offset);

#endif
