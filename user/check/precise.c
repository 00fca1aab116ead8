// SPDX-License-Identifier: MIT
/* The steps that need PEBS, IBS or branch records. */
#include <string.h>

#include "check/sampling.h"
#include "check/workload.h"
#include "events/events.h"
#include "util/text.h"

/* Such samples cost more than ordinary ones, under emulation far more. */
#define GENTLY "-F 1000 "

#define ON_THE_BRANCH_MIN 0.99
/* The loop's last two instructions may fuse, and IBS does not pick quite evenly. */
#define OPS_SLACK 0.05
/* The interrupt takes some of the records, so a sample need not hold whole rounds. */
#define RECORDS_SLACK 0.05
/* A load that is being timed keeps the next ones from being picked. */
#define LOADS_SLACK 0.1
#define STORES_MIN 0.9

/*
 * An ordinary interrupt would land in the chain, where the time goes. PEBS must name the only branch.
 * IBS knows no event but micro-operations, so there each function must get its share of those.
 */
void step_precise(struct trial *trial)
{
	static const char *const functions[] = { WORKLOAD_NEEDLE, WORKLOAD_CHAIN, NULL };
	bool is_amd = cpu_model_detect().vendor == CPU_VENDOR_AMD;
	CLEANUP_SAMPLING struct sampling sampling = {
		.options = is_amd ? GENTLY "-e r00c1:upp" : GENTLY "-e branches:upp",
		.workload = "chain",
		.names = functions,
	};
	double share;

	if (!sampling_run(trial, &sampling))
		return;
	share = sampling_figure(&sampling, LOOKUP_FUNCTION("samples"), WORKLOAD_NEEDLE) /
		sampling.samples;
	if (is_amd)
		sampling_judge_share(trial, &sampling, "samples", share, WORKLOAD_NEEDLE_SHARE,
				     OPS_SLACK);
	else
		trial_judge(trial, share >= ON_THE_BRANCH_MIN,
			    "%s of %s samples of branches are at the branch",
			    text_percent(100 * share).text,
			    text_count((uint64_t)sampling.samples).text);
}

/* The sum of a field over the rows that have one text in a key, and another in a second. */
static double rows_sum(const json_t *rows, const char *field, const char *key, const char *text,
		       const char *other_key, const char *other_text)
{
	const json_t *row;
	double sum = 0;
	size_t i;

	json_array_foreach(rows, i, row)
		if (!strcmp(json_text(row, key), text) &&
		    (!other_key || !strcmp(json_text(row, other_key), other_text)))
			sum += json_figure(row, field);
	return sum;
}

void step_branches(struct trial *trial)
{
	static const char *const targets[] = { WORKLOAD_RARE, WORKLOAD_COMMON, NULL };
	CLEANUP_SAMPLING struct sampling sampling = {
		.options = GENTLY "-b -e cycles:u",
		.workload = "fork",
		.view = "--branches",
		.names = targets,
		.counted = { "branches", "to_function", "count" },
	};
	double rare;

	if (!sampling_run(trial, &sampling))
		return;
	rare = rows_sum(json_object_get(sampling.report, "branches"), "count", "from_function",
			WORKLOAD_FORK, "to_function", WORKLOAD_RARE);
	sampling_judge_share(trial, &sampling, "records", rare / sampling.samples,
			     WORKLOAD_RARE_SHARE, RECORDS_SLACK);
}

void step_lbr_stacks(struct trial *trial)
{
	sampling_check_stacks(trial, GENTLY "--stacks lbr", false);
}

void step_memory(struct trial *trial)
{
	static const char *const objects[] = { WORKLOAD_GLOBAL, "[heap]", "[anonymous]", NULL };
	CLEANUP_SAMPLING struct sampling sampling = {
		.options = GENTLY "--preset memory",
		.workload = "chase",
		.view = "--memory",
		.names = objects,
		.counted = { "objects", "object", "loads" },
	};
	const json_t *rows;
	double logged, stores;

	if (!sampling_run(trial, &sampling))
		return;
	rows = json_object_get(sampling.report, "objects");
	logged = rows_sum(rows, "stores", "object", WORKLOAD_LOG, NULL, NULL);
	stores = json_figure(sampling.report, "stores") -
		 rows_sum(rows, "stores", "kind", "kernel", NULL, NULL);
	if (!logged || logged < STORES_MIN * stores)
		trial_judge(trial, false,
			    "only %.0f of %.0f stores are to the array that takes them", logged,
			    stores);
	else
		sampling_judge_share(trial, &sampling, "loads",
				     sampling_figure(&sampling, sampling.counted, WORKLOAD_GLOBAL) /
					     sampling.samples,
				     WORKLOAD_GLOBAL_SHARE, LOADS_SLACK);
}
