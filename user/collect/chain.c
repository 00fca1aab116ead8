// SPDX-License-Identifier: MIT
#include "collect/chain.h"

#include <string.h>

#include "unwind/rule.h"

#define UNUSUAL \
	(SOURCE_STACK_KERNEL_CUT | SOURCE_STACK_NO_USER | SOURCE_STACK_32_BIT | SOURCE_STACK_DENIED)

/* NULL unless the address lies in a file, under a rule for ordinary calls. */
static const struct rule *rule_find(struct chain *chain, const struct mapping *mapping,
				    uint64_t address)
{
	const struct rule *rule;

	if (!mapping || mapping->image->may_be_jit ||
	    !rule_cache_find(chain->rules, mapping->image,
			     address - mapping->start + mapping->file_offset, &rule))
		return NULL;
	return rule && !rule->is_signal ? rule : NULL;
}

static bool rule_is_last(const struct rule *rule)
{
	return rule->is_first || rule->is_start_up;
}

bool chain_starts_at(struct chain *chain, const struct stack_owner *owner, uint64_t address)
{
	const struct rule *rule =
		rule_find(chain, space_find(owner->space, address, owner->time_ns), address);

	return rule && rule->is_framed && !rule_is_last(rule);
}

/* How many of its outermost links are those of the last chain; 0 unless a frame is among them. */
static uint32_t shared_count(const struct chain *chain, const struct stack_owner *owner,
			     const struct source_stack *found)
{
	const uint64_t *ours = chain->links + TRACE_MAX_FRAMES;
	const uint64_t *theirs = found->user + found->user_count;
	ptrdiff_t most = MIN(chain->count, found->user_count), at = -1;

	if (chain->space != owner->space || owner->time_ns < chain->from_ns ||
	    owner->time_ns >= chain->until_ns)
		return 0;
	while (at >= -most && ours[at] == theirs[at])
		at--;
	return -at - 1 > chain->beyond ? (uint32_t)(-at - 1) : 0;
}

/* Looks up the first count links. Returns the last one's rule, or NULL if a walk is needed. */
static const struct rule *links_resolve(struct chain *chain, const struct stack_owner *owner,
					const struct source_stack *found, uint32_t count)
{
	uint32_t first = TRACE_MAX_FRAMES - found->user_count;
	const struct mapping *mapping = NULL;
	const struct rule *rule = NULL;

	for (uint32_t i = 0; i < count; i++) {
		uint64_t address = found->user[i] - 1;

		if (!mapping || address < mapping->start || address >= mapping->end)
			mapping = space_find(owner->space, address, owner->time_ns);
		rule = rule_find(chain, mapping, address);
		if (!rule || (!rule->is_framed && !rule_is_last(rule)))
			return NULL;
		chain->from_ns = MAX(chain->from_ns, mapping->from_ns);
		chain->until_ns = MIN(chain->until_ns, mapping->until_ns);
		chain->frames[first + i] = resolver_user_frame(chain->resolver, mapping, address);
		if (rule_is_last(rule)) {
			chain->beyond = found->user_count - 1 - i;
			break;
		}
	}
	return rule;
}

bool chain_follow(struct chain *chain, const struct stack_owner *owner,
		  const struct source_stack *found, struct trace_stack *stack)
{
	uint64_t sp = found->registers[SOURCE_SP], bp = found->registers[SOURCE_BP];
	uint32_t first = TRACE_MAX_FRAMES - found->user_count, shared, fresh;

	if (found->flags & UNUSUAL || !found->user_count || found->user_count > TRACE_MAX_FRAMES ||
	    bp < sp || bp % sizeof(bp))
		return false;
	shared = shared_count(chain, owner, found);
	fresh = found->user_count - shared;
	if (!shared) {
		chain->from_ns = 0;
		chain->until_ns = UINT64_MAX;
	}
	if (fresh) {
		const struct rule *outermost = links_resolve(chain, owner, found, fresh);

		if (!outermost || (!shared && !rule_is_last(outermost))) {
			chain_forget(chain);
			return false;
		}
		shared = rule_is_last(outermost) ? 0 : shared;
		memcpy(chain->links + first, found->user, fresh * sizeof(*found->user));
	}
	chain->space = owner->space;
	chain->count = found->user_count;
	*stack = (struct trace_stack){ .frames = chain->frames + first,
				       .count = found->user_count - chain->beyond,
				       .kept = shared ? shared - chain->beyond : 0 };
	return true;
}
