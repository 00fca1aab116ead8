// SPDX-License-Identifier: MIT
#include "collect/perf_proof.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "collect/perf_pids.h"
#include "collect/perf_proc.h"

/* Of a process's descriptors, so many are searched for a file that has no path. */
#define DESCRIPTORS_SEARCHED 256

bool perf_file_status(int fd, struct statx *status)
{
	return !statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_MNT_ID, status);
}

int perf_file_reopen(int handle)
{
	char link[32];
	int fd;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 ? -errno : fd;
}

/* Proof */

static bool build_id_matches(int fd, const struct statx *status, const struct perf_mapping *mapping)
{
	struct elf_reader reader = elf_reader_of_fd(fd, status->stx_size);
	struct elf_identity found = { 0 };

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
	perf_proc_mappings(AT_FDCWD, "/proc/self/maps", false, own_mapping_compare, &own);
	munmap(memory, 1);
	return own.matches;
}

/* A writer can set the time of modification back, but not that of change. Deleting sets it too. */
static bool written_since(const struct statx *status, uint64_t time_ns)
{
	/* In this order, a delay between the readings cannot put the mapping before its file. */
	int64_t age_ns = (int64_t)(clock_ns(CLOCK_MONOTONIC) - time_ns);
	int64_t now_ns = (int64_t)clock_ns(CLOCK_REALTIME), then_ns = now_ns - age_ns;
	int64_t changed_ns = statx_ns(status->stx_nlink ? status->stx_ctime : status->stx_mtime);

	/* A time in the future is another machine's clock, and says nothing. */
	return changed_ns > then_ns && changed_ns <= now_ns + (int64_t)NS_PER_S;
}

static bool inode_matches(int fd, const struct statx *status, const struct perf_mapping *mapping)
{
	dev_t device = makedev(status->stx_dev_major, status->stx_dev_minor);
	long generation = 0;

	if ((device != mapping->device || status->stx_ino != mapping->inode) &&
	    !maps_alike(fd, mapping))
		return false;
	return !mapping->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) ||
	       (uint32_t)generation == mapping->generation;
}

/* In some kernels perf gives the inode below an overlay, which nothing else shows. */
static bool overlay_may_match(int fd, const struct statx *status,
			      const struct perf_mapping *mapping, bool is_direct)
{
	struct statfs system;

	return (is_direct || status->stx_ino == mapping->inode) && !fstatfs(fd, &system) &&
	       system.f_type == OVERLAYFS_SUPER_MAGIC;
}

/* A build ID alone is not enough: it leaves out the symbol table, so the names may differ. */
int perf_mapping_prove(const struct perf_mapping *mapping, int fd, const struct statx *status,
		       bool is_direct)
{
	bool is_build = mapping->build_id.size && build_id_matches(fd, status, mapping);

	if (!mapping->inode)
		return is_build && is_direct ? 0 : ENOENT;
	if (!inode_matches(fd, status, mapping) &&
	    !(is_build && overlay_may_match(fd, status, mapping, is_direct)))
		return ENOENT;
	if (mapping->build_id.size && !is_build)
		return ESTALE;
	if (mapping->is_growing || (is_build && is_direct))
		return 0;
	return written_since(status, mapping->time_ns) ? ESTALE : 0;
}

/* Candidates */

struct search {
	const struct perf_mapping *mapping;
	perf_candidate_judge *judge;
	void *context;
	bool is_direct;
	int failure; /* the most telling so far */
};

/*
 * Whoever owns the path may have put a device, a FIFO or an empty-looking file of /proc there, and
 * opening one has effects. Closes the handle, which may be negative.
 */
static bool handle_offer(struct search *search, int handle)
{
	CLEANUP_CLOSE int held = handle;
	struct statx status;
	int failure;

	if (held < 0 || !perf_file_status(held, &status) || !S_ISREG(status.stx_mode) ||
	    (!status.stx_size && !search->mapping->is_growing))
		return false;
	failure = search->judge(search->context, held, &status, search->is_direct);
	if (failure && failure != ENOENT && !search->failure)
		search->failure = failure;
	return !failure;
}

static bool link_offer(struct search *search, int folder, const char *name)
{
	return handle_offer(search, openat(folder, name, O_PATH | O_CLOEXEC));
}

/* Only a link that reads as the mapping's path is followed. */
static bool named_link_offer(struct search *search, int folder, const char *name)
{
	size_t length = strlen(search->mapping->path);
	char target[PATH_MAX];

	return readlinkat(folder, name, target, sizeof(target)) >= (ssize_t)length &&
	       !memcmp(target, search->mapping->path, length) && link_offer(search, folder, name);
}

/* The mapping's own link needs privilege. The others need the right to trace the process. */
static bool process_offer(struct search *search, int folder)
{
	const struct perf_mapping *mapping = search->mapping;
	char name[64];

	snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64, mapping->start,
		 mapping->end);
	if (link_offer(search, folder, name) || named_link_offer(search, folder, "exe") ||
	    handle_offer(search, perf_pid_open_path(folder, mapping->path)))
		return true;
	for (int fd = 0; mapping->is_deleted && fd < DESCRIPTORS_SEARCHED; fd++) {
		snprintf(name, sizeof(name), "fd/%d", fd);
		if (named_link_offer(search, folder, name))
			return true;
	}
	return false;
}

static bool parent_offer(struct search *search)
{
	CLEANUP_CLOSE int folder = perf_pid_open(search->mapping->parent_pid);

	return folder >= 0 &&
	       handle_offer(search, perf_pid_open_path(folder, search->mapping->path));
}

/* Why no way led to the file. */
static int failure_explain(int folder)
{
	CLEANUP_CLOSE int root = -1;
	struct perf_task_state state;

	if (folder < 0)
		return -folder;
	if (!perf_pid_state(folder, &state) || state.is_exiting)
		return ESRCH;
	root = perf_pid_open_path(folder, "/");
	if (root < 0)
		return -root;
	/* With privilege the mapping's link would have led there, had the mapping lasted. */
	return geteuid() ? EPERM : ESRCH;
}

int perf_candidates_offer(const struct perf_mapping *mapping, perf_candidate_judge *judge,
			  void *context)
{
	CLEANUP_CLOSE int folder = perf_pid_open(mapping->pid);
	struct search search = { mapping, judge, context, true, 0 };

	if (folder >= 0 && process_offer(&search, folder))
		return 0;
	search.is_direct = false;
	if (parent_offer(&search) || link_offer(&search, AT_FDCWD, mapping->path))
		return 0;
	return search.failure ?: failure_explain(folder);
}
