/* SPDX-License-Identifier: MIT */
/*
 * All that is known of one content of code: its functions, demangled, and its lines, from the file
 * and from its debug files. One thread at a time may use it. Offsets are those of the mapped file.
 */
#ifndef SEP_SYMBOLS_BINARY_H
#define SEP_SYMBOLS_BINARY_H

#include "symbols/elf.h"
#include "trace/model.h"

struct binary;

/*
 * For a module of a trace. Uses the file at its path if that is still the same content, and else a
 * debug file alone. Looks in each of debug_roots (which ends in NULL, or is NULL), then under
 * ELF_DEBUG_ROOT, and then asks debuginfod if the user has set it up. The error's cause is a
 * clause that does not name the file.
 */
struct error *binary_of_module(const struct trace_module *module, const char *const *debug_roots,
			       struct binary **binary);
void binary_destroy(struct binary *binary);

/* The function at an offset, or NULL. It is valid until the next call. */
const struct elf_symbol *binary_function(struct binary *binary, uint64_t offset);

/* Fills in a location's lines, and returns how many: 0 if none. Valid as long as the binary. */
uint32_t binary_lines(struct binary *binary, uint64_t offset,
		      struct trace_line lines[TRACE_MAX_INLINED]);

/* A clause for the module's why_unnamed, or NULL. */
const char *binary_why_unnamed(const struct binary *binary);

#endif
