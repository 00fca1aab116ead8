// SPDX-License-Identifier: MIT
#include "collect/perf_files.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <xxhash.h>

#include "collect/perf_pids.h"

#define DELETED " (deleted)"
/*
 * A small file that is mapped during the session is copied. The copy pins no mount, and keeps the
 * names of a program that is overwritten as soon as it has ended.
 */
#define COPY_SIZE_MAX (1U << 20)
#define COPIES_SIZE_MAX (64U << 20)
#define VDSO_SIZE_MAX (64U << 10)
#define FINGERPRINT_SIZE 4096
/* File times are coarse: a write within so long of the last one may leave them as they are. */
#define SETTLE_NS (2 * NS_PER_S)

struct held_file {
	uint64_t id;
	uint64_t key, build_key;
	int fd; /* or -1 */
	char *copy; /* in place of a descriptor */
	int failure; /* why there is neither */
	struct statx status;
	uint64_t fingerprint;

	/* Only under the lock */
	uint64_t mapped_ns; /* most recently */
	uint64_t proof; /* of the last mapping that it was proved for, if that can be reused */
};

struct lookup {
	struct perf_files *files;
	const struct perf_mapping *mapping;
	uint64_t path_key;
	struct held_file *found;
};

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
static bool file_is_same(const struct held_file *file, int fd, const struct statx *now,
			 bool trusts_times)
{
	if (now->stx_size != file->status.stx_size ||
	    statx_ns(now->stx_mtime) != statx_ns(file->status.stx_mtime))
		return false;
	return (trusts_times && statx_ns(now->stx_ctime) == statx_ns(file->status.stx_ctime)) ||
	       fingerprint_take(fd, now->stx_size) == file->fingerprint;
}

static struct held_file *file_add(struct perf_files *files, uint64_t key)
{
	struct held_file *file = xcalloc(1, sizeof(*file));

	*file = (struct held_file){ .id = ++files->last_id, .key = key, .fd = -1 };
	u64map_insert(&files->by_id, file->id)->pointer = file;
	u64map_insert(&files->by_key, key)->pointer = file;
	return file;
}

static char *content_copy(const struct lookup *lookup, int fd, const struct statx *status)
{
	CLEANUP_FREE char *copy = NULL;
	struct statx after;

	if (lookup->mapping->is_listed || lookup->mapping->is_growing ||
	    status->stx_size > COPY_SIZE_MAX ||
	    lookup->files->copied_size + status->stx_size > COPIES_SIZE_MAX)
		return NULL;
	copy = xreallocarray(NULL, status->stx_size, 1);
	if (pread(fd, copy, status->stx_size, 0) != (ssize_t)status->stx_size ||
	    !perf_file_status(fd, &after) ||
	    statx_ns(after.stx_ctime) != statx_ns(status->stx_ctime))
		return NULL;
	return TAKE(copy);
}

static struct held_file *file_hold(const struct lookup *lookup, uint64_t key, int fd,
				   const struct statx *status)
{
	struct perf_files *files = lookup->files;
	uint64_t fingerprint = fingerprint_take(fd, status->stx_size);
	char *copy = content_copy(lookup, fd, status);
	struct held_file *file;
	int kept = -1;

	if (!copy && files->descriptor_count < (files->descriptor_limit ?: PERF_FILES_MAX))
		kept = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (!copy && kept < 0)
		return NULL;
	file = file_add(files, key);
	file->fd = kept;
	file->copy = copy;
	file->status = *status;
	file->fingerprint = fingerprint;
	files->copied_size += copy ? status->stx_size : 0;
	files->descriptor_count += !copy;
	return file;
}

/* What the kernel said of a mapping's file, and the state of the candidate; or 0 if that is young. */
static uint64_t proof_key(const struct perf_mapping *mapping, const struct statx *status,
			  bool is_direct)
{
	uint64_t numbers[] = { mapping->device,	    mapping->inode,
			       mapping->generation, is_direct,
			       status->stx_size,    (uint64_t)statx_ns(status->stx_ctime) };
	uint64_t age_ns = clock_ns(CLOCK_MONOTONIC) - mapping->time_ns + SETTLE_NS;

	if (statx_ns(status->stx_ctime) > (int64_t)(clock_ns(CLOCK_REALTIME) - age_ns))
		return 0;
	return XXH3_64bits_withSeed(&mapping->build_id, sizeof(mapping->build_id),
				    XXH3_64bits(numbers, sizeof(numbers)));
}

