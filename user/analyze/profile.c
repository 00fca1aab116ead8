// SPDX-License-Identifier: MIT
/* The reading: from samples to frames that have no names yet. */
#include "analyze/profile.h"

#include <string.h>

#define NO_GROUP UINT32_MAX

/* An empty name says nothing, so it replaces none. */
static void name_update(struct profile *profile, const char **name, const char *now)
{
	if (*now && (!*name || strcmp(*name, now) != 0))
		*name = string_pool_add(&profile->request.names->strings, now);
}

static void task_update(struct profile *profile, uint32_t frame, const struct trace_sample *sample)
{
	const struct trace_thread *thread = sample->thread;
	struct task *task = profile->frames.rows.items[frame].task;

	if (!task) {
		task = profile->frames.rows.items[frame].task = xcalloc(1, sizeof(*task));
		*task = (struct task){ .pid = thread->pid, .tid = thread->tid };
		vec_push(&profile->tasks, task);
	}
	if (sample->time_ns < task->named_ns)
		return;
	task->named_ns = sample->time_ns;
	task->inner_pid = thread->inner_pid ?: task->inner_pid;
	task->inner_tid = thread->inner_tid ?: task->inner_tid;
	name_update(profile, &task->name, thread->name);
	name_update(profile, &task->process_name, thread->process_name);
	name_update(profile, &task->container, thread->container);
}

static uint32_t code_find(struct profile *profile, const struct site *site,
			  const struct trace_sample *sample)
{
	struct row_key key = { .module = site->module,
			       .event = sample->event,
			       .kind = profile_frame_kind(&profile->request) };
	bool one_process = key.kind != PROFILE_BY_MODULE && site->module->per_process;
	uint32_t frame;

	if (key.kind != PROFILE_BY_MODULE) {
		key.place = site->offset;
		key.name = site->jit_name;
		key.placeless = site->jit_name;
	}
	key.process = one_process ? sample->thread->process : 0;
	frame = row_set_find(&profile->frames, &key);
	if (one_process)
		task_update(profile, frame, sample);
	return frame;
}

/* The thread's container or cgroup, from the pool. */
static const char *label_find(struct profile *profile, const struct trace_thread *thread)
{
	struct u64map_entry *entry = u64map_insert(&profile->labels_by_thread, (uintptr_t)thread);
	const char *label = *thread->cgroup ? thread->cgroup : "[unknown]";

	if (profile->request.by == PROFILE_BY_CONTAINER)
		label = thread_container(thread);
	if (!entry->pointer)
		entry->pointer = (void *)string_pool_add(&profile->request.names->strings, label);
	return entry->pointer;
}

/* The sample's row in a grouping that is not by code. */
static uint32_t group_find(struct profile *profile, const struct trace_sample *sample)
{
	const struct trace_thread *thread = sample->thread;
	struct row_key key = { .event = sample->event, .kind = profile->request.by };
	uint32_t frame;

	switch (profile->request.by) {
	case PROFILE_BY_CPU:
	case PROFILE_BY_CORE_TYPE:
		key.place = sample->cpu;
		return row_set_find(&profile->frames, &key);
	case PROFILE_BY_PROCESS:
		key.place = (uint64_t)thread->pid << 32;
		break;
	case PROFILE_BY_THREAD:
		key.place = (uint64_t)thread->pid << 32 | thread->tid;
		break;
	case PROFILE_BY_TASK:
		key.name = task_spans_find(&profile->request.names->tasks, sample);
		break;
	default:
		key.name = label_find(profile, thread);
	}
	key.process = thread->process;
	frame = row_set_find(&profile->frames, &key);
	task_update(profile, frame, sample);
	return frame;
}

static uint32_t mark_find(struct profile *profile, const char *name,
			  const struct trace_sample *sample)
{
	struct row_key key = { .name = name, .event = sample->event, .kind = PROFILE_MARK };

	return row_set_find(&profile->frames, &key);
}

/* Also narrows the time for which the stack is known. */
static uint32_t caller_find(struct profile *profile, const struct trace_frame *frame,
			    const struct trace_sample *sample, struct known_stack *known)
{
	struct site site;

	/* The unwinder knew that callers are missing here. */
	if (!frame->mapping->module && frame->mapping->unmapped == TRACE_UNMAPPED_HIDDEN)
		return mark_find(profile, "[skipped]", sample);
	site = names_site(profile->request.names, frame, sample);
	known->from_ns = MAX(known->from_ns, site.from_ns);
	known->until_ns = MIN(known->until_ns, site.until_ns);
	return code_find(profile, &site, sample);
}

/* Walks the tree down to the sample's nearest caller. */
static void callers_walk(struct profile *profile, const struct trace_sample *sample,
			 struct known_stack *known)
{
	const struct trace_stack *stack = sample->stack;
	struct call_tree *tree = &profile->tree;
	size_t end = stack_end_of(sample);
	uint32_t node = CALL_ROOT;

