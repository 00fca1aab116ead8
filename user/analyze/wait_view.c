// SPDX-License-Identifier: MIT
#include "analyze/wait_view.h"

#include <fnmatch.h>
#include <string.h>

static bool matches_any(const char *name, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, name, 0) != 0)
		patterns++;
	return *patterns;
}

/* How well a frame says where a thread waits. */
enum blame {
	BLAME_SCHEDULER,
	BLAME_KERNEL,
	BLAME_LIBRARY,
	BLAME_PROGRAM
};

static enum blame blame_of(struct wait_view *view, const struct trace_frame *frame,
			   const struct trace_sample *wait)
{
	static const char *const libraries[] = { "libc[.-]*", "libpthread[.-]*", "libstdc++.*",
						 "libc++.*",  "ld-musl-*",	 NULL };
	static const char *const scheduler[] = { "*schedule*", "*sched_switch*", "*cond_resched",
						 NULL };
	const struct module *module = names_site(view->names, frame, wait).module;
	const struct unnamed *why;
	const struct claim *symbol;

	if (module->addressless)
		return BLAME_SCHEDULER;
	if (frame->mode == TRACE_MODE_USER)
		return module->name[0] == 'l' && matches_any(module->name, libraries) ?
			       BLAME_LIBRARY :
			       BLAME_PROGRAM;
	symbol = names_resolve(module, trace_frame_offset(frame), &why);
	return symbol && matches_any(symbol->name, scheduler) ? BLAME_SCHEDULER : BLAME_KERNEL;
}

/* How many callers lie up to the nearest frame that says most: 0 for the wait's own address. */
static uint32_t blamed_depth(struct wait_view *view, const struct trace_sample *wait)
{
	struct trace_frame own = { wait->address, wait->mapping, wait->mode };
	const struct trace_stack *stack = wait->stack;
	enum blame best = blame_of(view, &own, wait);
	uint32_t depth = 0;

	for (uint32_t i = 0; i < stack->count && best != BLAME_PROGRAM; i++) {
		const struct trace_frame *frame = &stack->frames[i];
		enum blame blame = frame->mode != TRACE_MODE_USER && best >= BLAME_KERNEL ?
					   BLAME_KERNEL :
					   blame_of(view, frame, wait);

		if (blame > best)
			depth = i + 1;
		best = MAX(best, blame);
	}
	return depth;
}

/* There is room for the stack, so that earlier ones do not move. */
static void wait_blame(struct wait_view *view, struct trace_sample *wait)
{
	uint32_t depth = blamed_depth(view, wait);
	struct trace_stack *stack = &view->stacks.items[view->stacks.count];

	*stack = *wait->stack;
	stack->index = (uint32_t)view->stacks.count++;
	if (depth) {
		const struct trace_frame *frame = &stack->frames[depth - 1];

		wait->address = frame->address;
		wait->mapping = frame->mapping;
		wait->mode = frame->mode;
		stack->frames += depth;
		stack->count -= depth;
	}
	wait->stack = stack;
}

/* Adds the parts of the wait that lie in the filter's times, each moment once. */
static void wait_cut(struct wait_view *view, struct trace_sample wait)
{
	uint64_t start_ns = view->filter->start_ns;
	uint64_t at_ns = MAX(wait.time_ns, start_ns) - start_ns;
	uint64_t end_ns = MAX(figure_add(wait.time_ns, wait.weight), start_ns) - start_ns;
	size_t before = view->waits.count;

	while (at_ns < end_ns) {
		const struct filter_term *next = NULL;

		vec_for_each(term, &view->filter->terms)
			if (term->kind == FILTER_TIME && term->until_ns > at_ns &&
			    term->from_ns < end_ns && (!next || term->from_ns < next->from_ns))
				next = term;
		if (!next)
			break;
		wait.time_ns = start_ns + MAX(at_ns, next->from_ns);
		at_ns = MIN(end_ns, next->until_ns);
		wait.weight = start_ns + at_ns - wait.time_ns;
		vec_push(&view->waits, wait);
	}
	/* The filter turns it down, and counts which of its other kinds it passes. */
	if (view->waits.count == before)
		vec_push(&view->waits, wait);
}

static void on_waits(void *context, const struct trace_sample *waits, size_t count)
{
	struct wait_view *view = context;

	view->waits.count = view->stacks.count = 0;
	vec_reserve(&view->stacks, count);
	for (size_t i = 0; i < count; i++) {
		struct trace_sample wait = waits[i];

		if (view->blames_caller && wait.stack)
			wait_blame(view, &wait);
		if (view->filter && view->filter->kinds >> FILTER_TIME & 1)
			wait_cut(view, wait);
		else
			vec_push(&view->waits, wait);
	}
	view->next.samples(view->next.context, view->waits.items, view->waits.count);
}

static void on_session(void *context, const struct trace_session *session)
{
	const struct wait_view *view = context;

	view->next.session(view->next.context, session);
}

struct trace_visitor wait_view_visitor(struct wait_view *view)
{
	return (struct trace_visitor){ .context = view, .session = on_session, .waits = on_waits };
}

void wait_view_free(struct wait_view *view)
{
	vec_free(&view->waits);
	vec_free(&view->stacks);
}
