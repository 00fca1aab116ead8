// SPDX-License-Identifier: MIT
#include "collect/perf_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "collect/perf_proc.h"

#define DELETED " (deleted)"

struct held_file {
	uint64_t id, key;
	int fd; /* or -errno: why there is none */
	struct stat status;
	uint64_t mapped_ns; /* most recently */
};

static int64_t timespec_ns(struct timespec time)
{
	return (int64_t)((uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec);
}

static bool file_is_unchanged(const struct held_file *file)
{
	struct stat now;

	return !fstat(file->fd, &now) && now.st_size == file->status.st_size &&
	       timespec_ns(now.st_mtim) == timespec_ns(file->status.st_mtim);
}

/* Whoever owns the path may have put a device or a FIFO there, and opening one has effects. */
static int regular_open(const char *path, struct stat *status)
{
	CLEANUP_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);
	char link[32];
	int fd;

	if (handle < 0 || fstat(handle, status))
		return -errno;
	if (!S_ISREG(status->st_mode))
		return -ESTALE;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 ? -errno : fd;
}

static bool build_id_matches(int fd, const struct stat *status, const struct perf_mapping *mapping)
{
	struct elf_reader reader = elf_reader_of_fd(fd, (uint64_t)status->st_size);
	struct elf_identity found;

	error_destroy(elf_build_id(&reader, &found));
	return !memcmp(&found, &mapping->build_id, sizeof(found));
}

struct own_mapping {
	const struct perf_mapping *wanted;
	uint64_t address;
	bool matches;
};

static void own_mapping_compare(void *context, const struct perf_mapping *mapping)
{
	struct own_mapping *own = context;

	if (mapping->start <= own->address && own->address < mapping->end)
		own->matches = mapping->device == own->wanted->device &&
			       mapping->inode == own->wanted->inode;
}

/*
 * On overlayfs and btrfs, stat() gives other numbers than the kernel does for a mapping. So the
 * file is mapped here too, and the kernel's two descriptions are compared.
 */
static bool maps_alike(int fd, const struct perf_mapping *mapping)
{
	void *memory = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	struct own_mapping own = { mapping, (uintptr_t)memory, false };

	if (memory == MAP_FAILED)
		return false;
	perf_proc_mappings("/proc/self/maps", false, own_mapping_compare, &own);
	munmap(memory, 1);
	return own.matches;
}

/* A writer can set the time of modification back, but not that of change. Deleting sets it too. */
static bool written_since(const struct stat *status, uint64_t time_ns)
{
	int64_t now_ns = (int64_t)clock_ns(CLOCK_REALTIME);
	int64_t then_ns = now_ns - (int64_t)(clock_ns(CLOCK_MONOTONIC) - time_ns);
	int64_t changed_ns = timespec_ns(status->st_nlink ? status->st_ctim : status->st_mtim);

	/* A time in the future is another machine's clock, and says nothing. */
	return changed_ns > then_ns && changed_ns <= now_ns + (int64_t)NS_PER_S;
}

static bool inode_matches(int fd, const struct stat *status, const struct perf_mapping *mapping)
{
	long generation = 0;

	if ((status->st_dev != mapping->device || status->st_ino != mapping->inode) &&
	    !maps_alike(fd, mapping))
		return false;
	if (mapping->generation && !ioctl(fd, FS_IOC_GETVERSION, &generation) &&
	    (uint32_t)generation != mapping->generation)
		return false;
	return !written_since(status, mapping->time_ns);
}

static int candidate_open(const char *path, const struct perf_mapping *mapping, struct stat *status)
{
	int fd = regular_open(path, status);

	if (fd < 0 || (mapping->build_id.size ? build_id_matches(fd, status, mapping) :
						inode_matches(fd, status, mapping)))
		return fd;
	close(fd);
	return -ESTALE;
}

/* Through the mapping, which needs privilege; as the process sees the path; as we see it. */
static int mapped_file_open(const struct perf_mapping *mapping, struct stat *status)
{
	CLEANUP_FREE char *direct = xasprintf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64,
					      mapping->pid, mapping->start, mapping->end);
	CLEANUP_FREE char *rooted = xasprintf("/proc/%u/root%s", mapping->pid, mapping->path);
	int fd = candidate_open(direct, mapping, status);

	if (fd < 0)
		fd = candidate_open(rooted, mapping, status);
	return fd < 0 ? candidate_open(mapping->path, mapping, status) : fd;
}

