// SPDX-License-Identifier: MIT
#include "page/survey.h"

#include "analyze/phases.h"

static void span_note(struct page_survey *survey, uint64_t start_ns, uint64_t end_ns)
{
	survey->first_ns = MIN(survey->first_ns, start_ns);
	survey->last_ns = MAX(survey->last_ns, end_ns);
}

static void on_samples(void *context, const struct trace_sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		span_note(context, samples[i].time_ns, figure_add(samples[i].time_ns, 1));
}

static void on_waits(void *context, const struct trace_sample *waits, size_t count)
{
	for (size_t i = 0; i < count; i++)
		span_note(context, waits[i].time_ns, figure_add(waits[i].time_ns, waits[i].weight));
}

static void on_traffic(void *context, const struct traffic_interval *interval)
{
	span_note(context, interval->start_ns, interval->end_ns);
}

size_t page_survey_begin(struct page_survey *survey, struct filter *filter,
			 struct trace_visitor *visitors)
{
	survey->first_ns = UINT64_MAX;
	survey->profile.request =
		(struct profile_request){ .names = survey->names, .filter = filter };
	visitors[0] = overview_visitor(survey->overview);
	visitors[1] = profile_visitor(&survey->profile);
	visitors[2] = (struct trace_visitor){
		.context = survey, .samples = on_samples, .waits = on_waits, .traffic = on_traffic
	};
	if (filter)
		filter->start_ns = survey->preview->session.start_ns;
	if (filter || !survey->preview->has_bandwidth)
		return 3;
	timeline_finish(&survey->timeline, &(struct timeline_level){ 0 },
			traffic_summary_peak(&survey->preview->traffic).total_mb_s);
	survey->phases.request =
		(struct profile_request){ .names = survey->names, .timeline = &survey->timeline };
	visitors[3] = profile_visitor(&survey->phases);
	return 4;
}

void page_survey_finish(struct page_survey *survey)
{
	overview_finish(survey->overview);
	profile_finish(&survey->profile);
	if (survey->phases.request.timeline)
		profile_finish(&survey->phases);
}

void page_survey_free(struct page_survey *survey)
{
	profile_free(&survey->phases);
	profile_free(&survey->profile);
	timeline_free(&survey->timeline);
}

/* The recording, or as much of it as --time leaves. */
static struct axis axis_choose(const struct filter *filter, uint64_t length_ns)
{
	uint64_t from_ns = UINT64_MAX, until_ns = 0;

	if (!filter || !(filter->kinds >> FILTER_TIME & 1))
		return axis_create(0, length_ns);
	vec_for_each(term, &filter->terms) {
		if (term->kind == FILTER_TIME) {
			from_ns = MIN(from_ns, term->from_ns);
			until_ns = MAX(until_ns, term->until_ns);
		}
	}
	return axis_create(from_ns, MIN(until_ns, length_ns));
}

void page_survey_plan(struct page_survey *survey, struct page_content *content, uint32_t event,
		      bool inlined)
{
	const struct overview *overview = survey->overview;
	uint64_t start_ns = overview->has_session ? overview->session.start_ns :
						    MIN(survey->first_ns, survey->last_ns);
	uint64_t length_ns = MAX(survey->last_ns, start_ns) - start_ns;

	if (overview->duration_ns != TRACE_UNKNOWN)
		length_ns = MAX(length_ns, overview->duration_ns);
	content->request = (struct page_request){ .names = survey->names,
						  .filter = survey->profile.request.filter,
						  .start_ns = start_ns,
						  .event = event,
						  .inlined = inlined,
						  .has_stacks = overview_has_stacks(overview) };
	content->cells.axis = axis_choose(content->request.filter, length_ns);
}

/* The first row of sep report --bandwidth, if it stands out. */
static void streamer_find(struct page_streamer *streamer, struct page_survey *survey,
			  uint32_t event)
{
	const struct overview *overview = survey->overview;
	const struct profile_row *row;
	struct phases phases;

	for (uint32_t i = 0; event == PAGE_ALL_EVENTS && i < overview->nr_events; i++)
		if (overview->events[i].samples)
			event = i;
	if (!survey->phases.request.timeline || event >= overview->nr_events)
		return;
	profile_keep_event(&survey->phases, event);
	phases = phases_rank(&survey->phases, &overview->events[event]);
	row = survey->phases.rows.items;
	if (!survey->phases.rows.count || row->phases->excess <= 0)
		return;
	*streamer = (struct page_streamer){
		.function = profile_row_label(row),
		.high_mb_s = survey->timeline.high_mb_s,
		.high_ns = survey->timeline.high_ns,
		.high_share = text_share(row->phases->high_weight, phases.high.weight),
		.low_share = text_share(row->phases->low_weight, phases.low_weight),
	};
}

void page_survey_frame(struct page_survey *survey, struct page_frame *frame, uint32_t event)
{
	const struct filter *filter = survey->profile.request.filter;
	const struct overview *overview = survey->overview;

	frame->overview = overview;
	for (uint32_t i = 0; i < overview->nr_events; i++)
		for (size_t end = 0; end < NR_STACK_ENDS; end++)
			if (event == PAGE_ALL_EVENTS || event == i)
				frame->stack_ends.samples[end] +=
					survey->profile.events[i].stacks.samples[end];
	if (event != PAGE_ALL_EVENTS)
		profile_keep_event(&survey->profile, event);
	warnings_of_health(&frame->warnings, overview);
	if (overview_waits(overview))
		warnings_of_waits(&frame->warnings, overview);
	for (size_t i = 0; filter && i < filter->terms.count; i++)
		if (!filter->terms.items[i].matched)
			warnings_add(&frame->warnings, "unmatched", "",
				     "No sample matches --%s %s.",
				     filter_words[filter->terms.items[i].kind],
				     filter->terms.items[i].text);
	warnings_of_bandwidth(&frame->warnings, overview);
	warnings_of_stacks(&frame->warnings, overview, &frame->stack_ends);
	warnings_of_names(&frame->warnings, &survey->profile);
	streamer_find(&frame->streamer, survey, event);
}

void page_frame_free(struct page_frame *frame)
{
	warnings_free(&frame->warnings);
	free(TAKE(frame->streamer.function));
}
