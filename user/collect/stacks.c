// SPDX-License-Identifier: MIT
#include "collect/stacks.h"

#include "collect/chain.h"

/* For working out new rules in one drain, and for pending stacks between two. */
#define SLICE_NS (10 * NS_PER_MS)
#define HELD_MAPPINGS 64

struct stacks {
	struct walk_code code;
	struct resolver *resolver;
	struct naming *naming;
	struct jit *jit;
	struct rule_cache *rules;
	struct chain chain;
	bool wrote_chain; /* for the last sample */
	struct backlog backlog;
	struct spool_record record;
	bool by_copy, by_calls, has_overflowed;
	bool is_stalled; /* no more rules will be read */
	struct trace_mapping
		held_mappings[HELD_MAPPINGS]; /* so that a block states each only once */

	/* The stack at hand */
	struct stack_owner owner;
	const struct mapping *mapping; /* the last that was found, or NULL */
	const struct image *awaited;
	struct walk_result result;
	struct trace_stack stack;
	struct trace_frame frames[TRACE_MAX_FRAMES];
};

static const struct mapping *mapping_find(struct stacks *stacks, uint64_t address)
{
	const struct mapping *last = stacks->mapping;

	if (!last || address < last->start || address >= last->end)
		stacks->mapping = space_find(stacks->owner.space, address, stacks->owner.time_ns);
	return stacks->mapping;
}

static enum code_kind code_find(struct walk_code *code, uint64_t address, const struct rule **rule)
{
	struct stacks *stacks = container_of(code, struct stacks, code);
	const struct mapping *mapping = mapping_find(stacks, address);

	if (!mapping)
		return CODE_NONE;
	if (mapping->image->kind == IMAGE_ANONYMOUS)
		return CODE_ANONYMOUS;
	if (!rule || rule_cache_find(stacks->rules, mapping->image,
				     address - mapping->start + mapping->file_offset, rule))
		return CODE_FILE;
	/* Sealing can find the file only if the trace says what it is. */
	resolver_user_frame(stacks->resolver, mapping, address);
	stacks->awaited = mapping->image;
	return CODE_LATER;
}

static bool code_joins(struct walk_code *code, uint64_t address, uint64_t other)
{
	struct stacks *stacks = container_of(code, struct stacks, code);
	const struct mapping *mapping = mapping_find(stacks, address);
	uint64_t base = mapping->start - mapping->file_offset;

	return other >= mapping->start && other < mapping->end &&
	       rule_cache_joins(stacks->rules, mapping->image, address - base, other - base);
}

static enum trace_stack_end stacks_walk(struct stacks *stacks, const struct stack_owner *owner,
					const struct walk_input *input)
{
	stacks->owner = *owner;
	stacks->mapping = NULL;
	walk_run(input, &stacks->code, &stacks->result);
	return stacks->result.end;
}

/* Adds the callers that the last walk found, from number first on. */
static void user_frames_add(struct stacks *stacks, uint32_t first, struct trace_stack *stack)
{
	for (uint32_t i = first; i < stacks->result.count; i++) {
		uint64_t address = stacks->result.addresses[i];
		const struct mapping *mapping =
			address == WALK_SKIPPED ? NULL : mapping_find(stacks, address);

		if (mapping && mapping->image->may_be_jit)
			jit_want(stacks->jit, stacks->owner.process_id, stacks->owner.pid, address,
				 stacks->owner.time_ns);
		stacks->frames[stack->count++] =
			resolver_user_frame(stacks->resolver, mapping, address);
	}
}

static void overflow_note(struct stacks *stacks)
{
	static const struct trace_note note = {
		.text = "some stacks were cut, since there was no room for them to wait in",
		.remedy = "Try a lower -F, or a trace on a file system with more free space.",
	};

	if (!stacks->has_overflowed)
		trace_write_note(stacks->naming->writer, &note);
	stacks->has_overflowed = true;
}

