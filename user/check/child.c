// SPDX-License-Identifier: MIT
#include "check/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "collect/workload.h"
#include "util/install.h"

/* A step takes under a second, and up to a hundred times that under emulation. */
#define TIME_LIMIT_NS (120 * NS_PER_S)
#define KILL_WAIT_NS (5 * NS_PER_S)
#define LOOK_EVERY_US 5000
#define PREFIX "sep: "

static char *file_read(int fd)
{
	off_t size = MAX(lseek(fd, 0, SEEK_END), 0);
	char *text = xcalloc((size_t)size + 1, 1);

	if (pread(fd, text, (size_t)size, 0) < 0)
		*text = 0;
	return text;
}

static int child_spawn(const struct words *arguments, const int streams[3], pid_t *pid)
{
	CLEANUP_FREE char *program = install_program();
	CLEANUP_WORDS struct words line = { 0 };
	posix_spawn_file_actions_t actions;
	int number = program ? posix_spawn_file_actions_init(&actions) : ENOENT;

	if (number)
		return number;
	words_add(&line, "%s", program);
	words_add_all(&line, arguments->items, arguments->count);
	for (int i = 0; !number && i < 3; i++)
		number = streams[i] ? posix_spawn_file_actions_adddup2(&actions, streams[i], i) :
				      posix_spawn_file_actions_addopen(&actions, i, "/dev/null",
								       O_RDONLY, 0);
	number = number ?: posix_spawn(pid, program, &actions, NULL, line.items, environ);
	posix_spawn_file_actions_destroy(&actions);
	return number;
}

static bool child_await(struct child *child, pid_t pid, uint64_t wait_ns)
{
	uint64_t end_ns = clock_ns(CLOCK_MONOTONIC) + wait_ns;
	int status = 0;

	while (waitpid(pid, &status, WNOHANG) <= 0) {
		if (clock_ns(CLOCK_MONOTONIC) > end_ns)
			return false;
		usleep(LOOK_EVERY_US);
	}
	child->status =
		WIFSIGNALED(status) ? WORKLOAD_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
	return true;
}

struct error *child_run(struct child *child, const struct words *arguments, int input)
{
	CLEANUP_CLOSE int messages = memfd_create("messages", MFD_CLOEXEC);
	int number;
	pid_t pid;

	child_free(child);
	child->output = memfd_create("output", MFD_CLOEXEC);
	if (child->output < 0 || messages < 0)
		return error_system(errno, "cannot make a file in memory: memfd_create");
	if (input)
		lseek(input, 0, SEEK_SET);
	signal(SIGCHLD, SIG_DFL);
	number = child_spawn(arguments, (int[]){ input, child->output, messages }, &pid);
	if (number)
		return error_remedy(error_system(number, "cannot run sep again"),
				    "Check that /proc is mounted.");
	child->timed_out = !child_await(child, pid, TIME_LIMIT_NS);
	if (child->timed_out) {
		kill(pid, SIGKILL);
		child_await(child, pid, KILL_WAIT_NS);
	}
	child->messages = file_read(messages);
	return NULL;
}

void child_free(struct child *child)
{
	if (child->output > 0)
		close(child->output);
	free(child->messages);
	*child = (struct child){ 0 };
}

char *child_output(const struct child *child)
{
	return file_read(child->output);
}

struct error *child_complaint(const struct child *child)
{
	CLEANUP_FREE char *copy = xstrdup(child->messages);
	struct error *error = NULL;

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		size_t length = strlen(line);

		if (!strncmp(line, PREFIX, strlen(PREFIX))) {
			error_destroy(error);
			line[length - (line[length - 1] == '.')] = 0;
			error = error_create("%s", line + strlen(PREFIX));
		} else if (error && *line == ' ') {
			error_remedy(error, "%s", line + strspn(line, " "));
		}
	}
	return error;
}
