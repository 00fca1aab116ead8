// SPDX-License-Identifier: MIT
/* sep export: a trace in the format of another tool. */
#include <string.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/sample_input.h"
#include "export/formats.h"
#include "export/profgen.h"
#include "output/destination.h"
#include "output/overview_view.h"

enum {
	OPTION_TO = SAMPLE_OPTION_END,
	OPTION_WEIGHTS,
	OPTION_EVENT_NAMES
};
enum {
	TO_NOTHING = -1,
	TO_PERF,
	TO_PPROF,
	TO_SPEEDSCOPE,
	TO_FIREFOX,
	TO_PROFGEN
};

static const char *const format_words[] = { "perf",    "pprof",	  "speedscope",
					    "firefox", "profgen", NULL };

static const struct format {
	struct error *(*write)(const struct export_job *job);
	enum capture_detail detail;
} formats[] = {
	[TO_PERF] = { perf_export, CAPTURE_ADDRESSES },
	[TO_PPROF] = { pprof_export, CAPTURE_SUMS },
	[TO_SPEEDSCOPE] = { speedscope_export, CAPTURE_SAMPLES },
	[TO_FIREFOX] = { firefox_export, CAPTURE_SAMPLES },
};

struct settings {
	struct sample_input input;
	int to;
	const char *output; /* NULL for standard output */
	bool weights, event_names;
};

static struct error *option_apply(void *context, int key, const char *value)
{
	struct settings *settings = context;

	switch (key) {
	case OPTION_TO:
		return options_choose("--to", value, format_words, &settings->to);
	case 'o':
		settings->output = strcmp(value, "-") ? value : NULL;
		return NULL;
	case OPTION_WEIGHTS:
		settings->weights = true;
		return NULL;
	case OPTION_EVENT_NAMES:
		settings->event_names = true;
		return NULL;
	default:
		return sample_input_apply(&settings->input, key, value);
	}
}

static const struct option_spec options[] = {
	{ OPTION_TO, "to", "FORMAT",
	  "perf, pprof, speedscope, firefox,\nor profgen: branch records for llvm-profgen" },
	{ 'o', "output", "OUT",
	  "Write to OUT instead of standard output. perf needs it,\nand gets its names in the folder OUT" PERF_SYMBOLS_SUFFIX },
	{ OPTION_WEIGHTS, "weights", NULL,
	  "Have speedscope or Firefox count weights, not samples" },
	{ OPTION_EVENT_NAMES, "event-names", NULL,
	  "Begin each line for profgen with its event's name" },
	SAMPLE_INPUT_OPTIONS,
	{ 0 },
};

static const struct command_spec command = {
	.name = "export",
	.usage = "--to FORMAT -o OUT [OPTIONS] [FILE]",
	.about = "Convert a trace for another tool. FILE is sep.tb unless given.",
	.notes = "Exit status: 0 fine, 1 failed, 2 wrong usage, 3 incomplete or damaged trace.",
	.options = options,
	.max_operands = 1,
	.apply = option_apply,
};

static struct error *settings_check(const struct settings *settings)
{
	const char *output = settings->output;
	struct stat status;

	if (settings->to == TO_NOTHING)
		return error_remedy(error_usage("export needs --to"),
				    "Choose perf, pprof, speedscope, firefox or profgen.");
	if (settings->event_names && settings->to != TO_PROFGEN)
		return error_usage("--event-names is only for --to profgen");
	if (settings->to == TO_PROFGEN && (settings->weights || settings->input.selection.inlined))
		return error_remedy(error_usage("%s does not go with --to profgen",
						settings->weights ? "--weights" : "--inline"),
				    "That format has only addresses. Leave it out.");
	if (settings->weights && (settings->to == TO_PERF || settings->to == TO_PPROF))
		return error_remedy(error_usage("--weights does not go with --to %s",
						format_words[settings->to]),
				    "That format has both samples and weights. Leave it out.");
	if (settings->to == TO_PERF && settings->input.selection.inlined)
		return error_remedy(
			error_usage("--inline does not go with --to perf"),
			"perf finds inlined functions itself, in the binaries. Leave it out.");
	if (settings->to == TO_PERF &&
	    (!output || (!stat(output, &status) && !S_ISREG(status.st_mode))))
		return error_remedy(error_usage("--to perf needs -o with a plain file"),
				    "A folder of names goes beside it. Give -o perf.data.");
	if (!output && isatty(STDOUT_FILENO))
		return error_remedy(error_usage("an export is not for a terminal"),
				    "Give -o a file, or send it through a pipe.");
	return NULL;
}

static struct error *selection_settle(struct settings *settings, uint32_t event)
{
	struct sample_input *input = &settings->input;

	if (!sample_input_count(input, event) && input->event)
		return error_remedy(error_create("nothing of %s is left to export",
						 selection_event(&input->selection, event)->name),
				    "Choose another event, or leave a filter out.");
	if (!sample_input_count(input, event))
		return error_remedy(
			error_create("%s has no samples to export", input->study.input->name),
			"sep info shows what it holds.");
	if (settings->to == TO_FIREFOX) {
		input->selection.event = event;
		input->selection.keeps_waits = !event_is_wait(event);
	}
	return NULL;
}

