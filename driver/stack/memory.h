/* SPDX-License-Identifier: GPL-2.0-only */
/* The current task's memory, which it must have, as seen in an NMI or with interrupts off. */
#ifndef SEP_STACK_MEMORY_H
#define SEP_STACK_MEMORY_H

#include <linux/hash.h>
#include <linux/mm_types.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#define SEP_CODE_PAGES 256
#define SEP_CHECKED_PAGES 8

/* What one CPU has found out, so as not to ask the page tables at every frame. */
struct sep_memory {
	unsigned long stack_page; /* the last that could be read in this interrupt */
	u64 probe; /* a word of the first */

	/* What the tables last passed. As in a TLB, it holds until the next flush. */
	struct sep_checked_page {
		unsigned long page;
		u64 context, generation;
	} checked[SEP_CHECKED_PAGES];

	/*
	 * These outlast the interrupt: a word that points to what was lately a page of the same
	 * task's code is no secret. The salt keeps address spaces apart.
	 */
	u64 salt;
	u64 code_tags[SEP_CODE_PAGES];
};

/* In each interrupt, before any other call. */
static inline void sep_memory_begin(struct sep_memory *memory)
{
	memory->stack_page = ULONG_MAX;
	memory->salt = current->mm->context.ctx_id * GOLDEN_RATIO_64;
}

bool sep_memory_try_stack(struct sep_memory *memory, unsigned long address);

/* Whether the address lies in a page that is in memory, and may be a stack's. */
static inline bool sep_memory_is_stack(struct sep_memory *memory, unsigned long address)
{
	return (address & PAGE_MASK) == memory->stack_page || sep_memory_try_stack(memory, address);
}

/* For unsafe_get_user(), on pages that sep_memory_is_stack() has passed. */
static __always_inline bool sep_memory_open(const void __user *from, size_t size)
{
	pagefault_disable();
	if (user_read_access_begin(from, size))
		return true;
	pagefault_enable();
	return false;
}

static __always_inline void sep_memory_close(void)
{
	user_read_access_end();
	pagefault_enable();
}

/* Copies up to the first page that cannot be a stack's, or is not in memory. Returns how much. */
u32 sep_memory_copy(struct sep_memory *memory, void *to, unsigned long from, u32 size);
/* The same for many bytes, in whole words. */
u32 sep_memory_copy_words(struct sep_memory *memory, u64 *to, unsigned long from, u32 size);

static __always_inline u64 sep_memory_code_tag(const struct sep_memory *memory,
					       unsigned long address)
{
	return (address >> PAGE_SHIFT) + memory->salt;
}

/* Whether sep_memory_may_be_code() has lately found this page to be code. */
static __always_inline bool sep_memory_was_code(const struct sep_memory *memory,
						unsigned long address)
{
	u64 tag = sep_memory_code_tag(memory, address);

	return memory->code_tags[tag % SEP_CODE_PAGES] == tag;
}

/* The first frame of the page, huge or not, that is mapped at the address; or 0. */
unsigned long sep_memory_first_pfn(unsigned long address);

/* False for a word that the page tables show to be data, or no address at all. */
bool sep_memory_may_be_code(struct sep_memory *memory, unsigned long address, bool is_32_bit);

#endif
