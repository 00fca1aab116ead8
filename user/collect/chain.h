/* SPDX-License-Identifier: MIT */
/*
 * The short way to a stack in user mode. Where the rules say that every function has a frame, the
 * callers are the chain of frame pointers, and neither registers nor stack memory matter. What a
 * chain shares with the one before it is not looked up again.
 */
#ifndef SEP_COLLECT_CHAIN_H
#define SEP_COLLECT_CHAIN_H

#include "collect/backlog.h"
#include "collect/resolver.h"
#include "collect/rule_cache.h"

/* Set the first two members, and leave the rest zero. */
struct chain {
	struct resolver *resolver;
	struct rule_cache *rules;

	/* The last chain, which ends where the arrays do. */
	const struct space *space;
	uint64_t from_ns, until_ns; /* while its mappings held */
	uint32_t count;
	uint32_t beyond; /* links past the start of the thread, which are no frames */
	uint64_t links[TRACE_MAX_FRAMES];
	struct trace_frame frames[TRACE_MAX_FRAMES];
};

/* Whether the function at an address has its frame there. */
bool chain_starts_at(struct chain *chain, const struct stack_owner *owner, uint64_t address);

/*
 * For a sample at such an address. False if the stack needs a walk; else it is whole, and holds
 * until the next call.
 */
bool chain_follow(struct chain *chain, const struct stack_owner *owner,
		  const struct source_stack *found, struct trace_stack *stack);

/* Call it after any space has changed. */
static inline void chain_forget(struct chain *chain)
{
	chain->space = NULL;
}

#endif
