/* SPDX-License-Identifier: MIT */
/* Takes a rule from libdw, in a form that is quick to apply. */
#ifndef SEP_UNWIND_RULE_READER_H
#define SEP_UNWIND_RULE_READER_H

#include <elfutils/libdw.h>

#include "unwind/rule.h"

/* False if there is none for the address, or it makes no sense. Unused bytes are left zero. */
bool rule_read(Dwarf_CFI *table, bool is_i386, uint64_t address, struct rule *rule);

#endif
