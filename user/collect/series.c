// SPDX-License-Identifier: MIT
#include "collect/series.h"

#include <string.h>

#include "collect/file_names.h"
#include "collect/session.h"
#include "util/text.h"

/* Each holds a descriptor. Past this many, the next rotation or snapshot waits. */
#define CLOSING_MAX 16
#define FLIGHT_DEFAULT_BYTES (256U << 20)

static struct error *series_create_part(struct series *series, struct part **part)
{
	const struct recording_plan *plan = series->plan;
	struct error *error;

	if (series->spread.mode != SPREAD_ROTATE)
		return part_create(xstrdup(plan->output), plan->force, part);
	error = part_create(file_name_numbered(plan->output, "", &series->part_number, plan->force),
			    plan->force, part);
	if (!error && !(*part)->output.path)
		return error_remedy(error_create("%s is not a regular file", (*part)->name),
				    "Choose another name with -o FILE.");
	return error;
}

struct error *series_check(struct series *series)
{
	const struct recording_plan *plan = series->plan;
	struct spread *spread = &series->spread;
	struct error *error;

	if (plan->keep_ns)
		spread->mode = SPREAD_FLIGHT;
	else if (plan->rotate_ns || plan->rotate_bytes)
		spread->mode = SPREAD_ROTATE;
	spread->has_stacks = plan->stacks != SOURCE_STACKS_NONE;
	series->syncer = worker_create("sep-sync");
	series->files = 1;
	error = series_create_part(series, &spread->current);
	if (error || spread->current->output.is_file)
		return error;
	return stream_open(series->stream, &spread->current->output);
}

static void series_introduce(struct series *series, struct part *part, uint64_t start_ns)
{
	session_write(series->plan, series->backend, start_ns, part->writer);
	spread_subscribe(&series->spread, part, TOPIC_GENERAL);
}

struct error *series_open(struct series *series)
{
	const struct recording_plan *plan = series->plan;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct spread *spread = &series->spread;
	struct part *part = spread->current;
	struct error *error = output_open(&part->output);

	if (error)
		return error;
	part->writer = trace_writer_create(part->output.fd, output_title(&part->output));
	if (!part->output.is_file)
		trace_writer_pipe(part->writer, &series->stream->outlet);
	spread->writer = part->writer;
	if (spread->mode == SPREAD_FLIGHT) {
		spread->writer = trace_writer_create(-1, part->name);
		flight_init(&spread->flight, plan->keep_ns, plan->max_bytes ?: FLIGHT_DEFAULT_BYTES,
			    spread->writer);
		session_write(plan, series->backend, now_ns, spread->writer);
	}
	spread_init(spread);
	series_introduce(series, part, now_ns);
	backend_write_notes(series->backend, spread->writer);
	return trace_writer_flush(part->writer);
}

void series_start(struct series *series, struct collector *collector, uint64_t start_ns)
{
	struct spread *spread = &series->spread;

	series->collector = collector;
	series->start.time_ns = start_ns;
	series->next_sync_ns = start_ns + OUTPUT_SYNC_INTERVAL_NS;
	series->next_rotation_ns = start_ns + series->plan->rotate_ns;
	if (spread->mode == SPREAD_FLIGHT)
		flight_open_slice(&spread->flight)->start.time_ns = start_ns;
	else /* Again, since listing the tasks took time in which nothing was sampled. */
		series_introduce(series, spread->current, start_ns);
}

/* Gives a part the slices of a flight, and returns the totals at their start. */
static const struct ledger *series_land(struct series *series, struct part *part, uint64_t end_ns)
{
	struct spread *spread = &series->spread;
	struct flight *flight = &spread->flight;

	flight_trim(flight, end_ns);
	series_introduce(series, part, flight->slices.items->start.time_ns);
	if (flight->was_short) {
		CLEANUP_FREE char *text =
			xasprintf("less time than --keep-last asked for fits in %s",
				  text_bytes(flight->max_bytes).text);

		trace_write_note(part->writer,
				 &(struct trace_note){ TRACE_NOTE_OTHER, text,
						       "Try a larger --max-size, or a lower -F." });
	}
	vec_for_each(slice, &flight->slices)
		u64map_for_each(entry, &slice->topics)
			spread_subscribe(spread, part, entry->key);
	error_destroy(trace_writer_flush(part->writer));
	vec_for_each(slice, &flight->slices)
		vec_for_each(block, &slice->blocks)
			trace_write_block(part->writer, block);
	return &flight->slices.items->start;
}

