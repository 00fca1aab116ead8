// SPDX-License-Identifier: MIT
#include "collect/perf_mounts.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "collect/source.h"
#include "driver/uapi/sep.h"

uint64_t perf_mount_id(int fd)
{
	struct statx status;

	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_MNT_ID, &status))
		return 0;
	return status.stx_mask & STATX_MNT_ID ? status.stx_mnt_id : 0;
}

/* The type of a mount in a mountinfo file, without any subtype; or NULL. */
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
	while (!type && getline(&line, &size, file) > 0) {
		const char *rest = strtoull(line, NULL, 10) == id ? strstr(line, " - ") : NULL;

		if (rest)
			type = xasprintf("%.*s", (int)strcspn(rest + 3, ". "), rest + 3);
	}
	fclose(file);
	return type;
}

bool perf_mount_is_remote(int process, int fd)
{
	static const char *const remote[] = { SEP_REMOTE_FILE_SYSTEMS };
	uint64_t id = perf_mount_id(fd);
	CLEANUP_FREE char *type = process < 0 ? NULL : mount_type(process, "mountinfo", id);

	if (!type)
		type = mount_type(AT_FDCWD, "/proc/self/mountinfo", id);
	for (size_t i = 0; type && i < ARRAY_SIZE(remote); i++)
		if (!strcmp(type, remote[i]))
			return true;
	return false;
}
