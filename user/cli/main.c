// SPDX-License-Identifier: MIT
/* Picks the subcommand, and checks that what it printed was written. */
#include <errno.h>
#include <string.h>

#include "cli/commands.h"
#include "util/error.h"
#include "util/nearest.h"

struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
};

static int command_help(int argc, char **argv);
static int command_version(int argc, char **argv);

static const struct command commands[] = {
	{ "record", command_record, "Sample a command, processes or the whole machine" },
	{ "ctl", command_ctl, "Pause, mark, snapshot or stop a running recording" },
	{ "report", command_report, "Show where a trace's samples fell" },
	{ "view", command_view, "Open a trace as a page in the browser" },
	{ "top", command_top, "Show the hot functions as they run" },
	{ "annotate", command_annotate, "Show a function's source and instructions, with samples" },
	{ "diff", command_diff, "Show what changed between two traces" },
	{ "dump", command_dump, "Print every sample of a trace" },
	{ "export", command_export, "Convert a trace for perf, pprof, speedscope or Firefox" },
	{ "info", command_info, "Show a trace's machine, events and health" },
	{ "seal", command_seal, "Finish a trace's names and stacks, or add debug files to it" },
	{ "stat", command_stat, "Count core and uncore events, and derive metrics" },
	{ "bandwidth", command_bandwidth, "Show the machine's memory bandwidth as it happens" },
	{ "list", command_list, "List the events that can be sampled or counted" },
	{ "pax", command_pax, "Show who holds the PMU, or hold it for another tool" },
	{ "check", command_check, "Try each kind of collection on a workload with a known answer" },
	{ "emon", command_emon, "Count, with the flags of Intel's EMON" },
	{ "help", command_help, "Show a command's options" },
	{ "version", command_version, "Show the version" },
};

static void overview_print(FILE *out)
{
	fputs("Usage: sep COMMAND [OPTIONS]\n\n"
	      "A system-wide sampling profiler for x86-64 Linux.\n\n"
	      "Commands:\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
	fputs("\nExample:\n"
	      "  sep record -a -o run.tb -- ./workload\n"
	      "  sep report run.tb\n\n"
	      "SEP's flags work too: sep -start -d 10 -ec EVENTS -out NAME; see docs/from-sep.md.\n"
	      "Exit status: 0 fine, 1 failed, 2 wrong usage, 3 incomplete or damaged trace.\n",
	      out);
}

static int command_unknown(const char *word)
{
	struct error *error = error_usage("there is no command '%s'", word);
	struct nearest nearest = { .word = word + strspn(word, "-") };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		nearest_offer(&nearest, commands[i].name);
	if (nearest.best)
		return error_report(error_remedy(error, "Did you mean 'sep %s'?", nearest.best));
	return error_report(error_remedy(error, "'sep help' lists the commands."));
}

static bool is_help_option(const char *word)
{
	return !strcmp(word, "--help") || !strcmp(word, "-help") || !strcmp(word, "-h");
}

static int command_run(int argc, char **argv)
{
	const char *name = argv[0];

	if (is_help_option(name))
		name = "help";
	else if (!strcmp(name, "--version") || !strcmp(name, "-V"))
		name = "version";
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i].name))
			return commands[i].run(argc, argv);
	if (name[0] == '-' && name[1] != '-')
		return command_flags(argc, argv);
	return command_unknown(name);
}

/* "sep help pax hold" is "sep pax hold --help". */
static int command_help(int argc, char **argv)
{
	static char option[] = "--help";
	CLEANUP_FREE char **words = NULL;

	if (argc == 1 || is_help_option(argv[1])) {
		overview_print(stdout);
		return STATUS_OK;
	}
	if (argc > 2 && strcmp(argv[1], "pax") != 0)
		argc = 2;
	words = xcalloc((size_t)argc + 1, sizeof(*words));
	memcpy(words, argv + 1, (size_t)(argc - 1) * sizeof(*words));
	words[argc - 1] = option;
	return command_run(argc, words);
}

static int command_version(int argc, char **argv)
{
	if (argc > 1 && !is_help_option(argv[1]))
		return error_report(
			error_usage("version did not expect the argument '%s'", argv[1]));
	puts(argc > 1 ? "Usage: sep version" : "sep " SEP_VERSION);
	return STATUS_OK;
}

static struct error *output_flush(void)
{
	if (fflush(stdout))
		return error_system(errno, "cannot write to standard output");
	return ferror(stdout) ? error_create("cannot write to standard output") : NULL;
}

int main(int argc, char **argv)
{
	int status;

	if (argc > 0 && !strcmp(basename(argv[0]), "emon")) {
		status = command_emon(argc, argv);
	} else if (argc > 1) {
		status = command_run(argc - 1, argv + 1);
	} else {
		overview_print(stderr);
		status = STATUS_USAGE;
	}
	return error_report(output_flush()) ? STATUS_FAILED : status;
}
