// SPDX-License-Identifier: MIT
/* sep record: reads the options into a plan, and checks that they agree. */
#include <string.h>

#include "cli/commands.h"
#include "cli/record_purpose.h"
#include "cli/sampling_options.h"
#include "export/profgen.h"
#include "util/parse.h"

#define DEFAULT_FREQUENCY_HZ 4000
#define STACK_COPY_DEFAULT (16U << 10)
#define STACK_COPY_MIN 512
#define STACK_COPY_MAX (60U << 10)
#define FILE_SIZE_MIN (16U << 10)
#define FILE_SIZE_MAX (UINT64_C(1) << 50)
#define SPAN_MIN_NS (100 * NS_PER_MS)

enum {
	OPTION_FORCE = SAMPLING_OPTION_END,
	OPTION_BANDWIDTH,
	OPTION_STACKS,
	OPTION_STACK_SIZE,
	OPTION_MAX_SIZE,
	OPTION_KEEP_LAST,
	OPTION_ROTATE,
	OPTION_DAEMON,
	OPTION_PAUSED,
	OPTION_SWITCHES,
	OPTION_PRESET,
	OPTION_MEMORY,
	OPTION_MIN_LATENCY,
	OPTION_TOPDOWN,
	OPTION_ALL_USER,
	OPTION_ALL_KERNEL,
	OPTION_PERF_SCRIPT,
	OPTION_PERF_SCRIPT_EVENTS,
};

struct settings {
	struct recording_plan plan;
	struct sampling_options sampling;
	struct purpose purpose;
	const char *script; /* the file for SEP's -perf-script, or NULL */
	bool stacks_given, script_has_events;
};

static const struct option_spec record_options[] = {
	{ 'a', "all-cpus", NULL, "sample the whole machine (the default without COMMAND)" },
	{ 'p', "pid", "PID[,PID]", "sample these processes and their new children" },
	{ SAMPLING_OPTION_CGROUP, "cgroup", "PATH", "sample the tasks in and below this cgroup" },
	{ SAMPLING_OPTION_CONTAINER, "container", "ID", "sample the container whose id begins so" },
	{ 'C', "cpu", "CPUS", "sample only these CPUs, such as 0-3,8" },
	{ 'e', "event", "EVENTS", "what to sample (default cycles); see 'sep list'" },
	{ SAMPLING_OPTION_EVENT_FILE, "event-file", "PATH",
	  "more event names: perfmon or pmu-events JSON" },
	{ OPTION_PRESET, "preset", "NAME",
	  "the events for hotspots, uarch, memory, threading or hpc" },
	{ OPTION_MEMORY, "memory", NULL, "sample loads and stores, with their data and latency" },
	{ OPTION_MIN_LATENCY, "min-latency", "CYCLES", "only the loads that are slower than this" },
	{ OPTION_TOPDOWN, "topdown", NULL, "sample what becomes of the pipeline's slots" },
	{ OPTION_ALL_USER, "all-user", NULL, "keep a preset, --memory or --topdown to user mode" },
	{ OPTION_ALL_KERNEL, "all-kernel", NULL, "keep them to the kernel" },
	{ 'b', "branches", NULL, "record the last taken branches with each sample" },
	{ 'j', "branch-filter", "MODES", "the same, of u, k or u,k rather than the events' modes" },
	{ 'c', "count", "PERIOD", "take a sample every PERIOD events, on average" },
	{ 'F', "freq", "HZ", "take about HZ samples a second on each CPU (default 4000)" },
	{ 'g', "call-graph", NULL, "record call stacks by frame pointer, as --stacks fp" },
	{ OPTION_STACKS, "stacks", "HOW", "none, fp; without frame pointers, dwarf or lbr" },
	{ OPTION_STACK_SIZE, "stack-size", "SIZE", "how much of a stack dwarf looks at (16K)" },
	{ OPTION_SWITCHES, "switches", NULL, "record where and how long threads wait; implies -g" },
	{ OPTION_BANDWIDTH, "bandwidth", NULL, "record the machine's memory bandwidth too" },
	{ 'd', "duration", "SECONDS", "stop after this long, and end COMMAND with SIGTERM" },
	{ 'D', "delay", "SECONDS", "keep no samples for this long; -d counts from then" },
	{ OPTION_PAUSED, "paused", NULL, "keep no samples until 'sep ctl resume'" },
	{ 'o', "output", "FILE",
	  "write the trace here (default sep.tb; - is standard output);\n%h is the host, %p the pid, %r the MPI or Slurm rank" },
	{ OPTION_MAX_SIZE, "max-size", "SIZE", "stop before the trace grows past SIZE" },
	{ OPTION_KEEP_LAST, "keep-last", "SECONDS",
	  "keep only the latest samples, in memory until the end" },
	{ OPTION_ROTATE, "rotate", "TIME|SIZE", "begin a new whole trace every 30s, 5m, 100M..." },
	{ OPTION_DAEMON, "daemon", NULL, "detach once sampling has started; see 'sep help ctl'" },
	{ SAMPLING_OPTION_BACKEND, "backend", "NAME", "auto (the default), driver or perf" },
	{ SAMPLING_OPTION_RING_SIZE, "ring-size", "SIZE",
	  "the buffer of each CPU, from 4K to 64M" },
	{ OPTION_FORCE, "force", NULL, "replace an existing FILE, rather than move it aside" },
	{ 'q', "quiet", NULL, "print only fallbacks, losses and errors" },
	{ OPTION_PERF_SCRIPT, "perf-script", "FILE", NULL },
	{ OPTION_PERF_SCRIPT_EVENTS, "perf-script-events", NULL, NULL },
	{ 0 },
};

