// SPDX-License-Identifier: MIT
#include "collect/cgroups.h"

#include <ctype.h>
#include <errno.h>
#include <fts.h>
#include <linux/magic.h>
#include <mntent.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "util/vec.h"

#define HEX_DIGITS "0123456789abcdef"
#define SCOPE ".scope"
#define MONITOR "conmon"
#define SHORT_ID_LENGTH 12

/*
 * Every runtime ends the name with the id: ID, docker-ID.scope, cri-containerd-ID.scope, crio-ID,
 * libpod-ID.scope, SLICE:cri-containerd:ID. The monitor of CRI-O and Podman runs outside.
 */
static const char *component_container(const char *name, size_t length)
{
	const char *id;

	if (length > strlen(SCOPE) && !memcmp(name + length - strlen(SCOPE), SCOPE, strlen(SCOPE)))
		length -= strlen(SCOPE);
	if (length < CONTAINER_ID_LENGTH)
		return NULL;
	id = name + length - CONTAINER_ID_LENGTH;
	if (strspn(id, HEX_DIGITS) != CONTAINER_ID_LENGTH || (id > name && !strchr("-:", id[-1])))
		return NULL;
	return memmem(name, length, MONITOR, strlen(MONITOR)) ? NULL : id;
}

const char *cgroup_container(const char *path)
{
	const char *innermost = NULL;

	while (*path) {
		size_t length = strcspn(path, "/");

		innermost = component_container(path, length) ?: innermost;
		path += length + (path[length] == '/');
	}
	return innermost;
}

static int cgroup_rank(const char *path)
{
	if (!path)
		return 0;
	return cgroup_container(path) ? 3 : strcmp(path, "/") ? 2 : 1;
}

bool cgroup_is_better(const char *path, const char *best)
{
	return cgroup_rank(path) > cgroup_rank(best);
}

/* A line is NUMBER:CONTROLLERS:PATH, and version 2's, which has no controllers, comes last. */
char *cgroup_of_listing(const char *text)
{
	CLEANUP_FREE char *copy = xstrdup(text);
	const char *best = NULL;

	for (char *rest = copy; rest;) {
		const char *line = strsep(&rest, "\n"), *controllers = strchr(line, ':');
		const char *colon = controllers ? strchr(controllers + 1, ':') : NULL;

		if (!colon || colon[1] != '/')
			continue;
		if (colon == controllers + 1 ? !cgroup_is_better(best, colon + 1) :
					       cgroup_is_better(colon + 1, best))
			best = colon + 1;
	}
	return best ? xstrdup(best) : NULL;
}

/* Folders */

struct hierarchy {
	char *folder;
	int order;
};

struct hierarchies {
	VEC(struct hierarchy) all;
};

static int hierarchy_compare(const void *left, const void *right)
{
	const struct hierarchy *a = left, *b = right;

	return COMPARE(a->order, b->order) ?: strcmp(a->folder, b->folder);
}

/* Those that perf can filter by come first: version 1's perf_event if there is one, else 2. */
static struct error *hierarchies_list(struct hierarchies *list)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;

	if (!mounts)
		return error_system(errno, "cannot read /proc/self/mounts");
	while ((mount = getmntent(mounts))) {
		if (!strcmp(mount->mnt_type, "cgroup2"))
			vec_push(&list->all, (struct hierarchy){ xstrdup(mount->mnt_dir), 1 });
		else if (!strcmp(mount->mnt_type, "cgroup"))
			vec_push(&list->all,
				 (struct hierarchy){ xstrdup(mount->mnt_dir),
						     hasmntopt(mount, "perf_event") ? 0 : 2 });
	}
	endmntent(mounts);
	vec_sort(&list->all, hierarchy_compare);
	if (list->all.count)
		return NULL;
	return error_remedy(error_create("no cgroup file system is mounted here"),
			    "As root, run: mount -t cgroup2 none /sys/fs/cgroup");
}

