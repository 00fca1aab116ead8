// SPDX-License-Identifier: MIT
#include "count/tally.h"

#include <math.h>
#include <string.h>

#include "count/units.h"

#define MICROJOULES_PER_JOULE 1e6
/* Units that never ran are estimated from the others only if they had this little of the time. */
#define NEGLIGIBLE_SHARE 0.01

/* One event's counts in one place. */
struct sum {
	double estimate, per_second, raw, enabled_ns, running_ns;
	double unknown_ns; /* the enabled time of the units that never ran */
	bool present; /* a unit that has been online */
	bool disturbed;
};

static const struct place everywhere = { PLACE_ALL, PLACE_ALL, PLACE_ALL, PLACE_ALL };

/* CPUs are in the order of their numbers, and whole sockets come last. */
static int place_compare(const void *one, const void *other)
{
	const struct place *a = one, *b = other;

	return COMPARE(a->cpu, b->cpu)					   ?:
		       COMPARE(a->core == PLACE_ALL, b->core == PLACE_ALL) ?:
		       COMPARE(a->core_type, b->core_type)		   ?:
		       COMPARE(a->socket, b->socket)			   ?:
		       COMPARE(a->core, b->core);
}

static struct place place_of_socket(uint32_t socket)
{
	return (struct place){ socket, PLACE_ALL, PLACE_ALL, PLACE_ALL };
}

static bool place_is_in_socket(const struct place *place)
{
	return place->core != PLACE_ALL || place->cpu != PLACE_ALL || place->core_type != PLACE_ALL;
}

static struct place place_of_count(const struct tally *tally, const struct count *count)
{
	struct place place = place_of_socket(count->socket);

	if (tally->by == TALLY_BY_MACHINE)
		return everywhere;
	if (tally->by == TALLY_BY_SOCKET ||
	    !unit_is_of_cpu(tally->events->items[count->event].unit))
		return place;
	if (tally->by == TALLY_BY_CORE_TYPE)
		return (struct place){ PLACE_ALL, PLACE_ALL, PLACE_ALL,
				       core_type_of(count->index) };
	/* An offline CPU has no core, and stays by itself. */
	place.core = (uint32_t)cpu_attribute(count->index, "topology/core_id");
	if (tally->by == TALLY_BY_CPU || place.core == PLACE_ALL)
		place.cpu = count->index;
	return place;
}

void tally_prepare(struct tally *tally, const struct counting *counting)
{
	size_t kept = 0;

	vec_for_each(count, &counting->total) {
		struct place place = place_of_count(tally, count);

		tally->supported[count->event] = true;
		vec_push(&tally->place_of_count, place);
		vec_push(&tally->places, place);
	}
	vec_sort(&tally->places, place_compare);
	vec_for_each(place, &tally->places)
		if (!kept || place_compare(place, &tally->places.items[kept - 1]))
			tally->places.items[kept++] = *place;
	tally->places.count = kept;
}

void tally_free(struct tally *tally)
{
	vec_free(&tally->figures);
	vec_free(&tally->places);
	vec_free(&tally->place_of_count);
}

static bool event_is_of_processes(const struct tally *tally, const struct event *event)
{
	return tally->of_processes && event->unit == SEP_UNIT_CORE;
}

/* Each unit has its own times: energy, above all, may have been read long before the rest. */
static void sum_add(struct tally *tally, struct sum *sums, struct place place,
		    const struct count *count)
{
	const struct place *found = bsearch(&place, tally->places.items, tally->places.count,
					    sizeof(place), place_compare);
	double estimate = count_estimate(count);
	struct sum *sum;

	if (!found)
		return;
	sum = &sums[(size_t)(found - tally->places.items) * tally->events->count + count->event];
	sum->present = true;
	sum->disturbed |= count->disturbed;
	sum->estimate += estimate;
	sum->raw += (double)count->value;
	sum->enabled_ns += (double)count->enabled_ns;
	sum->running_ns += (double)count->running_ns;
	if (!count->running_ns)
		sum->unknown_ns += (double)count->enabled_ns;
	if (count->end_ns > count->start_ns)
		sum->per_second += estimate * NS_PER_S / (double)(count->end_ns - count->start_ns);
	else if (!unit_is_of_cpu(tally->events->items[count->event].unit))
		sum->unknown_ns = INFINITY;
}

/* In the event's own unit. A process that did not run counted a true zero. */
static struct figure event_figure(const struct tally *tally, const struct event *event,
				  const struct sum *sum, bool is_total)
{
	bool of_processes = event_is_of_processes(tally, event);
	bool is_known =
		sum->running_ns ?
			of_processes || sum->unknown_ns <= sum->enabled_ns * NEGLIGIBLE_SHARE :
			of_processes && !sum->enabled_ns;
	double factor = sum->unknown_ns ? sum->enabled_ns / (sum->enabled_ns - sum->unknown_ns) : 1;

	if (!is_known || (sum->disturbed && !is_total))
		factor = NAN;
	return (struct figure){
		.event = event,
		.status = sum->disturbed ? FIGURE_DISTURBED :
			  is_known	 ? FIGURE_COUNTED :
					   FIGURE_NOT_COUNTED,
		.is_of_cpus = unit_is_of_cpu(event->unit),
		.is_of_processes = of_processes,
		.value = round(sum->estimate * factor),
		.per_second = sum->per_second * factor,
		.counted_percent = sum->enabled_ns ? 100 * sum->running_ns / sum->enabled_ns : NAN,
		.raw = sum->running_ns || is_known ? sum->raw : NAN,
		.enabled_ns = sum->enabled_ns,
		.running_ns = sum->running_ns,
	};
}

