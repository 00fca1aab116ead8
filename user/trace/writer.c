// SPDX-License-Identifier: MIT
#include "trace/writer.h"

#include <string.h>

#include "trace/jit_reuse.h"
#include "trace/location_codec.h"
#include "trace/name_encoder.h"
#include "trace/sample_encoder.h"
#include "trace/stack_encoder.h"
#include "trace/traffic_codec.h"
#include "util/vec.h"

/* A block of records is written once it is this large. No record takes it past the limit. */
#define RECORDS_FULL_BYTES (256U << 10)

/* The reader decodes a block of later stacks whole, also to join only a few of them. */
#define LATER_STACKS_FULL 16384

/* Copies of names add about this part to a trace, within these bounds. */
#define SPARE_SHARE 32
#define MIN_SPARE_BYTES (32U << 10)
#define MAX_SPARE_BYTES (4U << 20)

/* A block of names, kept to be written again at the end: one bad page must not cost them all. */
struct spare {
	struct buffer payload;
	size_t body_size;
};

struct trace_writer {
	struct block_writer out;
	struct sample_encoder *samples;
	struct trace_watcher *watcher;
	bool has_stacks;
	struct stack_encoder *later_stacks;
	struct location_encoder *locations;
	struct traffic_encoder traffic;
	struct jit_reuse jit_reuse;
	struct buffer names, health;
	VEC(struct spare) spares;
	size_t spare_bytes;
	uint64_t symbol_limit; /* or 0 */
};

struct trace_writer *trace_writer_create(int fd, const char *path)
{
	struct trace_writer *writer = xcalloc(1, sizeof(*writer));

	block_writer_init(&writer->out, fd, path);
	writer->samples = sample_encoder_create();
	writer->later_stacks = stack_encoder_create();
	writer->locations = location_encoder_create();
	return writer;
}

struct trace_writer *trace_writer_resume(int fd, const char *path, const struct trace_seam *seam)
{
	struct trace_writer *writer = trace_writer_create(fd, path);

	block_writer_resume(&writer->out, seam);
	writer->jit_reuse.began_late = true;
	return writer;
}

void trace_writer_destroy(struct trace_writer *writer)
{
	if (!writer)
		return;
	vec_for_each(spare, &writer->spares)
		vec_free(&spare->payload);
	vec_free(&writer->spares);
	vec_free(&writer->health);
	vec_free(&writer->names);
	jit_reuse_free(&writer->jit_reuse);
	traffic_encoder_free(&writer->traffic);
	location_encoder_destroy(writer->locations);
	stack_encoder_destroy(writer->later_stacks);
	sample_encoder_destroy(writer->samples);
	block_writer_free(&writer->out);
	free(writer);
}

static void records_write(struct trace_writer *writer, enum block_kind kind, struct buffer *records)
{
	if (!records->count)
		return;
	block_begin(&writer->out, records->count);
	block_end(&writer->out, kind, records->items, records->count);
	records->count = 0;
}

static void names_write(struct trace_writer *writer)
{
	struct spare spare = { .body_size = writer->names.count };

	if (!spare.body_size)
		return;
	records_write(writer, BLOCK_NAMES, &writer->names);
	if (writer->spare_bytes >= MAX_SPARE_BYTES)
		return;
	buffer_put(&spare.payload, writer->out.payload.items, writer->out.payload.count);
	writer->spare_bytes += sizeof(spare) + spare.payload.count;
	vec_push(&writer->spares, spare);
}

static void name_end(struct trace_writer *writer)
{
	if (writer->names.count >= RECORDS_FULL_BYTES)
		names_write(writer);
}

void trace_write_session(struct trace_writer *writer, const struct trace_session *session)
{
	session_record_put(&writer->names, session);
	name_end(writer);
	writer->has_stacks |= session->stacks != TRACE_STACKS_NONE;
	for (uint32_t i = 0; i < MIN(session->nr_events, TRACE_MAX_EVENTS); i++) {
		event_record_put(&writer->names, i, &session->events[i]);
		name_end(writer);
	}
	for (uint32_t i = 0; i < MIN(session->nr_metrics, TRACE_MAX_METRICS); i++) {
		metric_record_put(&writer->names, i, &session->metrics[i]);
		name_end(writer);
	}
}

static bool symbol_fits(struct trace_writer *writer, const struct trace_symbol *symbol)
{
	size_t size = BLOCK_HEADER_SIZE + strlen(symbol->name ?: "");

	/* Compressed, the waiting names may leave room. */
	if (writer->out.bytes + writer->names.count + size > writer->symbol_limit)
		names_write(writer);
	if (writer->out.bytes + size <= writer->symbol_limit)
		return true;
	writer->out.hit_limit = true;
	return false;
}

void trace_write_name(struct trace_writer *writer, const struct trace_name *name)
{
	if (name->kind == TRACE_NAME_LOCATION) {
		location_encoder_add(writer->locations, name->location, &writer->out);
		return;
	}
	if ((name->kind == TRACE_NAME_SYMBOL || name->kind == TRACE_NAME_DATA_SYMBOL) &&
	    writer->symbol_limit && !symbol_fits(writer, name->symbol))
		return;
	if (name->kind == TRACE_NAME_JIT_CODE)
		jit_reuse_add(&writer->jit_reuse, name->jit_code);
	name_record_put(&writer->names, name);
	name_end(writer);
}

