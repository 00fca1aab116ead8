/* SPDX-License-Identifier: MIT */
/* The analyses that need more than plain samples, run together in one reading. */
#ifndef SEP_ANALYZE_INSIGHTS_H
#define SEP_ANALYZE_INSIGHTS_H

#include "analyze/accesses.h"
#include "analyze/branches.h"
#include "analyze/metric_sums.h"

enum insight {
	INSIGHT_TOPDOWN,
	INSIGHT_METRICS, /* those that are no nodes of top-down */
	INSIGHT_MEMORY,
	INSIGHT_BRANCHES,
	NR_INSIGHTS,
};

#define INSIGHT_BIT(insight) (1U << (insight))
#define INSIGHTS_OF_FORMULAS (INSIGHT_BIT(INSIGHT_TOPDOWN) | INSIGHT_BIT(INSIGHT_METRICS))

struct insight_text {
	const char *word; /* its option, without dashes */
	const char *data; /* what it needs: "memory accesses" */
	const char *recording; /* the option of sep record that gives it */
};

extern const struct insight_text insight_texts[NR_INSIGHTS];

/* A bit for each that the trace was recorded for. */
uint32_t insights_offered(const struct overview *overview);

struct insights {
	uint32_t wanted; /* bits */
	struct lens_request request;
	struct accesses accesses;
	struct branches branches;
	struct metric_sums sums;
};

/* Copies the request's traces, whose metrics must agree if formulas are wanted. */
struct insights *insights_create(uint32_t wanted, const struct lens_request *request);
/* NULL is allowed. */
void insights_destroy(struct insights *insights);

/* Read each trace with the first, and then with the second if it is needed. Last, finish. */
struct trace_visitor insights_visitor(struct insights *insights);
bool insights_need_revisit(const struct insights *insights);
struct trace_visitor insights_revisitor(struct insights *insights);
void insights_finish(struct insights *insights);

#endif
