// SPDX-License-Identifier: MIT
#include "util/limits.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

#include "util/parse.h"

#define CGROUP_FOLDER "/sys/fs/cgroup"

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

/* The lowest pids.max of a cgroup and those above it, or INT64_MAX. Shortens the path. */
static int64_t pids_max_above(const char *hierarchy, char *path)
{
	int64_t lowest = INT64_MAX;

	for (char *end = strchrnul(path, '\n'); end; end = strrchr(path, '/')) {
		CLEANUP_FREE char *file = NULL;
		int64_t most;

		*end = '\0';
		file = xasprintf("%s%s/pids.max", hierarchy, path);
		most = read_number(file, INT64_MAX);
		lowest = MIN(lowest, most);
	}
	return lowest;
}

static int64_t pids_max(void)
{
	CLEANUP_FCLOSE FILE *file = fopen("/proc/self/cgroup", "re");
	CLEANUP_FREE char *line = NULL;
	int64_t lowest = INT64_MAX;
	size_t size = 0;

	while (file && lowest == INT64_MAX && getline(&line, &size, file) > 0) {
		char *rest = strchrnul(line, ':');

		if (!strncmp(rest, "::", strlen("::")))
			lowest = pids_max_above(CGROUP_FOLDER, rest + strlen("::"));
		else if (!strncmp(rest, ":pids:", strlen(":pids:")))
			lowest = pids_max_above(CGROUP_FOLDER "/pids", rest + strlen(":pids:"));
	}
	return lowest;
}

struct limit_text limit_on_tasks(void)
{
	uint64_t user = limit_of(RLIMIT_NPROC);
	struct limit_text result;
	int64_t cgroup = pids_max();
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
