/* SPDX-License-Identifier: MIT */
/*
 * Makes an .eh_frame or .debug_frame from anyone safe for libdw, which allocates as much as a
 * register's number or the depth of remembered states asks for.
 */
#ifndef SEP_UNWIND_FRAME_CHECK_H
#define SEP_UNWIND_FRAME_CHECK_H

#include "util/vec.h"

struct code_range {
	uint64_t start, end; /* addresses in the file's own terms */
};

struct code_ranges {
	VEC(struct code_range) all;
};

struct frame_section {
	uint8_t *bytes;
	size_t size;
	uint64_t address;
	bool is_eh_frame;
	bool is_narrow; /* of a 32-bit ELF file */
};

/*
 * Empties each function's entry that is not safe, and shortens the section to what can be
 * followed. Adds the functions that are left to functions.
 */
void frame_section_check(struct frame_section *section, struct code_ranges *functions);

#endif