static void name_route(struct trace_writer *writer, enum trace_name_kind kind, const void *any)
{
	struct trace_name name = { .kind = kind, .any = any };

	if (writer->watcher)
		writer->watcher->name(writer->watcher, &name);
	else
		trace_write_name(writer, &name);
}

void trace_write_note(struct trace_writer *writer, const struct trace_note *note)
{
	name_route(writer, TRACE_NAME_NOTE, note);
}

void trace_write_uncore(struct trace_writer *writer, const struct trace_uncore *uncore)
{
	name_route(writer, TRACE_NAME_UNCORE, uncore);
}

void trace_write_module(struct trace_writer *writer, const struct trace_module *module)
{
	name_route(writer, TRACE_NAME_MODULE, module);
}

void trace_write_symbol(struct trace_writer *writer, const struct trace_symbol *symbol)
{
	name_route(writer, TRACE_NAME_SYMBOL, symbol);
}

void trace_write_data_symbol(struct trace_writer *writer, const struct trace_symbol *symbol)
{
	name_route(writer, TRACE_NAME_DATA_SYMBOL, symbol);
}

void trace_write_jit_code(struct trace_writer *writer, const struct trace_jit_code *code)
{
	name_route(writer, TRACE_NAME_JIT_CODE, code);
}

bool trace_write_location(struct trace_writer *writer, const struct trace_location *location)
{
	if (!writer->watcher)
		return location_encoder_add(writer->locations, location, &writer->out);
	name_route(writer, TRACE_NAME_LOCATION, location);
	return true;
}

static void later_stacks_write(struct trace_writer *writer)
{
	if (!stack_encoder_count(writer->later_stacks))
		return;
	block_begin(&writer->out, stack_encoder_size(writer->later_stacks));
	stack_encoder_move(writer->later_stacks, &writer->out);
	block_end(&writer->out, BLOCK_LATER_STACKS, NULL, 0);
}

static void pending_write(struct trace_writer *writer)
{
	names_write(writer);
	location_encoder_write(writer->locations, &writer->out);
	traffic_encoder_write(&writer->traffic, &writer->health);
	records_write(writer, BLOCK_HEALTH, &writer->health);
	sample_encoder_write(writer->samples, &writer->out);
	later_stacks_write(writer);
}

void trace_write_samples(struct trace_writer *writer, const struct trace_sample *samples,
			 size_t count)
{
	if (writer->watcher)
		writer->watcher->samples(writer->watcher, samples, count);
	for (size_t done = 0; done < count;) {
		if (writer->has_stacks)
			done += sample_encoder_add_stacks(writer->samples, samples + done,
							  count - done);
		else
			done += sample_encoder_add(writer->samples, samples + done, count - done);
		if (done < count)
			pending_write(writer);
	}
}

void trace_write_alike(struct trace_writer *writer, const struct trace_sample *model,
		       const struct trace_points *points)
{
	size_t done = sample_encoder_repeat(writer->samples, model, points, 0);

	while (done < points->count) {
		struct trace_sample sample = *model;

		sample.time_ns = points->time_ns[done * points->stride];
		sample.address = points->address[done * points->stride];
		trace_write_samples(writer, &sample, 1);
		done = sample_encoder_repeat(writer->samples, &sample, points, done + 1);
	}
}

void trace_write_detail(struct trace_writer *writer, const struct trace_detail *detail)
{
	if (!sample_encoder_has_detail_room(writer->samples))
		pending_write(writer);
	/* That leaves the sample as the last one of the open block. */
	trace_write_samples(writer, detail->sample, 1);
	if (event_is_wait(detail->sample->event) || (!detail->access && !detail->nr_branches))
		return;
	sample_encoder_add_detail(writer->samples, detail);
	if (writer->watcher && writer->watcher->detail)
		writer->watcher->detail(writer->watcher, detail);
}

void trace_write_later_stack(struct trace_writer *writer, uint64_t ticket,
			     const struct trace_stack *stack)
{
	if (writer->watcher && !writer->watcher->later_stack(writer->watcher, ticket, stack))
		return;
	stack_encoder_add_later(writer->later_stacks, ticket, stack);
	if (!stack_encoder_has_room(writer->later_stacks) ||
	    stack_encoder_count(writer->later_stacks) >= LATER_STACKS_FULL)
		pending_write(writer);
}

static void health_end(struct trace_writer *writer, size_t start)
{
	buffer_end_record(&writer->health, start);
	if (writer->health.count >= RECORDS_FULL_BYTES)
		pending_write(writer);
}

void trace_write_task(struct trace_writer *writer, const struct trace_task *task)
{
	struct buffer *out = &writer->health;
	size_t start = buffer_begin_record(out, RECORD_TASK);

	buffer_put_number(out, task->pid);
	buffer_put_number(out, task->tid);
	buffer_put_number(out, task->start_ns);
	buffer_put_number(out, task->end_ns - task->start_ns);
	buffer_put_string(out, task->name);
	health_end(writer, start);
}

