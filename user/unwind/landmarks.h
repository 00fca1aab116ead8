/* SPDX-License-Identifier: MIT */
/* What a file's layout says about unwinding, where its tables say nothing. */
#ifndef SEP_UNWIND_LANDMARKS_H
#define SEP_UNWIND_LANDMARKS_H

#include "symbols/elf_image.h"
#include "unwind/frame_check.h"

enum landmark_kind {
	LANDMARK_NONE,
	LANDMARK_ENTRY, /* where the kernel starts a process */
	LANDMARK_START_UP, /* the C library's caller of main(), or of a thread's function */
	LANDMARK_STUB, /* in a PLT entry, with only the return address on the stack */
};

/* All zeros is an empty set. */
struct landmarks {
	size_t count;
	struct landmark {
		enum landmark_kind kind;
		struct code_range range;
	} items[16];
};

/* functions are those that have rules, in order. */
void landmarks_load(struct landmarks *landmarks, struct elf_image *image, uint64_t entry,
		    const struct code_ranges *functions);
enum landmark_kind landmarks_find(const struct landmarks *landmarks, uint64_t address);

#endif
