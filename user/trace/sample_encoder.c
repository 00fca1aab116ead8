// SPDX-License-Identifier: MIT
#include "trace/sample_encoder.h"

#include <emmintrin.h>
#include <string.h>

#include "trace/detail_encoder.h"
#include "trace/stack_encoder.h"
#include "util/vec.h"

/* A block ends early at either limit, which keeps it well under BLOCK_MAX_SIZE. */
#define MAX_SITES 16384
#define MAX_TABLE_BYTES (1U << 20)

#define SITE_HASH_BITS 15
/* Below this many samples, statistics for each plane cost more bytes than they save. */
#define MIN_SAMPLES_TO_SPLIT 128
/* And below this many, so does a frame of its own. */
#define MIN_SAMPLES_FOR_FRAME 2048
#define CALM_PROBES 256
#define CALM_RUN_LENGTH 16
#define VECTOR_VALUES (sizeof(__m128i) / sizeof(uint16_t))

/* Divides any 32-bit number of nanoseconds into microseconds, exactly. */
#define US_RECIPROCAL_SHIFT 38
#define US_RECIPROCAL ((UINT64_C(1) << US_RECIPROCAL_SHIFT) / NS_PER_US + 1)

#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define OUT_OF_LINE __attribute__((noinline))

/* What samples in the same 64 KiB of code share. */
struct site {
	uint64_t page;
	uint32_t tag; /* mapping index, mode and event */
};

struct column {
	uint16_t values[BLOCK_MAX_SAMPLES + VECTOR_VALUES];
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
	uint8_t low[BLOCK_MAX_SAMPLES],
		high[BLOCK_MAX_SAMPLES]; /* of one of those, as it is written */
	struct stack_encoder *stacks; /* NULL until the first */
	struct detail_encoder *details; /* likewise */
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
	detail_encoder_destroy(encoder->details);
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
	const uint64_t fields[] = { tag >> 16, tag & 0xff, tag >> 8 & 0xff, page };

	buffer_put_record(&encoder->tables, RECORD_SITE, fields, ARRAY_SIZE(fields));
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
	column->values[at] = (uint16_t)value;
}

/* Repeats the value before a place. */
static inline void column_extend(struct column *column, size_t at, size_t count)
{
	__m128i values = _mm_set1_epi16((int16_t)column->values[at - 1]);

	for (size_t i = 0; i < count; i += VECTOR_VALUES)
		_mm_storeu_si128((void *)&column->values[at + i], values);
}

/* States what is new in the sample, and adds it. False if there is no room. */
static inline bool sample_add(struct sample_encoder *encoder, const struct trace_sample *sample)
{
	uint64_t time_us = sample->time_ns / NS_PER_US, step_us = time_us - encoder->open.time_us;
	uint64_t offset = trace_sample_offset(sample);
	size_t at = encoder->open.count;
	uint32_t site;

	if (!run_enter(encoder, sample))
		return false;
	if (RARELY(sample->mapping->slot.block != encoder->block))
		mapping_state(encoder, sample->mapping);
	site = site_find(encoder, sample, offset >> PAGE_BITS);
	if (RARELY(!site))
		return false;
	if (RARELY(sample->weight != encoder->open.weight[sample->event]))
		weight_change(encoder, sample, at);
	if (RARELY(step_us >= TIME_STEP_LONG)) {
		buffer_put_number(&encoder->long_steps, zigzag_encode(step_us));
		step_us = TIME_STEP_LONG;
	}
	column_set(&encoder->site_indexes, at, site - 1);
	column_set(&encoder->offsets, at, offset);
	column_set(&encoder->time_steps, at, step_us);
	encoder->open.time_us = time_us;
	encoder->open.count = at + 1;
	return true;
}

/* Out of line, so that it stays the one caller of what it inlines. */
OUT_OF_LINE size_t sample_encoder_add(struct sample_encoder *encoder,
				      const struct trace_sample *samples, size_t count)
{
	size_t most = MIN(count, BLOCK_MAX_SAMPLES - encoder->open.count), taken = 0;

	while (taken < most && sample_add(encoder, &samples[taken]))
		taken++;
	return taken;
}

/* Adds the points that lie in the page and soon after each other. Returns the new count. */
static OUT_OF_LINE size_t points_add(struct sample_encoder *encoder, uint64_t page_address,
				     const uint64_t *time_ns, ptrdiff_t to_address, size_t stride,
				     size_t end)
{
	uint64_t last_ns = encoder->open.time_us * NS_PER_US;
	size_t at = encoder->open.count;

#pragma GCC unroll 4
	for (; at < end; at++, time_ns += stride) {
		uint64_t offset = time_ns[to_address] - page_address, step_ns = *time_ns - last_ns;
		uint64_t step_us;

		if (offset >= 1U << PAGE_BITS || step_ns >= TIME_STEP_LONG * NS_PER_US)
			break;
		step_us = step_ns * US_RECIPROCAL >> US_RECIPROCAL_SHIFT;
		column_set(&encoder->offsets, at, offset);
		column_set(&encoder->time_steps, at, step_us);
		last_ns += step_us * NS_PER_US;
	}
	encoder->open.time_us = last_ns / NS_PER_US;
	return at;
}

