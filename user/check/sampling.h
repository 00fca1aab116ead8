/* SPDX-License-Identifier: MIT */
/* A recording of a workload and the report on it, for the steps that sample. */
#ifndef SEP_CHECK_SAMPLING_H
#define SEP_CHECK_SAMPLING_H

#include "check/step.h"

#define CLEANUP_SAMPLING CLEANUP(sampling_free)

/* Which figure to read in a report: a field of the rows of a table, found by their key. */
struct lookup {
	const char *table, *key, *field;
};

#define LOOKUP_FUNCTION(field) ((struct lookup){ "rows", "function", field })

struct sampling {
	/* The caller sets these. */
	const char *options, *workload; /* of sep record */
	const char *view; /* options of sep report, or NULL */
	const char *const *names; /* of the rows in question, and then NULL; NULL for all samples */
	struct lookup counted; /* their samples; unless set, those of functions */
	bool is_long; /* a short recording is of no use */

	struct child collector;
	json_t *report;
	double samples; /* of the rows in question */
};

/* Goes on until it has enough samples. False if there is a verdict. */
bool sampling_run(struct trial *trial, struct sampling *sampling);
void sampling_free(struct sampling *sampling);

/* The highest figure among the rows that have this in their key; 0 if there are none. */
double sampling_figure(const struct sampling *sampling, struct lookup lookup, const char *name);

/* Ok if the share is within five standard deviations and the slack. what names the samples. */
void sampling_judge_share(struct trial *trial, const struct sampling *sampling, const char *what,
			  double share, double known, double slack);

/* The two functions of the workload "split" must have their shares. */
void sampling_check_split(struct trial *trial, const char *options);
/* The workload's leaf must have its callers. */
void sampling_check_stacks(struct trial *trial, const char *options, bool has_frames);

#endif
