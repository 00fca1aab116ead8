/* SPDX-License-Identifier: MIT */
/* A trace's metrics from its samples, for the whole and for each row, with how far to trust them. */
#ifndef SEP_ANALYZE_METRIC_SUMS_H
#define SEP_ANALYZE_METRIC_SUMS_H

#include "analyze/lens.h"
#include "analyze/warnings.h"
#include "events/topdown.h"

/* In place of a row: all samples that passed the filter. */
#define METRIC_WHOLE UINT32_MAX

/* Weights are scaled to the whole time. */
struct event_sum {
	uint64_t samples;
	double weight, squares;
};

struct sampled_metric {
	const struct trace_metric *stated;
	struct formula *formula;
	const char *key; /* its name without the core type: a plain word */
	const char *core_types; /* those that it is of; empty for all */
	enum topdown_node node; /* or TOPDOWN_NODES */
};

/* Nineteen times in twenty, the truth is within the margin. Either may be NAN. */
struct estimate {
	double value, margin;
	bool is_noisy; /* too few samples stand behind it */
};

/* Set the lens's request, leave the rest zero, begin, add the samples, then finish. */
struct metric_sums {
	struct lens lens;
	VEC(struct sampled_metric) metrics;
	struct warnings warnings; /* of those that were left out */

	uint32_t nr_events;
	VEC(struct event_sum) rows; /* nr_events for each of the lens's */
	struct event_sum passed[TRACE_MAX_EVENTS], all[TRACE_MAX_EVENTS];
	double counted[TRACE_MAX_EVENTS]; /* the least part of the time, or NAN if unknown */
	bool is_distorted; /* the events lost unknown parts of their counts, so there are no margins */
};

/* Whether two traces have the same events and metrics, as they must to be added up. */
bool metrics_agree(const struct overview *a, const struct overview *b);

void metric_sums_begin(struct metric_sums *sums);
void metric_sums_add(struct metric_sums *sums, const struct trace_sample *samples, size_t count);
void metric_sums_free(struct metric_sums *sums);

static inline size_t metric_sums_rows(const struct metric_sums *sums)
{
	return sums->nr_events ? sums->rows.count / sums->nr_events : 0;
}

/* One for each event. */
static inline const struct event_sum *metric_sums_of(const struct metric_sums *sums, uint32_t row)
{
	return row == METRIC_WHOLE ? sums->passed :
				     &sums->rows.items[(size_t)row * sums->nr_events];
}

struct estimate metric_estimate(const struct metric_sums *sums, const struct sampled_metric *metric,
				uint32_t row);

/*
 * The node that bounds the code, as far down the tree as the margins allow; or TOPDOWN_NODES.
 * percent gets the values that this was decided on, for topdown_sentence().
 */
enum topdown_node estimates_bound(const struct estimate nodes[TOPDOWN_NODES],
				  double percent[TOPDOWN_NODES]);

#endif
