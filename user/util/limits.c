// SPDX-License-Identifier: MIT
#include "util/limits.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

#include "util/parse.h"
#include "util/text.h"

#define CGROUP_FOLDER "/sys/fs/cgroup"
/* Version 1 spells no limit on memory as the largest number of whole pages. */
#define CGROUP_UNLIMITED (INT64_MAX / 2)

static uint64_t limit_of(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}

struct limit_text limit_behind(int number)
{
	uint64_t space = limit_of(RLIMIT_AS), data = limit_of(RLIMIT_DATA);
	struct limit_text result = { "" };

	if (number == EMFILE)
		snprintf(result.text, sizeof(result.text),
			 " (the limit is %" PRIu64 " descriptors: ulimit -n)",
			 limit_of(RLIMIT_NOFILE));
	else if (number == ENFILE)
		snprintf(result.text, sizeof(result.text), " (the limit is fs.file-max)");
	else if (number == ENOMEM && MIN(space, data) != RLIM_INFINITY)
		snprintf(result.text, sizeof(result.text), " (the limit is %" PRIu64 " KiB of %s)",
			 MIN(space, data) / 1024,
			 space <= data ? "address space: ulimit -v" : "data: ulimit -d");
	return result;
}

/* The lowest number in a file of a cgroup and those above it, or INT64_MAX. Shortens the path. */
static int64_t lowest_above(const char *hierarchy, char *path, const char *name)
{
	int64_t lowest = INT64_MAX;

	for (char *end = strchrnul(path, '\n'); end; end = strrchr(path, '/')) {
		CLEANUP_FREE char *file = NULL;
		int64_t most;

		*end = '\0';
		file = xasprintf("%s%s/%s", hierarchy, path, name);
		most = read_number(file, INT64_MAX);
		if (most < CGROUP_UNLIMITED)
			lowest = MIN(lowest, most);
	}
	return lowest;
}

/* Our limit in the file *name, or INT64_MAX. In a hierarchy of version 1 that becomes old_name. */
static int64_t cgroup_limit(const char *controller, const char **name, const char *old_name)
{
	CLEANUP_FREE char *old_hierarchy = xasprintf(CGROUP_FOLDER "/%s", controller);
	CLEANUP_FREE char *old_mark = xasprintf(":%s:", controller);
	CLEANUP_FCLOSE FILE *file = fopen("/proc/self/cgroup", "re");
	CLEANUP_FREE char *line = NULL;
	int64_t lowest = INT64_MAX;
	size_t size = 0;

	while (file && lowest == INT64_MAX && getline(&line, &size, file) > 0) {
		char *rest = strchrnul(line, ':');

		if (!strncmp(rest, "::", strlen("::"))) {
			lowest = lowest_above(CGROUP_FOLDER, rest + strlen("::"), *name);
		} else if (!strncmp(rest, old_mark, strlen(old_mark))) {
			*name = old_name;
			return lowest_above(old_hierarchy, rest + strlen(old_mark), old_name);
		}
	}
	return lowest;
}

struct limit_text limit_on_tasks(void)
{
	uint64_t user = limit_of(RLIMIT_NPROC);
	struct limit_text result;
	const char *name = "pids.max";
	int64_t cgroup = cgroup_limit("pids", &name, name);
	char user_text[24] = "unlimited", cgroup_text[64] = "";

	if (user != RLIM_INFINITY)
		snprintf(user_text, sizeof(user_text), "%" PRIu64, user);
	if (cgroup != INT64_MAX)
		snprintf(cgroup_text, sizeof(cgroup_text),
			 "the cgroup's pids.max is %" PRId64 ", and ", cgroup);
	snprintf(result.text, sizeof(result.text), "%s'ulimit -u' is %s%.64s", cgroup_text,
		 user_text, limit_behind(ENOMEM).text);
	return result;
}

struct error *error_task_limit(struct error *error)
{
	if (error->number != EAGAIN)
		return error;
	return error_remedy(error, "No more tasks may start: %s. Raise the limit, or end some.",
			    limit_on_tasks().text);
}

struct error *error_kernel(int number, const char *call)
{
	const char *name = "memory.max";
	struct error *error;
	int64_t most;

	if (number != ENOMEM)
		return error_system(number, "%s", call);
	most = cgroup_limit("memory", &name, "memory.limit_in_bytes");
	if (most == INT64_MAX)
		error = error_create("%s: %s", call, strerror(number));
	else
		error = error_create("%s: %s (the cgroup's %s is %s)", call, strerror(number), name,
				     text_bytes((uint64_t)most).text);
	error->number = number;
	return error;
}
