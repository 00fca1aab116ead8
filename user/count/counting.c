// SPDX-License-Identifier: MIT
/* Chooses the sources, and turns their totals into intervals. */
#include "count/counting.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "count/source.h"
#include "count/units.h"
#include "events/uncore.h"

enum {
	SOURCE_CLOCK,
	SOURCE_PERF,
	SOURCE_DRIVER, /* last, since its stop is slow */
	SOURCES
};

/* Where a count comes from. */
struct origin {
	const struct count_source *source;
	size_t reading;
	struct sep_reading first, previous;
};

struct session {
	struct counting counting;
	const struct event *events;
	struct count_source *sources[SOURCES];
	VEC(struct origin) origins;
};

static struct session *session_of(struct counting *counting)
{
	return container_of(counting, struct session, counting);
}

struct error *count_request_lack(struct count_request *request, size_t event, struct error *why)
{
	if (!request->config->events[event].optional)
		return why;
	request->pending[event] = false;
	if (request->counting->why_lacking)
		error_destroy(why);
	else
		request->counting->why_lacking = why;
	return NULL;
}

/* A Xeon Max has the model number of any Sapphire Rapids. Its name tells with either back end. */
static bool cpu_has_hbm(void)
{
	CLEANUP(fclose_pointer) FILE *file = fopen("/proc/cpuinfo", "re");
	char line[256];

	while (file && fgets(line, sizeof(line), file))
		if (!strncmp(line, "model name", strlen("model name")))
			return strstr(line, "Xeon") && strstr(line, " Max ");
	return false;
}

static struct error *events_check(struct count_request *request)
{
	const struct counting_config *config = request->config;
	struct cpu_model cpu = cpu_model_detect();
	const struct uncore_platform *platform = uncore_platform_find(&cpu);
	struct error *error = NULL;
	bool uses_uncore = false, uses_channels = false;

	for (size_t i = 0; !error && i < config->event_count; i++) {
		const struct event *event = &config->events[i];

		request->pending[i] = true;
		uses_uncore |= unit_is_uncore(event->unit);
		uses_channels |= event->unit == SEP_UNIT_IMC;
		if (event->kind == EVENT_CLOCK && !(event->user && event->kernel))
			error = error_remedy(
				error_usage(
					"cannot count %s: a clock does not tell user mode from the kernel",
					event->name),
				"Leave the modifier out, or count cycles:u and cycles:k.");
		else
			error = event_check_counted(event) ?:
					event_check_cpus(event, config->cpus, config->cpu_count);
	}
	if (!error && uses_uncore && platform && platform->documents_only)
		vec_push(
			&request->counting->notes,
			error_remedy(
				error_create(
					"warning: the uncore of %s was checked against documents only",
					platform->name),
				"Compare its figures with a known load before you rely on them."));
	if (!error && uses_channels && cpu_has_hbm())
		vec_push(
			&request->counting->notes,
			error_create(
				"warning: only DDR channels are counted, so the traffic of this CPU's HBM is left out"));
	return error;
}

static void session_clear(struct session *session)
{
	for (size_t i = 0; i < SOURCES; i++)
		if (session->sources[i])
			session->sources[i]->ops->destroy(TAKE(session->sources[i]));
	vec_for_each(note, &session->counting.notes)
		error_destroy(*note);
	vec_free(&session->counting.notes);
	vec_free(&session->counting.missing);
	error_destroy(TAKE(session->counting.why_lacking));
}

/* Counting nothing is an error, even if every event is optional. */
static struct error *sources_complete(struct session *session, struct count_request *request)
{
	struct error *error = count_clock_create(request, &session->sources[SOURCE_CLOCK]);

	if (!error)
		error = count_perf_create(request, &session->sources[SOURCE_PERF]);
	for (size_t i = 0; i < SOURCES; i++)
		if (error || session->sources[i])
			return error;
	return TAKE(request->counting->why_lacking) ?: error_create("there is nothing to count");
}

static void fallback_note(struct counting *counting, const struct error *why)
{
	struct error *note = error_create("counting through perf, since %s", why->cause);

	if (why->number == EACCES && why->remedy)
		error_remedy(note, "%s", why->remedy);
	vec_push(&counting->notes, note);
}

static struct error *sources_create(struct session *session, struct count_request *request)
{
	enum backend_choice choice = request->config->backend;
	struct error *error = events_check(request), *why;
	bool perf_may = true;

	if (error || choice == BACKEND_PERF)
		return error ?: sources_complete(session, request);
	why = count_driver_create(request, &session->sources[SOURCE_DRIVER], &perf_may);
	if (!why) {
		/* Only clocks are left. */
		error = sources_complete(session, request);
		if (session->sources[SOURCE_PERF])
			vec_push(
				&session->counting.notes,
				error_create(
					"the clocks come from perf, since the driver times a process only with the PMU"));
		session->counting.is_driver =
			session->sources[SOURCE_DRIVER] || !session->sources[SOURCE_PERF];
		return error;
	}
	if (choice == BACKEND_DRIVER || !perf_may)
		return why;