void trace_write_mark(struct trace_writer *writer, const struct trace_mark *mark)
{
	struct buffer *out = &writer->health;
	size_t start = buffer_begin_record(out, RECORD_MARK);

	buffer_put_number(out, mark->time_ns);
	buffer_put_string(out, mark->text);
	health_end(writer, start);
}

void trace_write_traffic(struct trace_writer *writer, const struct traffic_interval *interval)
{
	traffic_encoder_add(&writer->traffic, interval, &writer->health);
	if (writer->health.count >= RECORDS_FULL_BYTES)
		pending_write(writer);
}

static void health_put(struct trace_writer *writer, enum record_type type, const uint64_t *numbers,
		       size_t count)
{
	buffer_put_record(&writer->health, type, numbers, count);
	if (writer->health.count >= RECORDS_FULL_BYTES)
		pending_write(writer);
}

void trace_write_gap(struct trace_writer *writer, const struct trace_gap *gap)
{
	const uint64_t fields[] = { gap->cause, gap->cpu, gap->start_ns, gap->end_ns, gap->count };

	health_put(writer, RECORD_GAP, fields, ARRAY_SIZE(fields));
}

void trace_write_cpu_totals(struct trace_writer *writer, const struct trace_cpu_totals *totals)
{
	const uint64_t fields[] = { totals->cpu,	  totals->taken,     totals->stored,
				    totals->lost,	  totals->filtered,  totals->throttles,
				    totals->throttled_ns, totals->handler_ns };

	health_put(writer, RECORD_CPU_TOTALS, fields, ARRAY_SIZE(fields));
}

void trace_write_event_times(struct trace_writer *writer, const struct trace_event_times *times)
{
	const uint64_t fields[] = { times->event, times->enabled_ns, times->running_ns };

	health_put(writer, RECORD_EVENT_TIMES, fields, ARRAY_SIZE(fields));
}

struct error *trace_writer_flush(struct trace_writer *writer)
{
	pending_write(writer);
	return block_writer_error(&writer->out);
}

/* The first names are those of the hottest code, so a few of them save most of a report. */
static void spares_write(struct trace_writer *writer)
{
	uint64_t limit = writer->out.bytes + MAX(MIN_SPARE_BYTES, writer->out.bytes / SPARE_SHARE);

	vec_for_each(spare, &writer->spares) {
		if (writer->out.bytes >= limit)
			break;
		block_append(&writer->out, BLOCK_NAMES_COPY, &spare->payload, spare->body_size);
	}
}

struct error *trace_writer_finish(struct trace_writer *writer, const struct trace_end *end)
{
	const uint64_t fields[] = { end->end_ns, end->collector_cpu_ns, end->command_status };

	pending_write(writer);
	if (writer->out.hit_limit) {
		static const struct trace_note note = {
			.text = "Some names or stacks were left out, to keep within --max-size",
		};

		trace_write_name(writer,
				 &(struct trace_name){ .kind = TRACE_NAME_NOTE, .note = &note });
		names_write(writer);
	}
	spares_write(writer);
	jit_reuse_move(&writer->jit_reuse, &writer->health);
	buffer_put_record(&writer->health, RECORD_END, fields, ARRAY_SIZE(fields));
	records_write(writer, BLOCK_END, &writer->health);
	return block_writer_error(&writer->out);
}

uint64_t trace_writer_bytes(const struct trace_writer *writer)
{
	return writer->out.bytes;
}

struct trace_seam trace_writer_seam(const struct trace_writer *writer)
{
	return (struct trace_seam){ writer->out.bytes, writer->out.trace_id, writer->out.sequence };
}

void trace_writer_watch(struct trace_writer *writer, struct trace_watcher *watcher)
{
	writer->watcher = watcher;
}

struct trace_writer *trace_writer_split(struct trace_writer *writer, int fd, const char *path)
{
	struct trace_writer *old = trace_writer_create(fd, path);
	struct trace_writer fresh = *old;

	pending_write(writer);
	*old = *writer;
	*writer = fresh;
	/* The slots of threads and mappings hold the numbers of this encoder's blocks. */
	writer->samples = old->samples;
	old->samples = fresh.samples;
	writer->watcher = TAKE(old->watcher);
	return old;
}

void trace_writer_pipe(struct trace_writer *writer, struct trace_outlet *outlet)
{
	writer->out.outlet = outlet;
}

void trace_writer_divert(struct trace_writer *writer, trace_block_sink *sink, void *context)
{
	writer->out.sink = sink;
	writer->out.sink_context = context;
}

void trace_write_block(struct trace_writer *writer, const struct trace_block *block)
{
	struct buffer payload = { block->payload, block->size, block->size };

	block_append(&writer->out, block->kind, &payload, block->body_size);
}

void trace_writer_limit(struct trace_writer *writer, uint64_t bytes, uint64_t symbol_bytes)
{
	writer->out.limit = bytes;
	writer->symbol_limit = symbol_bytes;
}
