/* SPDX-License-Identifier: GPL-2.0-only */
/* The current task's memory, which it must have, as seen in an NMI or with interrupts off. */
#ifndef SEP_STACK_MEMORY_H
#define SEP_STACK_MEMORY_H

#include <linux/types.h>

/* Copies up to the first page that cannot be a stack's, or is not in memory. Returns how much. */
u32 sep_memory_copy(void *to, unsigned long from, u32 size);

/* False for a word that the page tables show to be data, or no address at all. */
bool sep_memory_may_be_code(unsigned long address, bool is_32_bit);

#endif