static struct figure figure_unsupported(void)
{
	return (struct figure){
		.place = everywhere,
		.status = FIGURE_NOT_SUPPORTED,
		.value = NAN,
		.counted_percent = NAN,
		.per_second = NAN,
		.raw = NAN,
		.enabled_ns = NAN,
		.running_ns = NAN,
	};
}

/* A metric is as good as the worst of its inputs. */
static struct figure metric_figure(const struct tally *tally, const struct metric *metric,
				   const struct figure *events, const double *values,
				   double seconds)
{
	struct figure figure = figure_unsupported();
	bool is_whole = true;

	figure.metric = metric;
	figure.value = metric_evaluate(metric, values, seconds);
	figure.status = isfinite(figure.value) ? FIGURE_COUNTED : FIGURE_UNDEFINED;
	figure.is_of_cpus = figure.is_of_processes = true;
	vec_for_each(input, &metric->inputs) {
		const struct event *event = &tally->events->items[*input];

		figure.is_of_cpus &= unit_is_of_cpu(event->unit);
		figure.is_of_processes &= event_is_of_processes(tally, event);
		is_whole &= tally->supported[*input];
		if (!tally->supported[*input])
			continue;
		figure.status = MAX(figure.status, events[*input].status);
		figure.counted_percent =
			fmin(figure.counted_percent, events[*input].counted_percent);
		figure.covered_ns = fmax(figure.covered_ns, events[*input].enabled_ns);
	}
	if (!is_whole && !isfinite(figure.value)) {
		figure.status = FIGURE_NOT_SUPPORTED;
		figure.counted_percent = NAN;
	}
	return figure;
}

/* Metrics may count an event once for each of their groups. It is shown once. */
static bool event_is_repeat(const struct tally *tally, const struct event *event)
{
	if (event < tally->events->items + tally->named_count)
		return false;
	for (const struct event *earlier = tally->events->items; earlier < event; earlier++)
		if (!strcmp(earlier->name, event->name))
			return true;
	return false;
}

static void figure_keep(struct tally *tally, struct figure figure, const struct place *place)
{
	/* A socket beside its CPUs shows only what they cannot. */
	if (tally->by >= TALLY_BY_CORE && figure.is_of_cpus != place_is_in_socket(place))
		return;
	if (figure.event && event_is_energy(figure.event)) {
		figure.value /= MICROJOULES_PER_JOULE;
		figure.per_second /= MICROJOULES_PER_JOULE;
		figure.raw /= MICROJOULES_PER_JOULE;
	}
	figure.place = *place;
	vec_push(&tally->figures, figure);
}

/* Sets shown for each metric that has a figure here. */
static void place_tally(struct tally *tally, const struct place *place, const struct sum *sums,
			double seconds, bool is_total, bool *shown)
{
	struct figure figures[SEP_MAX_COUNT_EVENTS];
	double values[SEP_MAX_COUNT_EVENTS];

	for (size_t i = 0; i < tally->events->count; i++) {
		const struct event *event = &tally->events->items[i];

		figures[i] = sums[i].present ? event_figure(tally, event, &sums[i], is_total) :
					       figure_unsupported();
		values[i] = event->unit == SEP_UNIT_CORE ? figures[i].value :
							   figures[i].per_second * seconds;
		if (sums[i].present && !event_is_repeat(tally, event))
			figure_keep(tally, figures[i], place);
	}
	for (size_t i = 0; i < tally->metrics->count; i++) {
		const struct metric *metric = &tally->metrics->items[i];
		struct figure figure = metric_figure(tally, metric, figures, values, seconds);

		if (figure.status == FIGURE_NOT_SUPPORTED)
			continue;
		shown[i] = true;
		figure_keep(tally, figure, place);
	}
}

/* What the machine lacks is listed once, with the totals. */
static void unsupported_tally(struct tally *tally, const bool *shown)
{
	for (size_t i = 0; i < tally->metrics->count; i++) {
		struct figure figure = figure_unsupported();

		figure.metric = &tally->metrics->items[i];
		if (!shown[i])
			vec_push(&tally->figures, figure);
	}
}

static void tally_counts(struct tally *tally, const struct counting *counting, bool is_total)
{
	const struct count *counts = is_total ? counting->total.items : counting->interval.items;
	uint64_t span_ns =
		counting->read_ns - (is_total ? counting->start_ns : counting->previous_ns);
	size_t event_count = tally->events->count;
	CLEANUP_FREE struct sum *sums = xcalloc(tally->places.count * event_count, sizeof(*sums));
	CLEANUP_FREE bool *shown = xcalloc(tally->metrics->count, sizeof(*shown));

	for (size_t i = 0; i < tally->place_of_count.count; i++) {
		struct place place = tally->place_of_count.items[i];
		const struct count *total = &counting->total.items[i];

		if (total->offline && !total->enabled_ns)
			continue;
		sum_add(tally, sums, place, &counts[i]);
		/* For a metric of both core and uncore events. */
		if (place_is_in_socket(&place))
			sum_add(tally, sums, place_of_socket(total->socket), &counts[i]);
	}
	tally->figures.count = 0;
	for (size_t i = 0; i < tally->places.count; i++)
		place_tally(tally, &tally->places.items[i], &sums[i * event_count],
			    (double)span_ns / NS_PER_S, is_total, shown);
	if (is_total)
		unsupported_tally(tally, shown);
}

void tally_interval(struct tally *tally, const struct counting *counting)
{
	tally_counts(tally, counting, false);
}

void tally_total(struct tally *tally, const struct counting *counting)
{
	tally_counts(tally, counting, true);
}
