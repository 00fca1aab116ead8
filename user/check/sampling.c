// SPDX-License-Identifier: MIT
#include "check/sampling.h"

#include <math.h>
#include <string.h>

#include "check/workload.h"
#include "util/text.h"

#define SAMPLES_MIN 200
#define TRIES 3
#define WORK_NS (350 * NS_PER_MS)
/* For a second try, where the kernel or the driver allows only a low rate, or the machine is slow. */
#define LONG_WORK_NS (2 * NS_PER_S)
/* For a third, if the second found enough that this one will do. */
#define LONGEST_WORK_NS (10 * NS_PER_S)
#define PROMISING_SAMPLES 50

#define SHARE_DEVIATIONS 5
#define SHARE_SLACK 0.01
#define WHOLE_STACKS_MIN 0.95

void sampling_free(struct sampling *sampling)
{
	child_free(&sampling->collector);
	json_decref(sampling->report);
}

double sampling_figure(const struct sampling *sampling, struct lookup lookup, const char *name)
{
	double highest = 0;
	json_t *row;
	size_t i;

	json_array_foreach(json_object_get(sampling->report, lookup.table), i, row)
		if (strstr(json_text(row, lookup.key), name))
			highest = fmax(highest, json_figure(row, lookup.field));
	return highest;
}

static double sampling_count(const struct sampling *sampling)
{
	struct lookup lookup =
		sampling->counted.table ? sampling->counted : LOOKUP_FUNCTION("samples");
	double samples = 0;

	if (!sampling->names)
		return json_figure(sampling->report, "samples");
	for (const char *const *name = sampling->names; *name; name++)
		samples += sampling_figure(sampling, lookup, *name);
	return samples;
}

bool sampling_run(struct trial *trial, struct sampling *sampling)
{
	static const uint64_t durations_ns[TRIES] = { WORK_NS, LONG_WORK_NS, LONGEST_WORK_NS };
	CLEANUP_FREE char *command = xasprintf("record -q %s", sampling->options);
	CLEANUP_FREE char *view = xasprintf("--format=json %s", sampling->view ?: "");
	CLEANUP_CHILD struct child reporter = { 0 };
	uint64_t duration_ns = 0;

	for (size_t i = sampling->is_long; i < TRIES && sampling->samples < SAMPLES_MIN; i++) {
		if (duration_ns == LONG_WORK_NS && sampling->samples < PROMISING_SAMPLES)
			break;
		duration_ns = durations_ns[i];
		if (!trial_collect(trial, &sampling->collector, command, sampling->workload,
				   duration_ns))
			return false;
		if (!trial_report(trial, &reporter, &sampling->collector, view)) {
			/* The report's filter matched nothing: one throttle can outlast the work. */
			if (reporter.status != STATUS_USAGE || duration_ns != WORK_NS)
				return false;
			error_destroy(TAKE(trial->finding));
			continue;
		}
		json_decref(sampling->report);
		sampling->report = trial_parse(trial, &reporter);
		if (!sampling->report)
			return false;
		sampling->samples = sampling_count(sampling);
	}
	if (sampling->samples < SAMPLES_MIN)
		trial_judge(
			trial, false,
			"only %.0f of %.0f samples are the workload's by name, in %s of its work",
			sampling->samples, json_figure(sampling->report, "samples"),
			text_duration(duration_ns).text);
	return !trial->finding;
}

void sampling_judge_share(struct trial *trial, const struct sampling *sampling, const char *what,
			  double share, double known, double slack)
{
	double deviation = sqrt(known * (1 - known) / sampling->samples);

	trial_judge(trial, fabs(share - known) <= SHARE_DEVIATIONS * deviation + slack,
		    "%s of %s %s, for a share of %s", text_percent(100 * share).text,
		    text_count((uint64_t)sampling->samples).text, what,
		    text_percent(100 * known).text);
}

void sampling_check_split(struct trial *trial, const char *options)
{
	static const char *const functions[] = { WORKLOAD_LARGER, WORKLOAD_SMALLER, NULL };
	CLEANUP_SAMPLING struct sampling sampling = { .options = options,
						      .workload = "split",
						      .names = functions };
	double larger, smaller;

	if (!sampling_run(trial, &sampling) || trial_blames_pmu(trial, &sampling.collector))
		return;
	larger = sampling_figure(&sampling, LOOKUP_FUNCTION("weight"), WORKLOAD_LARGER);
	smaller = sampling_figure(&sampling, LOOKUP_FUNCTION("weight"), WORKLOAD_SMALLER);
	sampling_judge_share(trial, &sampling, "samples", larger / (larger + smaller),
			     WORKLOAD_LARGER_SHARE, SHARE_SLACK);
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

void sampling_check_stacks(struct trial *trial, const char *options, bool has_frames)
{
	const char *leaf = has_frames ? WORKLOAD_FRAMED_LEAF : WORKLOAD_FRAMELESS_LEAF;
	const char *callers = has_frames ? WORKLOAD_FRAMED_CALLERS : WORKLOAD_FRAMELESS_CALLERS;
	CLEANUP_SAMPLING struct sampling sampling = {
		.options = options,
		.workload = has_frames ? "framed" : "frameless",
		.names = (const char *[]){ leaf, NULL },
	};
	CLEANUP_CHILD struct child reporter = { 0 };
	CLEANUP_FREE char *folded = NULL;
	double share;

	if (!sampling_run(trial, &sampling) ||
	    !trial_report(trial, &reporter, &sampling.collector, "--format=folded"))
		return;
	folded = child_output(&reporter);
	share = folded_share(folded, callers, leaf);
	trial_judge(trial, share >= WHOLE_STACKS_MIN, "%s of %s stacks are right",
		    text_percent(100 * share).text, text_count((uint64_t)sampling.samples).text);
}
