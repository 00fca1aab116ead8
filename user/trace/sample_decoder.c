// SPDX-License-Identifier: MIT
#include "trace/sample_decoder.h"

struct columns {
	struct cursor runs, weights, long_steps, time_steps, site_indexes, offsets;
};

void sample_decoder_free(struct sample_decoder *decoder)
{
	vec_free(&decoder->threads);
	vec_free(&decoder->mappings);
	vec_free(&decoder->sites);
	stack_decoder_free(&decoder->stacks);
	detail_decoder_free(&decoder->details);
	vec_free(&decoder->samples);
}

size_t sample_decoder_bytes(const struct sample_decoder *decoder)
{
#define BYTES(vec) (decoder->vec.capacity * vec_item_size(&decoder->vec))
	return BYTES(threads) + BYTES(mappings) + BYTES(sites) + BYTES(samples) +
	       BYTES(stacks.entries) + BYTES(stacks.regions) + BYTES(stacks.frames) +
	       BYTES(stacks.nodes) + BYTES(stacks.entry_nodes) + BYTES(stacks.paths) +
	       detail_decoder_bytes(&decoder->details);
#undef BYTES
}

static void thread_decode(struct sample_decoder *decoder, struct cursor *fields)
{
	struct trace_thread thread = { .cgroup = "", .container = "" };

	thread.pid = cursor_u32(fields);
	thread.tid = cursor_u32(fields);
	thread.process = cursor_number(fields);
	thread.name = cursor_string(fields);
	thread.process_name = cursor_string(fields);
	if (fields->left) {
		thread.inner_pid = cursor_u32(fields);
		thread.inner_tid = cursor_u32(fields);
		thread.cgroup = cursor_string(fields);
		thread.container = cursor_string(fields);
	}
	vec_push(&decoder->threads, thread);
}

static void site_decode(struct sample_decoder *decoder, struct cursor *fields)
{
	struct decoded_site site;

	site.mapping = (uint32_t)cursor_below(fields, decoder->mappings.count);
	site.event = (uint8_t)cursor_below(fields, TRACE_MAX_EVENTS);
	site.mode = (uint8_t)cursor_below(fields, UINT8_MAX + 1);
	site.page = cursor_below(fields, UINT64_C(1) << (64 - PAGE_BITS));
	decoder->has_waits |= site.event >= TRACE_WAIT_BLOCKED;
	vec_push(&decoder->sites, site);
}

static bool records_decode(struct sample_decoder *decoder, struct cursor body,
			   struct columns *columns)
{
	struct cursor fields;
	uint64_t type;

	while (cursor_record(&body, &type, &fields)) {
		if (type == RECORD_THREAD)
			thread_decode(decoder, &fields);
		else if (type == RECORD_MAPPING)
			vec_push(&decoder->mappings, cursor_mapping(&fields));
		else if (type == RECORD_SITE)
			site_decode(decoder, &fields);
		else if (type == RECORD_RUNS)
			columns->runs = fields;
		else if (type == RECORD_WEIGHTS)
			columns->weights = fields;
		else if (type == RECORD_LONG_STEPS)
			columns->long_steps = fields;
		else if (type == RECORD_TIME_STEPS)
			columns->time_steps = fields;
		else if (type == RECORD_SITE_INDEXES)
			columns->site_indexes = fields;
		else if (type == RECORD_OFFSETS)
			columns->offsets = fields;
		else if (type - RECORD_DETAIL_STREAMS < NR_DETAIL_STREAMS)
			decoder->has_details = true;

		if (fields.failed || decoder->threads.count > BLOCK_MAX_SAMPLES ||
		    decoder->mappings.count > BLOCK_MAX_SAMPLES ||
		    decoder->sites.count > BLOCK_MAX_SAMPLES)
			return false;
	}
	return !body.failed;
}

/* The column has been checked to hold two bytes for each sample. */
static uint32_t column_get(const struct cursor *column, size_t at)
{
	return column->at[at] | (uint32_t)column->at[column->left / 2 + at] << 8;
}

