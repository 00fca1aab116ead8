/* SPDX-License-Identifier: MIT */
/* A module's instructions and debug information, only ever from files of the recorded build. */
#ifndef SEP_ANNOTATE_CODE_H
#define SEP_ANNOTATE_CODE_H

#include "analyze/warnings.h"
#include "seal/finder.h"
#include "symbols/binary.h"
#include "symbols/debug_file.h"

/* All zeros is a module of which nothing was found. */
struct code {
	const struct trace_module *stated; /* or NULL */
	struct elf_file file; /* closed for the vDSO too */
	struct elf_reader reader; /* its read is NULL without the instructions */
	bool is_32_bit;
	uint64_t modified_unix_ns; /* of the file, or 0 */
	struct binary *binary; /* or NULL */
	const char **roots;
};

/* Adds a warning that says why, if the instructions cannot be had. */
void code_open(struct code *code, const struct module *module, const struct survey *survey,
	       const struct finder *finder, struct warnings *warnings);
void code_close(struct code *code);

/* The address as linked, which objdump shows; the offset itself if the trace does not say. */
uint64_t code_address(const struct code *code, uint64_t offset);
/* False unless the address is in the module's code. */
bool code_offset(const struct code *code, uint64_t address, uint64_t *offset);

#endif
