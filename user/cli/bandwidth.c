// SPDX-License-Identifier: MIT
/* sep bandwidth: the machine's memory traffic, as it happens. */
#include <string.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "count/run.h"
#include "output/bandwidth_live.h"
#include "output/destination.h"

enum {
	OPTION_BACKEND = OPTION_LONG_ONLY,
};

static const char *const format_words[] = {
	[BANDWIDTH_TEXT] = "text",
	[BANDWIDTH_CSV] = "csv",
	[BANDWIDTH_JSON] = "json",
	NULL,
};
static const char *const by_words[] = { "socket", "channel", NULL };

struct job {
	struct run_plan plan;
	int by, format;
	const char *output;
	struct memory memory;
	struct destination destination;
	struct bandwidth_live live;
};

static struct error *option_apply(void *context, int key, const char *value)
{
	struct job *job = context;

	switch (key) {
	case 'I':
		return options_parse_interval(value, &job->plan.interval_ns);
	case 'd':
		return options_parse_duration(value, &job->plan.duration_ns);
	case 'b':
		return options_choose("--by", value, by_words, &job->by);
	case 'f':
		return options_choose("--format", value, format_words, &job->format);
	case OPTION_BACKEND:
		return options_choose_backend(value, &job->plan.backend);
	default:
		job->output = strcmp(value, "-") != 0 ? value : NULL;
		return value[0] ? NULL : error_usage("-o needs the name of a file");
	}
}

static const struct option_spec options[] = {
	{ 'I', "interval", "MS", "Print the rates this often (default 1000)" },
	{ 'd', "duration", "SECONDS", "Stop after this long, and end COMMAND with SIGTERM" },
	{ 'b', "by", "KEY", "socket (the default) or channel" },
	{ 'f', "format", "FORMAT", "text (the default), csv or json" },
	{ 'o', "output", "FILE", "Write to FILE instead of standard output" },
	{ OPTION_BACKEND, "backend", "NAME", "auto (the default), driver or perf" },
	{ 0 },
};

static const struct command_spec command = {
	.name = "bandwidth",
	.usage = "[OPTIONS] [[--] COMMAND [ARGUMENT...]]",
	.about = "Shows the whole machine's memory bandwidth in MB/s (10^6 bytes), until COMMAND\n"
		 "ends, -d runs out, or Ctrl-C, and then its average and peak.",
	.notes = "The exit status is that of COMMAND. To see which code ran meanwhile, use\n"
		 "'sep record --bandwidth' and 'sep report --bandwidth'.",
	.options = options,
	.runs_command = true,
	.apply = option_apply,
};

static struct error *on_begin(void *context, const struct counting *counting)
{
	struct job *job = context;
	struct error *error = destination_open_live(&job->destination, job->output);

	if (error)
		return error;
	job->live = (struct bandwidth_live){
		.out = job->destination.out,
		.format = (enum bandwidth_format)job->format,
		.by_channel = job->by,
		.interval_ns = job->plan.interval_ns,
		.memory = &job->memory,
	};
	bandwidth_live_begin(&job->live, counting);
	return destination_flush(&job->destination);
}

static struct error *on_interval(void *context, const struct counting *counting, bool is_last)
{
	struct job *job = context;

	bandwidth_live_interval(&job->live, counting, is_last);
	return destination_flush(&job->destination);
}

static struct error *on_end(void *context, const struct counting *counting)
{
	struct job *job = context;

	bandwidth_live_end(&job->live, counting);
	return destination_close(&job->destination);
}

int command_bandwidth(int argc, char **argv)
{
	struct job job = { .plan = { .system_wide = true, .interval_ns = NS_PER_S } };
	struct run_observer observer = { &job, on_begin, on_interval, on_end };
	struct operands operands;
	struct error *error = options_parse(&command, argc, argv, &job, &operands);
	int status;

	if (error || operands.helped)
		return error_report(error);
	job.plan.command = operands.count ? operands.words : NULL;
	job.plan.keep_stdout = !job.output && job.format != BANDWIDTH_TEXT;
	error = memory_open(&job.memory, &job.plan.events);
	status = error ? error_report(error) : run_count(&job.plan, &observer);
	destination_abandon(&job.destination);
	bandwidth_live_free(&job.live);
	memory_free(&job.memory);
	run_plan_free(&job.plan);
	return status;
}
