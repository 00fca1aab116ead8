// SPDX-License-Identifier: MIT
#include "unwind/frame_check.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "trace/cursor.h"
#include "util/u64map.h"

#define ENTRIES_MAX (1U << 20)
#define INSTRUCTIONS_MAX (256U << 10) /* bytes for a function */
#define EXPRESSION_MAX 256
#define REGISTERS_MAX 128
#define REMEMBERED_MAX 64

#define PRIMARY_MASK 0xc0 /* the opcodes that hold an operand themselves */
#define ENCODING_FORM 0x0f
/* Beside the encoding of its functions' addresses, what is kept of a common entry. */
#define COMMON_HAS_DATA 0x100

/* r is a register, n another number, b a block, and a digit so many bytes. */
static const char *const operands[] = {
	[DW_CFA_nop] = "",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rr",
	[DW_CFA_remember_state] = "",
	[DW_CFA_restore_state] = "",
	[DW_CFA_def_cfa] = "rn",
	[DW_CFA_def_cfa_register] = "r",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_expression] = "rb",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_def_cfa_sf] = "rn",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_GNU_args_size] = "n",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
};

static void operands_skip(struct cursor *cursor, uint64_t opcode)
{
	const char *kinds = opcode < ARRAY_SIZE(operands) ? operands[opcode] : NULL;

	if (opcode & PRIMARY_MASK)
		kinds = (opcode & PRIMARY_MASK) == DW_CFA_offset ? "n" : "";
	if (!kinds)
		cursor_fail(cursor);
	for (; kinds && *kinds; kinds++) {
		if (*kinds == 'r')
			cursor_below(cursor, REGISTERS_MAX);
		else if (*kinds == 'n')
			cursor_number(cursor);
		else if (*kinds == 'b')
			cursor_take(cursor, cursor_below(cursor, EXPRESSION_MAX));
		else
			cursor_take(cursor, (uint64_t)(*kinds - '0'));
	}
}

static bool instructions_are_safe(struct cursor cursor, int remembered_max)
{
	int remembered = 0;

	if (cursor.left > INSTRUCTIONS_MAX)
		return false;
	while (cursor.left) {
		uint64_t opcode = cursor_fixed(&cursor, 1);

		remembered += (opcode == DW_CFA_remember_state) - (opcode == DW_CFA_restore_state);
		if (remembered < 0 || remembered > remembered_max)
			return false;
		operands_skip(&cursor, opcode);
	}
	return !cursor.failed;
}

static struct cursor cursor_between(const uint8_t *start, const uint8_t *end)
{
	return (struct cursor){ start, end < start ? 0 : (size_t)(end - start), end < start };
}

/* 0 for a form that no x86 tool writes. */
static size_t encoding_size(const struct frame_section *section, uint64_t encoding)
{
	switch (encoding & ENCODING_FORM) {
	case DW_EH_PE_absptr:
		return section->is_narrow ? sizeof(uint32_t) : sizeof(uint64_t);
	case DW_EH_PE_udata4:
	case DW_EH_PE_sdata4:
		return sizeof(uint32_t);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return sizeof(uint64_t);
	default:
		return 0;
	}
}

static bool common_check(const struct frame_section *section, const Dwarf_CIE *cie,
			 uint64_t *traits)
{
	struct cursor data = { cie->augmentation_data, cie->augmentation_data_size, false };
	const char *letter = cie->augmentation;
	uint64_t encoding = DW_EH_PE_absptr;

	if (*letter && *letter++ != 'z')
		return false;
	for (; *letter; letter++) {
		uint64_t byte = *letter == 'S' ? 0 : cursor_fixed(&data, 1);

		if (*letter == 'R')
			encoding = byte;
		else if (*letter == 'P' && encoding_size(section, byte))
			cursor_take(&data, encoding_size(section, byte));
		else if (*letter != 'L' && *letter != 'S')
			return false;
	}
	*traits = encoding | (*cie->augmentation ? COMMON_HAS_DATA : 0);
	return !data.failed && encoding_size(section, encoding) &&
	       !(encoding & ~(uint64_t)(ENCODING_FORM | DW_EH_PE_pcrel)) &&
	       instructions_are_safe(
		       cursor_between(cie->initial_instructions, cie->initial_instructions_end), 0);
}

static bool function_check(const struct frame_section *section, const Dwarf_FDE *fde,
			   uint64_t traits, struct code_ranges *functions)
{
	struct cursor cursor = cursor_between(fde->start, fde->end);
	size_t at = (size_t)(fde->start - section->bytes), size = encoding_size(section, traits);
	uint64_t start = cursor_fixed(&cursor, size), length = cursor_fixed(&cursor, size);

	if (traits & COMMON_HAS_DATA)
		cursor_take(&cursor, cursor_number(&cursor));
	if (cursor.failed)
		return false;
	if ((traits & ENCODING_FORM) == DW_EH_PE_sdata4)
		start = (uint64_t)(int64_t)(int32_t)start;
	if (traits & DW_EH_PE_pcrel)
		start += section->address + at;
	/* A linker leaves the entries of discarded functions at zero, on top of real ones. */
	if (start && length <= INT32_MAX && instructions_are_safe(cursor, REMEMBERED_MAX))
		vec_push(&functions->all, (struct code_range){ start, start + length });
	else
		memset(section->bytes + at + size, 0, size);
	return true;
}

void frame_section_check(struct frame_section *section, struct code_ranges *functions)
{
	const unsigned char ident[EI_NIDENT] = {
		[EI_CLASS] = section->is_narrow ? ELFCLASS32 : ELFCLASS64,
		[EI_DATA] = ELFDATA2LSB,
	};
	Elf_Data data = { .d_buf = section->bytes, .d_size = section->size };
	struct u64map commons = { 0 };
	Dwarf_Off offset = 0, next;
	Dwarf_CFI_Entry entry;

	for (size_t count = 0; count < ENTRIES_MAX; count++, offset = next) {
		const struct u64map_entry *common;
		uint64_t traits;

		if (dwarf_next_cfi(ident, &data, section->is_eh_frame, offset, &next, &entry) ||
		    next <= offset || next > section->size)
			break;
		if (dwarf_cfi_cie_p(&entry)) {
			if (!common_check(section, &entry.cie, &traits))
				break;
			u64map_insert(&commons, offset)->value = traits;
			continue;
		}
		common = u64map_find(&commons, entry.fde.CIE_pointer);
		if (!common || !function_check(section, &entry.fde, common->value, functions))
			break;
	}
	section->size = offset;
	u64map_free(&commons);
}
