/* SPDX-License-Identifier: MIT */
/* One kind of collection, tried on a workload whose answer is known. */
#ifndef SEP_CHECK_STEP_H
#define SEP_CHECK_STEP_H

#include <jansson.h>

#include "check/child.h"

enum verdict {
	VERDICT_OK,
	VERDICT_UNAVAILABLE,
	VERDICT_FAILED,
};

struct trial {
	const char *backend; /* as --backend takes it */

	enum verdict verdict;
	struct error *finding; /* what was found, also if it is ok; NULL until there is a verdict */
	char *through; /* the back end that collected, or NULL */
	bool is_timer;
	char *messages; /* what the collector said, or NULL */
	double figure; /* the workload's */
};

struct step {
	const char *name;
	const char *intent; /* follows "trying to" */
	void (*run)(struct trial *trial);
};

/* Ends with { 0 }. */
extern const struct step check_steps[];

void step_counting(struct trial *trial);
void step_bandwidth(struct trial *trial);
void step_sampling(struct trial *trial);
void step_system_wide(struct trial *trial);
void step_stacks(struct trial *trial);
void step_dwarf_stacks(struct trial *trial);
void step_kernel_names(struct trial *trial);
void step_precise(struct trial *trial);
void step_memory(struct trial *trial);
void step_branches(struct trial *trial);
void step_lbr_stacks(struct trial *trial);
void step_topdown(struct trial *trial);
void step_uarch(struct trial *trial);
void step_hotspots(struct trial *trial);
void step_threading(struct trial *trial);
void step_hpc(struct trial *trial);

/* For the steps. Each that returns false or NULL has given the verdict. */

void trial_end(struct trial *trial, enum verdict verdict, struct error *finding);
/* Ok if the answer is right, and else failed. */
void trial_judge(struct trial *trial, bool is_right, const char *format, ...) PRINTF_LIKE(3, 4);
void trial_free(struct trial *trial);

/* Runs a command, such as "stat -f json", on a workload. A refusal to start it is "unavailable". */
bool trial_collect(struct trial *trial, struct child *collector, const char *command,
		   const char *workload, uint64_t duration_ns);
/* Runs a report on the workload's thread, from what the collector wrote. */
bool trial_report(struct trial *trial, struct child *reporter, const struct child *collector,
		  const char *options);
/* Parses the child's output, and notes the back end that it names. */
json_t *trial_parse(struct trial *trial, const struct child *child);
/* Whether the collector said that the PMU is broken; if so, it has failed. */
bool trial_blames_pmu(struct trial *trial, const struct child *collector);

static inline double json_figure(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static inline const char *json_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

#endif
