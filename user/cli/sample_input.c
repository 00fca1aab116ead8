// SPDX-License-Identifier: MIT
#include "cli/sample_input.h"

#include <errno.h>
#include <string.h>

#include "output/profile_view.h"

struct error *sample_input_apply(struct sample_input *input, int key, const char *value)
{
	switch (key) {
	case SAMPLE_OPTION_INLINE:
		input->selection.inlined = true;
		return NULL;
	case 'e':
		input->event = value;
		return NULL;
	default:
		return filter_option_apply(&input->study.filter, key, value);
	}
}

static void on_waits(void *context, const struct trace_sample *waits, size_t count)
{
	struct sample_input *input = context;
	uint64_t passed[NR_FILTER_KINDS];

	/* The filter's own counts are told as those of samples. */
	memcpy(passed, input->study.filter.passed, sizeof(passed));
	selection_begin_batch(&input->selection);
	for (const struct trace_sample *wait = waits; wait < waits + count; wait++)
		input->passed_waits[wait->event == TRACE_WAIT_RUNNABLE] +=
			selection_has(&input->selection, wait);
	memcpy(input->study.filter.passed, passed, sizeof(passed));
}

/* A thread that only waited has no sample, and is a fair thing to ask for. */
static struct error *filter_check(struct sample_input *input)
{
	bool is_fine = input->passed_waits[0] || input->passed_waits[1];

	vec_for_each(term, &input->study.filter.terms)
		if (term->containers[1])
			is_fine = false;
	return is_fine ? NULL : study_check_filter(&input->study);
}

struct error *sample_input_open(struct sample_input *input, const struct operands *operands)
{
	const struct trace_visitor of_waits = { .context = input, .waits = on_waits };
	struct selection *selection = &input->selection;
	struct study *study = &input->study;
	struct error *error;

	selection->names = &study->traces.names;
	selection->filter = study->filter.kinds ? &study->filter : NULL;
	selection->event = SELECTION_ALL_EVENTS;
	error = study_load(study, operands->words[0], NULL, &of_waits);
	selection->overview = study->overview;
	if (!error && input->event)
		error = event_option_find(study->overview, EVENTS_SAMPLED | EVENTS_OF_WAITS,
					  "the trace", input->event, &selection->event);
	return error ?: filter_check(input);
}

uint64_t sample_input_count(const struct sample_input *input, uint32_t event)
{
	return event_is_wait(event) ? input->passed_waits[event - TRACE_WAIT_BLOCKED] :
				      input->study.profile.events[event].all.samples;
}

uint32_t sample_input_main_event(const struct sample_input *input)
{
	if (input->selection.event != SELECTION_ALL_EVENTS)
		return input->selection.event;
	for (uint32_t i = 0; i < TRACE_MAX_EVENTS; i++)
		if (sample_input_count(input, i))
			return i;
	return 0;
}

struct error *sample_input_read(struct sample_input *input, const struct trace_visitor *visitor,
				bool shows_progress)
{
	const struct trace_input *trace = input->study.input;
	struct trace_reading reading = { trace->fd, trace->name,
					 .max_bytes = trace->previewed.bytes };
	struct trace_extent extent = { 0 };

	if (shows_progress)
		return trace_input_read(trace, visitor, 1, &extent);
	if (lseek(trace->fd, trace->start, SEEK_SET) < 0)
		return error_system(errno, "cannot read %s again", trace->name);
	return trace_read_with(&reading, visitor, 1, &extent);
}

int sample_input_finish(struct sample_input *input)
{
	CLEANUP(warnings_free) struct warnings health = { 0 };
	struct study *study = &input->study;
	struct profile_view view = { .overview = study->overview,
				     .profile = &study->profile,
				     .health = &health,
				     .nr_events = study->overview->nr_events };
	uint32_t event = input->selection.event;

	report_traces_warn(&study->traces, event_is_wait(event), &health);
	if (event != SELECTION_ALL_EVENTS) {
		view.first_event = event;
		view.nr_events = 1;
		profile_keep_event(&input->study.profile, event);
	}
	if (event_is_wait(event))
		warnings_print_notices(&health);
	else
		profile_print_notices(&view);
	return report_traces_status(&study->traces, true);
}
