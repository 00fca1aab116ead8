// SPDX-License-Identifier: MIT
#include "collect/part.h"

#include <errno.h>

/* Lines are read once a second. */
#define LINES_WAIT_NS (1100 * NS_PER_MS)
/* The round that is under way, a job for lines that had its turn, the functions, their lines. */
#define NAMING_ROUNDS 4
#define SETTLE_MAX_NS (30 * NS_PER_S)
#define COPY_BYTES (1U << 20)
#define COPY_SLICE_NS (20 * NS_PER_MS)

struct error *part_create(char *name, bool force, struct part **part)
{
	*part = xcalloc(1, sizeof(**part));
	(*part)->name = name;
	(*part)->last_ticket = UINT64_MAX;
	return output_check(&(*part)->output, name, force);
}

void part_destroy(struct part *part)
{
	if (!part)
		return;
	trace_writer_destroy(part->writer);
	error_destroy(output_close(&part->output));
	error_destroy(part->error);
	u64map_free(&part->topics);
	free(part->name);
	free(part);
}

struct error *part_open_as_copy(struct part *part, const struct part *origin)
{
	struct trace_seam seam = trace_writer_seam(origin->writer);
	struct error *error = output_open(&part->output);

	if (error)
		return error;
	if (lseek(part->output.fd, (off_t)seam.offset, SEEK_SET) < 0)
		return error_system(errno, "cannot write %s", part->name);
	part->writer = trace_writer_resume(part->output.fd, part->name, &seam);
	part->origin = origin->output.fd;
	part->origin_size = seam.offset;
	return NULL;
}

/* A little at a time, since the rings wait meanwhile. */
static struct error *part_copy(struct part *part, uint64_t deadline_ns)
{
	CLEANUP_FREE char *buffer = NULL;

	while (part->copied < part->origin_size && clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
		size_t wanted = MIN(part->origin_size - part->copied, COPY_BYTES);
		ssize_t size;

		buffer = buffer ?: xcalloc(1, COPY_BYTES);
		size = pread(part->origin, buffer, wanted, (off_t)part->copied);
		if (size > 0)
			size = pwrite(part->output.fd, buffer, (size_t)size, (off_t)part->copied);
		if (size <= 0)
			return error_system(size ? errno : ENODATA, "cannot copy the trace to %s",
					    part->name);
		part->copied += (uint64_t)size;
	}
	return NULL;
}

static bool part_has_its_names(struct part *part, struct collector *collector, uint64_t now_ns)
{
	static const struct trace_note note = {
		.text = "This file was closed before all its names and stacks were found",
		.remedy = "Run sep seal on the trace to add the names.",
	};
	uint64_t round = collector_naming_round(collector);

	if (part->pending || !part->quiet_ns)
		part->quiet_ns = now_ns;
	if (now_ns - part->quiet_ns < LINES_WAIT_NS)
		part->quiet_round = round;
	if (round >= part->quiet_round + NAMING_ROUNDS)
		return true;
	if (now_ns - part->end.end_ns < SETTLE_MAX_NS)
		return false;
	trace_write_note(part->writer, &note);
	return true;
}

bool part_settle(struct part *part, struct collector *collector, struct worker *syncer,
		 bool is_last)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (part->output.syncing)
		return false;
	part->error = part->error ?: output_sync_error(&part->output);
	if (!part->error && !part->finished)
		part->error = part_copy(part, is_last ? UINT64_MAX : now_ns + COPY_SLICE_NS) ?:
				      trace_writer_flush(part->writer);
	if (part->error)
		return true;
	if (part->finished) {
		if (!part->output.kept)
			output_keep(&part->output);
		part->error = output_close(&part->output);
		return true;
	}
	if (part->copied == part->origin_size &&
	    (is_last || part_has_its_names(part, collector, now_ns))) {
		part->finished = true;
		part->error = trace_writer_finish(part->writer, &part->end);
		output_sync(&part->output, syncer);
	}
	return false;
}
