// SPDX-License-Identifier: MIT
#include "seal/survey.h"

#include <string.h>

static void module_state(struct surveyed_module *module, const struct trace_module *stated)
{
	free(module->path);
	free(module->why_unnamed);
	module->stated = *stated;
	module->stated.path = module->path = xstrdup(stated->path);
	module->stated.why_unnamed = module->why_unnamed = xstrdup(stated->why_unnamed);
}

static struct surveyed_module *module_find(struct survey *survey, uint32_t id)
{
	struct u64map_entry *entry = u64map_insert(&survey->modules, id);
	const struct trace_module blank = { .id = id,
					    .path = "[unknown]",
					    .why_unnamed = "the trace lacks its description" };

	if (!entry->pointer) {
		entry->pointer = xcalloc(1, sizeof(struct surveyed_module));
		module_state(entry->pointer, &blank);
	}
	return entry->pointer;
}

static void on_session(void *context, const struct trace_session *session)
{
	((struct survey *)context)->start_ns = session->start_ns;
}

static void on_module(void *context, const struct trace_module *stated)
{
	struct surveyed_module *module = module_find(context, stated->id);

	/* After damage, an early statement may come again from the copy of the names. */
	if (stated->identity_size || !module->stated.identity_size)
		module_state(module, stated);
}

static void on_symbol(void *context, const struct trace_symbol *symbol)
{
	struct surveyed_module *module = module_find(context, symbol->module);
	uint64_t end = symbol->start + MIN(symbol->size, UINT64_MAX - symbol->start);

	if (symbol->size && *symbol->name)
		vec_push(&module->named, { symbol->start, end });
}

static void on_data_symbol(void *context, const struct trace_symbol *symbol)
{
	struct surveyed_module *module = module_find(context, symbol->module);

	u64map_insert(*symbol->name ? &module->variables : &module->segments, symbol->start);
}

static void on_location(void *context, const struct trace_location *location)
{
	u64map_insert(&module_find(context, location->module)->located, location->offset);
}

static void offset_add(struct survey *survey, uint32_t module, uint64_t offset, uint64_t samples)
{
	u64map_insert(&module_find(survey, module)->samples_by_offset, offset)->value += samples;
}

static void frame_add(struct survey *survey, const struct trace_frame *frame)
{
	if (frame->mapping->module && frame->mode != TRACE_MODE_GUEST)
		offset_add(survey, frame->mapping->module, trace_frame_offset(frame), 0);
}

void survey_add_frames(struct survey *survey, const struct trace_stack *stack)
{
	for (uint32_t i = 0; i < stack->count; i++)
		frame_add(survey, &stack->frames[i]);
}

static void on_details(void *context, const struct trace_detail *details, size_t count)
{
	for (const struct trace_detail *detail = details; count; detail++, count--) {
		const struct trace_access *access = detail->access;

		if (access && access->module)
			u64map_insert(&module_find(context, access->module)->data_offsets,
				      access->offset);
		for (uint32_t i = 0; i < detail->nr_branches; i++) {
			frame_add(context, &detail->branches[i].from);
			frame_add(context, &detail->branches[i].to);
		}
	}
}

static void on_samples(void *context, const struct trace_sample *samples, size_t count)
{
	CLEANUP_FREE bool *stack_is_seen = xcalloc(TRACE_MAX_STACK_INDEX, sizeof(*stack_is_seen));
	struct survey *survey = context;

	for (const struct trace_sample *sample = samples; count; sample++, count--) {
		const struct trace_stack *stack = sample->stack;
		bool is_wait = sample->event >= TRACE_WAIT_BLOCKED;

		if (sample->mapping->module && sample->mode != TRACE_MODE_GUEST)
			offset_add(survey, sample->mapping->module, trace_sample_offset(sample),
				   !is_wait);
		else
			survey->unmapped_samples += !is_wait;
		if (!stack)
			continue;
		if (stack->end == TRACE_STACK_PENDING)
			vec_push(&survey->pending, { stack->ticket });
		if (!stack_is_seen[stack->index])
			survey_add_frames(survey, stack);
		stack_is_seen[stack->index] = true;
	}
}

struct trace_visitor survey_visitor(struct survey *survey)
{
	return (struct trace_visitor){ .context = survey,
				       .session = on_session,
				       .module = on_module,
				       .symbol = on_symbol,
				       .data_symbol = on_data_symbol,
				       .location = on_location,
				       .details = on_details,
				       .samples = on_samples,
				       .waits = on_samples };
}

static int range_compare(const void *left, const void *right)
{
	const struct surveyed_range *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static int ticket_compare(const void *left, const void *right)
{
	const struct surveyed_ticket *a = left, *b = right;

	return COMPARE(a->ticket, b->ticket);
}

static void ranges_merge(struct surveyed_module *module)
{
	struct surveyed_range *ranges = module->named.items;
	size_t kept = 0;

	vec_sort(&module->named, range_compare);
	for (size_t i = 0; i < module->named.count; i++) {
		if (kept && ranges[i].start <= ranges[kept - 1].end)
			ranges[kept - 1].end = MAX(ranges[kept - 1].end, ranges[i].end);
		else
			ranges[kept++] = ranges[i];
	}
	module->named.count = kept;
}

void survey_finish(struct survey *survey)
{
	vec_sort(&survey->pending, ticket_compare);
	u64map_for_each(entry, &survey->modules)
		ranges_merge(entry->pointer);
}

void survey_free(struct survey *survey)
{
	u64map_for_each(entry, &survey->modules) {
		struct surveyed_module *module = entry->pointer;

		vec_free(&module->named);
		u64map_free(&module->located);
		u64map_free(&module->data_offsets);
		u64map_free(&module->variables);
		u64map_free(&module->segments);
		u64map_free(&module->samples_by_offset);
		free(module->why_unnamed);
		free(module->path);
		free(module);
	}
	u64map_free(&survey->modules);
	vec_free(&survey->pending);
}

bool survey_is_pending(const struct survey *survey, uint64_t wanted)
{
	size_t upto = vec_count_upto(&survey->pending, ticket, wanted);

	return upto && survey->pending.items[upto - 1].ticket == wanted;
}

bool survey_find_gap(const struct surveyed_module *module, uint64_t offset,
		     struct surveyed_range *gap)
{
	size_t upto = vec_count_upto(&module->named, start, offset);

	gap->start = upto ? module->named.items[upto - 1].end : 0;
	gap->end = upto < module->named.count ? module->named.items[upto].start : UINT64_MAX;
	return gap->start <= offset;
}