/* The part has all its samples, which are those before now. */
static void series_cut(struct series *series, struct part *part, const struct ledger *now)
{
	const struct ledger *start = &series->start;

	if (series->spread.mode == SPREAD_FLIGHT)
		start = series_land(series, part, now->time_ns);
	ledger_write(start, now, part->writer);
	part->last_ticket = series->spread.last_ticket;
	part->end = (struct trace_end){
		.end_ns = now->time_ns,
		.collector_cpu_ns = now->collector_cpu_ns - start->collector_cpu_ns,
		.command_status = TRACE_UNKNOWN,
	};
	series->kept_ns = now->time_ns - start->time_ns;
	series->kept_samples = now->stored - start->stored;
}

static struct error *series_rotate(struct series *series)
{
	struct spread *spread = &series->spread;
	struct part *old = spread->current, *next;
	struct error *error = series_create_part(series, &next) ?: output_open(&next->output);
	struct ledger now;

	if (error) {
		part_destroy(next);
		return error;
	}
	output_keep(&next->output);
	collector_take_stock(series->collector, &now);
	series_cut(series, old, &now);
	old->writer = trace_writer_split(spread->writer, next->output.fd, next->name);
	if (series->requests > series->requests_taken)
		old->request = series->requests_taken = series->requests;
	vec_push(&spread->closing, old);

	next->writer = spread->writer;
	next->after_ticket = spread->last_ticket;
	spread->current = next;
	ledger_free(&series->start);
	series->start = now;
	series->files++;
	collector_rebase(series->collector, &now);
	series_introduce(series, next, now.time_ns);
	spread_prune(spread, series->collector);
	return trace_writer_flush(spread->writer);
}

/* Its failure is the business of who asked for it, and the recording goes on. */
static void series_snapshot(struct series *series, const struct ledger *now)
{
	struct spread *spread = &series->spread;
	char *name = file_name_numbered(series->plan->output, "snapshot-", &series->snapshot_number,
					false);
	struct part *part;
	struct error *error = part_create(name, false, &part);

	part->request = series->requests_taken = series->requests;
	error = error ?: trace_writer_flush(spread->writer);
	if (!error && spread->mode == SPREAD_WHOLE)
		error = part_open_as_copy(part, spread->current);
	else if (!error)
		error = output_open(&part->output);
	if (error) {
		series->on_snapshot(series->context, part->request, name, error);
		error_destroy(error);
		part_destroy(part);
		return;
	}
	if (!part->writer)
		part->writer = trace_writer_create(part->output.fd, name);
	part->pending = spread->current->pending;
	series_cut(series, part, now);
	vec_push(&spread->closing, part);
}

struct error *series_request_snapshot(struct series *series, uint64_t *request)
{
	if (!series->spread.current->output.path)
		return error_remedy(
			error_create("a recording into a pipe or device has no snapshots"),
			"Give sep record a file with -o.");
	*request = series->requests = series->requests_taken + 1;
	return NULL;
}

/* Closes the parts that are ready, and returns the first failure of one that is no mere copy. */
static struct error *series_settle(struct series *series, bool is_last)
{
	struct spread *spread = &series->spread;
	struct error *error = NULL;
	size_t kept = 0;

	worker_collect(series->syncer, is_last ? UINT64_MAX : 0);
	vec_for_each(closing, &spread->closing) {
		struct part *part = *closing;

		if (!part_settle(part, series->collector, series->syncer, is_last)) {
			spread->closing.items[kept++] = part;
			continue;
		}
		if (part->request)
			series->on_snapshot(series->context, part->request, part->name,
					    part->error);
		if (spread->mode == SPREAD_ROTATE) {
			series->closed_bytes += trace_writer_bytes(part->writer);
			error = error ?: TAKE(part->error);
		}
		part_destroy(part);
	}
	spread->closing.count = kept;
	return error;
}

static struct error *series_sync(struct series *series, uint64_t now_ns)
{
	struct spread *spread = &series->spread;
	struct error *error = output_sync_error(&spread->current->output);

