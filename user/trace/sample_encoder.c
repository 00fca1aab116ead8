// SPDX-License-Identifier: MIT
#include "trace/sample_encoder.h"

#include <string.h>

#include "trace/stack_encoder.h"
#include "util/vec.h"

/* A block ends early at either limit, which keeps it well under BLOCK_MAX_SIZE. */
#define MAX_SITES 4096
#define MAX_TABLE_BYTES (1U << 20)

#define SITE_HASH_BITS 13
/* Below this many samples, statistics for each plane cost more bytes than they save. */
#define MIN_SAMPLES_TO_SPLIT 128

#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define OUT_OF_LINE __attribute__((noinline))

/* What samples in the same 64 KiB of code share. */
struct site {
	uint64_t page;
	uint32_t tag; /* mapping index, mode and event */
};

/* Sixteen bits for each sample: low bytes apart from high ones, since they compress unalike. */
struct column {
	uint8_t low[BLOCK_MAX_SAMPLES], high[BLOCK_MAX_SAMPLES];
};

struct sample_encoder {
	struct buffer tables, runs, weights, long_steps;
	uint64_t block; /* what a slot holds if it is of the open block */
	struct {
		size_t count, run_start, weight_changed_at;
		uint32_t nr_threads, nr_mappings, nr_sites;
		uint32_t run_cpu, run_thread;
		uint64_t time_us;
		uint64_t weight[TRACE_MAX_EVENTS];
		uint16_t site_by_hash[1U << SITE_HASH_BITS]; /* index + 1, or 0 */
	} open;
	struct site sites[MAX_SITES];
	struct column time_steps, site_indexes, offsets;
	struct stack_encoder *stacks; /* NULL until the first */
};

/* Unique among all encoders, so that a thread may go from one trace to the next. */
static uint64_t block_number_next(void)
{
	static uint64_t last;

	return __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
}

struct sample_encoder *sample_encoder_create(void)
{
	struct sample_encoder *encoder = xcalloc(1, sizeof(*encoder));

	encoder->block = block_number_next();
	return encoder;
}

void sample_encoder_destroy(struct sample_encoder *encoder)
{
	vec_free(&encoder->tables);
	vec_free(&encoder->runs);
	vec_free(&encoder->weights);
	vec_free(&encoder->long_steps);
	stack_encoder_destroy(encoder->stacks);
	free(encoder);
}

static OUT_OF_LINE void thread_state(struct sample_encoder *encoder, struct trace_thread *thread)
{
	struct buffer *tables = &encoder->tables;
	size_t start = buffer_begin_record(tables, RECORD_THREAD);

	buffer_put_number(tables, thread->pid);
	buffer_put_number(tables, thread->tid);
	buffer_put_number(tables, thread->process);
	buffer_put_string(tables, thread->name);
	buffer_put_string(tables, thread->process_name);
	if (thread->inner_pid || thread->inner_tid || thread->cgroup || thread->container) {
		buffer_put_number(tables, thread->inner_pid);
		buffer_put_number(tables, thread->inner_tid);
		buffer_put_string(tables, thread->cgroup);
		buffer_put_string(tables, thread->container);
	}
	buffer_end_record(tables, start);
	thread->slot = (struct trace_slot){ encoder->block, encoder->open.nr_threads++ };
}

static OUT_OF_LINE void mapping_state(struct sample_encoder *encoder, struct trace_mapping *mapping)
{
	struct buffer *tables = &encoder->tables;
	size_t start = buffer_begin_record(tables, RECORD_MAPPING);

	buffer_put_mapping(tables, mapping);
	buffer_end_record(tables, start);
	mapping->slot = (struct trace_slot){ encoder->block, encoder->open.nr_mappings++ };
}

static OUT_OF_LINE uint16_t site_state(struct sample_encoder *encoder, uint64_t page, uint32_t tag)
{
	struct buffer *tables = &encoder->tables;
	size_t start = buffer_begin_record(tables, RECORD_SITE);

	buffer_put_number(tables, tag >> 16);
	buffer_put_number(tables, tag & 0xff);
	buffer_put_number(tables, tag >> 8 & 0xff);
	buffer_put_number(tables, page);
	buffer_end_record(tables, start);
	encoder->sites[encoder->open.nr_sites++] = (struct site){ page, tag };
	return (uint16_t)encoder->open.nr_sites;
}

/* The site's index + 1, or 0 if there is no room for it. */
static inline uint32_t site_find(struct sample_encoder *encoder, const struct trace_sample *sample,
				 uint64_t page)
{
	uint32_t tag =
		sample->mapping->slot.index << 16 | (uint32_t)sample->mode << 8 | sample->event;
	size_t hash = ((page << 32) + tag) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SITE_HASH_BITS);

	for (;; hash = (hash + 1) % ARRAY_SIZE(encoder->open.site_by_hash)) {
		size_t found = encoder->open.site_by_hash[hash];

		if (RARELY(!found))
			break;
		if (encoder->sites[found - 1].page == page && encoder->sites[found - 1].tag == tag)
			return (uint32_t)found;
	}
	if (encoder->open.nr_sites == MAX_SITES)
		return 0;
	return encoder->open.site_by_hash[hash] = site_state(encoder, page, tag);
}

