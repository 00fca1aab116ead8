// SPDX-License-Identifier: MIT
#include "page/browser.h"

#include <fcntl.h>
#include <paths.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "analyze/phrases.h"

#define PATIENCE_NS NS_PER_S
#define POLL_US 10000
#define STATUS_NOT_FOUND 127

static const char *variable_get(const char *name)
{
	const char *value = getenv(name);

	return value && value[strspn(value, ": ")] ? value : NULL;
}

bool browser_is_at_hand(void)
{
	return variable_get("BROWSER") || variable_get("DISPLAY") ||
	       variable_get("WAYLAND_DISPLAY");
}

/* The path is the shell's first argument, so that nothing in it is read as a command. */
static char *script_create(const char *command)
{
	const char *mark = strstr(command, "%s");
	int before, quotes;

	if (!mark)
		return xasprintf("%s \"$1\"", command);
	before = (int)(mark - command);
	quotes = before && strchr("'\"", mark[-1]) && mark[2] == mark[-1];
	return xasprintf("%.*s\"$1\"%s", before - quotes, command, mark + 2 + quotes);
}

/* In a session of its own and on /dev/null, so that it holds neither our terminal nor our pipes. */
static int script_spawn(pid_t *child, const char *script, const char *path)
{
	const char *words[] = { "sh", "-c", script, "sh", path, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int number;

	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&actions, fd, _PATH_DEVNULL, O_RDWR, 0);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	number = posix_spawn(child, _PATH_BSHELL, &actions, &attributes, (char *const *)words,
			     environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return number;
}

/* NULL if it opened the page; else what became of it. The caller frees that. */
static char *command_try(const char *command, const char *path)
{
	CLEANUP_FREE char *script = script_create(command);
	uint64_t until_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
	pid_t child;
	int status = 0, number = script_spawn(&child, script, path);

	if (number)
		return xasprintf("could not be started (%s)", strerror(number));
	while (!waitpid(child, &status, WNOHANG) && clock_ns(CLOCK_MONOTONIC) < until_ns)
		usleep(POLL_US);
	if (WIFSIGNALED(status))
		return xasprintf("was killed by signal %d", WTERMSIG(status));
	if (WEXITSTATUS(status) == STATUS_NOT_FOUND)
		return xstrdup("was not found");
	return status ? xasprintf("ended with status %d", WEXITSTATUS(status)) : NULL;
}

struct error *browser_open(const char *path)
{
	CLEANUP_FREE char *commands = xstrdup(variable_get("BROWSER") ?: "xdg-open");
	CLEANUP_FREE char *failures = NULL;

	for (char *rest = commands, *command; (command = strsep(&rest, ":"));) {
		CLEANUP_FREE char *failure = NULL;

		if (!command[strspn(command, " ")])
			continue;
		failure = command_try(command, path);
		if (!failure)
			return NULL;
		phrase_append(&failures, ", and ", "'%s' %s", command, failure);
	}
	return error_remedy(error_create("cannot open a browser: %s", failures),
			    "Open %s yourself, or set BROWSER to your browser's command.", path);
}
