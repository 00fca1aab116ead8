// SPDX-License-Identifier: MIT
#include "export/capture.h"

#include <string.h>
#include <xxhash.h>

/* For an array of items that begin with their key. A new key gets the index count. */
static uint32_t index_find(struct u64map *indexes, const void *key, size_t key_size,
			   const void *items, size_t item_size, size_t count)
{
	for (uint64_t hash = XXH3_64bits(key, key_size);; hash++) {
		struct u64map_entry *entry = u64map_insert(indexes, hash);

		if (!entry->value) {
			entry->value = count + 1;
			return (uint32_t)count;
		}
		if (!memcmp((const char *)items + (entry->value - 1) * item_size, key, key_size))
			return (uint32_t)entry->value - 1;
	}
}

#define INDEX_FIND(indexes, vec, key) \
	index_find(indexes, key, sizeof(*(key)), (vec)->items, vec_item_size(vec), (vec)->count)

static void line_add(struct capture *capture, const struct row_key *key, const struct level *level)
{
	uint32_t function = row_set_find(&capture->functions, key);

	if (function == capture->files.count)
		vec_push(&capture->files, NULL);
	if (!capture->files.items[function])
		capture->files.items[function] = level->file;
	vec_push(&capture->lines, (struct capture_line){ function, level->line, level->file });
}

static void frame_name(struct capture *capture, struct capture_frame *frame,
		       const struct site *site)
{
	const struct claim *symbol;
	struct levels levels;

	selection_name(capture->selection, site, &levels);
	symbol = levels.symbol.claim;
	if (symbol) {
		frame->symbol_start = MAX(symbol->start, levels.symbol.from);
		frame->symbol_end = MIN(symbol->end, levels.symbol.until);
	}
	frame->nr_lines = levels.count;
	for (const struct level *level = levels.items; levels.count--; level++) {
		struct row_key key = { .module = site->module->canonical,
				       .name = level->name,
				       .process = frame->place.process,
				       .kind = PROFILE_BY_FUNCTION,
				       .inlined = level->inlined,
				       .placeless = level->inlined || site->jit_name };

		if (!key.placeless)
			key.place = symbol ? symbol->start : site->offset;
		line_add(capture, &key, level);
	}
}

/* site is NULL for a mark. */
static uint32_t place_descend(struct capture *capture, uint32_t node,
			      const struct capture_place *place, const struct site *site)
{
	uint32_t index = INDEX_FIND(&capture->frame_indexes, &capture->frames, place);

	if (index == capture->frames.count) {
		struct capture_frame frame = { *place, .first_line = (uint32_t)capture->lines.count,
					       .nr_lines = 1 };

		if (site)
			frame_name(capture, &frame, site);
		else
			line_add(capture,
				 &(struct row_key){ .name = place->name, .kind = PROFILE_MARK },
				 &(struct level){ 0 });
		vec_push(&capture->frames, frame);
	}
	return call_tree_child(&capture->stacks, node, index);
}

static uint32_t mark_descend(struct capture *capture, uint32_t node, const char *mark)
{
	return place_descend(capture, node, &(struct capture_place){ .name = mark }, NULL);
}

/* Clears *lasts if the frame has another name at another time. */
static uint32_t frame_descend(struct capture *capture, uint32_t node,
			      const struct trace_frame *frame, const struct trace_sample *sample,
			      bool *lasts)
{
	struct site site = names_site(capture->selection->names, frame, sample);
	struct capture_place place = { site.module, site.jit_name, site.offset,
				       .mode = frame->mode };

	if (site.module->per_process)
		place.process = sample->thread->process;
	if (capture->detail == CAPTURE_ADDRESSES && !site.jit_name && !site.module->addressless) {
		place.address = frame->address;
		place.mapping_start = frame->mapping->start;
	}
	if (site.from_ns || site.until_ns != UINT64_MAX)
		*lasts = false;
	return place_descend(capture, node, &place, &site);
}

static uint32_t callers_find(struct capture *capture, const struct trace_sample *sample)
{
	const struct trace_stack *stack = sample->stack;
	struct capture_callers *known = stack ? &capture->callers[stack->index] : NULL;
	const char *mark = stack_end_texts[stack_end_of(sample)].mark;
	uint32_t node = CALL_ROOT;
	bool lasts = true;

	if (known && known->batch == capture->batch && known->process == sample->thread->process)
		return known->node;
	if (mark && overview_has_stacks(capture->selection->overview))
		node = mark_descend(capture, node, mark);
	for (uint32_t i = stack ? stack->count : 0; i--;)
		node = caller_is_skipped(&stack->frames[i]) ?
			       mark_descend(capture, node, "[skipped]") :
			       frame_descend(capture, node, &stack->frames[i], sample, &lasts);
	if (known && lasts)
		*known = (struct capture_callers){ capture->batch, sample->thread->process, node };
	return node;
}

