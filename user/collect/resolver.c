// SPDX-License-Identifier: MIT
#include "collect/resolver.h"

#include <string.h>

#define BATCH_SAMPLES 64
#define STREAK_MIN 16
#define STREAK_MAX 4096 /* which bounds the work on one that is given up */
#define SEEN_OFFSETS (1U << 16)
#define SEEN_MODULE_SHIFT 40

/* Where the last sample was. The next one is most likely there too. */
struct place {
	uint64_t start, size;
	uint64_t from_ns, span_ns;
	struct trace_mapping *mapping;
	struct image *image; /* if its offsets are to be named */
	uint64_t seen_bias; /* added to an address, gives the module and offset as one number */
};

struct known_thread {
	struct trace_thread thread;
	char name[16], process_name[16];
};

struct resolver {
	struct tasks *tasks;
	struct naming *naming;
	struct kernel_names *kernel;
	struct jit *jit;

	/* The writer knows these by address, so each is kept until its block has been written. */
	struct u64map threads;
	VEC(void *) allocations;
	struct trace_mapping unknown, after_gap, hidden;

	struct trace_thread *thread; /* that the view is of; NULL for none */
	struct task_view view;
	struct place user_place, kernel_place;
	uint64_t seen[SEEN_OFFSETS]; /* offsets that naming has been told of */
	uint64_t framed[SEEN_OFFSETS]; /* some of those, at which the function has its frame */
	struct trace_sample batch[BATCH_SAMPLES];
};

static void *resolver_allocate(struct resolver *resolver, size_t size)
{
	void *memory = xcalloc(1, size);

	vec_push(&resolver->allocations, memory);
	return memory;
}

static uint64_t key_mix(uint64_t a, uint64_t b)
{
	return a * UINT64_C(0x9e3779b97f4a7c15) + b;
}

static bool thread_matches(const struct known_thread *known, const struct source_sample *sample,
			   const struct task_view *view)
{
	return known && known->thread.tid == sample->tid && known->thread.pid == sample->pid &&
	       known->thread.process == view->process_id && known->thread.cgroup == view->cgroup &&
	       known->thread.inner_pid == view->inner_pid &&
	       known->thread.inner_tid == view->inner_tid &&
	       !strcmp(known->name, view->thread_name) &&
	       !strcmp(known->process_name, view->process_name);
}

static __attribute__((noinline)) struct trace_thread *
thread_find(struct resolver *resolver, const struct source_sample *sample)
{
	struct task_view *view = &resolver->view;
	struct known_thread *known;
	struct u64map_entry *entry;

	tasks_find(resolver->tasks, sample->pid, sample->tid, sample->time_ns, view);
	resolver->user_place.size = 0;
	entry = u64map_insert(&resolver->threads, key_mix(view->process_id, sample->tid));
	known = entry->pointer;
	if (thread_matches(known, sample, view))
		return resolver->thread = &known->thread;

	entry->pointer = known = resolver_allocate(resolver, sizeof(*known));
	memcpy(known->name, view->thread_name, strnlen(view->thread_name, sizeof(known->name) - 1));
	memcpy(known->process_name, view->process_name,
	       strnlen(view->process_name, sizeof(known->process_name) - 1));
	known->thread = (struct trace_thread){
		.pid = sample->pid,
		.tid = sample->tid,
		.process = view->process_id,
		.name = known->name,
		.process_name = known->process_name,
		.inner_pid = view->inner_pid,
		.inner_tid = view->inner_tid,
		.cgroup = view->cgroup,
		.container = view->container,
	};
	return resolver->thread = &known->thread;
}

static inline struct place place_of_mapping(struct resolver *resolver,
					    const struct mapping *mapping)
{
	/* That member is ours, and says nothing that the others do not. */
	struct trace_mapping *traced = (struct trace_mapping *)&mapping->traced;
	bool is_anonymous = mapping->image->kind == IMAGE_ANONYMOUS;

	if (!traced->module)
		*traced = (struct trace_mapping){
			.module = naming_module(resolver->naming, mapping->image),
			.start = is_anonymous ? 0 : mapping->start,
			.file_offset = is_anonymous ? 0 : mapping->file_offset,
		};
	return (struct place){
		.start = mapping->start,
		.size = mapping->end - mapping->start,
		.from_ns = mapping->from_ns,
		.span_ns = mapping->until_ns - mapping->from_ns,
		.mapping = traced,
		.image = is_anonymous ? NULL : mapping->image,
		.seen_bias = ((uint64_t)traced->module << SEEN_MODULE_SHIFT) + traced->file_offset -
			     traced->start,
	};
}

