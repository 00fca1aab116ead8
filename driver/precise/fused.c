// SPDX-License-Identifier: GPL-2.0-only
/*
 * AMD fuses a comparison with the conditional branch after it, and records the pair at the first.
 * No decoder is exported, and none is needed: the branch is known by where it goes.
 */
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "../stack/memory.h"
#include "detail.h"
#include "fused.h"

#define INSTRUCTION_MAX 15
#define SHORT_SIZE 2
#define NEAR_SIZE 6

static bool is_conditional_branch(const u8 *code, u32 size, s64 distance)
{
	s32 near;

	if (size >= SHORT_SIZE && (code[0] & 0xf0) == 0x70)
		return SHORT_SIZE + (s8)code[1] == distance;
	if (size < NEAR_SIZE || code[0] != 0x0f || (code[1] & 0xf0) != 0x80)
		return false;
	memcpy(&near, code + 2, sizeof(near));
	return NEAR_SIZE + (s64)near == distance;
}

/* Whether the code may begin with one of the instructions that fuse, and so not with a branch. */
static bool may_fuse(const u8 *code, u32 size)
{
	u32 i = 0;

	/* The prefixes of operand size and of 64-bit mode. */
	while (i + 2 < size && (code[i] == 0x66 || (code[i] & 0xf0) == 0x40))
		i++;
	/* Increments and decrements share their opcode with the indirect branches. */
	if (code[i] == 0xff)
		return !(code[i + 1] & 0x30);
	return (code[i] < 0x40 && (code[i] & 7) < 6) || (code[i] >= 0x80 && code[i] <= 0x85) ||
	       code[i] == 0xa8 || code[i] == 0xa9 || code[i] == 0xf6 || code[i] == 0xf7 ||
	       code[i] == 0xfe;
}

/* The address may be a virtual machine's, and here that of a device. */
static bool code_read(u8 *code, u64 from, u32 size)
{
	unsigned long pfn;

	if (sep_is_kernel_address(from))
		return from >= __START_KERNEL_map && from < MODULES_END &&
		       !copy_from_kernel_nofault(code, (const void *)from, size);
	pfn = current->mm ? sep_memory_first_pfn(from) : 0;
	if (!pfn || !pfn_valid(pfn) || PagePoisoned(pfn_to_page(pfn)) ||
	    PageReserved(pfn_to_page(pfn)))
		return false;
	return !copy_from_user_nmi(code, u64_to_user_ptr(from), size);
}

/* The pair lies within one page. */
u32 sep_fused_offset(u64 from, u64 to)
{
	u8 code[INSTRUCTION_MAX + NEAR_SIZE];
	u32 offset, size = min_t(u32, sizeof(code), PAGE_SIZE - offset_in_page(from));

	if (size < 2 * SHORT_SIZE || !code_read(code, from, size) || !may_fuse(code, size))
		return 0;
	for (offset = SHORT_SIZE; offset <= INSTRUCTION_MAX && offset < size; offset++)
		if (is_conditional_branch(code + offset, size - offset, to - from - offset))
			return offset;
	return 0;
}