size_t sample_encoder_repeat(struct sample_encoder *encoder, const struct trace_sample *last,
			     const struct trace_points *points, size_t done)
{
	uint64_t page_address = last->address - trace_sample_offset(last) % (1U << PAGE_BITS);
	size_t start = encoder->open.count, count;

	if (!start || done == points->count)
		return done;
	encoder->open.count =
		points_add(encoder, page_address, points->time_ns + done * points->stride,
			   points->address - points->time_ns, points->stride,
			   MIN(start + points->count - done, BLOCK_MAX_SAMPLES));
	count = encoder->open.count - start;
	column_extend(&encoder->site_indexes, start, count);
	if (encoder->stacks)
		stack_encoder_repeat(encoder->stacks, count);
	return done + count;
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

bool sample_encoder_has_detail_room(const struct sample_encoder *encoder)
{
	return !encoder->details || detail_encoder_has_room(encoder->details);
}

void sample_encoder_add_detail(struct sample_encoder *encoder, const struct trace_detail *detail)
{
	if (!encoder->details)
		encoder->details = detail_encoder_create();
	detail_encoder_add(encoder->details, encoder->open.count - 1, detail);
}

static void stream_move(struct buffer *body, enum record_type type, struct buffer *stream)
{
	buffer_put_number(body, type);
	buffer_put_number(body, stream->count);
	buffer_put(body, stream->items, stream->count);
	stream->count = 0;
}

/* Low bytes go apart from high ones, since they compress unalike. */
static void column_split(struct sample_encoder *encoder, const struct column *column, size_t count)
{
	const __m128i mask = _mm_set1_epi16(UINT8_MAX);

	for (size_t i = 0; i < count; i += 2 * VECTOR_VALUES) {
		__m128i a = _mm_loadu_si128((const void *)&column->values[i]);
		__m128i b = _mm_loadu_si128((const void *)&column->values[i + VECTOR_VALUES]);

		_mm_storeu_si128((void *)&encoder->low[i],
				 _mm_packus_epi16(_mm_and_si128(a, mask), _mm_and_si128(b, mask)));
		_mm_storeu_si128((void *)&encoder->high[i],
				 _mm_packus_epi16(_mm_srli_epi16(a, 8), _mm_srli_epi16(b, 8)));
	}
}

/* Whether it is made of long runs of one byte, judged at some places. */
static bool plane_is_calm(const uint8_t *plane, size_t count)
{
	size_t changes = 0;

	for (size_t i = 1; i < count; i += count / CALM_PROBES)
		changes += plane[i] != plane[i - 1];
	return changes < CALM_PROBES / CALM_RUN_LENGTH;
}

static void plane_write(struct block_writer *out, const uint8_t *plane, size_t count,
			bool may_be_noise)
{
	if (count >= MIN_SAMPLES_FOR_FRAME) {
		block_add_frame(out, plane, count, may_be_noise && !plane_is_calm(plane, count));
		return;
	}
	if (count >= MIN_SAMPLES_TO_SPLIT)
		block_end_part(out);
	block_add(out, plane, count);
}

void sample_encoder_write(struct sample_encoder *encoder, struct block_writer *out)
{
	struct {
		enum record_type type;
		const struct column *column;
		bool low_may_be_noise, high_may_be_noise;
		struct buffer header;
	} records[] = {
		{ .type = RECORD_TIME_STEPS,
		  .column = &encoder->time_steps,
		  .low_may_be_noise = true },
		{ .type = RECORD_SITE_INDEXES, .column = &encoder->site_indexes },
		{ .type = RECORD_OFFSETS,
		  .column = &encoder->offsets,
		  .low_may_be_noise = true,
		  .high_may_be_noise = true },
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
	if (encoder->details)
		body_size += detail_encoder_size(encoder->details);
	for (size_t i = 0; i < ARRAY_SIZE(records); i++) {
		buffer_put_number(&records[i].header, records[i].type);
		buffer_put_number(&records[i].header, 2 * count);
		body_size += records[i].header.count + 2 * count;
	}

	block_begin(out, body_size);
	block_add(out, tables->items, tables->count);
	for (size_t i = 0; i < ARRAY_SIZE(records); i++) {
		block_add(out, records[i].header.items, records[i].header.count);
		column_split(encoder, records[i].column, count);
		plane_write(out, encoder->low, count, records[i].low_may_be_noise);
		plane_write(out, encoder->high, count, records[i].high_may_be_noise);
		vec_free(&records[i].header);
	}
	if (encoder->stacks)
		stack_encoder_move(encoder->stacks, out);
	if (encoder->details)
		detail_encoder_move(encoder->details, out);
	block_end(out, BLOCK_SAMPLES, NULL, 0);

	tables->count = 0;
	memset(&encoder->open, 0, sizeof(encoder->open));
	encoder->block = block_number_next();
}
