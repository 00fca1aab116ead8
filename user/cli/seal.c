// SPDX-License-Identifier: MIT
/* sep seal: finishes a trace's stacks, and adds the names and lines that can be found now. */
#include <signal.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "seal/sealing.h"
#include "trace/splice.h"
#include "unwind/recover.h"
#include "util/text.h"

#define COUNTED(count, one, several) text_count(count).text, plural(count, one, several)

struct settings {
	VEC(const char *) places;
};

static void settings_free(struct settings *settings)
{
	vec_free(&settings->places);
}

static struct error *option_apply(void *context, int key, const char *value)
{
	struct settings *settings = context;

	(void)key;
	vec_push(&settings->places, value);
	return NULL;
}

static const struct option_spec options[] = {
	{ OPTION_LONG_ONLY, "debug-dir", "PATH",
	  "Also look in this folder, or at this file, for debug files\n"
	  "and copies of the programs. May be repeated" },
	{ 0 },
};

static const struct command_spec command = {
	.name = "seal",
	.usage = "[OPTIONS] [FILE]",
	.about =
		"Finish the names and stacks of a trace whose collector was killed, and add names\n"
		"and lines from debug files. FILE is sep.tb unless given.",
	.notes =
		"Only files of the very build that was recorded are used. They are looked for at\n"
		"their recorded paths, under /usr/lib/debug, and at DEBUGINFOD_URLS if that is set.\n\n"
		"Exit status: 0 fine, 1 failed, 2 wrong usage, 3 sealed, but the trace is damaged.",
	.options = options,
	.max_operands = 1,
	.apply = option_apply,
};

static char *code_label(const struct sealed_code *code)
{
	return text_printable(*code->module->path ? code->module->path : "[unknown]");
}

static void additions_print(const struct sealing *sealing, const char *name)
{
	bool any = sealing->new_stacks;

	vec_for_each(code, &sealing->codes)
		any |= code->new_functions || code->new_lines || code->new_data_symbols;
	printf(any ? "Added to %s:\n" : "Found nothing to add to %s.\n", name);
	if (sealing->new_stacks)
		printf("  the rest of %s %s\n", COUNTED(sealing->new_stacks, "stack", "stacks"));
	vec_for_each(code, &sealing->codes) {
		CLEANUP_FREE char *label = code_label(code);

		if (code->new_functions || code->new_lines)
			printf("  %s: %s %s, and the lines of %s %s\n", label,
			       COUNTED(code->new_functions, "function", "functions"),
			       COUNTED(code->new_lines, "address", "addresses"));
		if (code->new_data_symbols)
			printf("  %s: %s %s of data\n", label,
			       COUNTED(code->new_data_symbols, "symbol", "symbols"));
	}
}

static void unnamed_print(const struct sealing *sealing)
{
	const char *heading = "Still without names:\n";

	vec_for_each(code, &sealing->codes) {
		if (!code->unnamed_addresses)
			continue;

		CLEANUP_FREE char *label = code_label(code);
		CLEANUP_FREE char *why = text_printable(code->why_unnamed);

		printf("%s  %s: %s %s with %s %s: %s\n", heading, label,
		       COUNTED(code->unnamed_addresses, "address", "addresses"),
		       COUNTED(code->unnamed_samples, "sample", "samples"), why);
		heading = "";
	}
	if (sealing->fileless_samples)
		printf("Left as recorded: %s %s in code made at run time, or in no known mapping.\n",
		       COUNTED(sealing->fileless_samples, "sample", "samples"));
}

static void lineless_print(const struct sealing *sealing)
{
	vec_for_each(code, &sealing->codes) {
		if (!code->why_no_lines)
			continue;

		CLEANUP_FREE char *label = code_label(code);
		CLEANUP_FREE char *why = text_printable(code->why_no_lines);

		printf("No lines for %s: %s.\n", label, why);
	}
}

static void outcome_print(const struct sealing *sealing, const struct splice *splice)
{
	CLEANUP_FREE char *name = text_printable(splice->name);
	uint64_t pending = sealing->survey->pending.count;

	additions_print(sealing, name);
	unnamed_print(sealing);
	lineless_print(sealing);
	if (pending > sealing->new_stacks)
		printf("Still unfinished: %s %s, for which %s.spool gave no copy.\n",
		       COUNTED(pending - sealing->new_stacks, "stack", "stacks"), name);
	if (!splice->tally.ends)
		puts("The recording was cut short, and its reports go on saying so: what happened\n"
		     "after its last block is unknown.");
	if (splice->tally.harmed)
		puts("The trace is damaged. The damaged bytes are kept, and sep info says where.");
}

static int trace_seal(const char *name, const struct settings *settings)
{
	CLEANUP(splice_close) struct splice splice = SPLICE_CLOSED;
	CLEANUP(survey_free) struct survey survey = { 0 };
	CLEANUP(finder_free) struct finder finder = { 0 };
	CLEANUP(sealing_free) struct sealing sealing = { .survey = &survey, .finder = &finder };
	struct trace_visitor visitor = survey_visitor(&survey);
	struct error *error = splice_open(&splice, name, &visitor);
	int status;

	for (size_t i = 0; !error && i < settings->places.count; i++)
		error = finder_search(&finder, settings->places.items[i], &survey);
	if (error)
		return error_report(error);
	survey_finish(&survey);
	sealing.writer = splice.writer;
	/* Without the spool, the names are still worth having. */
	status = error_report(sealing_finish_stacks(&sealing, splice.path));
	sealing_add_names(&sealing);
	error = splice_commit(&splice);
	if (error)
		return error_report(error);
	if (!status)
		spool_remove(splice.path, survey.start_ns);
	outcome_print(&sealing, &splice);
	return !status && splice.tally.harmed ? STATUS_INCOMPLETE : status;
}

int command_seal(int argc, char **argv)
{
	CLEANUP(settings_free) struct settings settings = { 0 };
	struct operands operands;
	struct error *error = options_parse(&command, argc, argv, &settings, &operands);

	if (error || operands.helped)
		return error_report(error);
	if (operands.count && !strcmp(operands.words[0], "-"))
		return error_report(error_remedy(error_usage("standard input cannot be sealed"),
						 "Save the trace as a file, and name that."));
	/* A limit on the size of files is then an error like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	return trace_seal(operands.count ? operands.words[0] : "sep.tb", &settings);
}
