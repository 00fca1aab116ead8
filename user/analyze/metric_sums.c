// SPDX-License-Identifier: MIT
#include "analyze/metric_sums.h"

#include <math.h>
#include <string.h>

#include "events/formula.h"

/* Standard deviations that hold 95% of a normal distribution. */
#define MARGIN_SIGMAS 1.96
/* A wider margin makes a figure noise: in points of a percentage, and else as a part of it. */
#define NOISY_POINTS 5.0
#define NOISY_PART 0.1

/* Of the events' time on the counters, or of their samples. */
#define MAX_MISSING_PART 0.05

#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_."

static bool metric_equals(const struct trace_metric *a, const struct trace_metric *b)
{
	if (!a->name || !b->name)
		return !a->name && !b->name;
	return !strcmp(a->name, b->name) && !strcmp(a->formula, b->formula) &&
	       a->nr_inputs == b->nr_inputs &&
	       !memcmp(a->inputs, b->inputs, a->nr_inputs * sizeof(*a->inputs));
}

bool metrics_agree(const struct overview *a, const struct overview *b)
{
	if (a->nr_events != b->nr_events || a->metrics.count != b->metrics.count)
		return false;
	for (uint32_t i = 0; i < a->nr_events; i++)
		if (strcmp(a->events[i].event.name, b->events[i].event.name) != 0)
			return false;
	for (size_t i = 0; i < a->metrics.count; i++)
		if (!metric_equals(&a->metrics.items[i], &b->metrics.items[i]))
			return false;
	return true;
}

/* A clause, or NULL if the metric can be worked out. */
static const char *metric_parse(struct sampled_metric *metric, const struct overview *preview)
{
	const struct trace_metric *stated = metric->stated;
	struct error *error;

	if (!*stated->name || stated->name[strspn(stated->name, KEY_CHARACTERS)])
		return "its name is no plain word";
	error = formula_create(stated->formula, &metric->formula);
	error_destroy(error);
	if (!metric->formula)
		return "this sep cannot read its formula";
	if (!stated->nr_inputs || stated->nr_inputs != metric->formula->events.count)
		return "its inputs are not those of its formula";
	for (uint32_t i = 0; i < stated->nr_inputs; i++)
		if (!preview->events[stated->inputs[i]].described ||
		    event_is_wait(stated->inputs[i]))
			return "the trace lacks one of its events";
	return NULL;
}

static void metric_add(struct metric_sums *sums, const struct trace_metric *stated,
		       const struct overview *preview)
{
	struct sampled_metric metric = { .stated = stated, .key = stated->name };
	const char *flaw = metric_parse(&metric, preview);
	enum core_type type;

	if (flaw) {
		warnings_add(&sums->warnings, "metric", "", "The metric '%.80s' is left out: %s.",
			     stated->name, flaw);
		formula_destroy(metric.formula);
		return;
	}
	metric.core_types = preview->events[stated->inputs[0]].event.core_types;
	metric.node = topdown_node_find(stated->name, &type);
	if (metric.node != TOPDOWN_NODES) {
		metric.key = topdown_nodes[metric.node].names[CORE_TYPES];
		metric.core_types = type == CORE_TYPES ? "" : core_type_name(type);
	}
	vec_push(&sums->metrics, metric);
}

/* The driver rests all events together, but perf stops each on its own. Losses may be uneven too. */
static bool trace_is_distorted(const struct overview *preview)
{
	uint64_t throttled_ns = preview->all.totals.throttled_ns;
	const struct trace_cpu_totals *totals = &preview->all.totals;
	double running_ns = 0;

	if (totals->lost != TRACE_UNKNOWN && totals->taken != TRACE_UNKNOWN &&
	    (double)totals->lost > MAX_MISSING_PART * (double)totals->taken)
		return true;
	if (throttled_ns == TRACE_UNKNOWN)
		throttled_ns = preview->all.throttled_ns;
	if (preview->session.backend == TRACE_BACKEND_DRIVER || !throttled_ns)
		return false;
	for (uint32_t i = 0; i < preview->nr_events; i++) {
		const struct trace_event_times *times = &preview->events[i].times;

		if (times->enabled_ns)
			running_ns += (double)times->running_ns;
		else if (preview->duration_ns != TRACE_UNKNOWN)
			running_ns += (double)preview->duration_ns;
	}
	return (double)throttled_ns > MAX_MISSING_PART * running_ns;
}

void metric_sums_begin(struct metric_sums *sums)
{
	const struct lens_request *request = &sums->lens.request;
	const struct overview *first = request->traces->preview;

	sums->nr_events = first->nr_events;
	vec_for_each(stated, &first->metrics)
		if (stated->name)
			metric_add(sums, stated, first);
	for (size_t trace = 0; trace < request->nr_traces; trace++)
		sums->is_distorted |= trace_is_distorted(request->traces[trace].preview);
	if (sums->is_distorted)
		warnings_add(
			&sums->warnings, "distorted", "Record with a lower -F, or a larger -c.",
			"The figures may be far off: throttling or lost samples took a different part of each event's count.");
	for (uint32_t i = 0; i < sums->nr_events; i++) {
		sums->counted[i] = 1;
		for (size_t trace = 0; trace < request->nr_traces; trace++) {
			double part = 1 / event_scale(&request->traces[trace].preview->events[i]);

			if (isnan(part) || part < sums->counted[i])
				sums->counted[i] = part;
		}
	}
}