	session_clear(session);
	fallback_note(&session->counting, why);
	error = events_check(request) ?: sources_complete(session, request);
	if (error)
		error = errors_join(error, why);
	error_destroy(why);
	return error;
}

struct error *counting_create(const struct counting_config *config, struct counting **counting)
{
	struct count_request request = { .config = config };
	struct session *session;
	struct error *error;

	*counting = NULL;
	if (config->event_count > SEP_MAX_COUNT_EVENTS)
		return error_remedy(
			error_usage("at most %d events can be counted at once, and these are %zu",
				    SEP_MAX_COUNT_EVENTS, config->event_count),
			"Ask for fewer events or metrics.");
	session = xcalloc(1, sizeof(*session));
	session->events = config->events;
	request.counting = &session->counting;
	error = sources_create(session, &request);
	if (error)
		counting_destroy(&session->counting);
	else
		*counting = &session->counting;
	return error;
}

void counting_destroy(struct counting *counting)
{
	struct session *session;

	if (!counting)
		return;
	session = session_of(counting);
	session_clear(session);
	vec_free(&session->origins);
	vec_free(&counting->interval);
	vec_free(&counting->total);
	free(session);
}

static struct count count_between(const struct sep_reading *from, const struct sep_reading *to,
				  enum sep_unit_kind kind)
{
	struct count count = {
		.event = to->event,
		.socket = to->socket,
		.index = to->index,
		.start_ns = from->time_ns,
		.end_ns = MAX(to->time_ns, from->time_ns),
		.enabled_ns = to->enabled_ns - MIN(from->enabled_ns, to->enabled_ns),
		.disturbed = to->disturbances != from->disturbances,
		.offline = to->state == SEP_UNIT_OFFLINE,
	};

	if (to->value >= from->value && to->running_ns >= from->running_ns) {
		count.value = to->value - from->value;
		count.running_ns = to->running_ns - from->running_ns;
	} else {
		count.disturbed = true;
	}
	/* An offline CPU does nothing, but memory stays busy while nobody can read its counters. */
	if (to->state != SEP_UNIT_READY && !unit_is_of_cpu(kind))
		count.enabled_ns = MAX(count.enabled_ns, count.end_ns - count.start_ns);
	count.enabled_ns = MAX(count.enabled_ns, count.running_ns);
	return count;
}

static void counts_update(struct session *session, uint64_t now_ns)
{
	struct counting *counting = &session->counting;

	counting->interval.count = counting->total.count = 0;
	vec_for_each(origin, &session->origins) {
		const struct sep_reading *now = &origin->source->readings.items[origin->reading];
		enum sep_unit_kind kind = session->events[now->event].unit;

		vec_push(&counting->interval, count_between(&origin->previous, now, kind));
		vec_push(&counting->total, count_between(&origin->first, now, kind));
		origin->previous = *now;
	}
	counting->previous_ns = counting->read_ns;
	counting->read_ns = now_ns;
}

static bool reading_is_missing(const struct session *session, const struct sep_reading *reading)
{
	if (!event_covers(&session->events[reading->event], core_type_of(reading->index)))
		return true;
	vec_for_each(unit, &session->counting.missing)
		if (unit->kind == session->events[reading->event].unit &&
		    unit->socket == reading->socket && unit->index == reading->index)
			return true;
	return false;
}

static struct error *sources_read(struct session *session, bool is_last)
{
	struct error *error = NULL;

	for (size_t i = 0; !error && i < SOURCES; i++) {
		struct count_source *source = session->sources[i];

		if (source)
			error = is_last ? source->ops->stop(source) : source->ops->read(source);
	}
	return error;
}

/* Counts begin at a first reading, which gives each the time of its own unit. */
struct error *counting_start(struct counting *counting)
{
	struct session *session = session_of(counting);
	struct error *error = NULL;

	for (size_t i = 0; !error && i < SOURCES; i++)
		if (session->sources[i])
			error = session->sources[i]->ops->start(session->sources[i]);
	error = error ?: sources_read(session, false);
	if (error)
		return error;
	counting->start_ns = counting->read_ns = clock_ns(CLOCK_MONOTONIC);
	for (size_t i = 0; i < SOURCES; i++) {
		const struct count_source *source = session->sources[i];

		for (size_t at = 0; source && at < source->readings.count; at++) {
			const struct sep_reading *first = &source->readings.items[at];

			if (!reading_is_missing(session, first))
				vec_push(&session->origins,
					 (struct origin){ source, at, *first, *first });
		}
	}
	counts_update(session, counting->start_ns);
	return NULL;
}

struct error *counting_read(struct counting *counting)
{
	struct error *error = sources_read(session_of(counting), false);

	if (!error)
		counts_update(session_of(counting), clock_ns(CLOCK_MONOTONIC));
	return error;
}

struct error *counting_stop(struct counting *counting)
{
	/* Giving the hardware back takes time in which nothing is counted. */
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct error *error = sources_read(session_of(counting), true);

	if (!error)
		counts_update(session_of(counting), now_ns);
	return error;
}
