/* SPDX-License-Identifier: MIT */
/* What `sep stat` prints, in each format, as the counts come. */
#ifndef SEP_OUTPUT_STAT_VIEW_H
#define SEP_OUTPUT_STAT_VIEW_H

#include "count/run.h"
#include "count/tally.h"
#include "output/json.h"

enum stat_format {
	STAT_TEXT,
	STAT_CSV,
	STAT_JSON,
	STAT_EMON,
};

/* Each ends with NULL. */
extern const char *const stat_format_words[];
extern const char *const stat_by_words[];

struct stat_view {
	/* The caller sets these, and leaves the rest zero. */
	FILE *out;
	enum stat_format format;
	const struct run_plan *plan;
	struct tally *tally; /* prepared */
	const struct cpu_model *overview_cpu; /* NULL unless the counts are the overview's */

	char *target; /* in words */
	struct json_printer json;
	int *widths;
	bool begun, has_told_of_turns;
};

/* Prints nothing, since the command may yet fail to run. */
void stat_view_prepare(struct stat_view *view);
void stat_view_free(struct stat_view *view);

void stat_print_interval(struct stat_view *view, const struct counting *counting, bool is_last);
void stat_print_totals(struct stat_view *view, const struct counting *counting);

#endif