static __attribute__((noinline)) void user_place_find(struct resolver *resolver,
						      const struct source_sample *sample)
{
	const struct task_view *view = &resolver->view;
	const struct mapping *mapping =
		view->space ? space_find(view->space, sample->ip, sample->time_ns) : NULL;

	if (mapping) {
		resolver->user_place = place_of_mapping(resolver, mapping);
	} else if (!sample->ip) {
		resolver->user_place = (struct place){ .mapping = &resolver->hidden };
	} else if (view->after_gap) {
		resolver->user_place = (struct place){ .mapping = &resolver->after_gap };
	} else {
		resolver->user_place = (struct place){ .mapping = &resolver->unknown };
		tasks_doubt(resolver->tasks, sample->pid, sample->time_ns);
	}
}

static __attribute__((noinline)) void kernel_place_find(struct resolver *resolver,
							const struct source_sample *sample)
{
	const struct kernel_range *range;

	if (!sample->ip) {
		resolver->kernel_place = (struct place){ .mapping = &resolver->hidden };
		return;
	}
	range = kernel_names_find(resolver->kernel, sample->ip);
	if (!range->mapping || sample->time_ns < range->loaded_ns) {
		resolver->kernel_place = (struct place){ .mapping = &resolver->unknown };
		return;
	}
	resolver->kernel_place = (struct place){
		.start = range->start,
		.size = range->end - range->start,
		.from_ns = range->loaded_ns,
		.span_ns = UINT64_MAX - range->loaded_ns,
		.mapping = range->mapping,
	};
}

static inline bool place_has(const struct place *place, const struct source_sample *sample)
{
	return sample->ip - place->start < place->size &&
	       sample->time_ns - place->from_ns < place->span_ns;
}

static inline bool place_is_in(const uint64_t *tags, const struct place *place, uint64_t address)
{
	uint64_t tag = address + place->seen_bias;

	return tags[tag % SEEN_OFFSETS] == tag;
}

static inline void place_put_in(uint64_t *tags, const struct place *place, uint64_t address)
{
	uint64_t tag = address + place->seen_bias;

	tags[tag % SEEN_OFFSETS] = tag;
}

/* Whether naming has yet to be told of the address. It is expected to be, then. */
static inline bool place_is_news(struct resolver *resolver, const struct place *place,
				 uint64_t address)
{
	if (place_is_in(resolver->seen, place, address) || !place->image)
		return false;
	/* Each process that shares such memory has its own names for it. */
	if (!place->image->may_be_jit)
		place_put_in(resolver->seen, place, address);
	return true;
}

static inline uint64_t place_offset(const struct place *place, uint64_t address)
{
	return address - place->start + place->mapping->file_offset;
}

static inline struct trace_mapping *user_resolve(struct resolver *resolver,
						 const struct source_sample *sample)
{
	const struct place *place = &resolver->user_place;

	if (!place_has(place, sample))
		user_place_find(resolver, sample);
	if (place_is_in(resolver->seen, place, sample->ip))
		return place->mapping;
	if (place_is_news(resolver, place, sample->ip))
		naming_want(resolver->naming, place->image, place_offset(place, sample->ip));
	if (!place->image || place->image->may_be_jit)
		jit_want(resolver->jit, resolver->view.process_id, sample->pid, sample->ip,
			 sample->time_ns);
	return place->mapping;
}

static inline __attribute__((always_inline)) void batch_resolve(struct resolver *resolver,
								uint32_t cpu,
								const struct source_sample *sample,
								size_t count)
{
	const struct task_view *view = &resolver->view;
	struct trace_thread *thread = resolver->thread ?: thread_find(resolver, sample);

	for (struct trace_sample *out = resolver->batch; count--; out++, sample++) {
		if (sample->tid != thread->tid || sample->pid != thread->pid ||
		    sample->time_ns < view->from_ns || sample->time_ns >= view->until_ns)
			thread = thread_find(resolver, sample);

		if (!(sample->flags & (SOURCE_SAMPLE_KERNEL | SOURCE_SAMPLE_GUEST))) {
			out->mapping = user_resolve(resolver, sample);
			out->mode = TRACE_MODE_USER;
		} else if (sample->flags & SOURCE_SAMPLE_GUEST) {
			out->mapping = &resolver->hidden;
			out->mode = TRACE_MODE_GUEST;
		} else {
			if (!place_has(&resolver->kernel_place, sample))
				kernel_place_find(resolver, sample);
			out->mapping = resolver->kernel_place.mapping;
			out->mode = TRACE_MODE_KERNEL;
		}
		out->time_ns = sample->time_ns;
		out->address = sample->ip;
		out->weight = sample->period;
		out->thread = thread;
		out->cpu = cpu;
		out->event = (uint8_t)sample->event;
	}
}

