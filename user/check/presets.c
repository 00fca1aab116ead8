// SPDX-License-Identifier: MIT
/* The steps for the presets that take ordinary samples. */
#include <math.h>
#include <string.h>

#include "check/sampling.h"
#include "check/workload.h"
#include "events/events.h"
#include "util/text.h"

#define NAPS_NS (400 * NS_PER_MS)
/* A sleep's timer starts a little before its thread leaves the CPU. */
#define BLOCKED_MIN 0.9
#define BLOCKED_MAX 1.05
#define VECTORS_SLACK 0.05

void step_hotspots(struct trial *trial)
{
	sampling_check_stacks(trial, "--preset hotspots", true);
}

/* It was blocked for as long as it asked, and no longer than the calls took. */
void step_threading(struct trial *trial)
{
	CLEANUP_CHILD struct child collector = { 0 }, reporter = { 0 };
	CLEANUP_JSON json_t *root = NULL;
	double blocked_ns = 0;
	const json_t *row;
	size_t i;

	if (!trial_collect(trial, &collector, "record -q --preset threading", "naps", NAPS_NS) ||
	    !trial_report(trial, &reporter, &collector, "--format=json --waits --by=thread"))
		return;
	root = trial_parse(trial, &reporter);
	if (!root)
		return;
	json_array_foreach(json_object_get(root, "rows"), i, row)
		if (!strcmp(json_text(row, "event"), "blocked"))
			blocked_ns += json_figure(row, "weight");
	trial_judge(trial,
		    blocked_ns >= BLOCKED_MIN * NAPS_NS &&
			    blocked_ns <= BLOCKED_MAX * trial->figure,
		    "blocked for %s, in sleeps of %s", text_duration((uint64_t)blocked_ns).text,
		    text_duration((uint64_t)trial->figure).text);
}

static bool vectors_are_counted(void)
{
	CLEANUP(event_list_free) struct event_list events = { 0 };

	error_destroy(event_list_parse(&events, "fp-vector"));
	return events.count && event_covers(events.items, check_workload_core_type());
}

/* Where the CPU has no events for vectors, the preset must at least find the work. */
void step_hpc(struct trial *trial)
{
	static const char *const functions[] = { WORKLOAD_VECTORS, NULL };
	CLEANUP_SAMPLING struct sampling sampling = {
		.options = "--preset hpc",
		.workload = "vectors",
		.view = "--metrics",
		.names = functions,
	};
	double percent;

	if (!vectors_are_counted()) {
		sampling_check_split(trial, sampling.options);
		return;
	}
	if (!sampling_run(trial, &sampling))
		return;
	percent = sampling_figure(&sampling, LOOKUP_FUNCTION("vector_percent"), WORKLOAD_VECTORS);
	trial_judge(trial, fabs(percent / 100 - WORKLOAD_VECTOR_SHARE) <= VECTORS_SLACK,
		    "%s of the arithmetic is on vectors, for a share of %s",
		    text_percent(percent).text, text_percent(100 * WORKLOAD_VECTOR_SHARE).text);
}
