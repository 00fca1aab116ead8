// SPDX-License-Identifier: MIT
#include "cli/report_insights.h"

#include "cli/filter_options.h"

uint32_t report_insights_offered(const struct report_traces *traces)
{
	uint32_t offered = 0;

	for (size_t i = 0; i < traces->count; i++)
		offered |= insights_offered(&traces->items[i].preview);
	return offered;
}

static struct error *lack_refuse(const struct report_traces *traces, uint32_t lacking)
{
	const struct insight_text *text = &insight_texts[__builtin_ctz(lacking)];

	return error_remedy(
		error_create("%s has no %s",
			     traces->count > 1 ? "each of the traces" : traces->items->input.name,
			     text->data),
		"Record them with: sep record %s -- COMMAND", text->recording);
}

static struct error *formulas_check(const struct report_traces *traces, uint32_t wanted)
{
	const struct report_trace *first = traces->items;
	uint32_t lacking = wanted & INSIGHTS_OF_FORMULAS & ~report_insights_offered(traces);

	if (lacking)
		return lack_refuse(traces, lacking);
	for (size_t i = 1; wanted & INSIGHTS_OF_FORMULAS && i < traces->count; i++)
		if (!metrics_agree(&first->preview, &first[i].preview))
			return error_remedy(
				error_create("%s and %s have different events or formulas",
					     first->input.name, first[i].input.name),
				"Metrics add up only where the CPUs and the options were the same. Report them in turn.");
	return NULL;
}

struct error *report_insights_begin(struct report_traces *traces, struct report_settings *settings,
				    uint32_t wanted, struct insights **insights)
{
	CLEANUP_FREE struct lens_trace *each = xcalloc(traces->count, sizeof(*each));
	struct error *error = formulas_check(traces, wanted);

	for (size_t i = 0; !error && i < traces->count; i++) {
		const struct report_trace *trace = &traces->items[i];

		each[i] = (struct lens_trace){ &trace->preview, LENS_ALL_EVENTS };
		if (settings->event)
			error = event_option_find(&trace->preview, EVENTS_SAMPLED,
						  trace->input.name, settings->event,
						  &each[i].event);
	}
	if (error)
		return error;
	*insights = insights_create(
		wanted, &(struct lens_request){
				.names = &traces->names,
				.traces = each,
				.nr_traces = traces->count,
				.filter = settings->filter.kinds ? &settings->filter : NULL,
				.by = (enum profile_by)settings->by,
				.inlined = settings->inlined,
			});
	return NULL;
}

struct error *report_insights_finish(struct report_traces *traces, struct filter *filter,
				     struct insights *insights)
{
	struct trace_visitor again = insights_revisitor(insights);
	struct error *error =
		insights_need_revisit(insights) ? report_traces_scan(traces, filter, &again) : NULL;
	uint32_t lacking = insights->wanted & ~report_insights_offered(traces);

	if (error)
		return error;
	insights_finish(insights);
	/* Damage may have taken the events' descriptions, and left their samples. */
	if (insights->accesses.all.samples)
		lacking &= ~INSIGHT_BIT(INSIGHT_MEMORY);
	if (insights->branches.all.count)
		lacking &= ~INSIGHT_BIT(INSIGHT_BRANCHES);
	return lacking ? lack_refuse(traces, lacking) : NULL;
}