static char *title_make(const struct sample_input *input)
{
	CLEANUP_FREE char *target = overview_describe_target(input->study.overview);
	CLEANUP_FREE char *filter = filter_describe(&input->study.filter, UINT32_MAX);

	return xasprintf("Profile of %s%s%s", target, *filter ? ", filtered by " : "", filter);
}

static struct error *export_write(struct settings *settings, uint32_t event)
{
	struct sample_input *input = &settings->input;
	const struct format *format = &formats[settings->to];
	CLEANUP(capture_free)
	struct capture capture = { &input->selection, .detail = format->detail };
	CLEANUP(destination_abandon) struct destination destination = { 0 };
	CLEANUP(warnings_free) struct warnings warnings = { 0 };
	CLEANUP_FREE char *title = title_make(input);
	struct trace_visitor visitor = capture_visitor(&capture);
	struct error *error = sample_input_read(input, &visitor, true);

	if (!error)
		error = destination_open(&destination, settings->output, input->study.input->fd);
	if (error)
		return error;
	warnings_of_health(&warnings, input->study.overview);
	error = format->write(&(struct export_job){ destination.out, destination.path, &capture,
						    &warnings, title, event, settings->weights });
	return error ?: destination_flush(&destination) ?: destination_close(&destination);
}

static struct error *profgen_write(struct settings *settings)
{
	struct sample_input *input = &settings->input;
	const struct trace_input *trace = input->study.input;
	CLEANUP(profgen_free)
	struct profgen profgen = { .selection = &input->selection,
				   .with_events = settings->event_names };
	CLEANUP(destination_abandon) struct destination destination = { 0 };
	struct trace_visitor visitor = profgen_surveyor(&profgen);
	struct error *error =
		sample_input_read(input, &visitor, true) ?: profgen_check(&profgen, trace->name);

	if (!error)
		error = destination_open(&destination, settings->output, trace->fd);
	if (error)
		return error;
	profgen.out = destination.out;
	profgen_begin(&profgen);
	visitor = profgen_visitor(&profgen);
	error = sample_input_read(input, &visitor, true);
	return error ?: destination_flush(&destination) ?: destination_close(&destination);
}

/* What the trace has and the export lacks, and how perf gets its names. */
static void export_explain(const struct settings *settings, uint32_t event)
{
	const struct sample_input *input = &settings->input;
	const struct selection *selection = &input->selection;
	bool has_others = false;

	for (uint32_t i = 0; i < input->study.overview->nr_events; i++)
		has_others |= i != event && sample_input_count(input, i);
	if (settings->to == TO_FIREFOX && !input->event && has_others)
		notice("These are the samples of %s. --event chooses another.",
		       selection_event(selection, event)->name);
	if (input->event && !event_is_wait(event) && !selection->keeps_waits &&
	    (input->passed_waits[0] || input->passed_waits[1]))
		notice("The trace's waits are left out, since --event chose %s.",
		       selection_event(selection, event)->name);
	if (input->study.overview->nr_moments && settings->to != TO_FIREFOX)
		notice("The trace's marks, pauses and suspends are left out. --to firefox has them.");
	if (input->study.overview->has_bandwidth)
		notice("The trace's memory bandwidth is left out. sep report --bandwidth shows it.");
	if (overview_has_event(input->study.overview, TRACE_EVENT_ACCESSES))
		notice("The trace's memory accesses are left out. sep dump has them.");
	if (overview_has_event(input->study.overview, TRACE_EVENT_BRANCHES))
		notice("The trace's branch records are left out. --to profgen has them.");
	if (settings->to == TO_PERF)
		notice("For all the trace's names, read it with: perf report -i %s --symfs %s" PERF_SYMBOLS_SUFFIX,
		       settings->output, settings->output);
}

static void settings_free(struct settings *settings)
{
	study_free(&settings->input.study);
}

int command_export(int argc, char **argv)
{
	CLEANUP(settings_free)
	struct settings settings = { .to = TO_NOTHING };
	struct operands operands;
	struct error *error = options_parse(&command, argc, argv, &settings, &operands);
	uint32_t event;
	int status;

	if (error || operands.helped)
		return error_report(error);
	error = settings_check(&settings) ?: sample_input_open(&settings.input, &operands);
	if (error)
		return error_report(error);
	if (settings.to == TO_PROFGEN) {
		error = profgen_write(&settings);
		return error ? error_report(error) : sample_input_finish(&settings.input);
	}
	event = sample_input_main_event(&settings.input);
	error = selection_settle(&settings, event) ?: export_write(&settings, event);
	if (error)
		return error_report(error);
	status = sample_input_finish(&settings.input);
	export_explain(&settings, event);
	return status;
}
