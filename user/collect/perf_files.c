// SPDX-License-Identifier: MIT
#include "collect/perf_files.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <xxhash.h>

#include "collect/images.h"
#include "collect/perf_pids.h"

#define DELETED " (deleted)"
#define COPIES_SIZE_MAX (64U << 20)
#define VDSO_SIZE_MAX (64U << 10)

static struct held_file *file_add(struct perf_files *files, struct held_file *file, uint64_t key)
{
	file->id = ++files->last_id;
	file->key = key;
	u64map_insert(&files->by_id, file->id)->pointer = file;
	u64map_insert(&files->by_key, key)->pointer = file;
	files->descriptor_count += file->fd >= 0;
	files->copied_size += file->copy ? file->status.stx_size : 0;
	return file;
}

/* Every process maps the same few libraries, and a call costs far less than the way through /proc. */
static bool file_is_at_hand(struct perf_files *files, const struct held_file *file,
			    const struct perf_mapping *mapping)
{
	struct statx now;

	if (!files->root_mount && !statx(AT_FDCWD, "/", 0, STATX_MNT_ID, &now))
		files->root_mount = now.stx_mnt_id;
	return file->proof && files->root_mount && file->status.stx_mnt_id == files->root_mount &&
	       !statx(AT_FDCWD, mapping->path, 0, STATX_BASIC_STATS | STATX_MNT_ID, &now) &&
	       now.stx_mnt_id == files->root_mount && now.stx_ino == file->status.stx_ino &&
	       perf_proof_key(mapping, &now, true) == file->proof;
}

static struct held_file *file_get(struct perf_files *files, const struct perf_mapping *mapping)
{
	uint64_t build_key = XXH3_64bits_withSeed(
		&mapping->build_id, sizeof(mapping->build_id),
		XXH3_64bits(mapping->path, strlen(mapping->path)) + mapping->inode +
			((uint64_t)mapping->generation << 32));
	struct held_file *known = u64map_pointer(&files->by_build, build_key), *file;
	size_t limit = files->descriptor_limit ?: PERF_FILES_MAX;
	/* The second half of the descriptors is for files to which no path of ours leads. */
	struct held_allowance allowance = {
		.copy_size = COPIES_SIZE_MAX - files->copied_size,
		.descriptor = files->descriptor_count < limit,
		.prefers_path = files->descriptor_count * 2 >= limit,
		.may_stall = perf_mounts_may_stall(&files->mounts, mapping->device, mapping->path),
	};
	int failure;

	if (known && !allowance.may_stall && file_is_at_hand(files, known, mapping))
		return known;
	failure = perf_lookup(&files->lookups, mapping, &files->by_key, &allowance, &file);
	if (file && !file->id)
		file_add(files, file, file->key);

	if (file && mapping->build_id.size && mapping->inode &&
	    (!file->build_key || file->build_key == build_key)) {
		file->build_key = build_key;
		u64map_insert(&files->by_build, build_key)->pointer = file;
	}
	/* Another process may have lived long enough to show the same inode and build. */
	if (!file && failure != ESTALE)
		file = known;
	file = file ?: u64map_pointer(&files->by_key, build_key + (uint64_t)failure);
	if (!file) {
		file = file_add(files, held_file_create(), build_key + (uint64_t)failure);
		file->failure = failure;
	}
	return file;
}

/* A 32-bit process has another vDSO than ours. Returns NULL if its memory may not be read. */
static struct held_file *vdso_get(struct perf_files *files, const struct perf_mapping *mapping)
{
	CLEANUP_CLOSE int folder = perf_pid_open(mapping->pid);
	CLEANUP_CLOSE int memory = folder < 0 ? -1 : openat(folder, "mem", O_RDONLY | O_CLOEXEC);
	size_t size = MIN(mapping->end - mapping->start, VDSO_SIZE_MAX);
	CLEANUP_FREE char *copy = xcalloc(size + 1, 1);
	struct held_file *file;
	uint64_t key;

	if (memory < 0 || pread(memory, copy, size, (off_t)mapping->start) != (ssize_t)size)
		return NULL;
	key = XXH3_64bits(copy, size);
	file = u64map_pointer(&files->by_key, key);
	if (file || files->copied_size + size > COPIES_SIZE_MAX)
		return file;
	file = held_file_create();
	file->copy = TAKE(copy);
	file->status.stx_size = size;
	return file_add(files, file, key);
}

static char *path_without_deleted(const char *path)
{
	char *plain = xstrdup(path);
	size_t length = strlen(plain), suffix = strlen(DELETED);

	if (length > suffix && !strcmp(plain + length - suffix, DELETED))
		plain[length - suffix] = '\0';
	return plain;
}