static void sum_add(struct event_sum *sum, double weight)
{
	sum->samples++;
	sum->weight += weight;
	sum->squares += weight * weight;
}

void metric_sums_add(struct metric_sums *sums, const struct trace_sample *samples, size_t count)
{
	lens_begin_batch(&sums->lens);
	for (const struct trace_sample *sample = samples; count; sample++, count--) {
		struct trace_frame frame = sample_frame(sample);
		double weight = lens_weight(&sums->lens, sample);
		size_t first;

		if (sample->event >= sums->nr_events)
			continue;
		sum_add(&sums->all[sample->event], weight);
		if (!lens_admits(&sums->lens, sample, &frame))
			continue;
		first = (size_t)lens_row(&sums->lens, sample, &frame) * sums->nr_events;
		(void)vec_at(&sums->rows, first + sums->nr_events - 1);
		sum_add(&sums->rows.items[first + sample->event], weight);
		sum_add(&sums->passed[sample->event], weight);
	}
}

void metric_sums_free(struct metric_sums *sums)
{
	vec_for_each(metric, &sums->metrics)
		formula_destroy(metric->formula);
	vec_free(&sums->metrics);
	vec_free(&sums->rows);
	warnings_free(&sums->warnings);
	lens_free(&sums->lens);
}

/*
 * A row's samples are as good as drawn at random from the event's. That leaves no doubt about a row
 * that has all of an event that was always counted, but for the period that was under way at the end.
 */
static double event_deviation(const struct metric_sums *sums, uint32_t event,
			      const struct event_sum *sum)
{
	const struct trace_event *stated = &sums->lens.request.traces->preview->events[event].event;
	const struct event_sum *all = &sums->all[event];
	double seen = all->weight ? sums->counted[event] * sum->weight / all->weight : 0;
	double period = all->samples ? all->weight / (double)all->samples :
				       (double)stated->period / sums->counted[event];

	return sqrt(sum->squares * fmax(1 - seen, 0) + period * period);
}

/* Each input is moved by its deviation in turn, and the changes add up as independent errors do. */
struct estimate metric_estimate(const struct metric_sums *sums, const struct sampled_metric *metric,
				uint32_t row)
{
	const struct event_sum *events = metric_sums_of(sums, row);
	const uint32_t *inputs = metric->stated->inputs;
	bool is_percent = !strcmp(metric->stated->unit, "%");
	double values[TRACE_MAX_EVENTS], variance = 0;
	struct estimate estimate;

	for (uint32_t i = 0; i < sums->nr_events; i++)
		values[i] = isnan(sums->counted[i]) ? NAN : events[i].weight;
	estimate.value = formula_evaluate(metric->formula, values, inputs, NAN);
	for (uint32_t i = 0; i < metric->stated->nr_inputs; i++) {
		double *value = &values[inputs[i]], own = *value, above, below;
		double deviation = event_deviation(sums, inputs[i], &events[inputs[i]]);

		*value = own + deviation;
		above = formula_evaluate(metric->formula, values, inputs, NAN);
		*value = fmax(own - deviation, 0);
		below = formula_evaluate(metric->formula, values, inputs, NAN);
		*value = own;
		/* The larger change, since a formula may be clamped on one side. */
		variance +=
			pow(fmax(fabs(above - estimate.value), fabs(below - estimate.value)), 2);
	}
	estimate.margin = sums->is_distorted ? NAN : MARGIN_SIGMAS * sqrt(variance);
	estimate.is_noisy =
		!(estimate.margin <= (is_percent ? NOISY_POINTS : NOISY_PART * estimate.value));
	if (metric->node != TOPDOWN_NODES && !isnan(estimate.value)) {
		estimate.value = fmin(fmax(estimate.value, 0), 100);
		if (estimate.margin > 100)
			estimate.margin = 100;
	}
	return estimate;
}

/* Whether the bound stays what it is when any noisy node moves by its margin. */
static bool bound_is_firm(const struct estimate *nodes, double *percent)
{
	enum topdown_node bound = topdown_bound(percent);
	bool is_firm = true;

	for (enum topdown_node node = 0; node < TOPDOWN_NODES; node++) {
		if (isnan(percent[node]) || !nodes[node].is_noisy)
			continue;
		is_firm &= !isnan(nodes[node].margin);
		for (int sign = -1; sign <= 1; sign += 2) {
			percent[node] = nodes[node].value + sign * nodes[node].margin;
			is_firm &= topdown_bound(percent) == bound;
		}
		percent[node] = nodes[node].value;
	}
	return is_firm;
}

enum topdown_node estimates_bound(const struct estimate nodes[TOPDOWN_NODES],
				  double percent[TOPDOWN_NODES])
{
	for (enum topdown_node node = 0; node < TOPDOWN_NODES; node++)
		percent[node] = nodes[node].value;
	if (bound_is_firm(nodes, percent))
		return topdown_bound(percent);
	for (enum topdown_node node = 0; node < TOPDOWN_NODES; node++)
		if (topdown_nodes[node].parent != TOPDOWN_NODES)
			percent[node] = NAN;
	return bound_is_firm(nodes, percent) ? topdown_bound(percent) : TOPDOWN_NODES;
}
