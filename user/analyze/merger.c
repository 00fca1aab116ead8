// SPDX-License-Identifier: MIT
#include "analyze/merger.h"

#include <string.h>

/* For the samples of events that their trace has lost the names of. */
#define NAMELESS_EVENT (TRACE_WAIT_BLOCKED - 1)

static bool event_is(const struct event_overview *entry, const struct trace_event *event)
{
	return !strcmp(entry->event.name, event->name) && entry->event.flags == event->flags &&
	       !strcmp(entry->event.core_types ?: "", event->core_types ?: "");
}

struct error *merger_learn_events(struct merger *merger, const struct overview *preview)
{
	struct overview *sum = &merger->sum;
	bool taken[TRACE_MAX_EVENTS] = { false };

	memset(merger->events, NAMELESS_EVENT, sizeof(merger->events));
	merger->events[TRACE_WAIT_BLOCKED] = TRACE_WAIT_BLOCKED;
	merger->events[TRACE_WAIT_RUNNABLE] = TRACE_WAIT_RUNNABLE;
	for (uint32_t i = 0; i < preview->nr_events; i++) {
		const struct event_overview *entry = &preview->events[i];
		uint32_t at = 0;

		while (at < sum->nr_events &&
		       (taken[at] || !event_is(&sum->events[at], &entry->event)))
			at++;
		if (at == NAMELESS_EVENT)
			return error_remedy(
				error_create("the traces have more than %u different events",
					     NAMELESS_EVENT),
				"Merge those that were recorded in the same way.");
		if (at == sum->nr_events)
			sum->events[sum->nr_events++] =
				(struct event_overview){ entry->event,
							 .described = entry->described };
		taken[at] = true;
		merger->events[i] = (uint8_t)at;
	}
	return NULL;
}

static void on_samples(void *context, const struct trace_sample *samples, size_t count)
{
	struct merger *merger = context;
	struct trace_sample *copies = vec_reserve(&merger->samples, count);

	for (size_t i = 0; i < count; i++) {
		copies[i] = samples[i];
		copies[i].event = merger->events[samples[i].event];
		merger->has_nameless |= copies[i].event == NAMELESS_EVENT;
	}
	merger->next.samples(merger->next.context, copies, count);
}

static void on_session(void *context, const struct trace_session *session)
{
	const struct merger *merger = context;

	merger->next.session(merger->next.context, session);
}

struct trace_visitor merger_visitor(struct merger *merger, struct trace_visitor next)
{
	merger->next = next;
	return (struct trace_visitor){ .context = merger,
				       .session = on_session,
				       .samples = on_samples };
}

/* Each trace has its own turns, and their sum cannot scale the sum of the weights. */
static void event_add(struct event_overview *sum, const struct event_overview *part)
{
	if (sum->event.period != part->event.period)
		sum->event.period = 0;
	if (sum->event.frequency_hz != part->event.frequency_hz)
		sum->event.frequency_hz = 0;
	sum->samples += part->samples;
	sum->weight = figure_add(sum->weight, part->weight);
	sum->times.enabled_ns = figure_add(sum->times.enabled_ns, part->times.enabled_ns);
	sum->times.running_ns = figure_add(sum->times.running_ns, part->times.running_ns);
	sum->has_uneven_turns |= trace_times_are_partial(&part->times);
}

static void text_agree(const char **sum, const char *part)
{
	if (!*sum || !part || strcmp(*sum, part) != 0)
		*sum = "";
}

/* What the traces disagree on is unknown. */
static void session_add(struct trace_session *sum, const struct trace_session *part)
{
	text_agree(&sum->command, part->command);
	text_agree(&sum->cgroup, part->cgroup);
	text_agree(&sum->preset, part->preset);
	sum->pids = "";
	sum->system_wide &= part->system_wide;
	if (sum->backend != part->backend)
		sum->backend = TRACE_BACKEND_UNKNOWN;
	if (sum->source != part->source)
		sum->source = TRACE_SOURCE_UNKNOWN;
	if (sum->stacks != part->stacks)
		sum->stacks = TRACE_STACKS_NONE;
	sum->waits = MAX(sum->waits, part->waits);
}

static void warning_add(struct merger *merger, const struct warning *warning, const char *name)
{
	for (size_t i = 0; i < merger->warnings.count; i++) {
		if (!strcmp(merger->warnings.items[i].message, warning->message)) {
			merger->counts.items[i]++;
			return;
		}
	}
	warnings_add(&merger->warnings, warning->kind, warning->remedy, "%s", warning->message);
	vec_push(&merger->sources, xstrdup(name));
	vec_push(&merger->counts, 1);
}

void merger_add(struct merger *merger, const struct overview *part, const char *name,
		const struct warnings *warnings)
{
	struct overview *sum = &merger->sum;

	if (!merger->nr_parts++) {
		sum->session = part->session;
		sum->has_session = sum->complete = true;
		sum->events[TRACE_WAIT_BLOCKED].event = part->events[TRACE_WAIT_BLOCKED].event;
		sum->events[TRACE_WAIT_RUNNABLE].event = part->events[TRACE_WAIT_RUNNABLE].event;
	}
	session_add(&sum->session, &part->session);
	sum->complete &= part->complete;
	sum->nr_damaged += part->nr_damaged;
	sum->duration_ns = MAX(sum->duration_ns, part->duration_ns);
	sum->paused_ns = figure_add(sum->paused_ns, part->paused_ns);
	sum->suspended_ns = figure_add(sum->suspended_ns, part->suspended_ns);
	sum->nr_moments += part->nr_moments;
	sum->all.samples += part->all.samples;
	sum->all.totals.lost = figure_add(sum->all.totals.lost, part->all.totals.lost);
	sum->all.totals.throttles =
		figure_add(sum->all.totals.throttles, part->all.totals.throttles);
	/* Times count from each trace's own start. */
	sum->last_sample_ns =
		MAX(sum->last_sample_ns,
		    part->last_sample_ns - MIN(part->last_sample_ns, part->session.start_ns));
	sum->session.start_ns = 0;
	for (size_t end = 0; end < NR_STACK_ENDS; end++)
		sum->stacks.samples[end] += part->stacks.samples[end];
	for (uint32_t i = 0; i < TRACE_MAX_EVENTS; i++)
		if (i < part->nr_events || i >= TRACE_WAIT_BLOCKED)
			event_add(&sum->events[merger->events[i]], &part->events[i]);
	vec_for_each(warning, warnings)
		warning_add(merger, warning, name);
}

void merger_finish(struct merger *merger)
{
	for (size_t i = 0; i < merger->warnings.count; i++) {
		CLEANUP_FREE char *message = merger->warnings.items[i].message;
		const char *source = merger->sources.items[i];
		size_t others = merger->counts.items[i] - 1;

		if (others + 1 >= merger->nr_parts)
			merger->warnings.items[i].message =
				xasprintf("In every trace: %s", message);
		else if (others)
			merger->warnings.items[i].message =
				xasprintf("In %s and %zu more: %s", source, others, message);
		else
			merger->warnings.items[i].message = xasprintf("In %s: %s", source, message);
	}
}

void merger_free(struct merger *merger)
{
	vec_for_each(source, &merger->sources)
		free(*source);
	vec_free(&merger->sources);
	vec_free(&merger->counts);
	vec_free(&merger->samples);
	warnings_free(&merger->warnings);
}
