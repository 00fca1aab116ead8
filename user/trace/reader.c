// SPDX-License-Identifier: MIT
#include "trace/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

#include "trace/block_queue.h"
#include "trace/jit_reuse.h"
#include "trace/joiner.h"
#include "trace/location_codec.h"
#include "trace/names_log.h"
#include "trace/records.h"

/* How far to look for a block in a file that does not begin as a trace. */
#define SEARCH_LIMIT_BYTES ((uint64_t)2 * BLOCK_MAX_SIZE)

/* What bodies may add up to. Those of samples and stacks count for less: nobody keeps them. */
#define UNPACKED_BASE_BYTES (UINT64_C(64) << 20)
#define UNPACKED_PER_BYTE 64
#define SAMPLES_DISCOUNT 16

#define PERF_MAGIC "PERFILE2"

struct reader {
	const char *path;
	const struct trace_visitor *visitors;
	size_t nr_visitors;
	struct trace_extent *extent;
	struct block_reader in;
	ZSTD_DCtx *zstd;
	struct buffer body;
	struct block_queue *queue;
	struct stack_decoder later;
	struct joiner *joiner;
	struct names_log names;
	struct error *error; /* from joining */
	char magic[FILE_MAGIC_SIZE];
	uint64_t unpacked_bytes;
	bool wants_samples;
	bool recognised; /* as a trace, by its magic or by a block */
	bool damaged, lost_blocks, ended;
	uint32_t trace_id;
	uint64_t next_sequence;
	uint64_t sound_until; /* the offset after the last thing that was accepted */
};

static void reader_free(struct reader *reader)
{
	names_log_free(&reader->names);
	joiner_destroy(reader->joiner);
	block_queue_destroy(reader->queue);
	stack_decoder_free(&reader->later);
	vec_free(&reader->body);
	ZSTD_freeDCtx(reader->zstd);
	block_reader_free(&reader->in);
}

static void damage_announce(struct reader *reader, enum trace_damage_kind kind, uint64_t until)
{
	struct trace_damage damage = { kind, reader->sound_until, until - reader->sound_until };

	for (size_t i = 0; i < reader->nr_visitors; i++)
		if (reader->visitors[i].damage)
			reader->visitors[i].damage(reader->visitors[i].context, &damage);
	reader->damaged = true;
	reader->sound_until = until;
}

static struct error *version_refuse(const struct reader *reader, uint64_t version)
{
	return error_remedy(error_create("%s is a trace of format version %u, and this sep reads "
					 "only version %u",
					 reader->path, (unsigned int)version, TRACE_VERSION),
			    "Read it with a newer sep, such as the one that recorded it.");
}

static struct error *file_header_read(struct reader *reader)
{
	struct cursor header = block_reader_peek(&reader->in, FILE_HEADER_SIZE);
	bool sealed = header_is_sealed(header, FILE_HEADER_SIZE);
	uint64_t version;

	if (header.left)
		memcpy(reader->magic, header.at, MIN(header.left, FILE_MAGIC_SIZE));
	reader->recognised =
		header.left && !memcmp(header.at, FILE_MAGIC, MIN(header.left, FILE_MAGIC_SIZE));
	if (!reader->recognised || !sealed)
		return NULL;
	cursor_take(&header, FILE_MAGIC_SIZE);
	version = cursor_fixed(&header, 4);
	if (version != TRACE_VERSION)
		return version_refuse(reader, version);
	block_reader_skip(&reader->in, FILE_HEADER_SIZE);
	reader->sound_until = FILE_HEADER_SIZE;
	return NULL;
}

static bool block_is_known(const struct block *block)
{
	return block->kind >= BLOCK_NAMES && block->kind <= BLOCK_LOCATIONS;
}

static bool block_has_samples(const struct block *block)
{
	return block->kind == BLOCK_SAMPLES || block->kind == BLOCK_LATER_STACKS;
}

static bool block_is_wanted(struct reader *reader, const struct block *block)
{
	if (block->kind == BLOCK_NAMES_COPY)
		return (reader->damaged || block->offset > reader->sound_until ||
			block->sequence > reader->next_sequence) &&
		       names_log_lacks(&reader->names, block->checksum);
	if (block_has_samples(block))
		return reader->wants_samples;
	return block_is_known(block);
}

static bool block_decode(struct reader *reader, const struct queued_block *queued)
{
	static const struct trace_visitor nobody;
	const struct block *block = &queued->block;
	struct cursor body;

	if (queued->samples)
		return queued->samples->is_sound;
	if (!payload_decompress(reader->zstd, block->payload, block->body_size, &reader->body))
		return false;
	body = cursor_over(&reader->body);
	if (block->kind == BLOCK_LATER_STACKS)
		return stack_decoder_run(&reader->later, body, true);
	if (block->kind == BLOCK_LOCATIONS)
		return locations_visit(body, &nobody);
	return records_visit(body, &nobody);
}

