// SPDX-License-Identifier: MIT
#include "unwind/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <xxhash.h>

#define MAGIC "sepspl1"
#define SIZE_LIMIT (UINT64_C(1) << 30)
#define FREE_SPACE_SHARE 4 /* it takes one part in so many at most: the trace needs the rest */
#define RECORD_MAX (16U << 20)

struct file_header {
	char magic[sizeof(MAGIC)];
	uint64_t start_ns;
};

_Static_assert(sizeof(struct file_header) == SPOOL_START, "records follow the header");

enum record_kind {
	RECORD_SPACE = 1,
	RECORD_STACK
};

/* Then mappings; or a stack, its chain and its copy. */
struct record_header {
	uint32_t kind, size;
	uint64_t checksum;
};

struct spool {
	char *path; /* or NULL */
	uint64_t start_ns;
	int fd;
	uint64_t size, limit;
	VEC(uint8_t) record; /* the one that is being written */
};

static char *path_beside(const char *trace_path)
{
	return xasprintf("%s.spool", trace_path);
}

struct spool *spool_create(const char *trace_path, uint64_t start_ns)
{
	struct spool *spool = xcalloc(1, sizeof(*spool));

	spool->path = trace_path ? path_beside(trace_path) : NULL;
	spool->start_ns = start_ns;
	spool->fd = -1;
	return spool;
}

/* Returns the descriptor of a spool, or -1 with errno 0 if the file is something else. */
static int file_open(const char *path, struct file_header *header)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);

	if (fd < 0)
		return -1;
	if (pread(fd, header, sizeof(*header), 0) == sizeof(*header) &&
	    !memcmp(header->magic, MAGIC, sizeof(MAGIC)))
		return fd;
	close(fd);
	errno = 0;
	return -1;
}

/* In a shared folder anyone can leave a file of this name, with callers of their choice. */
static bool file_is_trusted(int fd, const char *trace_path)
{
	struct stat spool, trace;

	if (fstat(fd, &spool) || spool.st_mode & (S_IWGRP | S_IWOTH))
		return false;
	return spool.st_uid == geteuid() ||
	       (!stat(trace_path, &trace) && spool.st_uid == trace.st_uid);
}

struct error *spool_open(const char *trace_path, uint64_t start_ns, struct spool **spool)
{
	struct spool *found = spool_create(NULL, start_ns);
	struct file_header header = { 0 };
	struct error *error = NULL;

	found->path = path_beside(trace_path);
	found->fd = file_open(found->path, &header);
	if (found->fd < 0 && errno == EACCES)
		error = error_remedy(error_system(errno, "cannot read %s", found->path),
				     "Run this as the user who recorded, or remove that file.");
	*spool = NULL;
	if (found->fd >= 0 && header.start_ns == start_ns) {
		if (file_is_trusted(found->fd, trace_path))
			*spool = TAKE(found);
		else
			error = error_remedy(
				error_create("another user could have written %s", found->path),
				"Remove it, or if you trust it, give it the trace's owner and mode 600.");
	}
	spool_close(found);
	return error;
}

void spool_close(struct spool *spool)
{
	if (!spool)
		return;
	close_pointer(&spool->fd);
	vec_free(&spool->record);
	free(spool->path);
	free(spool);
}

void spool_unlink(struct spool *spool)
{
	struct stat ours, named;

	if (spool->path && !fstat(spool->fd, &ours) && !lstat(spool->path, &named) &&
	    ours.st_dev == named.st_dev && ours.st_ino == named.st_ino)
		unlink(spool->path);
}