static inline bool samples_alike(const struct source_sample *a, const struct source_sample *b)
{
	return (a->flags | (uint32_t)a->event << 16) == (b->flags | (uint32_t)b->event << 16) &&
	       (a->pid | (uint64_t)a->tid << 32) == (b->pid | (uint64_t)b->tid << 32) &&
	       a->period == b->period;
}

/*
 * Whether a later sample of the thread that was resolved last still has its names and its mapping.
 * One event's samples on a CPU are in order of time, so then those between have them too.
 */
static inline bool streak_reaches(const struct resolver *resolver,
				  const struct source_sample *sample)
{
	const struct place *place = &resolver->user_place;

	return place->image && sample->time_ns - place->from_ns < place->span_ns &&
	       sample->time_ns >= resolver->view.from_ns &&
	       sample->time_ns < resolver->view.until_ns;
}

static inline bool place_has_in(const uint64_t *tags, const struct place *place, uint64_t address)
{
	return address - place->start < place->size && place_is_in(tags, place, address);
}

/*
 * How many samples after the one that was resolved last differ from it only in time and address,
 * and are at addresses that naming knows. Those of a hot loop are, and need not be copied.
 */
static __attribute__((noinline)) size_t streak_measure(const struct resolver *resolver,
						       const struct source_sample *last,
						       const struct source_sample *end)
{
	const struct source_sample model = *last, *sample = last + 1;
	const struct place place = resolver->user_place;

	if (model.flags & (SOURCE_SAMPLE_KERNEL | SOURCE_SAMPLE_GUEST))
		return 0;
#pragma GCC unroll 4
	for (size_t left = MIN((size_t)(end - sample), STREAK_MAX); left; left--, sample++)
		if (!samples_alike(sample, &model) ||
		    !place_has_in(resolver->seen, &place, sample->ip))
			break;
	return streak_reaches(resolver, sample - 1) ? (size_t)(sample - last) - 1 : 0;
}

static void streak_write(struct resolver *resolver, const struct trace_sample *model,
			 const struct source_sample *first, size_t stride, size_t count)
{
	naming_count_alike(resolver->naming, model, count);
	trace_write_alike(resolver->naming->writer, model,
			  &(struct trace_points){ &first->time_ns, &first->ip,
						  stride / sizeof(uint64_t), count });
}

void resolver_write(struct resolver *resolver, uint32_t cpu, const struct source_sample *samples,
		    size_t count)
{
	const struct source_sample *end = samples + count;
	struct naming *naming = resolver->naming;
	size_t batch = BATCH_SAMPLES;

	while (samples < end) {
		size_t part = MIN((size_t)(end - samples), batch);
		const struct trace_sample *last = &resolver->batch[part - 1];

		batch_resolve(resolver, cpu, samples, part);
		naming_count(naming, resolver->batch, part);
		trace_write_samples(naming->writer, resolver->batch, part);
		samples += part;

		part = streak_measure(resolver, samples - 1, end);
		batch = part < STREAK_MIN ? BATCH_SAMPLES : 1;
		if (part < STREAK_MIN)
			continue;
		streak_write(resolver, last, samples, sizeof(*samples), part);
		samples += part;
	}
}

struct trace_sample *resolver_sample(struct resolver *resolver, uint32_t cpu,
				     const struct source_sample *sample,
				     const struct task_view **view)
{
	batch_resolve(resolver, cpu, sample, 1);
	naming_count(resolver->naming, resolver->batch, 1);
	*view = &resolver->view;
	return resolver->batch;
}

struct trace_thread *resolver_thread(struct resolver *resolver, uint32_t pid, uint32_t tid,
				     uint64_t time_ns)
{
	return thread_find(resolver,
			   &(struct source_sample){ .time_ns = time_ns, .pid = pid, .tid = tid });
}