static void details_deliver(const struct reader *reader, const struct detail_decoder *decoder)
{
	for (size_t i = 0; decoder->entries.count && i < reader->nr_visitors; i++)
		if (reader->visitors[i].details)
			reader->visitors[i].details(reader->visitors[i].context,
						    decoder->entries.items, decoder->entries.count);
}

static void block_deliver(struct reader *reader, const struct queued_block *queued)
{
	const struct block *block = &queued->block;

	if (block_has_samples(block)) {
		const struct sample_decoder *decoder =
			queued->samples ? &queued->samples->decoder : NULL;
		const struct stack_decoder *stacks = decoder ? &decoder->stacks : &reader->later;

		if (stacks->nr_tickets)
			joiner_hold(reader->joiner, block, stacks);
		else if (decoder)
			samples_deliver(reader->visitors, reader->nr_visitors,
					decoder->samples.items, decoder->samples.count,
					decoder->has_waits);
		if (decoder)
			details_deliver(reader, &decoder->details);
		return;
	}
	if (block->kind == BLOCK_NAMES || block->kind == BLOCK_NAMES_COPY)
		names_log_add(&reader->names, block->checksum, block->kind == BLOCK_NAMES_COPY,
			      &reader->body);
	if (block->kind == BLOCK_END)
		reader->error = joiner_deliver(reader->joiner);
	for (size_t i = 0; i < reader->nr_visitors; i++) {
		if (block->kind != BLOCK_LOCATIONS)
			records_visit(cursor_over(&reader->body), &reader->visitors[i]);
		else if (reader->visitors[i].location)
			locations_visit(cursor_over(&reader->body), &reader->visitors[i]);
	}
}

/* A block that is turned down here becomes part of the damage before the next. */
static void block_accept(struct reader *reader, const struct queued_block *queued)
{
	const struct block *block = &queued->block;
	bool wanted = block_is_wanted(reader, block);

	if (reader->extent->blocks &&
	    (block->trace_id != reader->trace_id || block->sequence < reader->next_sequence))
		return;
	if (block->version != TRACE_VERSION || (wanted && !block_decode(reader, queued)))
		return;

	if (block->offset > reader->sound_until)
		damage_announce(reader, TRACE_DAMAGE_CORRUPT, block->offset);
	else if (block->sequence > reader->next_sequence)
		damage_announce(reader, TRACE_DAMAGE_MISSING, block->offset);
	reader->lost_blocks |= block->sequence > reader->next_sequence;
	if (wanted)
		block_deliver(reader, queued);
	else if (!block_is_known(block))
		reader->extent->skipped_blocks++;
	reader->extent->blocks++;
	reader->trace_id = block->trace_id;
	reader->next_sequence = (uint64_t)block->sequence + 1;
	reader->sound_until = queued->end_offset;
	reader->ended = block->kind == BLOCK_END;
	reader->extent->seam = (struct trace_seam){
		.offset = reader->ended ? block->offset : reader->sound_until,
		.trace_id = block->trace_id,
		.sequence = block->sequence + !reader->ended,
	};
}

/* Before the block is unpacked. */
static struct error *block_charge(struct reader *reader, const struct block *block)
{
	reader->extent->bytes = reader->in.offset;
	reader->unpacked_bytes +=
		block->body_size / (block_has_samples(block) ? SAMPLES_DISCOUNT : 1);
	if (reader->unpacked_bytes <= UNPACKED_BASE_BYTES + UNPACKED_PER_BYTE * reader->in.offset)
		return NULL;
	return error_remedy(
		error_create(
			"%s unpacks to more than a trace of its size may: 64 MiB, and %u bytes for each byte",
			reader->path, UNPACKED_PER_BYTE),
		"No recording is so dense. Check where the file came from.");
}

static void jit_doubts_deliver(const struct reader *reader)
{
	struct cursor end = reader->ended ? cursor_over(&reader->body) : (struct cursor){ 0 };

	for (size_t i = 0; reader->lost_blocks && i < reader->nr_visitors; i++)
		jit_doubts_visit(end, reader->names.jit_records, &reader->visitors[i]);
}

/* Accepts the blocks that wait: all of them, or until there is room for another. */
static void blocks_accept(struct reader *reader, bool all)
{
	const struct queued_block *queued;

	while ((all || !block_queue_has_room(reader->queue)) &&
	       (queued = block_queue_pop(reader->queue)))
		block_accept(reader, queued);
}

static struct error *blocks_read(struct reader *reader)
{
	struct block block;

