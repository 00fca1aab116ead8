/* SPDX-License-Identifier: MIT */
/* Finds each sample's thread and mapping, and hands it to the trace. This runs once a sample. */
#ifndef SEP_COLLECT_RESOLVER_H
#define SEP_COLLECT_RESOLVER_H

#include "collect/kernel_names.h"
#include "collect/tasks.h"

struct resolver;

struct resolver *resolver_create(struct tasks *tasks, struct naming *naming,
				 struct kernel_names *kernel);
void resolver_destroy(struct resolver *resolver);

void resolver_write(struct resolver *resolver, uint32_t cpu, const struct source_sample *samples,
		    size_t count);

/* Frees the threads and mappings that it keeps for the trace's open block. Call after a flush. */
void resolver_reset(struct resolver *resolver);

#endif