static struct error *stacks_parse(const char *text, enum source_stacks *stacks)
{
	static const char *const names[] = {
		[SOURCE_STACKS_NONE] = "none",
		[SOURCE_STACKS_FRAME_POINTER] = "fp",
		[SOURCE_STACKS_COPY] = "dwarf",
		[SOURCE_STACKS_CALLS] = "lbr",
		NULL,
	};
	int choice = 0;
	struct error *error = options_choose("--stacks", text, names, &choice);

	*stacks = (enum source_stacks)choice;
	return error;
}

/* perf's "any" is allowed, since every kind of branch is recorded. */
static struct error *branch_filter_parse(const char *text, uint32_t *branches)
{
	static const char *const words[] = { "u", "k", "any", NULL };
	static const uint32_t modes[] = { SOURCE_BRANCHES_USER, SOURCE_BRANCHES_KERNEL, 0 };
	CLEANUP_FREE char *copy = xstrdup(text);
	uint32_t all = 0;

	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		int choice = 0;
		struct error *error = options_choose("-j", word, words, &choice);

		if (error)
			return error;
		all |= modes[choice];
	}
	*branches = all ?: SOURCE_BRANCHES_AS_EVENTS;
	return NULL;
}

/* 5m is minutes, and 5M is mebibytes. */
static struct error *rotate_parse(const char *text, struct recording_plan *plan)
{
	const char *unit = text + strspn(text, " 0123456789.,_");
	struct error *error;

	plan->rotate_ns = plan->rotate_bytes = 0;
	if (strpbrk(unit, "kKgGtTbB") || (unit[0] == 'M' && !unit[1 + strspn(unit + 1, " ")]))
		error = parse_size("--rotate", text, FILE_SIZE_MIN, FILE_SIZE_MAX,
				   &plan->rotate_bytes);
	else
		error = parse_duration("--rotate", text, SPAN_MIN_NS, DURATION_MAX_NS,
				       &plan->rotate_ns);
	return error ? error_remedy(error,
				    "Give a time such as 30s or 5m, or a size such as 100M.") :
		       NULL;
}

static struct error *record_apply(void *context, int key, const char *value)
{
	struct settings *settings = context;
	struct recording_plan *plan = &settings->plan;

	switch (key) {
	case 'D':
		return options_parse_delay(value, &plan->delay_ns);
	case OPTION_PAUSED:
		plan->paused = true;
		return NULL;
	case 'o':
		plan->output = value;
		return value[0] ? NULL : error_usage("-o needs the name of a file");
	case OPTION_MAX_SIZE:
		return parse_size("--max-size", value, FILE_SIZE_MIN, FILE_SIZE_MAX,
				  &plan->max_bytes);
	case OPTION_KEEP_LAST:
		return parse_duration("--keep-last", value, SPAN_MIN_NS, DURATION_MAX_NS,
				      &plan->keep_ns);
	case OPTION_ROTATE:
		return rotate_parse(value, plan);
	case OPTION_DAEMON:
		plan->daemon = true;
		return NULL;
	case 'g':
		plan->stacks = plan->stacks ?: SOURCE_STACKS_FRAME_POINTER;
		return NULL;
	case OPTION_SWITCHES:
		plan->switches = true;
		return NULL;
	case OPTION_STACKS:
		settings->stacks_given = true;
		return stacks_parse(value, &plan->stacks);
	case OPTION_STACK_SIZE:
		return parse_size("--stack-size", value, STACK_COPY_MIN, STACK_COPY_MAX,
				  &plan->stack_copy_size);
	case 'b':
		plan->branches = plan->branches ?: SOURCE_BRANCHES_AS_EVENTS;
		return NULL;
	case 'j':
		return branch_filter_parse(value, &plan->branches);
	case OPTION_PRESET:
		return purpose_parse_preset(&settings->purpose, value);
	case OPTION_MEMORY:
		settings->purpose.memory = true;
		return NULL;
	case OPTION_MIN_LATENCY:
		return parse_count("--min-latency", value, SEP_LATENCY_MIN, SEP_LATENCY_MAX,
				   &settings->purpose.latency_cycles);
	case OPTION_TOPDOWN:
		settings->purpose.topdown = true;
		return NULL;
	case OPTION_ALL_USER:
	case OPTION_ALL_KERNEL:
		return purpose_set_modes(&settings->purpose, key == OPTION_ALL_USER ? "u" : "k");
	case OPTION_PERF_SCRIPT:
		settings->script = value;
		return NULL;
	case OPTION_PERF_SCRIPT_EVENTS:
		settings->script_has_events = true;
		return NULL;
	case OPTION_BANDWIDTH:
		plan->bandwidth = true;
		return NULL;
	case OPTION_FORCE:
		plan->force = true;
		return NULL;
	case 'q':
		plan->quiet = true;
		return NULL;
	default:
		return sampling_options_apply(&settings->sampling, key, value);
	}
}

