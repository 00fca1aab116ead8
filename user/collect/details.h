/* SPDX-License-Identifier: MIT */
/* Writes the samples that have an access, branches or a late stack, and has what they point at named. */
#ifndef SEP_COLLECT_DETAILS_H
#define SEP_COLLECT_DETAILS_H

#include "collect/nodes.h"
#include "collect/stacks.h"

/* Set the first five members, and leave the rest zero. */
struct details {
	struct resolver *resolver;
	struct stacks *stacks;
	struct naming *naming;
	struct tasks *tasks;
	struct jit *jit;

	enum source_stacks stack_kind;
	struct nodes nodes;
	struct trace_branch branches[TRACE_MAX_BRANCHES];
};

void details_start(struct details *details, enum source_stacks stack_kind, bool has_accesses);
void details_free(struct details *details);

void details_write(struct details *details, uint32_t cpu, const struct source_sample *sample,
		   const struct source_detail *found);

#endif
