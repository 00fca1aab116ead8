// SPDX-License-Identifier: MIT
/* sep annotate: a function's source and instructions, with their samples. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "annotate/view.h"
#include "cli/commands.h"
#include "cli/study.h"
#include "output/destination.h"
#include "trace/reader.h"
#include "util/parse.h"

#define DEFAULT_CONTEXT 5

enum {
	OPTION_CONTEXT = OPTION_LONG_ONLY,
	OPTION_SYNTAX,
	OPTION_DEBUG_DIR,
	OPTION_SOURCE_DIR,
};

enum {
	BY_BOTH,
	BY_LINE,
	BY_INSTRUCTION
};

static const char *const by_words[] = { "both", "line", "instruction", NULL };
static const char *const syntax_words[] = { "att", "intel", NULL };
static const char *const format_words[] = { "text", "csv", "json", NULL };

static const struct format {
	void (*print)(FILE *out, const struct annotation_view *view);
	bool gives_notices; /* its warnings go to standard error */
} formats[] = {
	{ annotation_print_text, false },
	{ annotation_print_csv, true },
	{ annotation_print_json, false },
};

struct annotate {
	int by, format, intel_syntax;
	const char *event, *output;
	VEC(const char *) debug_places, source_folders;
	struct study study;
	struct survey survey;
	struct finder finder;
	struct focus focus;
	struct annotation annotation;
	struct annotation_view view;
};

static struct error *context_parse(const char *text, uint32_t *context)
{
	uint64_t rows = CONTEXT_ALL;
	struct error *error = NULL;

	if (strcasecmp(text, "all") != 0)
		error = parse_count("--context", text, 0, CONTEXT_ALL, &rows);
	*context = (uint32_t)rows;
	return error;
}

static struct error *folder_check(const char *path)
{
	struct stat status;
	int number = stat(path, &status) ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;

	if (!number)
		return NULL;
	return error_remedy(error_system(number, "cannot search %s", path),
			    "Give --source-dir a folder that you may read.");
}

static struct error *option_apply(void *context, int key, const char *value)
{
	struct annotate *annotate = context;

	switch (key) {
	case 'b':
		return options_choose("--by", value, by_words, &annotate->by);
	case 'f':
		return options_choose("--format", value, format_words, &annotate->format);
	case OPTION_SYNTAX:
		return options_choose("--syntax", value, syntax_words, &annotate->intel_syntax);
	case OPTION_CONTEXT:
		return context_parse(value, &annotate->view.context);
	case OPTION_DEBUG_DIR:
		vec_push(&annotate->debug_places, value);
		return NULL;
	case OPTION_SOURCE_DIR:
		vec_push(&annotate->source_folders, value);
		return folder_check(value);
	case 'e':
		annotate->event = value;
		return NULL;
	case 'o':
		annotate->output = value;
		return NULL;
	default:
		return filter_option_apply(&annotate->study.filter, key, value);
	}
}

static const struct option_spec options[] = {
	{ 'b', "by", "KEY", "line, instruction, or both (the default)" },
	{ OPTION_CONTEXT, "context", "ROWS",
	  "Rows of text around those with samples, or 'all' (default 5)" },
	{ OPTION_SYNTAX, "syntax", "NAME", "att (the default) or intel" },
	{ OPTION_DEBUG_DIR, "debug-dir", "PATH",
	  "Also look in this folder, or at this file, for copies\n"
	  "of the program and debug files. May be repeated" },
	{ OPTION_SOURCE_DIR, "source-dir", "PATH",
	  "Look for source files in this folder first. May be repeated" },
	{ 'e', "event", "EVENT", "Show this event (default: the first with samples there)" },
	FILTER_OPTIONS,
	{ 'f', "format", "FORMAT", "text (the default), csv or json" },
	{ 'o', "output", "FILE", "Write to FILE instead of standard output" },
	{ 0 },
};

static const struct command_spec command = {
	.name = "annotate",
	.usage = "[OPTIONS] FUNCTION [FILE]",
	.about = "Show a function's source lines and instructions, with the samples of each.\n"
		 "FILE is sep.tb unless given.",
	.notes = "Only a binary of the very build that was recorded is used.\n\n"
		 "Exit status: 0 fine, 1 failed, 2 wrong usage, 3 incomplete or damaged trace.",
	.options = options,
	.max_operands = 2,
	.apply = option_apply,
};

static struct error *operands_check(const struct operands *operands)
{
	if (!operands->count || !*operands->words[0])
		return error_remedy(error_usage("annotate needs a function's name"),
				    "sep report lists them.");
	if (trace_file_exists(operands->words[0]) &&
	    (operands->count == 1 || !trace_file_exists(operands->words[1])))
		return error_remedy(
			error_usage("%s is a trace, not a function", operands->words[0]),
			"The function comes first: sep annotate FUNCTION %s", operands->words[0]);
	return NULL;
}

/* The first event of which the function has samples, or else calls. */
static uint32_t event_first(const struct annotation *annotation)
{
	uint32_t own = UINT32_MAX, any = annotation->row->key.event;

	vec_for_each(form, &annotation->forms) {
		if (form->self.samples)
			own = MIN(own, form->key.event);
		any = MIN(any, form->key.event);
	}
	return own == UINT32_MAX ? any : own;
}