static uint32_t thread_find(struct capture *capture, const struct trace_thread *stated)
{
	struct u64map_entry *known = u64map_insert(&capture->batch_threads, (uintptr_t)stated);
	struct string_pool *pool = &capture->selection->names->strings;
	struct capture_thread thread;

	if (known->value)
		return (uint32_t)known->value - 1;
	thread = (struct capture_thread){
		.pid = stated->pid,
		.tid = stated->tid,
		.process = stated->process,
		.name = string_pool_add(pool, stated->name),
		.process_name = string_pool_add(pool, stated->process_name),
		.container = string_pool_add(pool, stated->container),
		.cgroup = string_pool_add(pool, stated->cgroup),
	};
	known->value = INDEX_FIND(&capture->thread_indexes, &capture->threads, &thread) + 1;
	if (known->value > capture->threads.count)
		vec_push(&capture->threads, thread);
	return (uint32_t)known->value - 1;
}

static void sample_add(struct capture *capture, const struct trace_sample *sample)
{
	struct trace_frame sampled = { sample->address, sample->mapping, sample->mode };
	uint32_t thread = thread_find(capture, sample->thread), index;
	bool lasts = true;
	uint32_t stack =
		frame_descend(capture, callers_find(capture, sample), &sampled, sample, &lasts);
	struct capture_sum sum = { .key = { stack, thread, sample->event } };
	struct amount amount = { 1, sample->weight };

	amount_add(&capture->events[sample->event], amount);
	if (capture->detail != CAPTURE_SUMS) {
		vec_push(&capture->samples,
			 (struct capture_sample){ sample->time_ns, sample->weight, stack, thread,
						  sample->cpu, sample->event });
		return;
	}
	index = INDEX_FIND(&capture->sum_indexes, &capture->sums, &sum.key);
	if (index == capture->sums.count)
		vec_push(&capture->sums, sum);
	amount_add(&capture->sums.items[index].amount, amount);
}

static void on_samples(void *context, const struct trace_sample *samples, size_t count)
{
	struct capture *capture = context;

	selection_begin_batch(capture->selection);
	u64map_clear(&capture->batch_threads);
	capture->batch++;
	for (size_t i = 0; i < count; i++)
		if (selection_has(capture->selection, &samples[i]))
			sample_add(capture, &samples[i]);
}

struct trace_visitor capture_visitor(struct capture *capture)
{
	capture->callers = xcalloc(TRACE_MAX_STACK_INDEX, sizeof(*capture->callers));
	return (struct trace_visitor){ .context = capture,
				       .samples = on_samples,
				       .waits = on_samples };
}

void capture_free(struct capture *capture)
{
	free(TAKE(capture->callers));
	u64map_free(&capture->batch_threads);
	u64map_free(&capture->sum_indexes);
	u64map_free(&capture->thread_indexes);
	u64map_free(&capture->frame_indexes);
	vec_free(&capture->files);
	row_set_free(&capture->functions);
	vec_free(&capture->lines);
	vec_free(&capture->frames);
	call_tree_free(&capture->stacks);
	vec_free(&capture->threads);
	vec_free(&capture->sums);
	vec_free(&capture->samples);
}

static int sample_compare(const void *left, const void *right, void *context)
{
	const struct capture_sample *a = left, *b = right;
	const struct capture_thread *threads = context;
	const struct capture_thread *x = &threads[a->thread], *y = &threads[b->thread];
	int order = COMPARE(x->pid, y->pid) ?: COMPARE(x->process, y->process);

	order = order ?: COMPARE(x->tid, y->tid) ?: COMPARE(a->event, b->event);
	return order ?: COMPARE(a->time_ns, b->time_ns);
}

struct capture_tracks capture_split(struct capture *capture)
{
	struct capture_tracks tracks = { 0 };
	struct capture_track *track = NULL;

	if (capture->samples.count)
		qsort_r(capture->samples.items, capture->samples.count,
			vec_item_size(&capture->samples), sample_compare, capture->threads.items);
	vec_for_each(sample, &capture->samples) {
		const struct capture_thread *thread = &capture->threads.items[sample->thread];

		if (!track || track->event != sample->event ||
		    !capture_same_life(track->thread, thread)) {
			vec_push(&tracks,
				 (struct capture_track){ thread, sample, .event = sample->event });
			track = &tracks.items[tracks.count - 1];
		}
		if (*thread->name)
			track->thread = thread;
		track->count++;
		track->weight = figure_add(track->weight, sample->weight);
	}
	return tracks;
}

uint32_t *capture_unfold(const struct capture *capture, struct call_tree *tree,
			 uint32_t (*frame_of)(void *context, const struct capture_line *line),
			 void *context)
{
	uint32_t *nodes = xcalloc(capture->stacks.nodes.count + 1, sizeof(*nodes));

	for (size_t i = 1; i < capture->stacks.nodes.count; i++) {
		const struct call_node *from = &capture->stacks.nodes.items[i];
		const struct capture_frame *frame = &capture->frames.items[from->frame];
		const struct capture_line *lines = &capture->lines.items[frame->first_line];

		nodes[i] = nodes[from->parent];
		for (uint32_t j = frame->nr_lines; j--;)
			nodes[i] = call_tree_child(tree, nodes[i], frame_of(context, &lines[j]));
	}
	return nodes;
}