/* The chain says which files the walk will need next, so that it has to wait only once. */
static void rules_foresee(struct stacks *stacks, const struct source_stack *found)
{
	for (uint32_t i = 0; i < found->user_count; i++) {
		const struct mapping *mapping = mapping_find(stacks, found->user[i] - 1);

		if (mapping && mapping->image->kind != IMAGE_ANONYMOUS)
			rule_cache_want(stacks->rules, mapping->image);
	}
}

static enum trace_stack_end user_part_add(struct stacks *stacks, const struct stack_owner *owner,
					  const struct walk_input *input, struct trace_stack *stack)
{
	enum trace_stack_end end = stacks_walk(stacks, owner, input);

	user_frames_add(stacks, 0, stack);
	if (end != TRACE_STACK_PENDING)
		return end;
	rules_foresee(stacks, &input->stack);
	stack->ticket =
		backlog_add(&stacks->backlog, owner, input, stacks->result.count, stacks->awaited);
	if (stack->ticket)
		return end;
	overflow_note(stacks);
	return TRACE_STACK_NO_RULE;
}

static __attribute__((noinline)) struct trace_stack stack_find(struct stacks *stacks,
							       const struct stack_owner *owner,
							       enum trace_mode mode,
							       const struct source_stack *found)
{
	struct trace_stack stack = { .frames = stacks->frames };
	bool is_guest = mode == TRACE_MODE_GUEST;

	for (; !is_guest && stack.count < MIN(found->kernel_count, TRACE_MAX_FRAMES); stack.count++)
		stacks->frames[stack.count] = resolver_kernel_frame(
			stacks->resolver, found->kernel[stack.count], owner->time_ns);

	if (is_guest)
		stack.end = TRACE_STACK_DENIED;
	else if (stack.count < found->kernel_count)
		stack.end = TRACE_STACK_TOO_DEEP;
	else if (found->flags & SOURCE_STACK_KERNEL_CUT)
		stack.end = found->flags & SOURCE_STACK_TOO_DEEP ? TRACE_STACK_TOO_DEEP :
								   TRACE_STACK_BROKEN;
	else if (found->flags & SOURCE_STACK_NO_USER)
		stack.end = mode == TRACE_MODE_KERNEL ? TRACE_STACK_WHOLE : TRACE_STACK_BROKEN;
	else if (!owner->space)
		stack.end = TRACE_STACK_NO_RULE;
	else
		stack.end = user_part_add(stacks, owner,
					  &(struct walk_input){
						  .stack = *found,
						  .by_copy = stacks->by_copy,
						  .in_kernel = mode == TRACE_MODE_KERNEL,
						  .limit = TRACE_MAX_FRAMES - stack.count,
					  },
					  &stack);
	return stack;
}

static bool stack_is_chain(struct stacks *stacks, const struct stack_owner *owner,
			   const struct trace_sample *sample, const struct source_stack *found)
{
	if (!found->user_count || !owner->space || sample->mode != TRACE_MODE_USER ||
	    found->registers[SOURCE_IP] != sample->address)
		return false;
	if (!resolver_is_framed(stacks->resolver)) {
		if (!chain_starts_at(&stacks->chain, owner, sample->address))
			return false;
		resolver_set_framed(stacks->resolver);
	}
	return chain_follow(&stacks->chain, owner, found, &stacks->stack);
}

bool stacks_write(struct stacks *stacks, uint32_t cpu, const struct source_sample *sample,
		  const struct source_stack *found)
{
	const struct task_view *view;
	struct trace_sample *out = resolver_sample(stacks->resolver, cpu, sample, &view);
	struct stack_owner owner = { view->space, view->process_id, sample->time_ns, sample->pid };
	bool is_chain = stack_is_chain(stacks, &owner, out, found);

	if (!is_chain)
		stacks->stack = stack_find(stacks, &owner, out->mode, found);
	else if (!stacks->wrote_chain)
		stacks->stack.kept = 0;
	stacks->wrote_chain = is_chain;
	out->stack = &stacks->stack;
	trace_write_samples(stacks->naming->writer, out, 1);
	return is_chain && stacks->chain.until_ns == UINT64_MAX;
}

