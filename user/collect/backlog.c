// SPDX-License-Identifier: MIT
#include "collect/backlog.h"

#include "collect/held_stack.h"

#define STACKS_MAX (1U << 20)

/* Keeps the files of a process that may be gone before its stacks are unwound. */
struct space_copy {
	struct space space;
	uint64_t place;
	size_t references;
};

static struct spool_mapping mapping_describe(const struct mapping *mapping)
{
	return (struct spool_mapping){
		.start = mapping->start,
		.end = mapping->end,
		.file_offset = mapping->file_offset,
		.from_ns = mapping->from_ns,
		.until_ns = mapping->until_ns,
		.module = mapping->image->module,
		.is_anonymous = mapping->image->kind == IMAGE_ANONYMOUS,
	};
}

static struct space_copy *copy_get(struct backlog *backlog, const struct space *space)
{
	struct space_copy *copy = u64map_pointer(&backlog->copies, (uintptr_t)space);
	VEC(struct spool_mapping) mappings = { 0 };

	if (copy)
		return copy;
	copy = xcalloc(1, sizeof(*copy));
	copy->references = 1;
	space_copy_with_past(&copy->space, space);
	vec_for_each(mapping, &space->live)
		vec_push(&mappings, mapping_describe(mapping));
	vec_for_each(mapping, &space->replaced)
		vec_push(&mappings, mapping_describe(mapping));
	copy->place = spool_add_space(backlog->spool, mappings.items, mappings.count);
	vec_free(&mappings);
	u64map_insert(&backlog->copies, (uintptr_t)space)->pointer = copy;
	return copy;
}

static void copy_put(const struct space *space)
{
	struct space_copy *copy = container_of(space, struct space_copy, space);

	if (--copy->references)
		return;
	space_free(&copy->space);
	free(copy);
}

uint64_t backlog_add(struct backlog *backlog, const struct stack_owner *owner,
		     const struct walk_input *input, uint32_t written, const struct image *awaited)
{
	struct space_copy *copy = copy_get(backlog, owner->space);
	struct waiting_stack stack = { *owner, 0, backlog->last_ticket + 1, awaited, NULL };

	if (!copy->place || backlog->stacks.count >= STACKS_MAX)
		return 0;
	stack.place = spool_add_stack(backlog->spool,
				      &(struct spool_stack){ stack.ticket, owner->time_ns,
							     copy->place, written, *input });
	if (!stack.place)
		return 0;
	stack.owner.space = &copy->space;
	copy->references++;
	vec_push(&backlog->stacks, stack);
	return ++backlog->last_ticket;
}

void backlog_sweep(struct backlog *backlog)
{
	size_t kept = 0;

	vec_for_each(stack, &backlog->stacks) {
		if (stack->place) {
			backlog->stacks.items[kept++] = *stack;
			continue;
		}
		copy_put(stack->owner.space);
		held_stack_put(stack->held);
	}
	backlog->stacks.count = kept;
	u64map_for_each(entry, &backlog->copies)
		copy_put(&((struct space_copy *)entry->pointer)->space);
	u64map_free(&backlog->copies);
}

void backlog_free(struct backlog *backlog)
{
	if (backlog->spool)
		spool_unlink(backlog->spool);
	spool_close(backlog->spool);
	vec_for_each(stack, &backlog->stacks)
		stack->place = 0;
	backlog_sweep(backlog);
	vec_free(&backlog->stacks);
}
