// SPDX-License-Identifier: MIT
/* sep stat: reads the options into a plan, and prints what it counts. */
#include <string.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "count/overview.h"
#include "count/units.h"
#include "output/destination.h"
#include "output/stat_view.h"
#include "util/parse.h"

enum {
	OPTION_BACKEND = OPTION_LONG_ONLY,
	OPTION_EVENT_FILE,
	OPTION_INTERVAL_COUNT,
};

struct settings {
	struct run_plan plan;
	/* Read after every --event-file, wherever that stands. */
	VEC(const char *) event_texts, metric_texts;
	size_t named_count; /* the events of -e */
	struct metric_list metrics;
	struct cpu_model cpu;
	int by, format;
	const char *output;
};

struct printing {
	struct settings *settings;
	struct destination destination;
	struct tally tally;
	struct stat_view view;
};

static const struct option_spec stat_options[] = {
	{ 'a', "all-cpus", NULL, "count the whole machine (the default without COMMAND)" },
	{ 'p', "pid", "PID[,PID]", "count these processes and their new children" },
	{ 'C', "cpu", "CPUS", "count only these CPUs, such as 0-3,8" },
	{ 'e', "event", "EVENTS", "core and uncore events; see 'sep list'" },
	{ 'M', "metrics", "METRICS",
	  "ipc, cache, branch, topdown, vector, frequency,\nbandwidth, upi or power" },
	{ 'I', "interval-print", "MS", "also print the counts of every MS milliseconds" },
	{ OPTION_INTERVAL_COUNT, "interval-count", "N", "stop after this many intervals" },
	{ 'D', "delay", "SECONDS", "begin to count after this long; -d counts from then" },
	{ 'd', "duration", "SECONDS", "stop after this long, and end COMMAND with SIGTERM" },
	{ 'b', "by", "KEY", "machine (the default), socket, core, cpu or core-type" },
	{ 'f', "format", "FORMAT", "text (the default), csv, json or emon" },
	{ 'o', "output", "FILE", "write the counts here (- is standard output)" },
	{ OPTION_BACKEND, "backend", "NAME", "auto (the default), driver or perf" },
	{ OPTION_EVENT_FILE, "event-file", "FILE", "more event names: perfmon or pmu-events JSON" },
	{ 0 },
};

static struct error *stat_apply(void *context, int key, const char *value)
{
	struct settings *settings = context;
	struct run_plan *plan = &settings->plan;

	switch (key) {
	case 'a':
		plan->system_wide = true;
		return NULL;
	case 'p':
		return targets_parse(&plan->targets, value);
	case 'C':
		return cpus_parse_online(value, &plan->cpus);
	case 'e':
		vec_push(&settings->event_texts, value);
		return NULL;
	case 'M':
		vec_push(&settings->metric_texts, value);
		return NULL;
	case 'I':
		return options_parse_interval(value, &plan->interval_ns);
	case OPTION_INTERVAL_COUNT:
		return parse_count("--interval-count", value, 1, INT64_MAX, &plan->interval_count);
	case 'D':
		return options_parse_delay(value, &plan->delay_ns);
	case 'd':
		return options_parse_duration(value, &plan->duration_ns);
	case 'b':
		return options_choose("--by", value, stat_by_words, &settings->by);
	case 'f':
		return options_choose("--format", value, stat_format_words, &settings->format);
	case 'o':
		settings->output = value;
		return value[0] ? NULL : error_usage("-o needs the name of a file");
	case OPTION_BACKEND:
		return options_choose_backend(value, &plan->backend);
	default:
		return event_file_load(value);
	}
}

static const struct command_spec stat_command = {
	.name = "stat",
	.usage = "[OPTIONS] [[--] COMMAND [ARGUMENT...]]",
	.about =
		"Counts events of COMMAND and its children, some processes or the whole machine,\n"
		"until COMMAND or the processes end, -d runs out, or Ctrl-C. Without -e and -M it\n"
		"gives an overview, and names the preset of 'sep record' to try next. The uncore is\n"
		"always machine-wide.",
	.notes =
		"The counts go to standard output, and the output of COMMAND then to standard\n"
		"error. Only text gives way to COMMAND, and goes to standard error as perf's does.\n"
		"The exit status is that of COMMAND.",
	.options = stat_options,
	.runs_command = true,
	.apply = stat_apply,
};

static bool is_overview(const struct settings *settings)
{
	return !settings->event_texts.count && !settings->metric_texts.count;
}

static struct error *events_choose(struct settings *settings)
{
	struct event_list *events = &settings->plan.events;
	struct error *error = NULL;

	settings->cpu = cpu_model_detect();
	cpu_model_narrow(&settings->cpu, &settings->plan.cpus);
	if (is_overview(settings))
		return overview_choose(events, &settings->metrics, settings->plan.system_wide,
				       &settings->cpu);
	vec_for_each(text, &settings->event_texts)
		error = error ?: event_list_parse_for(events, *text, &settings->cpu);
	error = error ?: event_list_join_slots(events, &settings->cpu);
	settings->named_count = events->count;
	vec_for_each(text, &settings->metric_texts)
		error = error ?:
				metric_list_parse_for(&settings->metrics, events, *text,
						      &settings->cpu);
	vec_for_each(event, events)
		if (!error && (event->period || event->frequency_hz))
			error = error_remedy(
				error_usage(
					"%s has a period or a frequency, and stat takes no samples",
					event->name),
				"Leave it out, or use 'sep record'.");
	return error;
}