/* The interrupt may also have come in something that the sampled function called. */
static bool late_kernel_stack_fits(struct stacks *stacks, uint64_t address, uint64_t origin,
				   struct source_stack *found)
{
	while (!resolver_kernel_joins(stacks->resolver, address, origin)) {
		if (!found->kernel_count)
			return false;
		found->kernel_count--;
		origin = *found->kernel++ - 1;
	}
	return true;
}

/* False if the callers may be those of another function. In user mode the walk has the last word. */
static bool late_stack_fits(struct stacks *stacks, const struct trace_sample *sample,
			    uint64_t origin, struct source_stack *found)
{
	int64_t skid = (int64_t)(origin - sample->address);

	if (!origin || skid != (int32_t)skid)
		return false;
	if (sample->mode == TRACE_MODE_KERNEL)
		return late_kernel_stack_fits(stacks, sample->address, origin, found);
	found->flags |= SOURCE_STACK_LATE;
	found->registers[SOURCE_IP] = origin;
	found->skid = (int32_t)skid;
	return true;
}

void stacks_attach(struct stacks *stacks, const struct task_view *view, struct trace_sample *sample,
		   const struct source_detail *detail)
{
	struct stack_owner owner = { view->space, view->process_id, sample->time_ns,
				     sample->thread->pid };
	uint64_t calls[TRACE_MAX_BRANCHES];
	struct source_stack found;

	stacks->wrote_chain = false;
	stacks->stack = (struct trace_stack){ .frames = stacks->frames, .end = TRACE_STACK_SKID };
	sample->stack = &stacks->stack;
	if (!detail->stack)
		return;
	found = *detail->stack;
	if (detail->is_late && sample->mode != TRACE_MODE_GUEST &&
	    !late_stack_fits(stacks, sample, detail->origin, &found))
		return;
	if (stacks->by_calls) {
		found.flags |= SOURCE_STACK_CALLS;
		found.user = calls;
		found.user_count = MIN(detail->branch_count, TRACE_MAX_BRANCHES);
		for (uint32_t i = 0; i < found.user_count; i++)
			calls[i] = detail->branches[i].from + 1;
	}
	stacks->stack = stack_find(stacks, &owner, sample->mode, &found);
}

struct held_stack *stacks_hold(struct stacks *stacks, const struct source_sample *sample,
			       const struct source_stack *found)
{
	const struct task_view *view;
	const struct trace_sample *out = resolver_sample(stacks->resolver, 0, sample, &view);
	struct stack_owner owner = { view->space, view->process_id, sample->time_ns, sample->pid };
	struct trace_stack stack = { .end = TRACE_STACK_DENIED };
	struct held_stack *held;

	if (found && stacks->rules)
		stack = stack_find(stacks, &owner, out->mode, found);
	held = held_stack_create(out, &stack);
	if (stack.end == TRACE_STACK_PENDING)
		stacks->backlog.stacks.items[stacks->backlog.stacks.count - 1].held =
			held_stack_get(held);
	return held;
}

void stacks_write_held(struct stacks *stacks, struct held_stack *held, struct trace_sample *wait)
{
	struct trace_mapping *mapping =
		&stacks->held_mappings[held->mapping.module % HELD_MAPPINGS];

	if (!mappings_are_equal(mapping, &held->mapping))
		*mapping = held->mapping;
	/* A ticket is one sample's, and a rotation relies on their order. */
	if (held->stack.end == TRACE_STACK_PENDING) {
		held->stack.ticket = ++stacks->backlog.last_ticket;
		vec_push(&held->tickets, held->stack.ticket);
	}
	wait->address = held->address;
	wait->mode = held->mode;
	wait->mapping = mapping;
	wait->stack = stacks->rules ? &held->stack : NULL;
	stacks->wrote_chain = false;
	trace_write_samples(stacks->naming->writer, wait, 1);
}