	if (known->group != NO_GROUP)
		node = call_tree_child(tree, node, known->group);
	if (profile->has_stacks && end != TRACE_STACK_WHOLE)
		node = call_tree_child(tree, node,
				       mark_find(profile, stack_end_texts[end].mark, sample));
	known->from_ns = 0;
	known->until_ns = UINT64_MAX;
	for (uint32_t i = stack ? stack->count : 0; i; i--)
		node = call_tree_child(tree, node,
				       caller_find(profile, &stack->frames[i - 1], sample, known));
	known->node = node;
}

static uint32_t callers_find(struct profile *profile, const struct trace_sample *sample,
			     uint32_t group)
{
	struct known_stack wanted = { .process = sample->thread->process,
				      .index = sample->stack ? sample->stack->index : UINT32_MAX,
				      .event = sample->event,
				      .group = group };
	uint64_t hash = hash_mix((uint64_t)group << 32 | wanted.index, 0);
	struct u64map_entry *entry = u64map_insert(&profile->known_by_hash,
						   hash_mix(hash + wanted.event, wanted.process));
	struct known_stack *known;

	if (!entry->value) {
		vec_push(&profile->known_stacks, wanted);
		entry->value = profile->known_stacks.count;
	}
	known = &profile->known_stacks.items[entry->value - 1];
	if (known->process != wanted.process || known->index != wanted.index ||
	    known->event != wanted.event || known->group != group ||
	    sample->time_ns < known->from_ns || sample->time_ns >= known->until_ns) {
		*known = wanted;
		callers_walk(profile, sample, known);
	}
	return known->node;
}

static void phases_count(struct row_phases *sum, uint64_t weight, double mb_s, double high_mb_s)
{
	struct row_phases high = { .high_samples = 1, .high_weight = weight, .mb_s_sum = mb_s };
	struct row_phases low = { .low_samples = 1, .low_weight = weight, .mb_s_sum = mb_s };

	row_phases_add(sum, mb_s >= high_mb_s ? &high : &low);
}

/* Returns the sample's own row, or NULL if the filter leaves it out. */
static struct profile_row *sample_count(struct profile *profile, const struct trace_sample *sample)
{
	const struct profile_request *request = &profile->request;
	struct trace_frame sampled = { sample->address, sample->mapping, sample->mode };
	struct site site = names_site(request->names, &sampled, sample);
	struct amount amount = { 1, sample->weight };
	uint32_t group = NO_GROUP, frame;

	if (request->filter && !filter_passes(request->filter, sample, site.module))
		return NULL;
	amount_add(&profile->events[sample->event].all, amount);
	profile->events[sample->event].stacks.samples[stack_end_of(sample)]++;
	if (sample->stack)
		profile->has_stacks = true;
	if (!profile_by_is_code(request->by))
		group = group_find(profile, sample);
	frame = group == NO_GROUP || request->as_stacks ? code_find(profile, &site, sample) : group;
	if (request->as_stacks || (profile_has_totals(profile) && !request->timeline)) {
		uint32_t node = callers_find(profile, sample, group);

		node = call_tree_child(&profile->tree, node, frame);
		amount_add(&profile->tree.nodes.items[node].self, amount);
	}
	amount_add(&profile->frames.rows.items[frame].self, amount);
	return &profile->frames.rows.items[frame];
}

static void on_samples(void *context, const struct trace_sample *samples, size_t count)
{
	struct profile *profile = context;
	const struct timeline *timeline = profile->request.timeline;
	const struct timeline_span *span = NULL;

	count = MIN(count, profile->request.max_samples);
	profile->request.max_samples -= count;
	profile->known_stacks.count = 0;
	u64map_clear(&profile->known_by_hash);
	u64map_clear(&profile->labels_by_thread);
	if (profile->request.filter)
		filter_forget(profile->request.filter);
	for (const struct trace_sample *sample = samples; count; sample++, count--) {
		struct profile_row *row;

		if (timeline) {
			span = timeline_find(timeline, sample->time_ns, span);
			if (!span || !sample->thread->pid)
				continue;
		}
		row = sample_count(profile, sample);
		if (row && timeline)
			phases_count(&row->phases, sample->weight, span->mb_s, timeline->high_mb_s);
	}
}

static void on_session(void *context, const struct trace_session *session)
{
	struct profile *profile = context;

	if (session->stacks)
		profile->has_stacks = true;
}

struct trace_visitor profile_visitor(struct profile *profile)
{
	return (struct trace_visitor){ .context = profile,
				       .session = on_session,
				       .samples = on_samples };
}

void profile_keep_event(struct profile *profile, uint32_t event)
{
	size_t kept = 0;

	vec_for_each(row, &profile->rows)
		if (row->key.event == event)
			profile->rows.items[kept++] = *row;
	profile->rows.count = kept;
}

void profile_free(struct profile *profile)
{
	vec_for_each(task, &profile->tasks)
		free(*task);
	vec_free(&profile->tasks);
	vec_free(&profile->known_stacks);
	u64map_free(&profile->known_by_hash);
	u64map_free(&profile->labels_by_thread);
	row_set_free(&profile->frames);
	call_tree_free(&profile->tree);
	vec_free(&profile->rows);
	*profile = (struct profile){ .request = profile->request };
}
