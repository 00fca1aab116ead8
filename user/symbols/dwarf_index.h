/* SPDX-License-Identifier: MIT */
/* From an address to its compilation unit and its scope. A unit is read when it is first hit. */
#ifndef SEP_SYMBOLS_DWARF_INDEX_H
#define SEP_SYMBOLS_DWARF_INDEX_H

#include "symbols/dwarf_copy.h"
#include "symbols/spans.h"

/* A function, or a call that was inlined. */
struct dwarf_scope {
	Dwarf_Die die;
	uint32_t caller; /* one more than its index among the unit's scopes; 0 in a function */
};

struct dwarf_unit {
	Dwarf_Die die;
	bool read, usable;
	uint64_t discarded_end; /* code that the linker dropped claims the addresses below this */
	VEC(struct dwarf_scope) scopes;
	struct spans spans;
};

struct dwarf_index {
	const struct elf_layout *layout;
	Elf_Data *line_programs;
	VEC(struct dwarf_unit) units;
	struct spans spans;

	/* What a file may cost is limited, since libdw does as a corrupt one says. */
	uint64_t steps, cpu_ns, memory;
	uint64_t metered_cpu_ns, metered_memory;
	bool exhausted;
};

void dwarf_index_init(struct dwarf_index *index, struct dwarf_copy *copy,
		      const struct elf_layout *layout);
void dwarf_index_free(struct dwarf_index *index);

/* NULL if no unit can be trusted with the address. *scope is the innermost one, or NULL. */
struct dwarf_unit *dwarf_index_find(struct dwarf_index *index, uint64_t address,
				    struct dwarf_scope **scope);

#endif
