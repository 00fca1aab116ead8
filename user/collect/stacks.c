// SPDX-License-Identifier: MIT
#include "collect/stacks.h"

struct stacks {
	struct resolver *resolver;
	struct naming *naming;

	/* The stack at hand */
	const struct space *space;
	uint64_t time_ns;
	uint32_t count;
	struct trace_frame frames[TRACE_MAX_FRAMES];
};

static bool user_frame_add(struct stacks *stacks, uint64_t address)
{
	const struct mapping *mapping = space_find(stacks->space, address, stacks->time_ns);

	if (mapping)
		stacks->frames[stacks->count++] =
			resolver_user_frame(stacks->resolver, mapping, address);
	return mapping;
}

static enum trace_stack_end stack_build(struct stacks *stacks, const struct source_sample *sample,
					const struct source_stack *found)
{
	if (sample->flags & SOURCE_SAMPLE_GUEST)
		return TRACE_STACK_DENIED;
	for (uint32_t i = 0; i < found->kernel_count; i++) {
		if (stacks->count == TRACE_MAX_FRAMES - 1)
			return TRACE_STACK_TOO_DEEP;
		stacks->frames[stacks->count++] =
			resolver_kernel_frame(stacks->resolver, found->kernel[i], sample->time_ns);
	}
	if (found->flags & SOURCE_STACK_KERNEL_CUT)
		return found->flags & SOURCE_STACK_TOO_DEEP ? TRACE_STACK_TOO_DEEP :
							      TRACE_STACK_BROKEN;
	if (found->flags & SOURCE_STACK_NO_USER)
		return TRACE_STACK_WHOLE;
	if (!stacks->space)
		return TRACE_STACK_NO_RULE;
	if (sample->flags & SOURCE_SAMPLE_KERNEL &&
	    !user_frame_add(stacks, found->registers[SOURCE_IP]))
		return TRACE_STACK_BROKEN;
	for (uint32_t i = 0; i < found->user_count; i++) {
		if (stacks->count == TRACE_MAX_FRAMES)
			return TRACE_STACK_TOO_DEEP;
		if (!user_frame_add(stacks, found->user[i] - 1))
			return TRACE_STACK_BROKEN;
	}
	if (found->flags & SOURCE_STACK_DENIED)
		return TRACE_STACK_DENIED;
	return found->flags & SOURCE_STACK_TOO_DEEP ? TRACE_STACK_TOO_DEEP : TRACE_STACK_BROKEN;
}

void stacks_write(struct stacks *stacks, uint32_t cpu, const struct source_sample *sample,
		  const struct source_stack *found)
{
	const struct task_view *view;
	struct trace_sample out = resolver_sample(stacks->resolver, cpu, sample, &view);
	struct trace_stack stack = { .frames = stacks->frames };

	stacks->space = view->space;
	stacks->time_ns = sample->time_ns;
	stacks->count = 0;
	stack.end = stack_build(stacks, sample, found);
	stack.count = stacks->count;
	out.stack = &stack;
	trace_write_samples(stacks->naming->writer, &out, 1);
}

struct stacks *stacks_create(struct resolver *resolver, struct naming *naming)
{
	struct stacks *stacks = xcalloc(1, sizeof(*stacks));

	stacks->resolver = resolver;
	stacks->naming = naming;
	return stacks;
}

void stacks_destroy(struct stacks *stacks)
{
	free(stacks);
}
