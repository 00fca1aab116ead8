// SPDX-License-Identifier: MIT
#include "jit/file.h"

#include <errno.h>
#include <string.h>
#include <xxhash.h>

#include "util/text.h"

#define PIECE_SIZE (256U << 10)
/* The bytes before the parser's place are read again, to tell a longer file from a new one. */
#define TAIL_SIZE 256
/* A file's time comes from a clock that moves in ticks, and so is early by up to this much. */
#define TICK_NS (20 * NS_PER_MS)

struct jit_file {
	struct jit_parser parser;
	struct jit_context *context;
	struct jit_code *code;
	uint64_t handle;
	uint32_t pid;
	bool is_dump;

	bool exists, changed;
	bool was_absent; /* at a check, and so after a sample */
	bool stale; /* all that is in it is an earlier process's */
	struct source_jit_status status; /* at the last check */
	struct source_jit_status read; /* at the last read; zeros before the first */
	size_t tail_size;
	uint64_t tail_hash;
	uint64_t checked_ns, started_ns;
	uint64_t earliest_ns, latest_ns; /* when the unread records were written */
};

static const char *file_kind(const struct jit_file *file)
{
	return file->is_dump ? "jitdump" : "perf map";
}

static void file_note(const struct jit_file *file, enum jit_trouble trouble, const char *why)
{
	jit_note(file->context, trouble, "the %s of process %u was not used: %s", file_kind(file),
		 file->pid, why);
}

static void file_note_error(const struct jit_file *file, int number)
{
	if (number == EINVAL)
		file_note(file, JIT_NOT_A_FILE, "it is a link, or not a regular file");
	else if (number == EPERM)
		file_note(file, JIT_NOT_OWN, "it belongs to another user");
	else if (number == EREMOTE)
		file_note(
			file, JIT_REMOTE,
			"its place is on a FUSE or network file system, which could stall the recording");
	else if (number == ENOBUFS)
		file_note(file, JIT_TOO_MANY_ENDED, "too many such processes ended at once");
	else if (number != ENOENT && number != ESRCH)
		file_note(file, JIT_UNREADABLE, strerror(number));
}

static uint64_t monotonic_of(clockid_t clock, uint64_t time_ns)
{
	uint64_t here_ns = clock_ns(CLOCK_MONOTONIC), before_ns, there_ns;
	int tries = 4;

	/* Being preempted between the two clocks would shift the result. */
	do {
		before_ns = here_ns;
		there_ns = clock_ns(clock);
		here_ns = clock_ns(CLOCK_MONOTONIC);
	} while (here_ns - before_ns > NS_PER_MS && --tries);
	if (time_ns >= there_ns)
		return here_ns;
	return here_ns - MIN(there_ns - time_ns, here_ns);
}

/* The soonest and the latest that the file was last written. Some file systems keep seconds. */
static struct jit_life status_modified(const struct source_jit_status *status)
{
	uint64_t time_ns = monotonic_of(CLOCK_REALTIME, status->modified_unix_ns);

	return (struct jit_life){
		time_ns, time_ns + (status->modified_unix_ns % NS_PER_S ? TICK_NS : NS_PER_S)
	};
}

static void file_on_record(struct jit_parser *parser, const struct jit_record *found)
{
	struct jit_file *file = container_of(parser, struct jit_file, parser);
	struct jit_record record = *found;

	if (file->is_dump && (record.time_ns + TICK_NS < file->started_ns || !record.time_ns ||
			      record.time_ns > file->latest_ns)) {
		jit_note(
			file->context, JIT_FOREIGN_CLOCK,
			"the times in the jitdump of process %u are not on the monotonic clock, so its code is dated by when it was seen",
			file->pid);
		record.time_ns = 0;
	}
	if (file->was_absent)
		jit_note(
			file->context, JIT_SNAPSHOT,
			"the perf map of process %u appeared only once its code had been sampled, so code that was discarded by then may have the name of what took its place",
			file->pid);
	jit_add(file->context, file->code, &record, file->earliest_ns, file->latest_ns);
}

struct jit_file *jit_file_open(struct jit_context *context, struct jit_code *code, uint32_t pid,
			       uint64_t file_id)
{
	struct source *source = context->source;
	CLEANUP_FREE struct jit_file *file = xcalloc(1, sizeof(*file));
	int result = -EMFILE;

	file->parser.found = file_on_record;
	file->context = context;
	file->code = code;
	file->pid = pid;
	file->is_dump = file_id;
	if (!source->ops->open_jit)
		return NULL;
	if (context->open_files < JIT_MAX_OPEN_FILES)
		result = source->ops->open_jit(source, pid, file_id, &file->handle);
	if (result == -EMFILE)
		file_note(file, JIT_TOO_MANY_FILES, "too many such files were open");
	else if (result)
		file_note_error(file, -result);
	if (result)
		return NULL;
	context->open_files++;
	return TAKE(file);
}

void jit_file_close(struct jit_file *file)
{
	if (!file)
		return;
	if (file->stale)
		file_note(file, JIT_STALE, "it is older than the process");
	file->context->source->ops->close_jit(file->context->source, file->handle);
	file->context->open_files--;
	free(file);
}

static bool status_is_same_file(const struct source_jit_status *a,
				const struct source_jit_status *b)
{
	return a->device == b->device && a->inode == b->inode;
}

