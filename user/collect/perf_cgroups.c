// SPDX-License-Identifier: MIT
#include "collect/perf_cgroups.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "collect/perf_pids.h"

#define INITIAL_CGROUP_NAMESPACE 0xeffffffb
#define CONTROLLER "perf_event"

/* Whether the controller is in a list that ends at one of the characters of ends. */
static bool controllers_have(const char *list, const char *ends)
{
	return memmem(list, strcspn(list, ends), CONTROLLER, strlen(CONTROLLER));
}

/* "ID PARENT DEVICE ROOT FOLDER ... - TYPE SOURCE OPTIONS". Only a mount of the root will do. */
static int mount_open(const struct perf_cgroups *cgroups, char *line)
{
	const char *type = strstr(line, cgroups->is_version_1 ? " - cgroup " : " - cgroup2 ");
	const char *root = NULL;
	struct statfs system;
	int fd;

	if (!type || (cgroups->is_version_1 && !controllers_have(strrchr(type, ' '), "")))
		return -1;
	for (int field = 0; field < 4; field++)
		root = strsep(&line, " ");
	if (!line || strcmp(root, "/") != 0)
		return -1;
	fd = open(strsep(&line, " "), O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (fd >= 0 && !fstatfs(fd, &system) &&
	    system.f_type == (cgroups->is_version_1 ? CGROUP_SUPER_MAGIC : CGROUP2_SUPER_MAGIC))
		return fd;
	close_pointer(&fd);
	return -1;
}

/* A line is NUMBER:CONTROLLERS:PATH. Returns the path if the line is of version 1's perf_event. */
static const char *line_version_1(const char *line)
{
	const char *list = strchr(line, ':'), *colon = list ? strchr(list + 1, ':') : NULL;

	return colon && controllers_have(list + 1, ":") ? colon + 1 : NULL;
}

void perf_cgroups_init(struct perf_cgroups *cgroups)
{
	CLEANUP_FREE char *own = perf_pid_read(AT_FDCWD, "/proc/self/cgroup");
	CLEANUP_FREE char *mounts = perf_pid_read(AT_FDCWD, "/proc/self/mountinfo");
	struct stat namespace;

	*cgroups = (struct perf_cgroups){ .root_fd = -1 };
	cgroups->is_nested = !stat("/proc/self/ns/cgroup", &namespace) &&
			     namespace.st_ino != INITIAL_CGROUP_NAMESPACE;
	for (char *rest = own; rest && !cgroups->is_version_1;)
		cgroups->is_version_1 = line_version_1(strsep(&rest, "\n"));
	for (char *rest = mounts; rest && cgroups->root_fd < 0;)
		cgroups->root_fd = mount_open(cgroups, strsep(&rest, "\n"));
}

void perf_cgroups_free(struct perf_cgroups *cgroups)
{
	close_pointer(&cgroups->root_fd);
	u64map_free(&cgroups->by_id);
	places_free(&cgroups->paths);
}

static const char *path_keep(struct perf_cgroups *cgroups, const char *path)
{
	return path ? places_cgroup(&cgroups->paths, path)->path : NULL;
}

void perf_cgroups_created(struct perf_cgroups *cgroups, uint64_t id, const char *path)
{
	cgroups->tells_ids = true;
	/* Two slashes begin the kernel's word for a failure. */
	if (!cgroups->is_nested && path[0] == '/' && path[1] != '/')
		u64map_insert(&cgroups->by_id, id)->pointer = (void *)path_keep(cgroups, path);
}

/* A cgroup's id is the inode number of its folder. A path outside our namespace begins "/..". */
static uint64_t id_learn(struct perf_cgroups *cgroups, const char *path)
{
	struct stat status;

	if (!path || cgroups->root_fd < 0 || !strncmp(path, "/..", 3) ||
	    fstatat(cgroups->root_fd, path + 1, &status, AT_EMPTY_PATH))
		return 0;
	u64map_insert(&cgroups->by_id, status.st_ino)->pointer = (void *)path;
	return status.st_ino;
}

struct perf_membership perf_cgroups_parse(struct perf_cgroups *cgroups, const char *text)
{
	CLEANUP_FREE char *copy = xstrdup(text), *others = xstrdup(text), *best = NULL;
	struct perf_membership member = { 0 };

	for (char *rest = copy; rest;) {
		const char *line = strsep(&rest, "\n"), *own = line_version_1(line);

		if (!cgroups->is_version_1 && !strncmp(line, "0::", 3))
			own = line + 3;
		if (!own || own[0] != '/')
			continue;
		member.own = path_keep(cgroups, own);
		memset(others + (line - copy), '\n', strlen(line));
	}
	best = cgroup_of_listing(others);
	member.own_id = id_learn(cgroups, member.own);
	member.other = path_keep(cgroups, best);
	return member;
}

const char *perf_cgroups_choose(const struct perf_cgroups *cgroups,
				const struct perf_membership *member, uint64_t id)
{
	bool is_told = id && (cgroups->tells_ids || !member->own);
	const char *own = is_told ? u64map_pointer(&cgroups->by_id, id) : NULL;

	if (!own && (!is_told || !member->own_id))
		own = member->own;
	/* The task has moved to a cgroup of unknown path: no other hierarchy says where. */
	if (!own && member->own_id)
		return "";
	return (cgroup_is_better(member->other, own) ? member->other : own) ?: "";
}