static bool output_is_stderr(const struct settings *settings)
{
	return !settings->output && settings->format == STAT_TEXT && settings->plan.command;
}

static struct error *settings_complete(struct settings *settings)
{
	struct run_plan *plan = &settings->plan;
	struct error *error = options_settle_scope(&plan->system_wide, &plan->targets, &plan->cpus,
						   plan->command);

	if (error)
		return error;
	if (plan->interval_count && !plan->interval_ns)
		return error_remedy(error_usage("--interval-count needs an interval"),
				    "Give one with -I.");
	if (settings->format == STAT_EMON &&
	    (settings->metric_texts.count || settings->by || !settings->event_texts.count))
		return error_remedy(
			error_usage(
				"the format emon has a row for each event of -e, and a column for each CPU"),
			"Give -e, and leave out -M and --by.");
	plan->needs_cpus = settings->by != TALLY_BY_MACHINE || settings->format == STAT_EMON;
	plan->keep_stdout =
		settings->output ? !strcmp(settings->output, "-") : !output_is_stderr(settings);
	return events_choose(settings);
}

/* A clock that only serves as a metric's divisor is no answer to -M. */
static struct error *support_check(struct printing *printing, const struct counting *counting)
{
	const struct error *why = counting->why_lacking;

	if (!why || printing->settings->event_texts.count ||
	    !printing->settings->metric_texts.count)
		return NULL;
	tally_total(&printing->tally, counting);
	vec_for_each(figure, &printing->tally.figures)
		if (figure->metric && figure->status != FIGURE_NOT_SUPPORTED)
			return NULL;
	return error_remedy(error_create("%s", why->cause), "%s", why->remedy ?: "See 'sep list'.");
}

static struct error *printing_begin(void *context, const struct counting *counting)
{
	struct printing *printing = context;
	struct settings *settings = printing->settings;
	struct destination *destination = &printing->destination;
	CLEANUP_FREE char *missing = units_describe_missing(counting);
	struct error *error;

	vec_for_each(event, &settings->plan.events)
		if (counting->user_only && event->unit == SEP_UNIT_CORE &&
		    event->kind == EVENT_HARDWARE && !event->modes_given)
			event_use_user_mode(event);
	printing->tally = (struct tally){
		.events = &settings->plan.events,
		.named_count = settings->named_count,
		.metrics = &settings->metrics,
		.by = (enum tally_by)settings->by,
		.of_processes = !settings->plan.system_wide,
	};
	tally_prepare(&printing->tally, counting);
	error = support_check(printing, counting);
	if (!error)
		error = settings->plan.interval_ns ?
				destination_open_live(destination, settings->output) :
				destination_open(destination, settings->output, -1);
	if (error)
		return error;
	if (missing)
		notice("left out: %s.", missing);
	if (output_is_stderr(settings))
		destination->out = stderr;
	printing->view = (struct stat_view){
		.out = destination->out,
		.format = (enum stat_format)settings->format,
		.plan = &settings->plan,
		.tally = &printing->tally,
		.overview_cpu = is_overview(settings) ? &settings->cpu : NULL,
	};
	stat_view_prepare(&printing->view);
	return NULL;
}

static struct error *printing_interval(void *context, const struct counting *counting, bool is_last)
{
	struct printing *printing = context;

	stat_print_interval(&printing->view, counting, is_last);
	return destination_flush(&printing->destination);
}

static struct error *printing_end(void *context, const struct counting *counting)
{
	struct printing *printing = context;

	stat_print_totals(&printing->view, counting);
	return destination_flush(&printing->destination) ?:
							   destination_close(&printing->destination);
}

static int stat_run(struct settings *settings)
{
	struct printing printing = { .settings = settings };
	struct run_observer observer = { &printing, printing_begin, printing_interval,
					 printing_end };
	int status;

	/* Whole lines, so that the command's own do not land inside them. */
	setvbuf(stderr, NULL, _IOLBF, 0);
	status = run_count(&settings->plan, &observer);
	destination_abandon(&printing.destination);
	stat_view_free(&printing.view);
	tally_free(&printing.tally);
	return status;
}

int command_stat(int argc, char **argv)
{
	return command_stat_for(CONTROL_BY_RECORD, argc, argv);
}

int command_stat_for(enum control_origin origin, int argc, char **argv)
{
	struct settings settings = { .plan.origin = origin };
	struct operands operands = { 0 };
	struct error *error = options_parse(&stat_command, argc, argv, &settings, &operands);
	int status = STATUS_OK;

	if (!error && !operands.helped) {
		settings.plan.command = operands.count ? operands.words : NULL;
		error = settings_complete(&settings);
		if (!error)
			status = stat_run(&settings);
	}
	metric_list_free(&settings.metrics);
	run_plan_free(&settings.plan);
	vec_free(&settings.event_texts);
	vec_free(&settings.metric_texts);
	return error ? error_report(error) : status;
}