	if (error || now_ns < series->next_sync_ns || spread->mode == SPREAD_FLIGHT)
		return error;
	series->next_sync_ns = now_ns + OUTPUT_SYNC_INTERVAL_NS;
	output_sync(&spread->current->output, series->syncer);
	vec_for_each(part, &spread->closing)
		if (spread->mode == SPREAD_ROTATE && !(*part)->finished)
			output_sync(&(*part)->output, series->syncer);
	return NULL;
}

static bool series_wants_rotation(struct series *series, uint64_t now_ns)
{
	const struct collector_counts *counts = collector_counts(series->collector);
	const struct recording_plan *plan = series->plan;

	if (plan->rotate_bytes)
		return trace_writer_bytes(series->spread.writer) >= plan->rotate_bytes &&
		       (counts->stored > series->start.stored ||
			counts->waits.spans > series->start.waits);
	if (now_ns < series->next_rotation_ns)
		return false;
	series->next_rotation_ns +=
		((now_ns - series->next_rotation_ns) / plan->rotate_ns + 1) * plan->rotate_ns;
	return true;
}

struct error *series_step(struct series *series)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct spread *spread = &series->spread;
	struct error *error = series_settle(series, false) ?: series_sync(series, now_ns);
	bool has_room = spread->closing.count < CLOSING_MAX;
	bool snapshot = has_room && series->requests > series->requests_taken;
	struct ledger now;

	if (error)
		return error;
	if (spread->mode == SPREAD_ROTATE)
		return has_room && (series_wants_rotation(series, now_ns) || snapshot) ?
			       series_rotate(series) :
			       NULL;
	if (!snapshot &&
	    (spread->mode == SPREAD_WHOLE || !flight_wants_slice(&spread->flight, now_ns)))
		return NULL;

	collector_take_stock(series->collector, &now);
	if (snapshot) {
		series_snapshot(series, &now);
		ledger_free(&now);
		return NULL;
	}
	error = trace_writer_flush(spread->writer);
	flight_slice(&spread->flight, &now);
	flight_trim(&spread->flight, now.time_ns);
	spread_prune(spread, series->collector);
	return error;
}

struct error *series_stop(struct series *series, uint64_t end_ns)
{
	struct spread *spread = &series->spread;
	struct error *error;
	struct ledger now;

	collector_take_stock(series->collector, &now);
	now.time_ns = end_ns;
	if (spread->mode != SPREAD_ROTATE && series->requests > series->requests_taken)
		series_snapshot(series, &now);
	error = trace_writer_flush(spread->writer);
	series_cut(series, spread->current, &now);
	series->is_cut = true;
	ledger_free(&now);
	return error ?: trace_writer_flush(spread->current->writer);
}

struct error *series_finish(struct series *series, const uint64_t *command_status)
{
	struct spread *spread = &series->spread;
	struct part *part = spread->current;
	struct error *error = NULL;

	while (spread->closing.count) {
		struct error *failure = series_settle(series, true);

		if (error)
			error_destroy(failure);
		error = error ?: failure;
	}
	if (error || !command_status)
		return error;
	part->end.command_status = *command_status;
	while (!part_settle(part, series->collector, series->syncer, true))
		worker_collect(series->syncer, UINT64_MAX);
	if (series->requests > series->requests_taken)
		series->on_snapshot(series->context, series->requests, part->name, part->error);
	return TAKE(part->error);
}

void series_close(struct series *series)
{
	struct spread *spread = &series->spread;

	worker_destroy(series->syncer);
	if (spread->mode == SPREAD_FLIGHT)
		trace_writer_destroy(spread->writer);
	vec_for_each(part, &spread->closing)
		part_destroy(*part);
	vec_free(&spread->closing);
	part_destroy(spread->current);
	flight_free(&spread->flight);
	lexicon_free(&spread->lexicon);
	ledger_free(&series->start);
}

uint64_t series_bytes(const struct series *series)
{
	const struct spread *spread = &series->spread;
	uint64_t bytes = series->closed_bytes + trace_writer_bytes(spread->current->writer);

	vec_for_each(part, &spread->closing)
		bytes += spread->mode == SPREAD_ROTATE ? trace_writer_bytes((*part)->writer) : 0;
	return spread->mode == SPREAD_FLIGHT && !series->is_cut ? spread->flight.bytes : bytes;
}