static void run_end(struct sample_encoder *encoder, size_t at)
{
	if (at == encoder->open.run_start)
		return;
	buffer_put_number(&encoder->runs, at - encoder->open.run_start);
	buffer_put_number(&encoder->runs, encoder->open.run_cpu);
	buffer_put_number(&encoder->runs, encoder->open.run_thread);
	encoder->open.run_start = at;
}

/* Begins a run with this sample, unless it continues the open one. False if there is no room. */
static bool run_enter(struct sample_encoder *encoder, const struct trace_sample *sample)
{
	struct trace_thread *thread = sample->thread;

	if (thread->slot.block != encoder->block) {
		if (encoder->tables.count >= MAX_TABLE_BYTES)
			return false;
		thread_state(encoder, thread);
	}
	if (sample->cpu == encoder->open.run_cpu && thread->slot.index == encoder->open.run_thread)
		return true;
	run_end(encoder, encoder->open.count);
	encoder->open.run_cpu = sample->cpu;
	encoder->open.run_thread = thread->slot.index;
	return true;
}

static OUT_OF_LINE void weight_change(struct sample_encoder *encoder,
				      const struct trace_sample *sample, size_t at)
{
	uint64_t *weight = &encoder->open.weight[sample->event];

	buffer_put_number(&encoder->weights, at - encoder->open.weight_changed_at);
	buffer_put_number(&encoder->weights, zigzag_encode(sample->weight - *weight));
	encoder->open.weight_changed_at = at;
	*weight = sample->weight;
}

static inline void column_set(struct column *column, size_t at, uint64_t value)
{
	column->low[at] = (uint8_t)value;
	column->high[at] = (uint8_t)(value >> 8);
}

/* Whether two samples differ in no more than their time and address. */
static inline bool samples_alike(const struct trace_sample *a, const struct trace_sample *b)
{
	return a->mapping == b->mapping && a->thread == b->thread && a->weight == b->weight &&
	       a->cpu == b->cpu && a->event == b->event && a->mode == b->mode;
}

/*
 * The loop that runs once a sample: it makes no call, so that all it needs stays in registers.
 * Takes the first sample, and those after it that are alike, in its page and soon after each other.
 */
static OUT_OF_LINE size_t streak_add(struct sample_encoder *encoder,
				     const struct trace_sample *sample, size_t most,
				     uint64_t step_us)
{
	const struct trace_sample first = *sample;
	uint64_t offset = trace_sample_offset(sample);
	uint64_t page_address = first.address - offset % (1U << PAGE_BITS);
	uint64_t last_us = first.time_ns / NS_PER_US;
	size_t start = encoder->open.count, at = start, end = start + most;

	for (;;) {
		uint64_t time_us;

		column_set(&encoder->offsets, at, offset);
		column_set(&encoder->time_steps, at, step_us);
		if (++at == end || !samples_alike(++sample, &first))
			break;
		offset = sample->address - page_address;
		time_us = sample->time_ns / NS_PER_US;
		step_us = time_us - last_us;
		if (offset >> PAGE_BITS || step_us >= TIME_STEP_LONG)
			break;
		last_us = time_us;
	}
	encoder->open.time_us = last_us;
	encoder->open.count = at;
	return at - start;
}

/* States what is new in the first sample, then adds its streak. Returns 0 if there is no room. */
static size_t streak_begin(struct sample_encoder *encoder, const struct trace_sample *sample,
			   size_t most)
{
	uint64_t step_us = sample->time_ns / NS_PER_US - encoder->open.time_us;
	size_t at = encoder->open.count, count = 1;
	uint32_t site;

	if (!run_enter(encoder, sample))
		return 0;
	if (RARELY(sample->mapping->slot.block != encoder->block))
		mapping_state(encoder, sample->mapping);
	site = site_find(encoder, sample, trace_sample_offset(sample) >> PAGE_BITS);
	if (RARELY(!site))
		return 0;
	if (RARELY(sample->weight != encoder->open.weight[sample->event]))
		weight_change(encoder, sample, at);
	if (RARELY(step_us >= TIME_STEP_LONG)) {
		buffer_put_number(&encoder->long_steps, zigzag_encode(step_us));
		step_us = TIME_STEP_LONG;
	}

	column_set(&encoder->site_indexes, at, site - 1);
	if (most > 1 && sample[1].mapping == sample->mapping &&
	    !((sample[1].address ^ sample->address) >> PAGE_BITS)) {
		count = streak_add(encoder, sample, most, step_us);
		memset(&encoder->site_indexes.low[at], (uint8_t)(site - 1), count);
		memset(&encoder->site_indexes.high[at], (uint8_t)((site - 1) >> 8), count);
		return count;
	}
	column_set(&encoder->offsets, at, trace_sample_offset(sample));
	column_set(&encoder->time_steps, at, step_us);
	encoder->open.time_us = sample->time_ns / NS_PER_US;
	encoder->open.count++;
	return count;
}