void stacks_begin_drain(struct stacks *stacks)
{
	chain_forget(&stacks->chain);
	if (stacks->rules)
		rule_cache_update(stacks->rules, SLICE_NS);
}

static void waiting_retry(struct stacks *stacks, struct waiting_stack *waiting)
{
	struct trace_stack stack = { .frames = stacks->frames, .end = TRACE_STACK_NO_RULE };
	const struct spool_record *record = &stacks->record;

	if (spool_read(stacks->backlog.spool, waiting->place, &stacks->record) && record->stack) {
		stack.end = stacks_walk(stacks, &waiting->owner, &record->stack->input);
		if (stack.end == TRACE_STACK_PENDING && !stacks->is_stalled) {
			waiting->awaited = stacks->awaited;
			return;
		}
		if (stack.end == TRACE_STACK_PENDING)
			stack.end = TRACE_STACK_NO_RULE;
		user_frames_add(stacks, record->stack->written, &stack);
	}
	if (waiting->held)
		held_stack_finish(waiting->held, &stack, stacks->naming->writer);
	else
		trace_write_later_stack(stacks->naming->writer, waiting->ticket, &stack);
	waiting->place = 0;
}

/* True if the deadline came first. */
static bool stacks_retry(struct stacks *stacks, uint64_t deadline_ns)
{
	bool late = false;

	vec_for_each(waiting, &stacks->backlog.stacks) {
		if (!stacks->is_stalled && rule_cache_is_reading(stacks->rules, waiting->awaited))
			continue;
		waiting_retry(stacks, waiting);
		late = clock_ns(CLOCK_MONOTONIC) > deadline_ns;
		if (late)
			break;
	}
	backlog_sweep(&stacks->backlog);
	return late;
}

bool stacks_run(struct stacks *stacks)
{
	if (!stacks->rules)
		return false;
	rule_cache_update(stacks->rules, UINT64_MAX);
	return stacks_retry(stacks, clock_ns(CLOCK_MONOTONIC) + SLICE_NS);
}

void stacks_finish(struct stacks *stacks)
{
	static const struct trace_note note = {
		.text = "Some stacks were cut, because a file system stopped answering",
		.remedy = "Check the FUSE and network mounts that hold programs or libraries.",
	};

	while (stacks->backlog.stacks.count) {
		stacks->is_stalled = !rule_cache_settle(stacks->rules);
		stacks_retry(stacks, UINT64_MAX);
	}
	if (stacks->is_stalled)
		trace_write_note(stacks->naming->writer, &note);
}

void stacks_flushed(struct stacks *stacks)
{
	if (stacks->rules && !stacks->backlog.stacks.count)
		spool_clear(stacks->backlog.spool);
}

void stacks_start(struct stacks *stacks, enum source_stacks kind, const char *trace_path,
		  uint64_t start_ns)
{
	if (kind == SOURCE_STACKS_NONE)
		return;
	stacks->by_copy = kind == SOURCE_STACKS_COPY;
	stacks->by_calls = kind == SOURCE_STACKS_CALLS;
	stacks->rules = stacks->chain.rules = rule_cache_create();
	stacks->backlog.spool = spool_create(trace_path, start_ns);
}

struct stacks *stacks_create(struct resolver *resolver, struct naming *naming, struct jit *jit)
{
	struct stacks *stacks = xcalloc(1, sizeof(*stacks));

	stacks->code = (struct walk_code){ code_find, code_joins };
	stacks->resolver = stacks->chain.resolver = resolver;
	stacks->naming = naming;
	stacks->jit = jit;
	return stacks;
}

void stacks_destroy(struct stacks *stacks)
{
	if (stacks->rules && rule_cache_settle(stacks->rules))
		rule_cache_destroy(stacks->rules);
	else if (stacks->rules)
		stacks->naming->stuck = true;
	backlog_free(&stacks->backlog);
	vec_free(&stacks->record.bytes);
	free(stacks);
}