	while (!reader->ended &&
	       block_reader_next(&reader->in, reader->recognised ? UINT64_MAX : SEARCH_LIMIT_BYTES,
				 &block)) {
		struct error *error = !reader->sound_until && block.version > TRACE_VERSION ?
					      version_refuse(reader, block.version) :
					      block_charge(reader, &block);

		if (error)
			return error;
		reader->recognised = true;
		block_queue_push(reader->queue, &block, reader->in.offset,
				 block.kind == BLOCK_SAMPLES && reader->wants_samples);
		/* What comes of these decides whether the next is read. */
		blocks_accept(reader, block.kind == BLOCK_END || !reader->sound_until);
	}
	blocks_accept(reader, true);
	jit_doubts_deliver(reader);
	return reader->ended ? reader->error : joiner_deliver(reader->joiner);
}

static void tail_judge(struct reader *reader)
{
	uint64_t end = reader->in.offset;

	if (reader->ended) {
		if (block_reader_peek(&reader->in, 1).left)
			damage_announce(reader, TRACE_DAMAGE_TRAILING, end);
	} else if (end < FILE_HEADER_SIZE ||
		   (reader->in.cut_offset && reader->in.cut_offset == reader->sound_until)) {
		damage_announce(reader, TRACE_DAMAGE_CUT, end);
	} else if (end > reader->sound_until) {
		damage_announce(reader, TRACE_DAMAGE_CORRUPT, end);
	}
}

/* Intel has not published its formats, so only the name can tell. */
static struct error *stranger_refuse(const struct reader *reader)
{
	const char *path = reader->path, *suffix = strrchr(path, '.') ?: "";

	if (!strcasecmp(suffix, ".tb6") || !strcasecmp(suffix, ".tb7"))
		return error_remedy(
			error_create(
				"%s is not a sep trace: by its name it is one of Intel's %s files, whose format is unpublished",
				path, suffix),
			"Open it with Intel's VTune, or record again with this sep.");
	if (!memcmp(reader->magic, PERF_MAGIC, FILE_MAGIC_SIZE))
		return error_remedy(error_create("%s is not a sep trace: perf wrote it", path),
				    "Read it with perf report, or record again with sep record.");
	return error_remedy(error_create("%s is not a sep trace", path),
			    "Name a .tb file that sep record wrote. perf.data and Intel's "
			    ".tb6 and .tb7 are other formats.");
}

static struct error *file_judge(const struct reader *reader)
{
	const char *path = reader->path;

	if (reader->in.read_errno == EISDIR)
		return error_remedy(error_create("%s is a folder, not a trace", path),
				    "Name the .tb file that sep record wrote.");
	if (reader->in.read_errno)
		return error_system(reader->in.read_errno, "cannot read %s", path);
	if (!reader->in.offset)
		return error_remedy(
			error_create("%s is empty", path),
			"Nothing was ever written to it. Record again with sep record.");
	return reader->recognised ? NULL : stranger_refuse(reader);
}

struct error *trace_read(int fd, const char *path, const struct trace_visitor *visitors,
			 size_t nr_visitors, struct trace_extent *extent)
{
	return trace_read_with(&(struct trace_reading){ .fd = fd, .path = path }, visitors,
			       nr_visitors, extent);
}

struct error *trace_read_with(const struct trace_reading *reading,
			      const struct trace_visitor *visitors, size_t nr_visitors,
			      struct trace_extent *extent)
{
	const char *path = reading->path;
	CLEANUP(reader_free)
	struct reader reader = {
		.path = path,
		.visitors = visitors,
		.nr_visitors = nr_visitors,
		.extent = extent,
		.in = { .fd = reading->fd, .copy = reading->copy, .max_bytes = reading->max_bytes },
		.wants_samples = !reading->skips_samples,
		.zstd = ZSTD_createDCtx(),
	};
	struct error *error;

	*extent = (struct trace_extent){ .version = TRACE_VERSION };
	if (!reader.zstd)
		return error_system(ENOMEM, "cannot decompress %s", path);
	reader.queue = block_queue_create(reader.zstd);
	reader.joiner = joiner_create(reading->fd, path, reader.zstd, visitors, nr_visitors);
	error = file_header_read(&reader);
	if (!error)
		error = blocks_read(&reader);
	if (!error)
		error = file_judge(&reader);
	if (error)
		return error;
	tail_judge(&reader);
	extent->bytes = reader.in.offset;
	extent->has_end = reader.ended;
	return NULL;
}

bool trace_file_exists(const char *path)
{
	char magic[FILE_MAGIC_SIZE];
	CLEANUP_CLOSE int fd = -1;
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd >= 0 && read(fd, magic, sizeof(magic)) == sizeof(magic) &&
	       !memcmp(magic, FILE_MAGIC, sizeof(magic));
}
