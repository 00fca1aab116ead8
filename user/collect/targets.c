// SPDX-License-Identifier: MIT
#include "collect/targets.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>

#include "util/parse.h"

#define SEPARATORS ", \t\r\n"

static bool process_exists(pid_t pid)
{
	return !kill(pid, 0) || errno != ESRCH;
}

static int pidfd_of(pid_t pid)
{
	return (int)syscall(SYS_pidfd_open, pid, 0);
}

static struct error *targets_add(struct targets *targets, pid_t pid)
{
	CLEANUP_CLOSE int fd = -1;

	vec_for_each(known, &targets->pids)
		if (*known == pid)
			return NULL;
	if (targets->pids.count == TARGETS_MAX)
		return error_remedy(error_usage("-p names more than %d processes", TARGETS_MAX),
				    "Record the whole machine with -a.");
	if (!process_exists(pid))
		return error_remedy(error_create("no process has the id %d", pid),
				    "Find the id with ps or pgrep.");
	fd = pidfd_of(pid);
	if (fd < 0 && (errno == EINVAL || errno == ENOENT))
		return error_remedy(error_usage("%d is a thread, not a process", pid),
				    "Give its process: grep Tgid /proc/%d/status", pid);
	vec_push(&targets->pids, pid);
	return NULL;
}

struct error *targets_parse(struct targets *targets, const char *text)
{
	CLEANUP_FREE char *copy = xstrdup(text);
	char *rest, *word = strtok_r(copy, SEPARATORS, &rest);
	struct error *error = NULL;

	if (!word)
		return error_usage("-p needs the id of a process");
	for (; word && !error; word = strtok_r(NULL, SEPARATORS, &rest)) {
		uint64_t pid;

		error = parse_integer("-p", word, 1, INT32_MAX, &pid);
		if (!error)
			error = targets_add(targets, (pid_t)pid);
	}
	return error;
}

static void targets_unwatch(struct targets *targets)
{
	if (targets->watching)
		close(targets->pidfd);
	targets->watching = false;
}

void targets_free(struct targets *targets)
{
	targets_unwatch(targets);
	vec_free(&targets->pids);
}

char *targets_format(const struct targets *targets)
{
	char *text = xstrdup("");

	for (size_t i = 0; i < targets->pids.count; i++) {
		CLEANUP_FREE char *before = text;

		text = xasprintf("%s%s%d", before, i ? "," : "", targets->pids.items[i]);
	}
	return text;
}

/* Unlike kill(), a pidfd also tells of a process that its parent has not waited for. */
static bool first_has_ended(struct targets *targets)
{
	pid_t pid = targets->pids.items[targets->ended];

	if (!targets->watching) {
		targets->pidfd = pidfd_of(pid);
		targets->watching = targets->pidfd >= 0;
	}
	if (!targets->watching)
		return !process_exists(pid);
	return poll(&(struct pollfd){ .fd = targets->pidfd, .events = POLLIN }, 1, 0) > 0;
}

bool targets_have_ended(struct targets *targets)
{
	pid_t *pids = targets->pids.items;

	/* Drop the others as they go, before their ids are given to new processes. */
	for (size_t i = targets->ended + 1; i < targets->pids.count;) {
		if (process_exists(pids[i]))
			i++;
		else
			pids[i] = pids[--targets->pids.count];
	}
	while (targets->ended < targets->pids.count && first_has_ended(targets)) {
		targets_unwatch(targets);
		targets->ended++;
	}
	return targets->ended == targets->pids.count;
}

int targets_fd(const struct targets *targets)
{
	return targets->watching ? targets->pidfd : -1;
}
