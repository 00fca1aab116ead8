/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_KSYMS_H
#define SEP_KSYMS_H

#include "uapi/sep.h"

/*
 * When modules were last loaded, by a hash of their names. A collision makes a module seem newer
 * than it is, which can cost a few samples their name but never gives a wrong one.
 */
struct sep_module_loads {
	u64 time_ns[128];
};

void sep_module_loads_note(struct sep_module_loads *loads, const char *name);

/* The fields of symbol other than its address are zeros. */
int sep_ksyms_find(const struct sep_module_loads *loads, struct sep_kernel_symbol *symbol);

#endif
