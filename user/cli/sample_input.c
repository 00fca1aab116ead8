// SPDX-License-Identifier: MIT
#include "cli/sample_input.h"

#include <errno.h>
#include <string.h>

#include "analyze/phrases.h"
#include "cli/report_filters.h"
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
	case 'p':
	case SAMPLE_OPTION_PID:
		return filter_add(&input->filter, FILTER_PROCESS, value);
	case 't':
	case SAMPLE_OPTION_TID:
		return filter_add(&input->filter, FILTER_THREAD, value);
	case 'C':
		return filter_add(&input->filter, FILTER_CPU, value);
	case SAMPLE_OPTION_CONTAINER:
		return filter_add(&input->filter, FILTER_CONTAINER, value);
	case SAMPLE_OPTION_CGROUP:
		return filter_add(&input->filter, FILTER_CGROUP, value);
	case SAMPLE_OPTION_MODULE:
		return filter_add(&input->filter, FILTER_MODULE, value);
	default:
		return filter_add(&input->filter, FILTER_TIME, value);
	}
}

static bool event_exists(const struct sample_input *input, uint32_t event)
{
	if (event_is_wait(event))
		return input->overview.session.waits || input->waits[event - TRACE_WAIT_BLOCKED];
	return event < input->overview.nr_events;
}

/* As in sep report: "cycles" finds "cycles:u" if nothing else fits. */
static struct error *event_choose(struct sample_input *input)
{
	const char *wanted = input->event;
	size_t length = strlen(wanted), matches = 0;
	bool is_closed = length && wanted[length - 1] == '/';
	CLEANUP_FREE char *list = NULL;
	struct error *error;

	for (uint32_t i = 0; i < TRACE_MAX_EVENTS; i++) {
		const char *name = selection_event(&input->selection, i)->name;

		if (!event_exists(input, i))
			continue;
		phrase_append(&list, ", ", "%s", name);
		if (strncasecmp(name, wanted, length) != 0 ||
		    (name[length] && name[length] != ':' && !is_closed))
			continue;
		input->selection.event = i;
		if (!name[length])
			return NULL;
		matches++;
	}
	if (matches == 1)
		return NULL;
	error = error_usage("the trace has %s '%s'",
			    matches ? "several events that could be" : "no event", wanted);
	return list ? error_remedy(error, "Choose one of: %s.", list) : error;
}

static void on_waits(void *context, const struct trace_sample *waits, size_t count)
{
	struct sample_input *input = context;
	uint64_t passed[NR_FILTER_KINDS];

	/* The filter's own counts are told as those of samples. */
	memcpy(passed, input->filter.passed, sizeof(passed));
	selection_begin_batch(&input->selection);
	for (const struct trace_sample *wait = waits; wait < waits + count; wait++) {
		input->waits[wait->event == TRACE_WAIT_RUNNABLE]++;
		input->passed_waits[wait->event == TRACE_WAIT_RUNNABLE] +=
			selection_has(&input->selection, wait);
	}
	memcpy(input->filter.passed, passed, sizeof(passed));
}

static struct error *names_load(struct sample_input *input)
{
	CLEANUP(overview_free) struct overview preview = { 0 };
	const struct trace_visitor visitors[] = { overview_visitor(&preview),
						  names_visitor(&input->names) };
	struct error *error = trace_input_preview(&input->trace, visitors, ARRAY_SIZE(visitors));

	if (error)
		return error;
	names_finish(&input->names);
	input->filter.start_ns = preview.session.start_ns;
	if (input->filter.kinds >> FILTER_TIME & 1 && !preview.has_session)
		return error_remedy(
			error_create("%s does not say when it started", input->trace.name),
			"Leave --time out.");
	return NULL;
}

static struct error *samples_count(struct sample_input *input)
{
	const struct trace_visitor visitors[] = {
		overview_visitor(&input->overview),
		profile_visitor(&input->profile),
		{ .context = input, .waits = on_waits },
	};
	struct error *error = trace_input_read(&input->trace, visitors, ARRAY_SIZE(visitors),
					       &input->overview.extent);

	if (error)
		return error;
	overview_finish(&input->overview);
	profile_finish(&input->profile);
	return NULL;
}

/* A thread that only waited has no sample, and is a fair thing to ask for. */
static struct error *filter_check(const struct sample_input *input)
{
	bool is_fine = !input->filter.kinds || input->passed_waits[0] || input->passed_waits[1];

	vec_for_each(term, &input->filter.terms)
		if (term->containers[1])
			is_fine = false;
	return is_fine ? NULL :
			 report_filters_check(&input->profile, &input->overview, &input->trace);
}

struct error *sample_input_open(struct sample_input *input, const struct operands *operands)
{
	struct selection *selection = &input->selection;
	struct error *error = trace_input_open(&input->trace, operands);

	selection->overview = &input->overview;
	selection->names = &input->names;
	selection->filter = input->filter.kinds ? &input->filter : NULL;
	selection->event = SELECTION_ALL_EVENTS;
	input->profile.request = (struct profile_request){ .by = PROFILE_BY_FUNCTION,
							   .names = &input->names,
							   .filter = selection->filter };
	if (!error)
		error = names_load(input) ?: samples_count(input);
	if (!error && input->event)
		error = event_choose(input);
	return error ?: filter_check(input);
}

void sample_input_close(struct sample_input *input)
{
	profile_free(&input->profile);
	names_free(&input->names);
	overview_free(&input->overview);
	trace_input_close(&input->trace);
	filter_free(&input->filter);
}

uint64_t sample_input_count(const struct sample_input *input, uint32_t event)
{
	return event_is_wait(event) ? input->passed_waits[event - TRACE_WAIT_BLOCKED] :
				      input->profile.events[event].all.samples;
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
	const struct trace_input *trace = &input->trace;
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
	struct profile_view view = { &input->overview, &input->profile,
				     .nr_events = input->overview.nr_events };
	CLEANUP(warnings_free) struct warnings warnings = { 0 };
	uint32_t event = input->selection.event;

	if (event != SELECTION_ALL_EVENTS) {
		view.first_event = event;
		view.nr_events = 1;
		profile_keep_event(&input->profile, event);
	}
	if (event_is_wait(event)) {
		warnings_of_health(&warnings, &input->overview);
		warnings_print_notices(&warnings);
	} else {
		profile_print_notices(&view);
	}
	return trace_input_status(&input->trace, &input->overview, true);
}