/* The mount is part of the key, so that one container does not keep another's mount busy. */
static int candidate_judge(void *context, int handle, const struct statx *status, bool is_direct)
{
	struct lookup *lookup = context;
	const struct perf_mapping *mapping = lookup->mapping;
	uint64_t numbers[] = { status->stx_dev_major, status->stx_dev_minor, status->stx_ino,
			       status->stx_mask & STATX_MNT_ID ? status->stx_mnt_id : 0 };
	uint64_t key = XXH3_64bits_withSeed(numbers, sizeof(numbers), lookup->path_key);
	struct held_file *file = u64map_pointer(&lookup->files->by_key, key);
	uint64_t proof = proof_key(mapping, status, is_direct);

	if (!file || !proof || file->proof != proof) {
		CLEANUP_CLOSE int fd = perf_file_reopen(handle);
		int failure = fd < 0 ? -fd : perf_mapping_prove(mapping, fd, status, is_direct);

		if (failure)
			return failure;
		if (!file || (!mapping->is_growing && !file_is_same(file, fd, status, false)))
			file = file_hold(lookup, key, fd, status);
		if (!file)
			return EMFILE;
		file->proof = proof;
	}
	lookup->found = file;
	return 0;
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
	       proof_key(mapping, &now, true) == file->proof;
}

static struct held_file *file_get(struct perf_files *files, const struct perf_mapping *mapping)
{
	struct lookup lookup = { files, mapping, XXH3_64bits(mapping->path, strlen(mapping->path)),
				 NULL };
	uint64_t build_key = XXH3_64bits_withSeed(&mapping->build_id, sizeof(mapping->build_id),
						  lookup.path_key + mapping->inode +
							  ((uint64_t)mapping->generation << 32));
	struct held_file *known = u64map_pointer(&files->by_build, build_key), *file;
	int failure;

	if (known && file_is_at_hand(files, known, mapping))
		return known;
	failure = perf_candidates_offer(mapping, candidate_judge, &lookup);
	file = lookup.found;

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
		file = file_add(files, build_key + (uint64_t)failure);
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
	file = file_add(files, key);
	file->copy = TAKE(copy);
	file->status.stx_size = size;
	files->copied_size += size;
	return file;
}

static bool path_is_file(const char *path)
{
	static const char *const anonymous[] = { "//", "/dev/zero", "/anon_hugepage", "/SYSV" };

	for (size_t i = 0; i < ARRAY_SIZE(anonymous); i++)
		if (!strncmp(path, anonymous[i], strlen(anonymous[i])))
			return false;
	return *path == '/';
}

static char *path_without_deleted(const char *path)
{
	char *plain = xstrdup(path);
	size_t length = strlen(plain), suffix = strlen(DELETED);

	if (length > suffix && !strcmp(plain + length - suffix, DELETED))
		plain[length - suffix] = '\0';
	return plain;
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
			     .start = mapping->start,
			     .end = mapping->end },
	};

	pthread_mutex_lock(&files->lock);
	if (path_is_file(path)) {
		struct perf_mapping plain = *mapping;

		plain.path = path;
		plain.is_deleted = strcmp(path, mapping->path) != 0;
		plain.is_growing = !fnmatch("jit-*.dump", strrchr(path, '/') + 1, 0);
		file = file_get(files, &plain);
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
	struct statx now;
	ssize_t got;

	if (!file || file->failure)
		return file ? -file->failure : -ENOENT;
	if (file->copy) {
		offset = MIN(offset, file->status.stx_size);
		size = MIN(size, file->status.stx_size - offset);
		memcpy(buffer, file->copy + offset, size);
		return (ssize_t)size;
	}
	got = pread(file->fd, buffer, size, (off_t)offset);
	if (got < 0 || !perf_file_status(file->fd, &now))
		return -errno;
	return file_is_same(file, file->fd, &now, true) ? got : -ESTALE;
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

static void file_destroy(struct held_file *file)
{
	close_pointer(&file->fd);
	free(file->copy);
	free(file);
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
		file_destroy(file);
	return !is_wanted;
}

void perf_files_free(struct perf_files *files)
{
	u64map_for_each(entry, &files->by_id)
		file_destroy(entry->pointer);
	u64map_free(&files->by_id);
	u64map_free(&files->by_key);
	u64map_free(&files->by_build);
}
