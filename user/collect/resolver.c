// SPDX-License-Identifier: MIT
#include "collect/resolver.h"

#include <string.h>

#define BATCH_SAMPLES 64
#define STREAK_MIN 16
#define SEEN_OFFSETS (1U << 14)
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
	struct u64map threads, mappings;
	VEC(void *) allocations;
	struct trace_mapping unknown, after_gap, hidden;

	struct task_view view;
	struct place user_place, kernel_place;
	uint64_t seen[SEEN_OFFSETS]; /* offsets that naming has been told of */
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
		return &known->thread;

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
	return &known->thread;
}

static struct trace_mapping *mapping_get(struct resolver *resolver, uint32_t module, uint64_t start,
					 uint64_t file_offset)
{
	uint64_t key = key_mix(key_mix(module, start), file_offset);
	struct u64map_entry *entry = u64map_insert(&resolver->mappings, key);
	struct trace_mapping *mapping = entry->pointer;

	if (mapping && mapping->module == module && mapping->start == start &&
	    mapping->file_offset == file_offset)
		return mapping;
	entry->pointer = mapping = resolver_allocate(resolver, sizeof(*mapping));
	mapping->module = module;
	mapping->start = start;
	mapping->file_offset = file_offset;
	return mapping;
}

static struct place place_of_mapping(struct resolver *resolver, const struct mapping *mapping)
{
	uint32_t module = naming_module(resolver->naming, mapping->image);
	struct place place = {
		.start = mapping->start,
		.size = mapping->end - mapping->start,
		.from_ns = mapping->from_ns,
		.span_ns = mapping->until_ns - mapping->from_ns,
	};

	if (mapping->image->kind == IMAGE_ANONYMOUS) {
		place.mapping = mapping_get(resolver, module, 0, 0);
		return place;
	}
	place.mapping = mapping_get(resolver, module, mapping->start, mapping->file_offset);
	place.image = mapping->image;
	place.seen_bias =
		((uint64_t)module << SEEN_MODULE_SHIFT) + mapping->file_offset - mapping->start;
	return place;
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

static inline bool place_was_seen(const struct resolver *resolver, const struct place *place,
				  uint64_t address)
{
	uint64_t tag = address + place->seen_bias;

	return resolver->seen[tag % SEEN_OFFSETS] == tag;
}

/* Whether naming has yet to be told of the address. It is expected to be, then. */
static inline bool place_is_news(struct resolver *resolver, const struct place *place,
				 uint64_t address)
{
	uint64_t tag = address + place->seen_bias;

	if (place_was_seen(resolver, place, address) || !place->image)
		return false;
	/* Each process that shares such memory has its own names for it. */
	if (!place->image->may_be_jit)
		resolver->seen[tag % SEEN_OFFSETS] = tag;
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
	if (place_was_seen(resolver, place, sample->ip))
		return place->mapping;
	if (place_is_news(resolver, place, sample->ip))
		naming_want(resolver->naming, place->image, place_offset(place, sample->ip));
	if (!place->image || place->image->may_be_jit)
		jit_want(resolver->jit, resolver->view.process_id, sample->pid, sample->ip,
			 sample->time_ns);
	return place->mapping;
}

/* thread is the one that the view is of. */
static inline __attribute__((always_inline)) void
batch_resolve(struct resolver *resolver, uint32_t cpu, struct trace_thread *thread,
	      const struct source_sample *sample, size_t count)
{
	const struct task_view *view = &resolver->view;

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
 * How many samples after the one that was resolved last differ from it only in time and address,
 * and are at addresses that naming knows. Those of a hot loop are, and need not be copied.
 */
static __attribute__((noinline)) size_t streak_measure(const struct resolver *resolver,
						       const struct source_sample *last,
						       const struct source_sample *end)
{
	const struct source_sample model = *last, *sample = last + 1;
	struct place place = resolver->user_place;
	uint64_t until_ns = MIN(place.from_ns + place.span_ns, resolver->view.until_ns);

	if (model.flags & (SOURCE_SAMPLE_KERNEL | SOURCE_SAMPLE_GUEST) || !place.image)
		return 0;
	place.from_ns = MAX(place.from_ns, resolver->view.from_ns);
	place.span_ns = until_ns - MIN(place.from_ns, until_ns);
	while (sample < end && samples_alike(sample, &model) && place_has(&place, sample) &&
	       place_was_seen(resolver, &place, sample->ip))
		sample++;
	return (size_t)(sample - last) - 1;
}

void resolver_write(struct resolver *resolver, uint32_t cpu, const struct source_sample *samples,
		    size_t count)
{
	const struct source_sample *end = samples + count;
	struct naming *naming = resolver->naming;
	struct trace_thread *thread;

	if (!count)
		return;
	thread = thread_find(resolver, samples);
	/* A module may have gone since the last call. */
	resolver->kernel_place.size = 0;
	while (samples < end) {
		size_t part = MIN((size_t)(end - samples), BATCH_SAMPLES);
		const struct trace_sample *last = &resolver->batch[part - 1];

		batch_resolve(resolver, cpu, thread, samples, part);
		naming_count(naming, resolver->batch, part);
		trace_write_samples(naming->writer, resolver->batch, part);
		thread = last->thread;
		samples += part;

		part = streak_measure(resolver, samples - 1, end);
		if (part < STREAK_MIN)
			continue;
		naming_count_alike(naming, last, part);
		trace_write_alike(naming->writer, last,
				  (struct trace_points){ &samples->time_ns, &samples->ip,
							 sizeof(*samples) / sizeof(uint64_t),
							 part });
		samples += part;
	}
}

struct trace_sample resolver_sample(struct resolver *resolver, uint32_t cpu,
				    const struct source_sample *sample,
				    const struct task_view **view)
{
	resolver->kernel_place.size = 0;
	batch_resolve(resolver, cpu, thread_find(resolver, sample), sample, 1);
	naming_count(resolver->naming, resolver->batch, 1);
	*view = &resolver->view;
	return resolver->batch[0];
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

struct trace_frame resolver_user_frame(struct resolver *resolver, const struct mapping *mapping,
				       uint64_t address)
{
	struct place place = { .mapping = &resolver->hidden };

	if (mapping)
		place = place_of_mapping(resolver, mapping);
	if (place_is_news(resolver, &place, address))
		naming_want_frame(resolver->naming, place.image, place_offset(&place, address));
	return (struct trace_frame){ address, place.mapping, TRACE_MODE_USER };
}

void resolver_reset(struct resolver *resolver)
{
	vec_for_each(memory, &resolver->allocations)
		free(*memory);
	resolver->allocations.count = 0;
	u64map_clear(&resolver->threads);
	u64map_clear(&resolver->mappings);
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
	u64map_free(&resolver->mappings);
	free(resolver);
}
