// SPDX-License-Identifier: MIT
#include "collect/perf_mounts.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "collect/source.h"
#include "driver/uapi/sep.h"

uint64_t perf_mount_id(int fd)
{
	struct statx status;

	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_MNT_ID, &status))
		return 0;
	return status.stx_mask & STATX_MNT_ID ? status.stx_mnt_id : 0;
}

/* The type in a line of a mountinfo file, without any subtype; or NULL. */
static char *line_type(const char *line)
{
	const char *rest = strstr(line, " - ");

	return rest ? xasprintf("%.*s", (int)strcspn(rest + 3, ". "), rest + 3) : NULL;
}

static bool type_is_remote(const char *type)
{
	static const char *const remote[] = { SEP_REMOTE_FILE_SYSTEMS };

	for (size_t i = 0; type && i < ARRAY_SIZE(remote); i++)
		if (!strcmp(type, remote[i]))
			return true;
	return false;
}

static char *mount_type(int folder, const char *path, uint64_t id)
{
	int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	CLEANUP_FREE char *line = NULL;
	char *type = NULL;
	size_t size = 0;

	if (!file) {
		close_pointer(&fd);
		return NULL;
	}
	while (!type && getline(&line, &size, file) > 0)
		if (strtoull(line, NULL, 10) == id)
			type = line_type(line);
	fclose(file);
	return type;
}

bool perf_mount_is_remote(int process, int fd)
{
	uint64_t id = perf_mount_id(fd);
	CLEANUP_FREE char *type = process < 0 ? NULL : mount_type(process, "mountinfo", id);

	if (!type)
		type = mount_type(AT_FDCWD, "/proc/self/mountinfo", id);
	return type_is_remote(type);
}

static void mounts_clear(struct perf_mounts *mounts)
{
	vec_for_each(point, &mounts->remote_points)
		free(*point);
	vec_free(&mounts->remote_points);
	u64map_free(&mounts->is_local);
}

/*
 * "ID PARENT MAJOR:MINOR ROOT POINT ...". An overlay does not say what it lies on. Our own root
 * counts as local, since nothing of ours runs without it.
 */
static void mount_add(struct perf_mounts *mounts, char *line)
{
	CLEANUP_FREE char *type = line_type(line);
	char *fields[5], *at;
	uint32_t major, minor;
	bool is_root;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strsep(&line, " ");
	if (!type || !line)
		return;
	major = (uint32_t)strtoul(fields[2], &at, 10);
	minor = *at ? (uint32_t)strtoul(at + 1, NULL, 10) : 0;
	is_root = !strcmp(fields[4], "/");
	u64map_insert(&mounts->is_local, makedev(major, minor))->value |=
		is_root || (!type_is_remote(type) && strcmp(type, "overlay") != 0);
	/* What comes before an escaped character is enough to be careful. */
	if (!is_root && type_is_remote(type))
		vec_push(&mounts->remote_points,
			 xasprintf("%.*s", (int)strcspn(fields[4], "\\"), fields[4]));
}

static void mounts_refresh(struct perf_mounts *mounts)
{
	CLEANUP_FREE char *line = NULL;
	size_t size = 0;

	if (!mounts->table)
		mounts->table = fopen("/proc/self/mountinfo", "re");
	else if (!poll(&(struct pollfd){ .fd = fileno(mounts->table), .events = POLLPRI }, 1, 0))
		return;
	if (!mounts->table || fflush(mounts->table) || fseek(mounts->table, 0, SEEK_SET))
		return;
	mounts_clear(mounts);
	while (getline(&line, &size, mounts->table) > 0)
		mount_add(mounts, line);
}

bool perf_mounts_may_stall(struct perf_mounts *mounts, dev_t device, const char *path)
{
	const struct u64map_entry *is_local;

	mounts_refresh(mounts);
	vec_for_each(point, &mounts->remote_points)
		if (!strncmp(path, *point, strlen(*point)))
			return true;
	/* In some kernels perf gives the disk below an overlay, which we may not have mounted. */
	is_local = u64map_find(&mounts->is_local, device);
	return is_local ? !is_local->value : !major(device);
}

void perf_mounts_free(struct perf_mounts *mounts)
{
	mounts_clear(mounts);
	fclose_pointer(&mounts->table);
	mounts->table = NULL;
}
