/* SPDX-License-Identifier: MIT */
/*
 * All that is known of one content of code: its functions, demangled, and its lines, from the file
 * and from its debug files. One thread at a time may use it. Offsets are those of the mapped file.
 */
#ifndef SEP_SYMBOLS_BINARY_H
#define SEP_SYMBOLS_BINARY_H

#include "symbols/variables.h"

struct binary;
struct fetched;

/* It keeps the image's reader, not the image. debug_roots is as below, and must outlive the binary. */
struct error *binary_open(struct elf_image *image, const char *path,
			  const struct elf_identity *identity, const char *const *debug_roots,
			  struct binary **binary);
/*
 * PLT entries and lines are read at their first use, through the last reader that was given. This
 * gives another, of the same content.
 */
void binary_set_reader(struct binary *binary, const struct elf_reader *reader);
/* Reads the functions again if it has no debug information, and these files have. */
void binary_add_fetched(struct binary *binary, const struct fetched *fetched);

/*
 * For a module of a trace. Uses the file at its path if that is still the same content, and else a
 * debug file alone. Looks in each of debug_roots (folders or candidate files; it ends in
 * NULL, or is NULL), then under ELF_DEBUG_ROOT, and then asks debuginfod if the user has set it up. The error's cause is a
 * clause that does not name the file.
 */
struct error *binary_of_module(const struct trace_module *module, const char *const *debug_roots,
			       struct binary **binary);
void binary_destroy(struct binary *binary);

/* The function at an offset, or NULL. It is valid until the next call. */
const struct elf_symbol *binary_function(struct binary *binary, uint64_t offset);

/* The same, with a name as it is in the file, which is quicker. */
const struct elf_symbol *binary_symbol(struct binary *binary, uint64_t offset);

/* As variables_find(). The first call reads them. */
struct variable binary_variable(struct binary *binary, uint64_t offset);

/* Fills in a location's lines, and returns how many: 0 if none. Valid as long as the binary. */
uint32_t binary_lines(struct binary *binary, uint64_t offset,
		      struct trace_line lines[TRACE_MAX_INLINED]);

/* Fills in the module's segments. */
void binary_describe(const struct binary *binary, struct trace_module *module);
/* GNU ld leaves the symbol table out of a build ID, so files may share one and differ in this. */
bool binary_has_names_of(const struct binary *binary, struct elf_image *image);
bool binary_has_dwarf(const struct binary *binary);
/* Whether the first call of binary_lines() is still to come, and will read much. */
bool binary_lines_are_dear(const struct binary *binary);
/* Why debug information that it has gave no lines, as a clause; or NULL. */
const char *binary_why_no_lines(const struct binary *binary);

/* A clause for the module's why_unnamed, or NULL. */
const char *binary_why_unnamed(const struct binary *binary);

#endif
