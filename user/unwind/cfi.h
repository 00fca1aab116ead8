/* SPDX-License-Identifier: MIT */
/* The unwinding rules of one ELF file, from its .eh_frame and .debug_frame. */
#ifndef SEP_UNWIND_CFI_H
#define SEP_UNWIND_CFI_H

#include "symbols/elf.h"

struct cfi;
struct rule;

/*
 * Any thread may call it, and the reader is not used afterwards. Never NULL: a file that cannot be
 * read, or is corrupt, has few rules or none. path, which may be "", is where to seek a debug link.
 */
struct cfi *cfi_load(const struct elf_reader *reader, const char *path);
/* NULL is allowed. */
void cfi_destroy(struct cfi *cfi);

/* The rule at a file offset, or NULL. It holds until the next call of this. */
const struct rule *cfi_rule(struct cfi *cfi, uint64_t offset);
/* The same for a small part of the cost, but false unless cfi_rule() was asked for that offset. */
bool cfi_rule_cached(const struct cfi *cfi, uint64_t offset, const struct rule **rule);
/* Whether the rules have two file offsets in one function. */
bool cfi_joins(const struct cfi *cfi, uint64_t offset, uint64_t other);

#endif
