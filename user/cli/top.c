// SPDX-License-Identifier: MIT
/* sep top: reads the options into a plan, and checks that they agree. */
#include <string.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "collect/cgroups.h"
#include "top/live.h"
#include "util/parse.h"

#define DEFAULT_FREQUENCY_HZ 1000
#define FREQUENCY_MAX_HZ 1000000
#define INTERVAL_MIN_NS (100 * NS_PER_MS)
/* An interval's samples are in memory. */
#define INTERVAL_MAX_NS (60 * NS_PER_S)

enum {
	OPTION_CGROUP = OPTION_LONG_ONLY,
	OPTION_CONTAINER,
	OPTION_EVENT_FILE,
	OPTION_FRAMES,
	OPTION_PLAIN,
	OPTION_BANDWIDTH,
	OPTION_NO_BANDWIDTH,
	OPTION_BACKEND,
	OPTION_RING_SIZE,
};

struct settings {
	struct top_plan plan;
	VEC(const char *) event_lists; /* parsed once every --event-file is loaded */
	uint64_t period, frequency_hz;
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

static struct error *limit_parse(const char *text, uint64_t *limit)
{
	struct error *error = NULL;

	*limit = 0;
	if (strcasecmp(text, "all") != 0)
		error = parse_count("--limit", text, 0, UINT64_MAX, limit);
	*limit = *limit ?: UINT64_MAX;
	return error;
}

/* Rounds up to a power of two. */
static struct error *ring_size_parse(const char *text, uint64_t *size)
{
	uint64_t wanted = 0;
	struct error *error =
		parse_size("--ring-size", text, SEP_RING_SIZE_MIN, SEP_RING_SIZE_MAX, &wanted);

	for (*size = SEP_RING_SIZE_MIN; *size < wanted;)
		*size *= 2;
	return error;
}

static struct error *option_apply(void *context, int key, const char *value)
{
	struct settings *settings = context;
	struct recording_plan *plan = &settings->plan.recording;

	switch (key) {
	case 'a':
		plan->system_wide = true;
		return NULL;
	case 'p':
		return targets_parse(&plan->targets, value);
	case OPTION_CGROUP:
	case OPTION_CONTAINER:
		if (plan->cgroup)
			return error_remedy(
				error_usage("only one cgroup or container can be chosen"),
				"Give a cgroup above them all, or use --by container.");
		return key == OPTION_CGROUP ? cgroup_find(value, &plan->cgroup) :
					      cgroup_find_container(value, &plan->cgroup);
	case 'C':
		return cpus_parse_online(value, &plan->cpus);
	case 'e':
		vec_push(&settings->event_lists, value);
		return NULL;
	case OPTION_EVENT_FILE:
		return event_file_load(value);
	case 'c':
		return parse_count("-c", value, 1, INT64_MAX, &settings->period);
	case 'F':
		return parse_frequency("-F", value, 1, FREQUENCY_MAX_HZ, &settings->frequency_hz);
	case 'b':
		return by_parse(value, &settings->plan.by);
	case 'I':
		return interval_parse(value, &settings->plan.interval_ns);
	case 'n':
		return limit_parse(value, &settings->plan.limit);
	case 'd':
		return options_parse_duration(value, &plan->duration_ns);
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
	case OPTION_BACKEND:
		return options_choose_backend(value, &plan->backend);
	default:
		return ring_size_parse(value, &plan->ring_size);
	}
}

static const struct option_spec options[] = {
	{ 'a', "all-cpus", NULL, "Sample the whole machine (the default)" },
	{ 'p', "pid", "PID[,PID]", "Sample these processes and their new children" },
	{ OPTION_CGROUP, "cgroup", "PATH", "Sample the tasks in and below this cgroup" },
	{ OPTION_CONTAINER, "container", "ID", "Sample the container whose id begins so" },
	{ 'C', "cpu", "CPUS", "Sample only these CPUs, such as 0-3,8" },
	{ 'e', "event", "EVENTS", "What to sample (default cycles); see 'sep list'" },
	{ OPTION_EVENT_FILE, "event-file", "PATH", "More event names: perfmon or pmu-events JSON" },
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
	{ OPTION_BACKEND, "backend", "NAME", "auto (the default), driver or perf" },
	{ OPTION_RING_SIZE, "ring-size", "SIZE", "The buffer of each CPU, from 4K to 64M" },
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

static struct error *events_parse(struct settings *settings)
{
	struct event_list *events = &settings->plan.recording.events;
	struct error *error = NULL;

	if (!settings->event_lists.count)
		vec_push(&settings->event_lists, EVENTS_DEFAULT);
	vec_for_each(text, &settings->event_lists)
		error = error ?: event_list_parse(events, *text);
	if (error)
		return error->remedy ? error : error_remedy(error, "See 'sep help top'.");
	if (events->count > SEP_MAX_EVENTS)
		return error_remedy(
			error_usage("%zu events are more than the %d that can be sampled",
				    events->count, SEP_MAX_EVENTS),
			"Give fewer, or count them with 'sep stat'.");
	vec_for_each(event, events) {
		if (event->unit != SEP_UNIT_CORE)
			return error_remedy(
				error_usage("%s cannot be sampled: only a core's own events can",
					    event->name),
				"Count it with 'sep stat'.");
		if (event->period || event->frequency_hz)
			continue;
		event->period = settings->period;
		if (!event->period)
			event->frequency_hz =
				(uint32_t)settings->frequency_hz ?: DEFAULT_FREQUENCY_HZ;
	}
	return NULL;
}

static struct error *settings_complete(struct settings *settings)
{
	struct recording_plan *plan = &settings->plan.recording;

	if (settings->period && settings->frequency_hz)
		return error_remedy(error_usage("-c and -F cannot be used together"),
				    "Give a period with -c, or a frequency with -F.");
	if (plan->cgroup && plan->targets.pids.count)
		return error_remedy(error_usage("-p cannot be used with --cgroup or --container"),
				    "Choose the processes by their ids, or by where they run.");
	return events_parse(settings) ?:
		       options_settle_scope(&plan->system_wide, &plan->targets, &plan->cpus, NULL);
}

int command_top(int argc, char **argv)
{
	struct settings settings = { .plan.interval_ns = NS_PER_S };
	struct recording_plan *plan = &settings.plan.recording;
	struct operands operands = { 0 };
	struct error *error = options_parse(&command, argc, argv, &settings, &operands);
	int status = STATUS_OK;

	if (!error && !operands.helped) {
		error = settings_complete(&settings);
		if (!error)
			status = top_run(&settings.plan);
	}
	vec_free(&settings.event_lists);
	event_list_free(&plan->events);
	cpus_free(&plan->cpus);
	targets_free(&plan->targets);
	free(plan->cgroup);
	return error ? error_report(error) : status;
}
