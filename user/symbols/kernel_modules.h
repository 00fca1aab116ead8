/* SPDX-License-Identifier: MIT */
/* The loaded kernel modules, from /proc. */
#ifndef SEP_SYMBOLS_KERNEL_MODULES_H
#define SEP_SYMBOLS_KERNEL_MODULES_H

#include "util/vec.h"

struct loaded_module {
	char name[64];
	uint64_t start; /* of its code; 0 if that is hidden */
	uint64_t size; /* of its code and data, which need not be next to each other */
	uint64_t seen_ns; /* for the caller's use */
};

struct loaded_modules {
	struct loaded_module *items;
	size_t count, capacity;
};

/* Reads the file modules in the folder proc. A kernel without modules has none. vec_free() it. */
struct loaded_modules loaded_modules_read(const char *proc);

struct loaded_module *loaded_modules_find(const struct loaded_modules *modules, const char *name);

#endif