/* It replaces an earlier recording's spool, and nothing else. */
static bool spool_make_named(struct spool *spool)
{
	struct file_header header;
	CLEANUP_CLOSE int earlier = file_open(spool->path, &header);
	struct stat status;

	if (earlier >= 0)
		unlink(spool->path);
	spool->fd = open(spool->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (spool->fd < 0)
		return false;
	/* The umask may have taken the owner's rights too. */
	fchmod(spool->fd, 0600);
	if (!fstat(spool->fd, &status) && !(status.st_mode & 077))
		return true;
	/* The file system keeps no modes. */
	unlink(spool->path);
	close(spool->fd);
	return false;
}

static void spool_make(struct spool *spool)
{
	struct file_header header = { MAGIC, spool->start_ns };
	struct statvfs space;

	spool->size = SPOOL_START;
	if (!spool->path || !spool_make_named(spool))
		spool->fd = open(secure_getenv("TMPDIR") ?: "/tmp",
				 O_RDWR | O_TMPFILE | O_EXCL | O_CLOEXEC, 0600);
	if (spool->fd < 0)
		spool->fd = memfd_create("sep-spool", MFD_CLOEXEC);
	if (pwrite(spool->fd, &header, sizeof(header), 0) != sizeof(header))
		return;
	spool->limit = SIZE_LIMIT / FREE_SPACE_SHARE;
	if (!fstatvfs(spool->fd, &space) && space.f_blocks)
		spool->limit = MIN(SIZE_LIMIT, space.f_bavail * space.f_frsize / FREE_SPACE_SHARE);
}

static void record_append(struct spool *spool, const void *bytes, size_t size)
{
	uint8_t *record = vec_reserve(&spool->record, spool->record.count + size);

	if (size)
		memcpy(record + spool->record.count, bytes, size);
	spool->record.count += size;
}

static void record_begin(struct spool *spool, enum record_kind kind)
{
	spool->record.count = 0;
	record_append(spool, &(struct record_header){ .kind = kind }, sizeof(struct record_header));
}

static uint64_t record_write(struct spool *spool)
{
	struct record_header *header = (struct record_header *)spool->record.items;
	size_t size = spool->record.count;

	if (!spool->size)
		spool_make(spool);
	if (size > RECORD_MAX || spool->size + size > spool->limit)
		return 0;
	header->size = (uint32_t)(size - sizeof(*header));
	header->checksum = XXH3_64bits_withSeed(header + 1, header->size, header->kind);
	if (pwrite(spool->fd, header, size, (off_t)spool->size) != (ssize_t)size)
		return 0;
	spool->size += size;
	return spool->size - size;
}

uint64_t spool_add_space(struct spool *spool, const struct spool_mapping *mappings, size_t count)
{
	record_begin(spool, RECORD_SPACE);
	record_append(spool, mappings, count * sizeof(*mappings));
	return record_write(spool);
}

uint64_t spool_add_stack(struct spool *spool, const struct spool_stack *stack)
{
	const struct source_stack *found = &stack->input.stack;

	record_begin(spool, RECORD_STACK);
	record_append(spool, stack, sizeof(*stack));
	record_append(spool, found->user, found->user_count * sizeof(*found->user));
	record_append(spool, found->copy, found->copy_size);
	return record_write(spool);
}

void spool_clear(struct spool *spool)
{
	if (spool->size > SPOOL_START && !ftruncate(spool->fd, SPOOL_START))
		spool->size = SPOOL_START;
}

static bool stack_parse(struct spool_record *record, size_t size)
{
	struct spool_stack *stack = (struct spool_stack *)record->bytes.items;
	struct source_stack *found = &stack->input.stack;

	if (size < sizeof(*stack) ||
	    size - sizeof(*stack) != found->user_count * sizeof(*found->user) + found->copy_size)
		return false;
	found->kernel = NULL;
	found->user = (const uint64_t *)(stack + 1);
	found->copy = found->user + found->user_count;
	record->stack = stack;
	return true;
}

bool spool_read(const struct spool *spool, uint64_t place, struct spool_record *record)
{
	struct record_header header;
	void *bytes;

	record->stack = NULL;
	record->mapping_count = 0;
	if (pread(spool->fd, &header, sizeof(header), (off_t)place) != sizeof(header) ||
	    header.size > RECORD_MAX)
		return false;
	place += sizeof(header);
	bytes = vec_reserve(&record->bytes, header.size);
	if (pread(spool->fd, bytes, header.size, (off_t)place) != header.size ||
	    header.checksum != XXH3_64bits_withSeed(bytes, header.size, header.kind))
		return false;
	record->next = place + header.size;
	if (header.kind == RECORD_STACK)
		return stack_parse(record, header.size);
	record->mappings = bytes;
	record->mapping_count = header.size / sizeof(*record->mappings);
	return true;
}
