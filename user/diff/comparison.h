/* SPDX-License-Identifier: MIT */
/* One event of two profiles, side by side: what changed, and whether by more than noise. */
#ifndef SEP_DIFF_COMPARISON_H
#define SEP_DIFF_COMPARISON_H

#include "analyze/warnings.h"
#include "diff/matching.h"
#include "diff/noise.h"

/* The spread of a trace's weights, which a profile does not keep. Start with zeros. */
struct weight_sums {
	double plain[TRACE_MAX_EVENTS], squared[TRACE_MAX_EVENTS];
};

struct comparison_side {
	const char *name;
	const struct overview *overview;
	const struct profile *profile; /* finished, by function or module */
	uint32_t event; /* which has some weight in the profile */
	struct weight_sums sums;
};

struct change {
	const struct match *match;
	struct amount amounts[2];
	double size; /* the second's figure less the first's */
	double p_value, adjusted_p_value;
	bool is_real; /* beyond sampling noise */
};

struct changes {
	struct change *items;
	size_t count, capacity;
};

/* Set the members up to the blank line, and the matching's renamings. Leave the rest zero. */
struct comparison {
	struct comparison_side sides[2];
	bool is_absolute; /* figures are estimates of the event, and not percentages */
	bool of_totals; /* rows have what they called too; the profiles are as_stacks */
	double alpha; /* the chance that is allowed of any false finding */

	struct matching matching;
	struct noise_base bases[2];
	struct changes rows; /* the real ones first, and then by size */
	/* Of profiles that are as_stacks. Both have the same nodes, whose frames are matches. */
	struct call_tree trees[2];
	struct warnings warnings;
};

struct trace_visitor weight_sums_visitor(struct weight_sums *sums);

void comparison_run(struct comparison *comparison);
void comparison_free(struct comparison *comparison);

/* Fills in the rest of changes that have their amounts, as one family of tests. */
void comparison_judge(const struct comparison *comparison, struct changes *changes);

double comparison_percent(const struct comparison *comparison, size_t side, struct amount amount);
/* What is compared: that percentage, or else the estimate. */
double comparison_figure(const struct comparison *comparison, size_t side, struct amount amount);

/* Each trace's warnings under its name, and what makes the two unlike. */
void comparison_warn(struct comparison *comparison);

static inline const struct event_overview *comparison_event(const struct comparison *comparison,
							    size_t side)
{
	return &comparison->sides[side].overview->events[comparison->sides[side].event];
}

static inline const char *change_verdict(const struct change *change)
{
	if (!change->is_real)
		return "noise";
	return change->size > 0 ? "more" : "less";
}

#endif
