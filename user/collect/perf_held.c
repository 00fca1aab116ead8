// SPDX-License-Identifier: MIT
#include "collect/perf_held.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <xxhash.h>

/*
 * A small file that is mapped during the session is copied. The copy pins no mount, and keeps the
 * names of a program that is overwritten as soon as it has ended.
 */
#define COPY_SIZE_MAX (1U << 20)
#define FINGERPRINT_SIZE 4096

/* The two ends of an ELF file have its build ID, its layout and the last of its names. */
static uint64_t fingerprint_take(int fd, uint64_t size)
{
	char ends[2][FINGERPRINT_SIZE] = { 0 };

	if (pread(fd, ends[0], FINGERPRINT_SIZE, 0) < 0 ||
	    pread(fd, ends[1], FINGERPRINT_SIZE, (off_t)(size - MIN(size, FINGERPRINT_SIZE))) < 0)
		return 0;
	return XXH3_64bits(ends, sizeof(ends));
}

/* Renaming or deleting sets the time of change, as does a writer who hides: the content decides. */
bool held_file_is_same(const struct held_file *file, int fd, const struct statx *now,
		       bool trusts_times)
{
	if (now->stx_size != file->status.stx_size ||
	    statx_ns(now->stx_mtime) != statx_ns(file->status.stx_mtime))
		return false;
	return (trusts_times && statx_ns(now->stx_ctime) == statx_ns(file->status.stx_ctime)) ||
	       fingerprint_take(fd, now->stx_size) == file->fingerprint;
}

struct held_file *held_file_create(void)
{
	struct held_file *file = xcalloc(1, sizeof(*file));

	file->fd = -1;
	return file;
}

void held_file_destroy(struct held_file *file)
{
	close_pointer(&file->fd);
	free(file->copy);
	free(file->path);
	free(file);
}

static char *content_copy(int fd, const struct statx *status)
{
	CLEANUP_FREE char *copy = xreallocarray(NULL, status->stx_size, 1);
	struct statx after;

	if (pread(fd, copy, status->stx_size, 0) != (ssize_t)status->stx_size ||
	    !perf_file_status(fd, &after) ||
	    statx_ns(after.stx_ctime) != statx_ns(status->stx_ctime))
		return NULL;
	return TAKE(copy);
}

/* Opens a path of ours if it leads to that very inode. Else the shortage is to blame: -EMFILE. */
static int path_open(const char *path, const struct statx *wanted)
{
	CLEANUP_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);
	struct statx found;

	if (handle < 0 || !perf_file_status(handle, &found) || !S_ISREG(found.stx_mode) ||
	    found.stx_ino != wanted->stx_ino || found.stx_dev_major != wanted->stx_dev_major ||
	    found.stx_dev_minor != wanted->stx_dev_minor)
		return -EMFILE;
	return perf_file_reopen(handle);
}

struct held_file *held_file_take(const struct perf_mapping *mapping, int handle, int fd,
				 const struct statx *status, const struct held_allowance *allowance)
{
	struct held_file *file = held_file_create();

	file->status = *status;
	file->fingerprint = fingerprint_take(fd, status->stx_size);
	if (!mapping->is_listed && !mapping->is_growing &&
	    status->stx_size <= MIN(COPY_SIZE_MAX, allowance->copy_size))
		file->copy = content_copy(fd, status);
	if (!file->copy && allowance->prefers_path && !mapping->is_growing) {
		CLEANUP_CLOSE int trial = path_open(mapping->path, status);

		file->path = trial < 0 ? NULL : xstrdup(mapping->path);
	}
	if (file->copy || file->path)
		return file;
	file->is_handle = allowance->may_stall;
	if (allowance->descriptor)
		file->fd = fcntl(file->is_handle ? handle : fd, F_DUPFD_CLOEXEC, 0);
	if (file->fd >= 0)
		return file;
	held_file_destroy(file);
	return NULL;
}

static ssize_t descriptor_read(const struct held_file *file, int fd, void *buffer, size_t size,
			       uint64_t offset)
{
	ssize_t got = pread(fd, buffer, size, (off_t)offset);
	struct statx now;

	if (got < 0 || !perf_file_status(fd, &now))
		return -errno;
	return held_file_is_same(file, fd, &now, true) ? got : -ESTALE;
}

ssize_t held_file_read(const struct held_file *file, void *buffer, size_t size, uint64_t offset)
{
	CLEANUP_CLOSE int fd = -1;

	if (file->failure)
		return -file->failure;
	if (file->copy) {
		offset = MIN(offset, file->status.stx_size);
		size = MIN(size, file->status.stx_size - offset);
		memcpy(buffer, file->copy + offset, size);
		return (ssize_t)size;
	}
	if (!file->path && !file->is_handle)
		return descriptor_read(file, file->fd, buffer, size, offset);
	fd = file->path ? path_open(file->path, &file->status) : perf_file_reopen(file->fd);
	return fd < 0 ? fd : descriptor_read(file, fd, buffer, size, offset);
}
