// SPDX-License-Identifier: MIT
#include "analyze/lens.h"

#include <math.h>

double event_scale(const struct event_overview *event)
{
	const struct trace_event_times *times = &event->times;

	if (trace_times_are_uncounted(times) || event->has_uneven_turns)
		return NAN;
	return trace_times_are_partial(times) ?
		       (double)times->enabled_ns / (double)times->running_ns :
		       1;
}

static void trace_enter(struct lens *lens, const struct lens_trace *trace)
{
	const struct lens_request *request = &lens->request;
	const char *host = trace->preview->session.host;

	lens->trace = trace;
	lens->frames.names = request->names;
	lens->frames.kind = lens->groups.by = request->by;
	lens->frames.inlined = request->inlined;
	lens->groups.frames = &lens->frames;
	lens->groups.core_types = &trace->preview->core_types;
	lens->groups.host =
		string_pool_add(&request->names->strings, host && *host ? host : "[unknown]");
	lens->frames.host = request->nr_traces > 1 ? lens->groups.host : NULL;
	for (size_t i = 0; i < TRACE_MAX_EVENTS; i++)
		lens->scales[i] = fmax(event_scale(&trace->preview->events[i]), 1);
}

void lens_begin_batch(struct lens *lens)
{
	const struct lens_trace *trace = &lens->request.traces[lens->request.names->trace];

	if (trace != lens->trace)
		trace_enter(lens, trace);
	frames_begin_batch(&lens->frames);
	if (lens->request.filter)
		filter_forget(lens->request.filter);
}

void lens_finish(struct lens *lens)
{
	if (lens->trace)
		groups_finish(&lens->groups);
}

void lens_free(struct lens *lens)
{
	groups_free(&lens->groups);
	frames_free(&lens->frames);
}

bool lens_admits(struct lens *lens, const struct trace_sample *sample,
		 const struct trace_frame *frame)
{
	const struct lens_request *request = &lens->request;

	if (!request->of_all_events && lens->trace->event != LENS_ALL_EVENTS &&
	    lens->trace->event != sample->event)
		return false;
	return !request->filter || filter_admits(request->filter, sample,
						 names_site(request->names, frame, sample).module);
}

uint32_t lens_row(struct lens *lens, const struct trace_sample *sample,
		  const struct trace_frame *frame)
{
	struct trace_sample eventless = *sample;
	struct lifetime lifetime = { 0 };

	eventless.event = 0;
	if (!profile_by_is_code(lens->request.by))
		return groups_find(&lens->groups, &eventless, 1);
	return frames_find(&lens->frames, frame, &eventless, &lifetime).innermost;
}
