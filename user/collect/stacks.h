/* SPDX-License-Identifier: MIT */
/* Turns what a source found of each sample's stack into the frames of the trace. */
#ifndef SEP_COLLECT_STACKS_H
#define SEP_COLLECT_STACKS_H

#include "collect/resolver.h"

struct stacks;

struct stacks *stacks_create(struct resolver *resolver, struct naming *naming);
void stacks_destroy(struct stacks *stacks);

/* Writes the sample, with its stack. */
void stacks_write(struct stacks *stacks, uint32_t cpu, const struct source_sample *sample,
		  const struct source_stack *found);

#endif
