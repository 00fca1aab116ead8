// SPDX-License-Identifier: MIT
#include "collect/perf_jit.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "collect/perf_mounts.h"
#include "collect/perf_pids.h"

#ifndef RESOLVE_CACHED
#define RESOLVE_CACHED 0x20
#endif

#define PREPARED_MAX 64
#define PREPARE_INTERVAL_NS (100 * NS_PER_MS)

struct perf_jit_way {
	int fd; /* of the folder of a perf map, or of a jitdump */
	struct perf_task_ids ids; /* zeros for a jitdump */
	uint64_t start_boot_ns, opened_ns;
};

static int way_create(int fd, struct perf_jit_way **way)
{
	if (fd < 0)
		return fd;
	*way = xcalloc(1, sizeof(**way));
	**way = (struct perf_jit_way){ .fd = fd, .opened_ns = clock_ns(CLOCK_MONOTONIC) };
	return 0;
}

void perf_jit_close(struct perf_jit_way *way)
{
	if (way)
		close(way->fd);
	free(way);
}

/* Passes on a descriptor or a negative errno. Reading is done by the thread that drains. */
static int local_only(int process, int fd)
{
	if (fd < 0 || !perf_mount_is_remote(process, fd))
		return fd;
	close(fd);
	return -EREMOTE;
}

static int tmp_open(int process)
{
	CLEANUP_CLOSE int root = openat(process, "root", O_PATH | O_CLOEXEC);
	struct open_how cached = { .flags = O_PATH | O_CLOEXEC,
				   .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS |
					      RESOLVE_CACHED };
	int fd = (int)syscall(SYS_openat2, root, "tmp", &cached, sizeof(cached));

	if (fd < 0)
		fd = perf_mount_is_remote(process, root) ? -EREMOTE :
							   perf_pid_open_path(process, "/tmp");
	return local_only(process, fd);
}

static int folder_open(uint32_t pid, struct perf_jit_way **way)
{
	CLEANUP_CLOSE int process = perf_pid_open(pid);
	struct perf_task_state state;
	struct perf_task_ids ids;
	int failure;

	if (process < 0)
		return process;
	if (!perf_pid_ids(process, &ids) || !perf_pid_state(process, &state) || state.is_exiting)
		return -ESRCH;
	failure = way_create(tmp_open(process), way);
	if (failure)
		return failure;
	(*way)->ids = ids;
	(*way)->start_boot_ns = state.start_boot_ns;
	return 0;
}

void perf_jit_prepare(struct perf_jit *jit, uint32_t pid)
{
	struct perf_jit_way *old = u64map_pointer(&jit->prepared, pid), *way = NULL;

	if (old ? clock_ns(CLOCK_MONOTONIC) - old->opened_ns < PREPARE_INTERVAL_NS :
		  jit->prepared.count >= MIN(jit->descriptor_limit ?: PREPARED_MAX, PREPARED_MAX))
		return;
	if (folder_open(pid, &way))
		return;
	perf_jit_close(old);
	u64map_insert(&jit->prepared, pid)->pointer = way;
}

void perf_jit_expire(struct perf_jit *jit, uint64_t before_ns)
{
	uint64_t expired[PREPARED_MAX];
	size_t count = 0;

	u64map_for_each(entry, &jit->prepared)
		if (((struct perf_jit_way *)entry->pointer)->opened_ns < before_ns)
			expired[count++] = entry->key;
	while (count--) {
		perf_jit_close(u64map_pointer(&jit->prepared, expired[count]));
		u64map_remove(&jit->prepared, expired[count]);
	}
}

void perf_jit_free(struct perf_jit *jit)
{
	perf_jit_expire(jit, UINT64_MAX);
	u64map_free(&jit->prepared);
}

int perf_jit_open_map(struct perf_jit *jit, uint32_t pid, struct perf_jit_way **way)
{
	const struct perf_jit_way *prepared = u64map_pointer(&jit->prepared, pid);
	int failure = folder_open(pid, way), fd;

	if (!failure || !prepared)
		return failure;
	fd = fcntl(prepared->fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	*way = xcalloc(1, sizeof(**way));
	**way = *prepared;
	(*way)->fd = fd;
	return 0;
}

int perf_jit_open_dump(struct perf_files *files, uint32_t pid, uint64_t file_id,
		       struct perf_jit_way **way)
{
	CLEANUP_CLOSE int process = perf_pid_open(pid);
	int fd = perf_files_duplicate(files, file_id);

	fd = fd == -EPERM ? -EACCES : local_only(process, fd);
	if (fd >= 0 && fcntl(fd, F_GETFL) & O_PATH) {
		CLEANUP_CLOSE int handle = fd;

		fd = perf_file_reopen(handle);
	}
	return way_create(fd, way);
}

/*
 * Anyone may have made the name, as a link to a file that only we may read, and the process may
 * have mounted a file of the kernel's there.
 */
static int map_open(const struct perf_jit_way *way)
{
	CLEANUP_FREE char *name = xasprintf("perf-%u.map", way->ids.inner_pid);
	CLEANUP_CLOSE int handle = openat(way->fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct statfs system, folder_system;
	struct stat status;

	if (handle >= 0 && perf_mount_id(handle) != perf_mount_id(way->fd))
		return -EINVAL;
	if (handle < 0 || fstat(handle, &status) || fstatfs(handle, &system) ||
	    fstatfs(way->fd, &folder_system))
		return errno == ENOTDIR ? -ENOENT : -errno;
	if (!S_ISREG(status.st_mode) || status.st_nlink > 1 ||
	    system.f_type != folder_system.f_type)
		return -EINVAL;
	if (status.st_uid && status.st_uid != way->ids.user && status.st_uid != way->ids.file_user)
		return -EPERM;
	return perf_file_reopen(handle);
}

ssize_t perf_jit_read(const struct perf_jit_way *way, void *buffer, size_t size, uint64_t offset,
		      struct source_jit_status *status)
{
	CLEANUP_CLOSE int map = way->ids.inner_pid ? map_open(way) : -1;
	int fd = way->ids.inner_pid ? map : way->fd;
	struct statx after;
	ssize_t got;

	if (fd < 0)
		return fd;
	got = size ? pread(fd, buffer, size, (off_t)offset) : 0;
	if (got < 0 || !perf_file_status(fd, &after))
		return -errno;
	*status = (struct source_jit_status){
		.size = after.stx_size,
		.device = makedev(after.stx_dev_major, after.stx_dev_minor),
		.inode = after.stx_ino,
		.modified_unix_ns = (uint64_t)statx_ns(after.stx_mtime),
		.process_start_ns = way->start_boot_ns,
	};
	return got;
}
