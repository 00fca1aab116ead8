// SPDX-License-Identifier: MIT
#include "analyze/profile.h"

#define PREFETCH_DISTANCE 8

static void phases_count(struct profile *profile, struct profile_row *row, uint64_t weight,
			 double mb_s)
{
	struct row_phases *sum = row->phases ?: frames_allocate(&profile->frames, sizeof(*sum));
	bool is_high = mb_s >= profile->request.timeline->high_mb_s;
	uint64_t *phase_weight = is_high ? &sum->high_weight : &sum->low_weight;

	row->phases = sum;
	*(is_high ? &sum->high_samples : &sum->low_samples) += 1;
	*phase_weight = figure_add(*phase_weight, weight);
	sum->mb_s_sum += mb_s;
}

static bool sample_passes(const struct profile_request *request, const struct trace_sample *sample)
{
	struct trace_frame sampled = { sample->address, sample->mapping, sample->mode };

	return filter_passes(request->filter, sample,
			     names_site(request->names, &sampled, sample).module);
}

/* Returns the sample's own row. */
static inline struct profile_row *sample_count(struct profile *profile,
					       const struct trace_sample *sample)
{
	const struct profile_request *request = &profile->request;
	struct profile_event *event = &profile->events[sample->event];
	struct amount amount = { 1, sample->weight };
	uint32_t group = CALLERS_NO_GROUP, row;

	amount_add(&event->all, amount);
	event->stacks.samples[stack_end_of(sample)]++;
	if (sample->stack)
		profile->has_stacks = true;
	if (!profile_by_is_code(request->by))
		group = groups_find(&profile->groups, sample,
				    request->as_stacks ? 0 : amount.weight);
	row = group;
	if (group == CALLERS_NO_GROUP || request->as_stacks) {
		struct trace_frame sampled = { sample->address, sample->mapping, sample->mode };
		struct lifetime lifetime = { 0 };
		struct address_rows own =
			frames_find(&profile->frames, &sampled, sample, &lifetime);

		row = own.innermost;
		event->inlined_samples += own.is_inlined;
		if (request->as_stacks || (profile->has_stacks && !request->timeline))
			callers_count(&profile->callers, sample, own, group, profile->has_stacks);
	}
	amount_add(&profile->frames.set.rows.items[row].self, amount);
	return &profile->frames.set.rows.items[row];
}

static void on_samples(void *context, const struct trace_sample *samples, size_t count)
{
	struct profile *profile = context;
	const struct timeline *timeline = profile->request.timeline;
	const struct timeline_span *span = NULL;
	struct filter *filter = profile->request.filter;

	frames_begin_batch(&profile->frames);
	if (filter)
		filter_forget(filter);
	for (const struct trace_sample *sample = samples; count; sample++, count--) {
		struct profile_row *row;

		if (count > PREFETCH_DISTANCE)
			frames_prefetch(&profile->frames, sample + PREFETCH_DISTANCE);
		if (timeline) {
			span = timeline_find(timeline, sample->time_ns, span);
			if (!span || !sample->thread->pid)
				continue;
		}
		if (filter && !sample_passes(&profile->request, sample))
			continue;
		row = sample_count(profile, sample);
		if (timeline)
			phases_count(profile, row, sample->weight, span->mb_s);
	}
	callers_settle(&profile->callers);
}

static void on_session(void *context, const struct trace_session *session)
{
	struct profile *profile = context;

	if (session->stacks)
		profile->has_stacks = true;
}

struct trace_visitor profile_visitor(struct profile *profile)
{
	const struct profile_request *request = &profile->request;

	profile->frames.names = request->names;
	profile->frames.kind = profile_frame_kind(request);
	profile->frames.inlined = request->inlined;
	profile->groups.host = string_pool_add(&request->names->strings, request->host ?: "");
	profile->frames.host = request->is_merged ? profile->groups.host : NULL;
	profile->groups.by = request->by;
	profile->groups.core_types = request->core_types;
	profile->groups.frames = profile->callers.frames = &profile->frames;
	profile->callers.tree = request->as_stacks ? &profile->tree : NULL;
	return (struct trace_visitor){ .context = profile,
				       .session = on_session,
				       .samples = on_samples };
}

static void tree_finish(struct profile *profile)
{
	struct call_tree *tree = &profile->tree;
	struct rows *frames = &profile->frames.set.rows;
	CLEANUP_FREE uint32_t *buckets = xcalloc(tree->nodes.count + 1, sizeof(*buckets));
	CLEANUP_FREE struct call_sum *sums = NULL;

	call_tree_finish(tree, CALL_ORDER_WEIGHT);
	for (size_t i = 0; i < tree->nodes.count; i++)
		buckets[i] = tree->nodes.items[i].frame;
	sums = call_tree_sum(tree, buckets, frames->count);
	for (size_t i = 0; i < frames->count; i++)
		frames->items[i].total = sums[i].total;
}

void profile_finish(struct profile *profile)
{
	struct rows *frames = &profile->frames.set.rows, *rows = &profile->rows;
	size_t count = frames->count;

	callers_free(&profile->callers);
	groups_finish(&profile->groups);
	if (profile->request.as_stacks) {
		tree_finish(profile);
		vec_for_each(frame, frames)
			vec_push(rows, *frame);
	} else {
		*rows = *frames;
		*frames = (struct rows){ 0 };
	}
	rows->count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct profile_row *row = &rows->items[i];

		if (row->key.kind != PROFILE_MARK && (row->self.samples || row->total.samples))
			rows->items[rows->count++] = *row;
	}
	vec_sort(rows, profile_row_compare);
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
	callers_free(&profile->callers);
	groups_free(&profile->groups);
	frames_free(&profile->frames);
	call_tree_free(&profile->tree);
	vec_free(&profile->rows);
}
