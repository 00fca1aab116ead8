/* SPDX-License-Identifier: MIT */
/* Puts the modules and functions of sampled kernel code into the trace, asking once for each. */
#ifndef SEP_COLLECT_KERNEL_NAMES_H
#define SEP_COLLECT_KERNEL_NAMES_H

#include "collect/naming.h"

/* Addresses from start to end - 1, which belong to a module for samples from loaded_ns on. */
struct kernel_range {
	uint64_t start, end;
	uint64_t loaded_ns;
	struct trace_mapping *mapping; /* NULL where there is no code; lives as long as the names */
	bool permanent;
};

struct kernel_names;

struct kernel_names *kernel_names_create(struct naming *naming);
void kernel_names_destroy(struct kernel_names *names);

/* Never NULL. It stays valid until the next call. */
const struct kernel_range *kernel_names_find(struct kernel_names *names, uint64_t address);

/* Forgets all code that can be unloaded, so that it is asked for again. */
void kernel_names_expire(struct kernel_names *names);

#endif
