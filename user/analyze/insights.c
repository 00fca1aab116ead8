// SPDX-License-Identifier: MIT
#include "analyze/insights.h"

#include <string.h>

const struct insight_text insight_texts[NR_INSIGHTS] = {
	[INSIGHT_TOPDOWN] = { "topdown", "top-down events", "--topdown" },
	[INSIGHT_METRICS] = { "metrics", "metrics", "--preset hpc" },
	[INSIGHT_MEMORY] = { "memory", "memory accesses", "--memory" },
	[INSIGHT_BRANCHES] = { "branches", "branch records", "-b" },
};

uint32_t insights_offered(const struct overview *overview)
{
	uint32_t offered = 0;
	enum core_type type;

	if (overview_has_event(overview, TRACE_EVENT_ACCESSES))
		offered |= INSIGHT_BIT(INSIGHT_MEMORY);
	if (overview_has_event(overview, TRACE_EVENT_BRANCHES))
		offered |= INSIGHT_BIT(INSIGHT_BRANCHES);
	vec_for_each(metric, &overview->metrics)
		if (metric->name)
			offered |= topdown_node_find(metric->name, &type) == TOPDOWN_NODES ?
					   INSIGHT_BIT(INSIGHT_METRICS) :
					   INSIGHT_BIT(INSIGHT_TOPDOWN);
	return offered;
}

struct insights *insights_create(uint32_t wanted, const struct lens_request *request)
{
	struct insights *insights = xcalloc(1, sizeof(*insights));
	struct lens_trace *traces = xcalloc(request->nr_traces, sizeof(*traces));

	insights->wanted = wanted;
	insights->request = *request;
	insights->request.traces =
		memcpy(traces, request->traces, request->nr_traces * sizeof(*traces));
	insights->accesses.lens.request = insights->request;
	insights->branches.lens.request = insights->request;
	insights->sums.lens.request = insights->request;
	/* A formula needs all its events. */
	insights->sums.lens.request.of_all_events = true;
	if (wanted & INSIGHTS_OF_FORMULAS)
		metric_sums_begin(&insights->sums);
	return insights;
}

void insights_destroy(struct insights *insights)
{
	if (!insights)
		return;
	metric_sums_free(&insights->sums);
	branches_free(&insights->branches);
	accesses_free(&insights->accesses);
	free((void *)insights->request.traces);
	free(insights);
}

static void on_samples(void *context, const struct trace_sample *samples, size_t count)
{
	struct insights *insights = context;

	if (insights->wanted & INSIGHTS_OF_FORMULAS)
		metric_sums_add(&insights->sums, samples, count);
}

static void on_details(void *context, const struct trace_detail *details, size_t count)
{
	struct insights *insights = context;

	if (insights->wanted & INSIGHT_BIT(INSIGHT_MEMORY))
		accesses_add(&insights->accesses, details, count);
	if (insights->wanted & INSIGHT_BIT(INSIGHT_BRANCHES))
		branches_add(&insights->branches, details, count);
}

struct trace_visitor insights_visitor(struct insights *insights)
{
	return (struct trace_visitor){ .context = insights,
				       .samples = on_samples,
				       .details = on_details };
}

bool insights_need_revisit(const struct insights *insights)
{
	return insights->accesses.contended.lines.count;
}

static void on_details_again(void *context, const struct trace_detail *details, size_t count)
{
	accesses_revisit(context, details, count);
}

struct trace_visitor insights_revisitor(struct insights *insights)
{
	return (struct trace_visitor){ .context = &insights->accesses,
				       .details = on_details_again };
}

void insights_finish(struct insights *insights)
{
	accesses_finish(&insights->accesses);
	branches_finish(&insights->branches);
	lens_finish(&insights->sums.lens);
}
