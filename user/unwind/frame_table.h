/* SPDX-License-Identifier: MIT */
/* One section of unwinding rules, in libdw's hands, without the file that it came from. */
#ifndef SEP_UNWIND_FRAME_TABLE_H
#define SEP_UNWIND_FRAME_TABLE_H

#include <elfutils/libdw.h>

#include "unwind/frame_check.h"

/* All zeros is one without rules. */
struct frame_table {
	void *file;
	Elf *elf;
	Dwarf *dwarf;
	Dwarf_CFI *rules; /* or NULL */
};

/* Copies what is sound of the section, and adds the functions that it covers. */
void frame_table_open(struct frame_table *table, const struct frame_section *section,
		      uint16_t machine, struct code_ranges *functions);
void frame_table_close(struct frame_table *table);

#endif
