// SPDX-License-Identifier: MIT
/* sep check: runs the steps, and prints each verdict as it comes. */
#include <string.h>

#include "check/facts.h"
#include "check/step.h"
#include "check/workload.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "collect/supervisor.h"
#include "output/plain.h"
#include "util/parse.h"

#define STEPS_MAX 32

enum {
	OPTION_BACKEND = OPTION_LONG_ONLY,
	OPTION_WORKLOAD,
	OPTION_WORKLOAD_TIME,
};

struct settings {
	const char *backend, *workload;
	uint64_t workload_ns;
	int json;
	uint32_t named; /* a bit for each step; 0 for all */
};

static const char *const verdict_names[] = { "ok", "unavailable", "failed" };

static const struct option_spec check_options[] = {
	{ 'f', "format", "FORMAT", "text (the default), or json to attach to a bug report" },
	{ OPTION_BACKEND, "backend", "NAME", "auto (the default), driver or perf" },
	{ OPTION_WORKLOAD, "workload", "KIND", NULL },
	{ OPTION_WORKLOAD_TIME, "workload-time", "SECONDS", NULL },
	{ 0 },
};

static struct error *check_apply(void *context, int key, const char *value)
{
	static const char *const formats[] = { "text", "json", NULL };
	struct settings *settings = context;
	enum backend_choice choice;

	switch (key) {
	case 'f':
		return options_choose("--format", value, formats, &settings->json);
	case OPTION_BACKEND:
		settings->backend = value;
		return options_choose_backend(value, &choice);
	case OPTION_WORKLOAD:
		settings->workload = value;
		return NULL;
	default:
		return parse_duration("--workload-time", value, 0, 60 * NS_PER_S,
				      &settings->workload_ns);
	}
}

static const struct command_spec check_command = {
	.name = "check",
	.usage = "[OPTIONS] [STEP...]",
	.about =
		"Tries each kind of collection on a workload whose answer is known. The steps are\n"
		"driver, counting, sampling, system-wide, stacks, dwarf-stacks, kernel-names,\n"
		"bandwidth, precise, branches, lbr-stacks, topdown, and the presets hotspots, uarch,\n"
		"memory, threading and hpc. Each is ok, unavailable or failed.",
	.notes =
		"The exit status is 1 if a step failed, if one that was named is unavailable, or if\n"
		"nothing can be collected.",
	.options = check_options,
	.max_operands = STEPS_MAX,
	.apply = check_apply,
};

static struct error *steps_choose(struct settings *settings, const struct operands *operands)
{
	const char *names[STEPS_MAX + 1] = { 0 };
	struct error *error = NULL;

	for (int i = 0; check_steps[i].name; i++)
		names[i] = check_steps[i].name;
	for (int i = 0, step = 0; !error && i < operands->count; i++) {
		error = options_choose("a step", operands->words[i], names, &step);
		settings->named |= 1U << step;
	}
	return error;
}

/* If the step takes the machine down, the last line on the screen or the disk says which it was. */
static void intent_announce(FILE *out, const struct step *step)
{
	plain_print_line(out, "%-13s trying to %s", step->name, step->intent);
	fflush(out);
	fdatasync(fileno(out));
}

static void verdict_print(FILE *out, const struct step *step, const struct trial *trial)
{
	const char *way = "";

	if (trial->through && !strcmp(trial->through, "driver"))
		way = trial->is_timer ? " (the driver's timer)" : " (the driver)";
	else if (trial->through)
		way = trial->is_timer ? " (perf's timer)" : " (perf)";
	plain_print_line(out, "%-13s %s: %s%s", step->name, verdict_names[trial->verdict],
			 trial->finding->cause, way);
	if (trial->finding->remedy)
		plain_print_line(out, "%-13s   %s", "", trial->finding->remedy);
}

static json_t *verdict_json(const struct step *step, const struct trial *trial, uint64_t elapsed_ns)
{
	const char *source = trial->is_timer ? "timer" : "pmu";

	return json_pack("{ss ss so so so ss? so sI}", "name", step->name, "result",
			 verdict_names[trial->verdict], "finding",
			 facts_text(trial->finding->cause), "remedy",
			 facts_text(trial->finding->remedy), "backend", facts_text(trial->through),
			 "source", trial->through ? source : NULL, "messages",
			 facts_text(trial->messages), "duration_ns", (json_int_t)elapsed_ns);
}

static int check_run(const struct settings *settings)
{
	FILE *out = settings->json ? stderr : stdout;
	CLEANUP_JSON json_t *root = settings->json ? facts_gather() : json_object();
	json_t *steps = json_array();
	unsigned int counts[ARRAY_SIZE(verdict_names)] = { 0 };
	bool collects = false, passes;

	json_object_set_new(root, "steps", steps);
	for (const struct step *step = check_steps; step->name; step++) {
		struct trial trial = { .backend = settings->backend };
		uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);

		if (settings->named && !(settings->named & 1U << (step - check_steps)))
			continue;
		intent_announce(out, step);
		step->run(&trial);
		verdict_print(out, step, &trial);
		json_array_append_new(
			steps, verdict_json(step, &trial, clock_ns(CLOCK_MONOTONIC) - start_ns));
		counts[trial.verdict]++;
		collects |= trial.verdict == VERDICT_OK && trial.through;
		trial_free(&trial);
	}
	passes = !counts[VERDICT_FAILED] &&
		 (settings->named ? !counts[VERDICT_UNAVAILABLE] : collects);
	plain_print_line(out, "%u ok, %u unavailable, %u failed", counts[VERDICT_OK],
			 counts[VERDICT_UNAVAILABLE], counts[VERDICT_FAILED]);
	if (settings->json) {
		json_object_set_new(root, "passed", json_boolean(passes));
		json_dumpf(root, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
		putchar('\n');
	}
	return passes ? STATUS_OK : STATUS_FAILED;
}

int command_check(int argc, char **argv)
{
	struct settings settings = { .backend = "auto" };
	struct operands operands;
	struct error *error = options_parse(&check_command, argc, argv, &settings, &operands);

	error = error ?: steps_choose(&settings, &operands);
	if (error || operands.helped)
		return error_report(error);
	if (settings.workload)
		return error_report(check_workload_run(settings.workload, settings.workload_ns));
	streams_reserve();
	return check_run(&settings);
}
