// SPDX-License-Identifier: MIT
/* sep info: a trace's machine, events and health. */
#include "cli/commands.h"
#include "cli/trace_input.h"
#include "output/destination.h"
#include "output/overview_view.h"

static const char *const format_words[] = { "text", "json", NULL };
static void (*const format_printers[])(FILE *, const struct overview *, const struct warnings *) = {
	overview_print_text,
	overview_print_json,
};

struct settings {
	int format;
	const char *output;
};

static struct error *option_apply(void *context, int key, const char *value)
{
	struct settings *settings = context;

	if (key == 'f')
		return options_choose("--format", value, format_words, &settings->format);
	settings->output = value;
	return NULL;
}

static const struct option_spec options[] = {
	{ 'f', "format", "FORMAT", "text (the default) or json" },
	{ 'o', "output", "FILE", "Write to FILE instead of standard output" },
	{ 0 },
};

static const struct command_spec command = {
	.name = "info",
	.usage = "[OPTIONS] [FILE]",
	.about = "Show a trace's machine, events and health. FILE is sep.tb unless given.",
	.notes = "Exit status: 0 fine, 1 failed, 2 wrong usage, 3 incomplete or damaged trace.",
	.options = options,
	.max_operands = 1,
	.apply = option_apply,
};

int command_info(int argc, char **argv)
{
	CLEANUP(trace_input_close) struct trace_input input = { .fd = -1 };
	CLEANUP(warnings_free) struct warnings warnings = { 0 };
	CLEANUP(overview_free) struct overview overview = { 0 };
	struct trace_visitor visitor = overview_visitor(&overview);
	struct settings settings = { 0 };
	struct destination destination;
	struct operands operands;
	struct error *error = options_parse(&command, argc, argv, &settings, &operands);

	if (error || operands.helped)
		return error_report(error);
	error = trace_input_open(&input, &operands);
	if (!error)
		error = trace_input_read(&input, &visitor, 1, &overview.extent);
	if (!error)
		error = destination_open(&destination, settings.output, input.fd);
	if (error)
		return error_report(error);

	overview_finish(&overview);
	warnings_of_health(&warnings, &overview);
	warnings_of_stacks(&warnings, &overview, &overview.stacks);
	warnings_of_bandwidth(&warnings, &overview);
	format_printers[settings.format](destination.out, &overview, &warnings);
	error = destination_close(&destination);
	return error ? error_report(error) :
		       trace_input_status(&input, &overview, !destination.path);
}