static void hierarchies_free(struct hierarchies *list)
{
	vec_for_each(hierarchy, &list->all)
		free(hierarchy->folder);
	vec_free(&list->all);
}

/* The folder's real path if it is a cgroup, else NULL. */
static char *cgroup_resolve(const char *folder)
{
	struct statfs system;
	struct stat status;

	if (stat(folder, &status) || !S_ISDIR(status.st_mode) || statfs(folder, &system))
		return NULL;
	if (system.f_type != CGROUP2_SUPER_MAGIC && system.f_type != CGROUP_SUPER_MAGIC)
		return NULL;
	return realpath(folder, NULL);
}

struct error *cgroup_find(const char *path, char **folder)
{
	CLEANUP(hierarchies_free) struct hierarchies list = { 0 };
	CLEANUP_FREE char *listed = path[0] == '/' ? NULL : cgroup_of_listing(path);
	struct error *error;

	if (!path[0])
		return error_usage("--cgroup needs the path of a cgroup");
	*folder = cgroup_resolve(path);
	error = *folder ? NULL : hierarchies_list(&list);
	for (size_t i = 0; !*folder && i < list.all.count; i++) {
		CLEANUP_FREE char *full =
			xasprintf("%s/%s", list.all.items[i].folder, listed ? listed : path);

		*folder = cgroup_resolve(full);
	}
	if (error || *folder)
		return error;
	return error_remedy(error_usage("there is no cgroup '%s'", path),
			    "Give its folder, or its path as /proc/PID/cgroup shows it.");
}

/* Sets *folder to the outermost folder of the one container that has this prefix, if any. */
static struct error *hierarchy_search(char *root, const char *prefix, char **folder)
{
	FTS *walk =
		fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	struct error *error = NULL;
	const FTSENT *entry;

	if (!walk)
		return error_system(errno, "cannot search %s", root);
	while (!error && (entry = fts_read(walk))) {
		const char *id = component_container(entry->fts_name, entry->fts_namelen), *first;

		if (entry->fts_info != FTS_D || !id || strncmp(id, prefix, strlen(prefix)) != 0)
			continue;
		*folder = *folder ?: xstrdup(entry->fts_path);
		first = cgroup_container(*folder);
		if (memcmp(first, id, CONTAINER_ID_LENGTH) != 0) {
			int shown = MAX(SHORT_ID_LENGTH, (int)strlen(prefix) + SHORT_ID_LENGTH / 2);

			shown = MIN(shown, CONTAINER_ID_LENGTH);
			error = error_remedy(error_usage("'%s' fits the containers %.*s and %.*s",
							 prefix, shown, first, shown, id),
					     "Give more of the id.");
			free(TAKE(*folder));
		}
	}
	fts_close(walk);
	return error;
}

struct error *cgroup_find_container(const char *id, char **folder)
{
	CLEANUP(hierarchies_free) struct hierarchies list = { 0 };
	const char *scheme = strstr(id, "://"), *start = scheme ? scheme + 3 : id;
	CLEANUP_FREE char *prefix = xstrdup(start + strspn(start, " \t"));
	size_t length = 0;
	struct error *error;

	for (; isxdigit((unsigned char)prefix[length]); length++)
		prefix[length] = (char)tolower((unsigned char)prefix[length]);
	if (!length || length > CONTAINER_ID_LENGTH ||
	    prefix[length + strspn(prefix + length, " \t\r\n")])
		return error_remedy(error_usage("'%s' is not a container's id", id),
				    "Give the hexadecimal id that 'docker ps', 'podman ps' or "
				    "'crictl ps' shows: only the runtime knows the names.");
	prefix[length] = 0;

	*folder = NULL;
	error = hierarchies_list(&list);
	for (size_t i = 0; !error && !*folder && i < list.all.count; i++)
		error = hierarchy_search(list.all.items[i].folder, prefix, folder);
	if (error || *folder)
		return error;
	return error_remedy(error_usage("no running container has the id '%s'", prefix),
			    "Start it first; or record with -a, and report with --container.");
}
