// SPDX-License-Identifier: MIT
#include "unwind/frame_table.h"

#include <string.h>

#define NAMES "\0.eh_frame\0.debug_frame"
#define EH_FRAME_NAME 1
#define DEBUG_FRAME_NAME sizeof("\0.eh_frame")

/* libdw takes only ELF files, so this is one: no section, the names, and the rules. */
struct wrapper {
	union {
		Elf32_Ehdr header_32;
		Elf64_Ehdr header_64;
	};
	union {
		Elf32_Shdr sections_32[3];
		Elf64_Shdr sections_64[3];
	};
	char names[roundup(sizeof(NAMES), sizeof(uint64_t))];
	uint8_t content[];
};

#define WRAPPER_FILL(bits, wrapper, section, machine)                                         \
	do {                                                                                  \
		(wrapper)->header_##bits = (Elf##bits##_Ehdr){                                \
			.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS##bits,      \
				     ELFDATA2LSB, EV_CURRENT },                               \
			.e_type = ET_DYN,                                                     \
			.e_machine = (machine),                                               \
			.e_version = EV_CURRENT,                                              \
			.e_shoff = offsetof(struct wrapper, sections_##bits),                 \
			.e_ehsize = sizeof(Elf##bits##_Ehdr),                                 \
			.e_shentsize = sizeof(Elf##bits##_Shdr),                              \
			.e_shnum = ARRAY_SIZE((wrapper)->sections_##bits),                    \
			.e_shstrndx = 1,                                                      \
		};                                                                            \
		(wrapper)->sections_##bits[1] = (Elf##bits##_Shdr){                           \
			.sh_type = SHT_STRTAB,                                                \
			.sh_offset = offsetof(struct wrapper, names),                         \
			.sh_size = sizeof(NAMES),                                             \
		};                                                                            \
		(wrapper)->sections_##bits[2] = (Elf##bits##_Shdr){                           \
			.sh_name = (section)->is_eh_frame ? EH_FRAME_NAME : DEBUG_FRAME_NAME, \
			.sh_type = SHT_PROGBITS,                                              \
			.sh_addr = (section)->address,                                        \
			.sh_offset = offsetof(struct wrapper, content),                       \
			.sh_size = (section)->size,                                           \
		};                                                                            \
	} while (0)

void frame_table_open(struct frame_table *table, const struct frame_section *section,
		      uint16_t machine, struct code_ranges *functions)
{
	/* With zeros after it, since libdw looks a little past a header that is cut short. */
	size_t size = sizeof(struct wrapper) + section->size + sizeof(Elf64_Ehdr);
	struct wrapper *wrapper = xcalloc(1, size);
	struct frame_section copy = *section;
	CLEANUP_FREE Dwarf_Frame *frame = NULL;

	*table = (struct frame_table){ .file = wrapper };
	copy.bytes = memcpy(wrapper->content, section->bytes, section->size);
	frame_section_check(&copy, functions);
	if (!copy.size)
		return;
	memcpy(wrapper->names, NAMES, sizeof(NAMES));
	if (copy.is_narrow)
		WRAPPER_FILL(32, wrapper, &copy, machine);
	else
		WRAPPER_FILL(64, wrapper, &copy, machine);
	table->elf = elf_memory(table->file, size);
	if (copy.is_eh_frame) {
		table->rules = dwarf_getcfi_elf(table->elf);
	} else {
		table->dwarf = dwarf_begin_elf(table->elf, DWARF_C_READ, NULL);
		table->rules = dwarf_getcfi(table->dwarf);
	}
	/* Looking in vain makes it index the whole section now, and not while samples wait. */
	dwarf_cfi_addrframe(table->rules, 0, &frame);
}

void frame_table_close(struct frame_table *table)
{
	if (table->dwarf)
		dwarf_end(table->dwarf);
	else if (table->rules)
		dwarf_cfi_end(table->rules);
	elf_end(table->elf);
	free(table->file);
}
