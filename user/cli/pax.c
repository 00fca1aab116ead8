// SPDX-License-Identifier: MIT
/* sep pax: shows who holds each part of the PMU, or holds parts of it while a command runs. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "output/pax_view.h"

/* As a shell reports them. */
enum {
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNALLED = 128
};

enum {
	OPTION_FORMAT = OPTION_LONG_ONLY,
	OPTION_RESOURCE
};
enum {
	FORMAT_TEXT,
	FORMAT_JSON
};

static const char *const format_names[] = { "text", "json", NULL };

static struct error *holders_show(int format)
{
	struct pax_holder holders[PAX_RESOURCES];
	struct error *error = device_query_holders(holders);
	json_t *root;

	if (error)
		return error;
	if (format == FORMAT_TEXT) {
		pax_view_print(holders);
		return NULL;
	}
	root = json_pack("{so}", "resources", pax_view_json(holders));
	json_dumpf(root, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
	putchar('\n');
	json_decref(root);
	return NULL;
}

static struct error *lease_take(int fd, int resource)
{
	struct pax_request request = { .resource = resource };
	const char *name = device_resource_names[resource];
	CLEANUP_FREE char *who = NULL;

	if (!ioctl(fd, PAX_IOC_ACQUIRE, &request))
		return NULL;
	if (errno == EOPNOTSUPP)
		return error_remedy(error_create("cannot hold the %s PMU on this CPU", name),
				    "The kernel's perf cannot be shut out of it.");
	if (errno != EBUSY)
		return error_system(errno, "cannot hold the %s PMU", name);
	who = device_describe_holder(&request.holder);
	return error_remedy(error_create("the %s PMU is held by %s", name, who),
			    "Try again when that has ended.");
}

/* The command starts with the signal mask that this process had. */
static int child_start(char **words, const sigset_t *mask, pid_t *child)
{
	posix_spawnattr_t attributes;
	int number = posix_spawnattr_init(&attributes);

	if (number)
		return number;
	posix_spawnattr_setsigmask(&attributes, mask);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	number = posix_spawnp(child, words[0], NULL, &attributes, words, environ);
	posix_spawnattr_destroy(&attributes);
	return number;
}

/* Passes each blocked signal on until the child has ended, and returns its status. */
static int child_wait(pid_t child, const sigset_t *signals)
{
	pid_t ended;
	int status;

	while (!(ended = waitpid(child, &status, WNOHANG))) {
		siginfo_t info;
		int number = sigwaitinfo(signals, &info);

		if (number < 0 || number == SIGCHLD)
			continue;
		/* The terminal has sent its keys' signals to our whole process group already. */
		if (number != SIGHUP && info.si_code == SI_KERNEL && getpgid(child) == getpgrp())
			continue;
		kill(child, number);
	}
	if (ended < 0)
		return error_report(error_system(errno, "cannot wait for the command"));
	return WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

/* No signal that asks for an end may take the lease away while the command still uses the PMU. */
static int child_run(char **words)
{
	static const int caught[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };
	sigset_t signals, before;
	pid_t child;
	int number;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaddset(&signals, caught[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, &before);

	number = child_start(words, &before, &child);
	if (!number)
		return child_wait(child, &signals);
	error_report(error_system(number, "cannot run '%s'", words[0]));
	return number == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static struct error *hold_apply(void *settings, int key, const char *value)
{
	CLEANUP_FREE char *list = xstrdup(value);
	unsigned int *resources = settings;
	char *rest = NULL;
	char *word = strtok_r(list, ", ", &rest);

	(void)key;
	do {
		int resource;
		struct error *error = options_choose("--resource", word ? word : value,
						     device_resource_names, &resource);

		if (error)
			return error;
		*resources |= 1U << resource;
	} while ((word = strtok_r(NULL, ", ", &rest)));
	return NULL;
}

static const struct option_spec hold_options[] = {
	{ OPTION_RESOURCE, "resource", "LIST",
	  "Any of core, memory, cache and link (default: core)" },
	{ 0 },
};

static const struct command_spec hold_command = {
	.name = "pax hold",
	.usage = "[--resource LIST] -- COMMAND [ARGUMENT...]",
	.about = "Holds part of the PMU for a tool that programs its registers by itself.\n"
		 "The core lease pauses the NMI watchdog and shuts out the kernel's perf.",
	.notes = "The lease lasts until COMMAND has ended. The exit status is COMMAND's.",
	.options = hold_options,
	.runs_command = true,
	.apply = hold_apply,
};

static int pax_hold(int argc, char **argv)
{
	CLEANUP_CLOSE int fd = -1;
	unsigned int resources = 0;
	struct operands operands;
	struct error *error = options_parse(&hold_command, argc, argv, &resources, &operands);

	if (error || operands.helped)
		return error_report(error);
	if (!operands.count)
		return error_report(error_remedy(error_usage("pax hold needs a command to run"),
						 "For example: sep pax hold -- ./tool"));
	if (!resources)
		resources = 1U << PAX_RESOURCE_CORE;

	error = device_open(PAX_DEVICE, O_RDWR, &fd);
	for (int i = 0; !error && i < PAX_RESOURCES; i++)
		if (resources & 1U << i)
			error = lease_take(fd, i);
	return error ? error_report(error) : child_run(operands.words);
}

static struct error *show_apply(void *format, int key, const char *value)
{
	(void)key;
	return options_choose("--format", value, format_names, format);
}

static const struct option_spec show_options[] = {
	{ OPTION_FORMAT, "format", "FORMAT", "text (the default) or json" },
	{ 0 },
};

static const struct command_spec show_command = {
	.name = "pax",
	.usage =
		"[--format FORMAT]\n       sep pax hold [--resource LIST] -- COMMAND [ARGUMENT...]",
	.about = "Shows who holds each part of the PMU.",
	.notes =
		"The kernel's perf takes no lease, so it may be using a part that reads \"free\".\n"
		"For holding a part yourself, see 'sep help pax hold'.",
	.options = show_options,
	.apply = show_apply,
};

int command_pax(int argc, char **argv)
{
	int format = FORMAT_TEXT;
	struct operands operands;
	struct error *error;

	if (argc > 1 && !strcmp(argv[1], "hold"))
		return pax_hold(argc - 1, argv + 1);
	error = options_parse(&show_command, argc, argv, &format, &operands);
	return error_report(error || operands.helped ? error : holders_show(format));
}
