// SPDX-License-Identifier: MIT
/* The steps that share out the slots of a chain of multiplications. */
#include <math.h>
#include <string.h>

#include "check/sampling.h"
#include "check/workload.h"
#include "events/topdown.h"
#include "util/text.h"

#define COUNTED_NS (350 * NS_PER_MS)

/*
 * Each multiplication waits three cycles or more for the last, so about a tenth of the slots retire
 * and the back end has the rest. A busy sibling thread halves the slots, or on AMD takes its share.
 */
#define BACKEND_MIN_PERCENT 40
#define RETIRING_MIN_PERCENT 1
#define RETIRING_MAX_PERCENT 30

static void slots_judge(struct trial *trial, const double percent[TOPDOWN_NODES])
{
	double backend = percent[TOPDOWN_BACKEND], retiring = percent[TOPDOWN_RETIRING];
	double sibling = isnan(percent[TOPDOWN_SMT]) ? 0 : percent[TOPDOWN_SMT];

	if (topdown_bound(percent) < TOPDOWN_NODES)
		trial_judge(
			trial,
			backend >= BACKEND_MIN_PERCENT * (1 - sibling / 100) &&
				backend > percent[TOPDOWN_FRONTEND] &&
				backend > percent[TOPDOWN_BAD_SPECULATION] &&
				retiring >= RETIRING_MIN_PERCENT &&
				retiring <= RETIRING_MAX_PERCENT,
			"the back end has %s of the slots and %s retire, in a loop that it bounds",
			text_percent(backend).text, text_percent(retiring).text);
	else if (cpu_is_virtual())
		trial_end(
			trial, VERDICT_UNAVAILABLE,
			error_remedy(
				error_create("the events of top-down analysis count nothing here"),
				"The hypervisor may pass on only some events."));
	else
		trial_judge(trial, false, "the events of top-down analysis counted nothing");
}

static double json_percent(const json_t *object, const char *key)
{
	return json_is_number(json_object_get(object, key)) ? json_figure(object, key) : NAN;
}

void step_topdown(struct trial *trial)
{
	enum core_type type = check_workload_core_type();
	CLEANUP_CHILD struct child counter = { 0 };
	CLEANUP_JSON json_t *root = NULL;
	double percent[TOPDOWN_NODES];

	if (!trial_collect(trial, &counter, "stat -f json -M topdown:u", "chain", COUNTED_NS))
		return;
	root = trial_parse(trial, &counter);
	if (!root)
		return;
	for (enum topdown_node node = 0; node < TOPDOWN_NODES; node++) {
		const json_t *row;
		size_t i;

		percent[node] = NAN;
		json_array_foreach(json_object_get(root, "metrics"), i, row)
			if (!strcmp(json_text(row, "name"), topdown_nodes[node].names[type]))
				percent[node] = json_percent(row, "value");
	}
	slots_judge(trial, percent);
}

/* Where the report itself disowns its figures, they prove nothing either way. */
static bool distortion_excuse(struct trial *trial, const json_t *report)
{
	const json_t *warning;
	size_t i;

	json_array_foreach(json_object_get(report, "warnings"), i, warning) {
		if (strcmp(json_text(warning, "kind"), "distorted") != 0)
			continue;
		trial_end(trial, VERDICT_UNAVAILABLE,
			  error_remedy(
				  error_create("too many samples were throttled or lost"),
				  "Raise kernel.perf_event_max_sample_rate, or use the driver."));
		return true;
	}
	return false;
}

/* The loop's samples fall in both of its functions, so the figures are those of the whole thread. */
void step_uarch(struct trial *trial)
{
	enum core_type type = check_workload_core_type();
	CLEANUP_SAMPLING struct sampling sampling = {
		.options = "--preset uarch",
		.workload = "chain",
		.view = "--topdown",
		.is_long = true,
	};
	double percent[TOPDOWN_NODES];

	if (!sampling_run(trial, &sampling) || distortion_excuse(trial, sampling.report))
		return;
	for (enum topdown_node node = 0; node < TOPDOWN_NODES; node++) {
		const json_t *row;
		size_t i;

		percent[node] = NAN;
		json_array_foreach(json_object_get(sampling.report, "metrics"), i, row)
			if (!strcmp(json_text(row, "name"),
				    topdown_nodes[node].names[CORE_TYPES]) &&
			    (type == CORE_TYPES ||
			     !strcmp(json_text(row, "core_type"), core_type_name(type))))
				percent[node] = json_percent(row, "value");
	}
	slots_judge(trial, percent);
}
