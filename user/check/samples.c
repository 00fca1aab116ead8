// SPDX-License-Identifier: MIT
/* The steps that sample: shares, stacks and the kernel's names. */
#include <math.h>
#include <string.h>

#include "check/step.h"
#include "check/workload.h"
#include "symbols/kallsyms.h"
#include "util/text.h"

#define SAMPLES_MIN 200
#define TRIES 2
#define WORK_NS (350 * NS_PER_MS)
/* For a second try, where the kernel or the driver allows only a low rate, or the machine is slow. */
#define LONG_WORK_NS (2 * NS_PER_S)

#define SHARE_DEVIATIONS 5
#define SHARE_SLACK 0.01
#define WHOLE_STACKS_MIN 0.95
/* The rest are interrupts, and the workload's looks at the clock. */
#define UNDER_READ_MIN 0.6

#define CLEANUP_SAMPLING CLEANUP(sampling_free)

struct sampling {
	struct child collector;
	json_t *report;
	double samples; /* of the functions in question */
};

static void sampling_free(struct sampling *sampling)
{
	child_free(&sampling->collector);
	json_decref(sampling->report);
}

/* The highest of a field among the functions that have this in their name. */
static double function_figure(const struct sampling *sampling, const char *name, const char *field)
{
	double highest = 0;
	json_t *row;
	size_t i;

	json_array_foreach(json_object_get(sampling->report, "rows"), i, row)
		if (strstr(json_text(row, "function"), name))
			highest = fmax(highest, json_figure(row, field));
	return highest;
}

static double sampling_count(const struct sampling *sampling, const char *const *functions)
{
	double samples = 0;

	if (!functions)
		return json_figure(sampling->report, "samples");
	for (; *functions; functions++)
		samples += function_figure(sampling, *functions, "samples");
	return samples;
}

/* functions ends with NULL, or is NULL for all. False if there is a verdict. */
static bool sampling_run(struct trial *trial, struct sampling *sampling, const char *options,
			 const char *workload, const char *const *functions)
{
	static const uint64_t durations_ns[TRIES] = { WORK_NS, LONG_WORK_NS };
	CLEANUP_FREE char *command = xasprintf("record -q%s", options);
	CLEANUP_CHILD struct child reporter = { 0 };

	for (size_t i = 0; i < TRIES && sampling->samples < SAMPLES_MIN; i++) {
		if (!trial_collect(trial, &sampling->collector, command, workload, durations_ns[i]))
			return false;
		if (!trial_report(trial, &reporter, &sampling->collector, "json")) {
			/* The report's filter matched nothing: one throttle can outlast the work. */
			if (reporter.status != STATUS_USAGE || i == TRIES - 1)
				return false;
			error_destroy(TAKE(trial->finding));
			continue;
		}
		json_decref(sampling->report);
		sampling->report = trial_parse(trial, &reporter);
		if (!sampling->report)
			return false;
		sampling->samples = sampling_count(sampling, functions);
	}
	if (sampling->samples < SAMPLES_MIN)
		trial_judge(
			trial, false,
			"only %.0f of %.0f samples are the workload's by name, in %s of its work",
			sampling->samples, json_figure(sampling->report, "samples"),
			text_duration(LONG_WORK_NS).text);
	return !trial->finding;
}

static void split_check(struct trial *trial, const char *options)
{
	static const char *const functions[] = { WORKLOAD_LARGER, WORKLOAD_SMALLER, NULL };
	const double known = WORKLOAD_LARGER_SHARE;
	CLEANUP_SAMPLING struct sampling sampling = { 0 };
	double larger, share;

	if (!sampling_run(trial, &sampling, options, "split", functions) ||
	    trial_blames_pmu(trial, &sampling.collector))
		return;
	larger = function_figure(&sampling, WORKLOAD_LARGER, "weight");
	share = larger / (larger + function_figure(&sampling, WORKLOAD_SMALLER, "weight"));
	trial_judge(trial,
		    fabs(share - known) <=
			    SHARE_DEVIATIONS * sqrt(known * (1 - known) / sampling.samples) +
				    SHARE_SLACK,
		    "%s of %s samples, for a share of %s", text_percent(100 * share).text,
		    text_count((uint64_t)sampling.samples).text, text_percent(100 * known).text);
}

void step_sampling(struct trial *trial)
{
	split_check(trial, "");
}

void step_system_wide(struct trial *trial)
{
	split_check(trial, " -a");
}

/* The part of the leaf's folded stacks in which it has these callers. */
static double folded_share(char *folded, const char *callers, const char *leaf)
{
	CLEANUP_FREE char *whole = xasprintf("%s%s ", callers, leaf), *any = xasprintf("%s ", leaf);
	double right = 0, all = 0;

	for (char *line; (line = strsep(&folded, "\n"));) {
		double weight = strstr(line, any) ? strtod(strrchr(line, ' '), NULL) : 0;

		all += weight;
		right += strstr(line, whole) ? weight : 0;
	}
	return all > 0 ? right / all : 0;
}

static void stacks_check(struct trial *trial, const char *options, const char *workload,
			 const char *callers, const char *leaf)
{
	CLEANUP_SAMPLING struct sampling sampling = { 0 };
	CLEANUP_CHILD struct child reporter = { 0 };
	CLEANUP_FREE char *folded = NULL;
	double share;

	if (!sampling_run(trial, &sampling, options, workload, (const char *[]){ leaf, NULL }) ||
	    !trial_report(trial, &reporter, &sampling.collector, "folded"))
		return;
	folded = child_output(&reporter);
	share = folded_share(folded, callers, leaf);
	trial_judge(trial, share >= WHOLE_STACKS_MIN, "%s of %s stacks are right",
		    text_percent(100 * share).text, text_count((uint64_t)sampling.samples).text);
}

void step_stacks(struct trial *trial)
{
	stacks_check(trial, " --stacks fp", "framed", WORKLOAD_FRAMED_CALLERS,
		     WORKLOAD_FRAMED_LEAF);
}

void step_dwarf_stacks(struct trial *trial)
{
	stacks_check(trial, " --stacks dwarf -F 1000", "frameless", WORKLOAD_FRAMELESS_CALLERS,
		     WORKLOAD_FRAMELESS_LEAF);
}

/* Through perf the names come from /proc/kallsyms, which may be closed to this user. */
static struct error *kallsyms_check(void)
{
	struct kallsyms *kallsyms = NULL;
	struct error *error = kallsyms_load("/proc", &kallsyms);

	if (!error)
		kallsyms_destroy(kallsyms);
	return error;
}

void step_kernel_names(struct trial *trial)
{
	CLEANUP_SAMPLING struct sampling sampling = { 0 };
	struct error *hidden;
	double share;

	if (!sampling_run(trial, &sampling, " -g -e cycles:k", "read", NULL))
		return;
	share = function_figure(&sampling, "sys_read", "total_percent") / 100;
	hidden =
		share < UNDER_READ_MIN && !strcmp(trial->through, "perf") ? kallsyms_check() : NULL;
	if (hidden)
		trial_end(trial, VERDICT_UNAVAILABLE, hidden);
	else
		trial_judge(trial, share >= UNDER_READ_MIN,
			    "%s of %s samples are named as being under sys_read",
			    text_percent(100 * share).text,
			    text_count((uint64_t)sampling.samples).text);
}