static struct held_file *file_find(const struct perf_files *files, uint64_t key)
{
	struct held_file *file = u64map_pointer(&files->by_key, key);

	return file && (file->fd < 0 || file_is_unchanged(file)) ? file : NULL;
}

static uint64_t inode_key(const struct stat *status)
{
	uint64_t numbers[] = { status->st_dev, status->st_ino };

	return XXH3_64bits(numbers, sizeof(numbers));
}

static struct held_file *file_get(struct perf_files *files, const struct perf_mapping *mapping)
{
	uint64_t path_key = XXH3_64bits(mapping->path, strlen(mapping->path));
	uint64_t key =
		XXH3_64bits_withSeed(&mapping->build_id, sizeof(mapping->build_id), path_key);
	struct held_file *file = mapping->build_id.size ? file_find(files, key) : NULL;
	struct stat status = { 0 };
	int fd;

	if (file)
		return file;
	fd = mapped_file_open(mapping, &status);
	if (fd < 0)
		key = path_key + (uint64_t)-fd;
	else if (!mapping->build_id.size)
		key = path_key ^ inode_key(&status);
	file = file_find(files, key);
	if (file) {
		close_pointer(&fd);
		return file;
	}
	file = xcalloc(1, sizeof(*file));
	*file = (struct held_file){ ++files->last_id, key, fd, status, 0 };
	u64map_insert(&files->by_id, file->id)->pointer = file;
	u64map_insert(&files->by_key, key)->pointer = file;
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

void perf_files_report(struct perf_files *files, const struct perf_mapping *mapping,
		       struct source_sink *sink)
{
	CLEANUP_FREE char *path = path_without_deleted(mapping->path);
	struct task_event event = {
		.kind = TASK_MAPPING,
		.time_ns = mapping->time_ns,
		.pid = mapping->pid,
		.tid = mapping->pid,
		.mapping = { .kind = MAPPING_ANONYMOUS,
			     .start = mapping->start,
			     .end = mapping->end },
	};

	if (path_is_file(path)) {
		struct perf_mapping plain = *mapping;
		struct held_file *file;

		plain.path = path;
		file = file_get(files, &plain);
		file->mapped_ns = MAX(file->mapped_ns, mapping->time_ns);
		event.mapping.kind = MAPPING_FILE;
		event.mapping.path = path;
		event.mapping.file_offset = mapping->file_offset;
		event.mapping.file_id = file->id;
		event.mapping.file_size = file->fd < 0 ? 0 : (uint64_t)file->status.st_size;
	} else if (!strcmp(path, "[vdso]")) {
		event.mapping.kind = MAPPING_VDSO;
	}
	sink->task(sink, &event);
}

ssize_t perf_files_read(struct perf_files *files, uint64_t id, void *buffer, size_t size,
			uint64_t offset)
{
	const struct held_file *file = u64map_pointer(&files->by_id, id);
	ssize_t got;

	if (!file || file->fd < 0)
		return file ? file->fd : -ENOENT;
	got = pread(file->fd, buffer, size, (off_t)offset);
	if (got < 0)
		return -errno;
	return file_is_unchanged(file) ? got : -ESTALE;
}

static void file_destroy(struct held_file *file)
{
	close_pointer(&file->fd);
	free(file);
}

bool perf_files_release(struct perf_files *files, uint64_t id, uint64_t seen_until_ns)
{
	struct held_file *file = u64map_pointer(&files->by_id, id);

	if (!file)
		return true;
	if (file->mapped_ns >= seen_until_ns)
		return false;
	if (u64map_pointer(&files->by_key, file->key) == file)
		u64map_remove(&files->by_key, file->key);
	u64map_remove(&files->by_id, id);
	file_destroy(file);
	return true;
}

void perf_files_free(struct perf_files *files)
{
	u64map_for_each(entry, &files->by_id)
		file_destroy(entry->pointer);
	u64map_free(&files->by_id);
	u64map_free(&files->by_key);
}