static struct error *function_choose(struct annotate *annotate, const char *wanted)
{
	static const char unknown[] = "no stack";
	struct annotation *annotation = &annotate->annotation;
	struct study *study = &annotate->study;
	struct error *error = NULL;

	if (annotate->event)
		error = event_option_find(study->overview, EVENTS_SAMPLED, study->input->name,
					  annotate->event, &annotation->event);
	if (error)
		return error;
	if (annotate->event)
		profile_keep_event(&study->profile, annotation->event);
	error = focus_choose(&annotate->focus, &study->profile, wanted);
	if (error && !strncmp(error->cause, unknown, strlen(unknown))) {
		CLEANUP_FREE char *cause = error->cause;

		error->cause = xasprintf("no sample%s", cause + strlen(unknown));
	}
	if (error)
		return error;
	annotation->profile = &study->profile;
	annotation->focus = &annotate->focus;
	annotation_begin(annotation);
	if (annotate->event)
		return NULL;
	annotation->event = event_first(annotation);
	if (study->overview->nr_events > 1)
		notice("These are the samples of %s. --event chooses another.",
		       study->overview->events[annotation->event].event.name);
	return NULL;
}

static struct error *samples_gather(struct annotate *annotate)
{
	struct annotation *annotation = &annotate->annotation;
	struct trace_visitor visitor = annotation_visitor(annotation);
	const struct study *study = &annotate->study;
	struct trace_extent extent;
	struct error *error = NULL;

	for (size_t i = 0; !error && i < annotate->debug_places.count; i++)
		error = finder_search(&annotate->finder, annotate->debug_places.items[i],
				      &annotate->survey);
	if (error)
		return error;
	warnings_of_health(&annotation->warnings, study->overview);
	vec_for_each(term, &study->filter.terms)
		if (!term->matched)
			warnings_add(&annotation->warnings, "unmatched", "",
				     "No sample matches --%s %s.", filter_words[term->kind],
				     term->text);
	warnings_of_stacks(&annotation->warnings, study->overview,
			   &study->profile.events[annotation->event].stacks);
	code_open(&annotation->code, annotation->row->key.module, &annotate->survey,
		  &annotate->finder, &annotation->warnings);
	error = trace_input_read(study->input, &visitor, 1, &extent);
	if (!error)
		annotation_finish(annotation);
	return error;
}

static struct error *annotate_prepare(struct annotate *annotate, const struct operands *operands)
{
	struct trace_visitor of_modules = survey_visitor(&annotate->survey);
	struct annotation *annotation = &annotate->annotation;
	struct annotation_view *view = &annotate->view;
	struct study *study = &annotate->study;
	struct error *error = operands_check(operands);

	study->profile.request = (struct profile_request){ .as_stacks = true, .inlined = true };
	if (!error)
		error = study_load(
			study, operands->words[1],
			&(struct trace_visitor){ of_modules.context, .module = of_modules.module },
			NULL);
	if (!error)
		error = study_check_filter(study);
	if (!error)
		error = function_choose(annotate, operands->words[0]);
	if (!error)
		error = samples_gather(annotate);
	if (error)
		return error;
	view->annotation = annotation;
	view->overview = study->overview;
	view->shows_lines = annotate->by != BY_INSTRUCTION;
	view->shows_instructions = annotate->by != BY_LINE || !annotation->files.count;
	/* The instructions also say which lines without samples are the function's. */
	error = annotation_disassemble(annotation, annotate->intel_syntax);
	vec_push(&annotate->source_folders, NULL);
	if (view->shows_lines)
		annotation_read_sources(annotation, annotate->source_folders.items,
					study->overview->session.start_unix_ns);
	return error;
}

static int annotate_print(const struct annotate *annotate)
{
	const struct format *format = &formats[annotate->format];
	const struct study *study = &annotate->study;
	struct destination destination;
	struct error *error = destination_open(&destination, annotate->output, study->input->fd);

	if (error)
		return error_report(error);
	format->print(destination.out, &annotate->view);
	error = destination_close(&destination);
	if (error)
		return error_report(error);
	return trace_input_status(study->input, study->overview,
				  !destination.path || format->gives_notices);
}

static void annotate_free(struct annotate *annotate)
{
	annotation_free(&annotate->annotation);
	focus_free(&annotate->focus);
	finder_free(&annotate->finder);
	survey_free(&annotate->survey);
	study_free(&annotate->study);
	vec_free(&annotate->source_folders);
	vec_free(&annotate->debug_places);
}

int command_annotate(int argc, char **argv)
{
	CLEANUP(annotate_free)
	struct annotate annotate = { .view.context = DEFAULT_CONTEXT };
	struct operands operands;
	struct error *error = options_parse(&command, argc, argv, &annotate, &operands);

	if (error || operands.helped)
		return error_report(error);
	error = annotate_prepare(&annotate, &operands);
	return error ? error_report(error) : annotate_print(&annotate);
}