/* Out of line, so that it stays the one caller of what it inlines. */
OUT_OF_LINE size_t sample_encoder_add(struct sample_encoder *encoder,
				      const struct trace_sample *samples, size_t count)
{
	size_t most = MIN(count, BLOCK_MAX_SAMPLES - encoder->open.count);
	size_t taken = 0;

	while (taken < most) {
		size_t added = streak_begin(encoder, &samples[taken], most - taken);

		if (!added)
			break;
		taken += added;
	}
	return taken;
}

size_t sample_encoder_repeat(struct sample_encoder *encoder, const struct trace_sample *sample,
			     const struct trace_points *points)
{
	uint64_t page_address = sample->address - trace_sample_offset(sample) % (1U << PAGE_BITS);
	uint64_t last_ns = encoder->open.time_us * NS_PER_US;
	size_t start = encoder->open.count, at = start, stride = points->stride;
	size_t end = MIN(start + points->count - 1, BLOCK_MAX_SAMPLES);
	const uint64_t *time_ns = points->time_ns, *address = points->address;
	struct column *sites = &encoder->site_indexes;

	for (size_t word = stride; at < end; at++, word += stride) {
		uint64_t offset = address[word] - page_address, step_ns = time_ns[word] - last_ns;
		uint64_t step_us = (uint32_t)step_ns / (uint32_t)NS_PER_US;

		if (offset >= 1U << PAGE_BITS || step_ns >= TIME_STEP_LONG * NS_PER_US)
			break;
		column_set(&encoder->offsets, at, offset);
		column_set(&encoder->time_steps, at, step_us);
		last_ns += step_us * NS_PER_US;
	}
	memset(sites->low + start, sites->low[start - 1], at - start);
	memset(sites->high + start, sites->high[start - 1], at - start);
	encoder->open.time_us = last_ns / NS_PER_US;
	encoder->open.count = at;
	return at - start;
}

size_t sample_encoder_add_stacks(struct sample_encoder *encoder, const struct trace_sample *samples,
				 size_t count)
{
	size_t taken = 0;

	if (!encoder->stacks)
		encoder->stacks = stack_encoder_create();
	while (stack_encoder_count(encoder->stacks) < encoder->open.count)
		stack_encoder_add(encoder->stacks, NULL);
	while (taken < count && stack_encoder_has_room(encoder->stacks) &&
	       sample_encoder_add(encoder, &samples[taken], 1))
		stack_encoder_add(encoder->stacks, samples[taken++].stack);
	return taken;
}

static void stream_move(struct buffer *body, enum record_type type, struct buffer *stream)
{
	buffer_put_number(body, type);
	buffer_put_number(body, stream->count);
	buffer_put(body, stream->items, stream->count);
	stream->count = 0;
}

static void plane_write(struct block_writer *out, const uint8_t *plane, size_t count)
{
	if (count >= MIN_SAMPLES_TO_SPLIT)
		block_end_part(out);
	block_add(out, plane, count);
}

void sample_encoder_write(struct sample_encoder *encoder, struct block_writer *out)
{
	struct {
		enum record_type type;
		const struct column *column;
		struct buffer header;
	} records[] = {
		{ .type = RECORD_TIME_STEPS, .column = &encoder->time_steps },
		{ .type = RECORD_SITE_INDEXES, .column = &encoder->site_indexes },
		{ .type = RECORD_OFFSETS, .column = &encoder->offsets },
	};
	struct buffer *tables = &encoder->tables;
	size_t count = encoder->open.count, body_size;

	if (!count)
		return;
	run_end(encoder, count);
	stream_move(tables, RECORD_RUNS, &encoder->runs);
	stream_move(tables, RECORD_WEIGHTS, &encoder->weights);
	stream_move(tables, RECORD_LONG_STEPS, &encoder->long_steps);
	body_size = tables->count + (encoder->stacks ? stack_encoder_size(encoder->stacks) : 0);
	for (size_t i = 0; i < ARRAY_SIZE(records); i++) {
		buffer_put_number(&records[i].header, records[i].type);
		buffer_put_number(&records[i].header, 2 * count);
		body_size += records[i].header.count + 2 * count;
	}

	block_begin(out, body_size);
	block_add(out, tables->items, tables->count);
	for (size_t i = 0; i < ARRAY_SIZE(records); i++) {
		block_add(out, records[i].header.items, records[i].header.count);
		plane_write(out, records[i].column->low, count);
		plane_write(out, records[i].column->high, count);
		vec_free(&records[i].header);
	}
	if (encoder->stacks)
		stack_encoder_move(encoder->stacks, out);
	block_end(out, BLOCK_SAMPLES, NULL, 0);

	tables->count = 0;
	memset(&encoder->open, 0, sizeof(encoder->open));
	encoder->block = block_number_next();
}