bool resolver_is_framed(const struct resolver *resolver)
{
	const struct place *place = &resolver->user_place;

	return place->image && place_is_in(resolver->framed, place, resolver->batch->address);
}

void resolver_set_framed(struct resolver *resolver)
{
	place_put_in(resolver->framed, &resolver->user_place, resolver->batch->address);
}

size_t resolver_repeat(struct resolver *resolver, const struct source_series *series)
{
	const struct source_sample *sample = series->first;
	const struct place place = resolver->user_place;
	size_t stride = series->stride, most = MIN(series->count, STREAK_MAX), count = 0;

	for (; count < most && place_has_in(resolver->framed, &place, sample->ip); count++)
		sample = (const void *)((const char *)sample + stride);
	if (!count || !streak_reaches(resolver, (const void *)((const char *)sample - stride)))
		return 0;
	streak_write(resolver, resolver->batch, series->first, stride, count);
	return count;
}

struct trace_frame resolver_kernel_frame(struct resolver *resolver, uint64_t address,
					 uint64_t time_ns)
{
	const struct kernel_range *range = kernel_names_find(resolver->kernel, address);
	bool known = range->mapping && time_ns >= range->loaded_ns;

	/* No call returns to the start of a function: that is where an interrupt came. */
	return (struct trace_frame){
		.address = address - (address != range->start),
		.mapping = known ? range->mapping : &resolver->unknown,
		.mode = TRACE_MODE_KERNEL,
	};
}

struct trace_frame resolver_user_code(struct resolver *resolver, const struct mapping *mapping,
				      uint64_t address)
{
	struct place place = place_of_mapping(resolver, mapping);

	if (place_is_news(resolver, &place, address))
		naming_want(resolver->naming, place.image, place_offset(&place, address));
	return (struct trace_frame){ address, place.mapping, TRACE_MODE_USER };
}

struct trace_frame resolver_kernel_code(struct resolver *resolver, uint64_t address,
					uint64_t time_ns)
{
	struct trace_frame frame = resolver_kernel_frame(resolver, address, time_ns);

	frame.address = address;
	return frame;
}

struct trace_frame resolver_unmapped(struct resolver *resolver, uint64_t address, bool after_gap)
{
	return (struct trace_frame){ address, after_gap ? &resolver->after_gap : &resolver->unknown,
				     TRACE_MODE_USER };
}

bool resolver_kernel_joins(struct resolver *resolver, uint64_t address, uint64_t other)
{
	const struct kernel_range *range = kernel_names_find(resolver->kernel, address);

	return range->start <= other && other < range->end;
}

struct trace_frame resolver_user_frame(struct resolver *resolver, const struct mapping *mapping,
				       uint64_t address)
{
	struct place place;

	if (!mapping)
		return (struct trace_frame){ address, &resolver->hidden, TRACE_MODE_USER };
	place = place_of_mapping(resolver, mapping);
	if (place_is_news(resolver, &place, address))
		naming_want_frame(resolver->naming, place.image, place_offset(&place, address));
	return (struct trace_frame){ address, place.mapping, TRACE_MODE_USER };
}

void resolver_forget(struct resolver *resolver)
{
	resolver->thread = NULL;
	resolver->kernel_place.size = 0;
}

void resolver_reset(struct resolver *resolver)
{
	resolver_forget(resolver);
	vec_for_each(memory, &resolver->allocations)
		free(*memory);
	resolver->allocations.count = 0;
	u64map_clear(&resolver->threads);
}

struct resolver *resolver_create(struct tasks *tasks, struct naming *naming,
				 struct kernel_names *kernel, struct jit *jit)
{
	struct resolver *resolver = xcalloc(1, sizeof(*resolver));

	resolver->tasks = tasks;
	resolver->naming = naming;
	resolver->kernel = kernel;
	resolver->jit = jit;
	resolver->unknown.unmapped = TRACE_UNMAPPED_UNKNOWN;
	resolver->after_gap.unmapped = TRACE_UNMAPPED_GAP;
	resolver->hidden.unmapped = TRACE_UNMAPPED_HIDDEN;
	return resolver;
}

void resolver_destroy(struct resolver *resolver)
{
	resolver_reset(resolver);
	vec_free(&resolver->allocations);
	u64map_free(&resolver->threads);
	free(resolver);
}