static const struct command_spec record_command = {
	.name = "record",
	.usage = "[OPTIONS] [[--] COMMAND [ARGUMENT...]]",
	.about = "Samples COMMAND and its children, some processes or the whole machine into a\n"
		 "trace, until COMMAND or the processes end, -d runs out, or Ctrl-C.",
	.notes = "The exit status is that of COMMAND. Read the trace with 'sep report'.",
	.options = record_options,
	.runs_command = true,
	.apply = record_apply,
};

static struct error *calls_check(const struct recording_plan *plan)
{
	if (plan->stacks != SOURCE_STACKS_CALLS)
		return NULL;
	if (plan->branches)
		return error_remedy(
			error_usage(
				"-b cannot be used with --stacks lbr: both need the branch records"),
			"Use --stacks fp or --stacks dwarf beside -b.");
	if (plan->switches)
		return error_remedy(
			error_usage(
				"waits cannot have --stacks lbr: a context switch has no branch records"),
			"Use --stacks fp or --stacks dwarf.");
	return NULL;
}

static struct error *settings_complete(struct settings *settings)
{
	struct recording_plan *plan = &settings->plan;
	struct purpose *purpose = &settings->purpose;
	struct error *error;

	purpose->stacks_given = settings->stacks_given;
	purpose->frequency_given = settings->sampling.frequency_hz;
	purpose->period = settings->sampling.period;
	error = purpose_apply(purpose, plan) ?: calls_check(plan);
	error = error ?: sampling_options_complete(&settings->sampling);
	if (error)
		return error;
	if ((plan->rotate_ns || plan->rotate_bytes) && (plan->keep_ns || plan->max_bytes))
		return error_remedy(
			error_usage("--rotate cannot be used with %s",
				    plan->keep_ns ? "--keep-last" : "--max-size"),
			"For files of one size, give --rotate the size. To bound the disk's use, use --keep-last alone.");
	if (plan->switches && !settings->stacks_given)
		plan->stacks = SOURCE_STACKS_FRAME_POINTER;
	if (plan->stack_copy_size && plan->stacks != SOURCE_STACKS_COPY)
		return error_remedy(error_usage("--stack-size is only for --stacks dwarf"),
				    "Add --stacks dwarf, or leave the size out.");
	if (plan->stacks == SOURCE_STACKS_COPY)
		plan->stack_copy_size =
			roundup(plan->stack_copy_size ?: STACK_COPY_DEFAULT, sizeof(uint64_t));
	return NULL;
}

static struct error *script_write(const struct settings *settings)
{
	struct error *error;

	if (!settings->script || !settings->plan.written)
		return NULL;
	error = profgen_export(settings->plan.written, settings->script,
			       settings->script_has_events);
	if (!error)
		notice("wrote the branches to %s, for llvm-profgen.", settings->script);
	return error;
}

int command_record(int argc, char **argv)
{
	return command_record_for(CONTROL_BY_RECORD, argc, argv);
}

int command_record_for(enum control_origin origin, int argc, char **argv)
{
	struct settings settings = {
		.plan = { .output = "sep.tb", .origin = origin },
		.sampling = { &settings.plan, "record", DEFAULT_FREQUENCY_HZ },
	};
	struct operands operands = { 0 };
	struct error *error = options_parse(&record_command, argc, argv, &settings, &operands);
	int status = STATUS_OK;

	if (!error && !operands.helped) {
		settings.plan.command = operands.count ? operands.words : NULL;
		error = settings_complete(&settings);
		if (!error)
			status = recording_run(&settings.plan);
		error = error ?: script_write(&settings);
	}
	free(settings.plan.written);
	sampling_options_free(&settings.sampling);
	return error ? error_report(error) : status;
}