bool jit_file_is_same(const struct jit_file *one, const struct jit_file *other)
{
	return one && other && one->exists && other->exists &&
	       status_is_same_file(&one->status, &other->status);
}

static ssize_t file_fetch(struct jit_file *file, size_t size, uint64_t offset,
			  struct source_jit_status *status)
{
	struct jit_context *context = file->context;
	ssize_t got;

	if (!context->buffer)
		context->buffer = xcalloc(1, PIECE_SIZE);
	got = context->source->ops->read_jit(context->source, file->handle, context->buffer, size,
					     offset, status);
	if (got < 0) {
		file_note_error(file, (int)-got);
		file->exists = file->changed = false;
		file->was_absent |= got == -ENOENT;
	}
	return got;
}

bool jit_file_check(struct jit_file *file)
{
	struct source_jit_status before = file->status;
	bool existed = file->exists;

	file->checked_ns = clock_ns(CLOCK_MONOTONIC);
	if (file_fetch(file, 0, 0, &file->status) < 0)
		return false;
	file->exists = true;
	file->started_ns = monotonic_of(CLOCK_BOOTTIME, file->status.process_start_ns);
	file->changed |= !status_is_same_file(&file->status, &file->read) ||
			 file->status.size != file->read.size ||
			 file->status.modified_unix_ns != file->read.modified_unix_ns;
	return !existed || !status_is_same_file(&file->status, &before);
}

static void file_rewind(struct jit_file *file)
{
	/* A runtime that writes its whole map on request vouches for it only at that moment. */
	file->earliest_ns = MIN(file->earliest_ns, status_modified(&file->read).from_ns);
	file->parser = (struct jit_parser){ .found = file_on_record };
	file->read = (struct source_jit_status){ 0 };
	file->tail_size = 0;
	file->stale = false;
}

static bool file_was_rewritten(const struct jit_file *file, const struct source_jit_status *status,
			       size_t got)
{
	if (!file->tail_size)
		return false;
	return !status_is_same_file(status, &file->read) || got < file->tail_size ||
	       XXH3_64bits(file->context->buffer, file->tail_size) != file->tail_hash ||
	       (file->stale && status->size == file->read.size &&
		status->modified_unix_ns != file->read.modified_unix_ns);
}

static void file_parse(struct jit_file *file, const char *data, size_t size, bool last)
{
	struct jit_parser *parser = &file->parser;

	if (file->is_dump)
		jitdump_parse(parser, data, size, last);
	else
		perf_map_parse(parser, data, size, last);
	if (parser->refusal)
		file_note(file, JIT_REFUSED, parser->refusal);
	if (parser->malformed)
		jit_note(file->context, JIT_MALFORMED,
			 "the %s of process %u has malformed records, which were left out",
			 file_kind(file), file->pid);
}

/* True if the file is to be read no further. */
static bool file_is_spent(struct jit_file *file)
{
	uint64_t limit = file->is_dump ? JIT_MAX_DUMP_SIZE : JIT_MAX_MAP_SIZE;

	if (file->parser.offset < limit)
		return file->parser.refusal;
	jit_note(file->context, JIT_TOO_BIG,
		 "the %s of process %u passed the limit of %s, and the rest was not read",
		 file_kind(file), file->pid, text_bytes(limit).text);
	jit_code_miss(file->code, file->earliest_ns);
	return true;
}

/* Reads the next piece, and clears changed at the end of the file. */
static void file_advance(struct jit_file *file, struct jit_life life, bool last)
{
	uint64_t offset = file->parser.offset - file->tail_size;
	struct source_jit_status status = { 0 };
	ssize_t got = file_fetch(file, PIECE_SIZE, offset, &status);
	struct jit_life modified = status_modified(&status);
	const char *data = file->context->buffer;
	size_t used;

	if (got < 0)
		return;
	if (!file->is_dump && modified.from_ns > life.until_ns) {
		file->changed = false;
		return;
	}
	if (file_was_rewritten(file, &status, (size_t)got)) {
		file_rewind(file);
		return;
	}
	file->read = status;
	file->changed = got && offset + (uint64_t)got < file->status.size;
	file->stale = !file->is_dump && modified.until_ns < MAX(life.from_ns, file->started_ns);
	file->latest_ns = clock_ns(CLOCK_MONOTONIC);
	if (!file->is_dump)
		file->latest_ns = MIN(file->latest_ns, modified.until_ns);

	if (file->stale)
		file->parser.offset = offset + (uint64_t)got;
	else
		file_parse(file, data + file->tail_size, (size_t)got - file->tail_size,
			   last && offset + (uint64_t)got >= status.size);
	used = file->parser.offset - offset;
	file->tail_size = MIN(used, TAIL_SIZE);
	file->tail_hash = XXH3_64bits(data + used - file->tail_size, file->tail_size);
}

bool jit_file_read(struct jit_file *file, struct jit_life life, bool last)
{
	if (!file->exists) {
		file->earliest_ns = file->checked_ns;
		return false;
	}
	if (file_is_spent(file))
		return false;
	if (file->changed || (last && file->parser.midway))
		file_advance(file, life, last);
	if (file->changed)
		return true;
	/* A writer that stops inside a record has a buffer, which holds all since its last write. */
	file->earliest_ns =
		file->parser.midway ? status_modified(&file->read).from_ns : file->checked_ns;
	return false;
}