static bool places_decode(struct sample_decoder *decoder, const struct columns *columns)
{
	for (size_t i = 0; i < decoder->samples.count; i++) {
		struct trace_sample *sample = &decoder->samples.items[i];
		uint32_t index = column_get(&columns->site_indexes, i);
		const struct decoded_site *site;
		uint64_t offset;

		if (index >= decoder->sites.count)
			return false;
		site = &decoder->sites.items[index];
		offset = site->page << PAGE_BITS | column_get(&columns->offsets, i);
		sample->mapping = &decoder->mappings.items[site->mapping];
		sample->address = offset - sample->mapping->file_offset + sample->mapping->start;
		sample->event = site->event;
		sample->mode = site->mode;
		sample->stack = NULL;
	}
	return true;
}

static bool times_decode(struct sample_decoder *decoder, struct columns *columns)
{
	uint64_t time_us = 0;

	for (size_t i = 0; i < decoder->samples.count; i++) {
		uint64_t step_us = column_get(&columns->time_steps, i);

		if (step_us == TIME_STEP_LONG)
			step_us = zigzag_decode(cursor_number(&columns->long_steps));
		time_us += step_us;
		decoder->samples.items[i].time_ns = time_us * NS_PER_US;
	}
	return !columns->long_steps.failed && !columns->long_steps.left;
}

static bool runs_decode(struct sample_decoder *decoder, struct cursor *runs)
{
	size_t at = 0;

	while (runs->left) {
		uint64_t length = cursor_below(runs, decoder->samples.count - at + 1);
		uint32_t cpu = cursor_u32(runs);
		uint64_t thread = cursor_below(runs, decoder->threads.count);

		if (runs->failed)
			return false;
		for (; length; length--, at++) {
			decoder->samples.items[at].cpu = cpu;
			decoder->samples.items[at].thread = &decoder->threads.items[thread];
		}
	}
	return at == decoder->samples.count;
}

static bool weights_decode(struct sample_decoder *decoder, struct cursor *changes)
{
	uint64_t weight[TRACE_MAX_EVENTS] = { 0 };
	size_t count = decoder->samples.count;
	size_t next = changes->left ? cursor_below(changes, count) : count;

	for (size_t i = 0; i < count; i++) {
		struct trace_sample *sample = &decoder->samples.items[i];

		if (i == next) {
			weight[sample->event] += zigzag_decode(cursor_number(changes));
			next = changes->left ? i + cursor_below(changes, count - i) : count;
		}
		sample->weight = weight[sample->event];
	}
	return !changes->failed && next == count;
}

static bool stacks_decode(struct sample_decoder *decoder, struct cursor body)
{
	struct stack_decoder *stacks = &decoder->stacks;

	if (!stack_decoder_run(stacks, body, false) ||
	    (stacks->entries.count && stacks->entries.count != decoder->samples.count))
		return false;
	for (size_t i = 0; i < stacks->entries.count; i++)
		if (stacks->entries.items[i].index != STACK_ABSENT)
			decoder->samples.items[i].stack = &stacks->entries.items[i];
	return true;
}

bool sample_decoder_run(struct sample_decoder *decoder, struct cursor body)
{
	struct columns columns = { 0 };
	size_t count;

	decoder->threads.count = decoder->mappings.count = decoder->sites.count = 0;
	decoder->details.entries.count = 0;
	decoder->has_waits = decoder->has_details = false;
	if (!records_decode(decoder, body, &columns))
		return false;
	count = columns.offsets.left / 2;
	if (count > BLOCK_MAX_SAMPLES || columns.offsets.left != 2 * count ||
	    columns.site_indexes.left != 2 * count || columns.time_steps.left != 2 * count)
		return false;
	vec_reserve(&decoder->samples, count);
	decoder->samples.count = count;
	return places_decode(decoder, &columns) && times_decode(decoder, &columns) &&
	       runs_decode(decoder, &columns.runs) && weights_decode(decoder, &columns.weights) &&
	       stacks_decode(decoder, body) &&
	       (!decoder->has_details ||
		detail_decoder_run(&decoder->details, body, decoder->samples.items, count));
}