static enum mapping_use mapping_use_of(const struct perf_mapping *mapping)
{
	if (!mapping->is_data)
		return MAPPING_CODE;
	if (mapping->is_guard)
		return MAPPING_GUARD;
	if (!strcmp(mapping->path, "[heap]"))
		return MAPPING_HEAP;
	return strcmp(mapping->path, "[stack]") ? MAPPING_DATA : MAPPING_STACK;
}

enum mapping_kind perf_files_report(struct perf_files *files, const struct perf_mapping *mapping,
				    struct source_sink *sink)
{
	CLEANUP_FREE char *path = path_without_deleted(mapping->path);
	struct held_file *file = NULL;
	struct task_event event = {
		.kind = TASK_MAPPING,
		.time_ns = mapping->time_ns,
		.pid = mapping->pid,
		.tid = mapping->pid,
		.mapping = { .kind = MAPPING_ANONYMOUS,
			     .use = mapping_use_of(mapping),
			     .is_shared = mapping->is_shared,
			     .start = mapping->start,
			     .end = mapping->end },
	};

	pthread_mutex_lock(&files->lock);
	if (mapping_path_is_file(path)) {
		struct perf_mapping plain = *mapping;

		plain.path = path;
		plain.is_deleted = strcmp(path, mapping->path) != 0;
		plain.is_growing = !fnmatch("jit-*.dump", strrchr(path, '/') + 1, 0);
		file = mapping->is_data ? NULL : file_get(files, &plain);
		event.mapping.kind = MAPPING_FILE;
		event.mapping.path = path;
		event.mapping.file_offset = mapping->file_offset;
	} else if (!strcmp(path, "[vdso]")) {
		file = mapping->start <= UINT32_MAX ? vdso_get(files, mapping) : NULL;
		event.mapping.kind = MAPPING_VDSO;
	}
	if (file) {
		/* The collector has not seen this event yet, however early its stamp is. */
		file->mapped_ns =
			MAX(MAX(file->mapped_ns, mapping->time_ns), clock_ns(CLOCK_MONOTONIC));
		event.mapping.file_id = file->id;
		event.mapping.file_size = file->status.stx_size;
	}
	pthread_mutex_unlock(&files->lock);
	sink->task(sink, &event);
	return event.mapping.kind;
}

static const struct held_file *file_of_id(struct perf_files *files, uint64_t id)
{
	const struct held_file *file;

	pthread_mutex_lock(&files->lock);
	file = u64map_pointer(&files->by_id, id);
	pthread_mutex_unlock(&files->lock);
	return file;
}

ssize_t perf_files_read(struct perf_files *files, uint64_t id, void *buffer, size_t size,
			uint64_t offset)
{
	const struct held_file *file = file_of_id(files, id);

	return file ? held_file_read(file, buffer, size, offset) : -ENOENT;
}

int perf_files_duplicate(struct perf_files *files, uint64_t id)
{
	const struct held_file *file = file_of_id(files, id);
	int fd;

	if (!file || file->fd < 0)
		return file && file->failure ? -file->failure : -ESRCH;
	fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? -errno : fd;
}

bool perf_files_release(struct perf_files *files, uint64_t id, uint64_t seen_until_ns)
{
	struct held_file *file;
	bool is_wanted;

	pthread_mutex_lock(&files->lock);
	file = u64map_pointer(&files->by_id, id);
	is_wanted = file && file->mapped_ns >= seen_until_ns;
	if (file && !is_wanted) {
		if (u64map_pointer(&files->by_key, file->key) == file)
			u64map_remove(&files->by_key, file->key);
		if (u64map_pointer(&files->by_build, file->build_key) == file)
			u64map_remove(&files->by_build, file->build_key);
		u64map_remove(&files->by_id, id);
		files->descriptor_count -= file->fd >= 0;
		files->copied_size -= file->copy ? file->status.stx_size : 0;
	}
	pthread_mutex_unlock(&files->lock);
	/* The last close of a deleted file or a detached mount can take long. */
	if (file && !is_wanted)
		held_file_destroy(file);
	return !is_wanted;
}

void perf_files_free(struct perf_files *files)
{
	u64map_for_each(entry, &files->by_id)
		held_file_destroy(entry->pointer);
	u64map_free(&files->by_id);
	u64map_free(&files->by_key);
	u64map_free(&files->by_build);
	perf_lookups_free(&files->lookups);
	perf_mounts_free(&files->mounts);
}
