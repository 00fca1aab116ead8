// SPDX-License-Identifier: MIT
/* sep top: reads the options into a plan, and checks that they agree. */
#include <string.h>

#include "cli/commands.h"
#include "cli/sampling_options.h"
#include "top/live.h"
#include "util/parse.h"

#define DEFAULT_FREQUENCY_HZ 1000
#define INTERVAL_MIN_NS (100 * NS_PER_MS)
/* An interval's samples are in memory. */
#define INTERVAL_MAX_NS (60 * NS_PER_S)

enum {
	OPTION_FRAMES = SAMPLING_OPTION_END,
	OPTION_PLAIN,
	OPTION_BANDWIDTH,
	OPTION_NO_BANDWIDTH,
};

struct settings {
	struct top_plan plan;
	struct sampling_options sampling;
};

static struct error *by_parse(const char *text, enum profile_by *by)
{
	static const char *const words[] = { "function",  "module", "process",	 "thread", "cpu",
					     "container", "cgroup", "core-type", NULL };
	int index = 0;
	struct error *error = options_choose("--by", text, words, &index);

	for (*by = 0; strcmp(profile_by_words[*by], words[index]) != 0;)
		(*by)++;
	return error;
}

static struct error *interval_parse(const char *text, uint64_t *interval_ns)
{
	struct error *error = options_parse_interval(text, interval_ns);

	if (error || (*interval_ns >= INTERVAL_MIN_NS && *interval_ns <= INTERVAL_MAX_NS))
		return error;
	return error_remedy(error_usage("-I cannot be '%s'", text),
			    "Give from 100ms to 60s. A bare number is milliseconds.");
}

static struct error *option_apply(void *context, int key, const char *value)
{
	struct settings *settings = context;
	struct recording_plan *plan = &settings->plan.recording;

	switch (key) {
	case 'b':
		return by_parse(value, &settings->plan.by);
	case 'I':
		return interval_parse(value, &settings->plan.interval_ns);
	case 'n':
		return options_parse_limit(value, &settings->plan.limit);
	case OPTION_FRAMES:
		return parse_count("--frames", value, 1, UINT64_MAX, &settings->plan.frames);
	case OPTION_PLAIN:
		settings->plan.is_plain = true;
		return NULL;
	case OPTION_BANDWIDTH:
	case OPTION_NO_BANDWIDTH:
		plan->bandwidth = key == OPTION_BANDWIDTH;
		settings->plan.no_bandwidth = !plan->bandwidth;
		return NULL;
	default:
		return sampling_options_apply(&settings->sampling, key, value);
	}
}

static const struct option_spec options[] = {
	{ 'a', "all-cpus", NULL, "Sample the whole machine (the default)" },
	{ 'p', "pid", "PID[,PID]", "Sample these processes and their new children" },
	{ SAMPLING_OPTION_CGROUP, "cgroup", "PATH", "Sample the tasks in and below this cgroup" },
	{ SAMPLING_OPTION_CONTAINER, "container", "ID", "Sample the container whose id begins so" },
	{ 'C', "cpu", "CPUS", "Sample only these CPUs, such as 0-3,8" },
	{ 'e', "event", "EVENTS", "What to sample (default cycles); see 'sep list'" },
	{ SAMPLING_OPTION_EVENT_FILE, "event-file", "PATH",
	  "More event names: perfmon or pmu-events JSON" },
	{ 'c', "count", "PERIOD", "Take a sample every PERIOD events, on average" },
	{ 'F', "freq", "HZ", "Take about HZ samples a second on each CPU (default 1000)" },
	{ 'b', "by", "KEY",
	  "function (the default), module, process, thread, cpu,\ncontainer, cgroup or core-type" },
	{ 'I', "interval", "MS", "Show a frame this often (default 1000)" },
	{ 'n', "limit", "ROWS", "Rows, or 'all' (default: what fits, or 15 in plain frames)" },
	{ 'd', "duration", "SECONDS", "Stop after this long" },
	{ OPTION_FRAMES, "frames", "COUNT", "Stop after so many frames" },
	{ OPTION_PLAIN, "plain", NULL, "Print one frame after another, as into a pipe" },
	{ OPTION_BANDWIDTH, "bandwidth", NULL, "Fail unless memory bandwidth can be shown" },
	{ OPTION_NO_BANDWIDTH, "no-bandwidth", NULL, "Leave the memory controllers alone" },
	{ SAMPLING_OPTION_BACKEND, "backend", "NAME", "auto (the default), driver or perf" },
	{ SAMPLING_OPTION_RING_SIZE, "ring-size", "SIZE",
	  "The buffer of each CPU, from 4K to 64M" },
	{ 0 },
};

static const struct command_spec command = {
	.name = "top",
	.usage = "[OPTIONS]",
	.about = "Show the hot functions of the machine or of some processes as they run, with\n"
		 "memory bandwidth where there is any. Each frame is of the last interval.",
	.notes =
		"Keys: q quits; space pauses; f, m, p, t and c group by function, module, process,\n"
		"thread and CPU; g goes to the next grouping, and e to the next event.",
	.options = options,
	.apply = option_apply,
};

int command_top(int argc, char **argv)
{
	struct settings settings = {
		.plan.interval_ns = NS_PER_S,
		.sampling = { &settings.plan.recording, "top", DEFAULT_FREQUENCY_HZ },
	};
	struct operands operands = { 0 };
	struct error *error = options_parse(&command, argc, argv, &settings, &operands);
	int status = STATUS_OK;

	if (!error && !operands.helped) {
		error = sampling_options_complete(&settings.sampling);
		if (!error)
			status = top_run(&settings.plan);
	}
	sampling_options_free(&settings.sampling);
	return error ? error_report(error) : status;
}
