// SPDX-License-Identifier: MIT
/* sep dump: every sample of a trace, as text or JSON lines. */
#include "export/dump.h"
#include "cli/commands.h"
#include "cli/sample_input.h"
#include "output/destination.h"

static const char *const format_words[] = { "text", "json", NULL };

struct settings {
	struct sample_input input;
	int as_json;
	const char *output;
};

static struct error *option_apply(void *context, int key, const char *value)
{
	struct settings *settings = context;

	switch (key) {
	case 'f':
		return options_choose("--format", value, format_words, &settings->as_json);
	case 'o':
		settings->output = value;
		return NULL;
	default:
		return sample_input_apply(&settings->input, key, value);
	}
}

static const struct option_spec options[] = {
	{ 'f', "format", "FORMAT", "text (the default), or json: an object on each line" },
	{ 'o', "output", "FILE", "Write to FILE instead of standard output" },
	SAMPLE_INPUT_OPTIONS,
	{ 0 },
};

static const struct command_spec command = {
	.name = "dump",
	.usage = "[OPTIONS] [FILE]",
	.about = "Print every sample and wait of a trace. FILE is sep.tb unless given.",
	.notes =
		"A line of text: SECONDS [CPU] PID/TID THREAD EVENT WEIGHT ADDRESS FUNCTION (MODULE)\n"
		"Exit status: 0 fine, 1 failed, 2 wrong usage, 3 incomplete or damaged trace.",
	.options = options,
	.max_operands = 1,
	.apply = option_apply,
};

static struct error *dump_write(struct settings *settings)
{
	struct sample_input *input = &settings->input;
	CLEANUP(destination_abandon) struct destination destination = { 0 };
	struct error *error =
		destination_open(&destination, settings->output, input->study.input->fd);
	CLEANUP(dump_free)
	struct dump dump = { &input->selection, destination.out, .as_json = settings->as_json };
	struct trace_visitor visitor = dump_visitor(&dump);

	if (!error)
		error = sample_input_read(input, &visitor, destination.temporary != NULL);
	return error ?: destination_flush(&destination) ?: destination_close(&destination);
}

static void settings_free(struct settings *settings)
{
	study_free(&settings->input.study);
}

int command_dump(int argc, char **argv)
{
	CLEANUP(settings_free) struct settings settings = { 0 };
	struct operands operands;
	struct error *error = options_parse(&command, argc, argv, &settings, &operands);

	if (error || operands.helped)
		return error_report(error);
	error = sample_input_open(&settings.input, &operands) ?: dump_write(&settings);
	return error ? error_report(error) : sample_input_finish(&settings.input);
}
