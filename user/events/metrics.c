// SPDX-License-Identifier: MIT
#include "events/metrics.h"

#include <string.h>

#include "events/formula.h"
#include "events/metric_table.h"
#include "events/units.h"
#include "util/nearest.h"

#define CLEANUP_EVENTS CLEANUP(event_list_free)

static void metric_free(struct metric *metric)
{
	formula_destroy(metric->formula);
	vec_free(&metric->inputs);
}

void metric_list_free(struct metric_list *list)
{
	vec_for_each(metric, list)
		metric_free(metric);
	vec_free(list);
}

/* Which free-running counters a machine has, its model does not tell. */
static bool input_is_optional(const struct event *event)
{
	if (event->unit == SEP_UNIT_PACKAGE && event->code == SEP_FREE_ENERGY_PACKAGE)
		return false;
	return event->unit > SEP_UNIT_CLIENT_IMC;
}

static struct error *inputs_parse(const struct metric *metric, const struct cpu_model *cpu,
				  struct event_list *inputs)
{
	vec_for_each(name, &metric->formula->events) {
		struct error *error = event_list_parse_for(inputs, *name, cpu);

		if (error)
			return error;
	}
	vec_for_each(event, inputs)
		event->optional = input_is_optional(event);
	return NULL;
}

static bool list_has(const struct metric_list *list, const char *name)
{
	vec_for_each(metric, list)
		if (!strcmp(metric->name, name))
			return true;
	return false;
}

static struct error *unknown_error(const char *word)
{
	struct nearest nearest = { .word = word };
	struct error *error = error_usage("unknown metric '%.80s'", word);

	for (const struct metric_set *set = metric_sets; set->name; set++)
		nearest_offer(&nearest, set->name);
	for (const struct metric_row *row = metric_rows; row->name; row++)
		nearest_offer(&nearest, row->name);
	if (nearest.best)
		return error_remedy(error, "Did you mean %s? 'sep list metric' shows all.",
				    nearest.best);
	return error_remedy(error, "'sep list metric' shows them.");
}

static struct error *absent_error(const struct metric_row *row, const char *word,
				  const struct cpu_model *cpu)
{
	const struct uncore_platform *platform = uncore_platform_find(cpu);

	if (!platform && (!strcmp(row->set, "bandwidth") || !strcmp(row->set, "upi")))
		return uncore_unknown_error(cpu);
	return error_remedy(error_create("%s has no counters for the metric %s",
					 platform ? platform->name : "this CPU", word),
			    "'sep list metric' shows the metrics that it has.");
}

/* Adds the metrics of the set, or the one metric, of that name, without their inputs. */
static struct error *metrics_add(struct metric_list *list, const char *word,
				 const struct cpu_model *cpu)
{
	const struct metric_row *known = NULL;
	bool is_here = false;

	for (const struct metric_row *row = metric_rows; row->name; row++) {
		struct metric metric = { .name = row->name,
					 .title = row->title,
					 .unit = row->unit };
		CLEANUP_FREE char *text = NULL;
		struct error *error;

		if (name_compare(word, row->set) && name_compare(word, row->name))
			continue;
		known = row;
		text = metric_row_formula(row, cpu);
		is_here |= text != NULL;
		if (!text || list_has(list, row->name))
			continue;
		error = formula_create(text, &metric.formula);
		if (error)
			return error;
		vec_push(list, metric);
	}
	if (!known)
		return unknown_error(word);
	return is_here ? NULL : absent_error(known, word, cpu);
}

/* Gives the metrics from first on one group if it can hold all, so that they share their inputs. */
static struct error *inputs_reserve(const struct metric_list *list, size_t first,
				    struct event_list *events, const struct cpu_model *cpu)
{
	CLEANUP_EVENTS struct event_list all = { 0 };

	for (size_t i = first; i < list->count; i++) {
		CLEANUP_EVENTS struct event_list inputs = { 0 };
		struct error *error = inputs_parse(&list->items[i], cpu, &inputs);

		if (error)
			return error;
		vec_for_each(event, &inputs) {
			if (metric_inputs_find(&all, event) < all.count)
				continue;
			vec_push(&all, *event);
			event->name = NULL;
		}
	}
	if (metric_inputs_fit(&all, cpu))
		metric_inputs_place(events, &all, cpu, NULL);
	return NULL;
}

static struct error *inputs_bind(struct metric *metric, struct event_list *events,
				 const struct cpu_model *cpu)
{
	CLEANUP_EVENTS struct event_list inputs = { 0 };
	struct error *error = inputs_parse(metric, cpu, &inputs);

	if (error)
		return error;
	vec_reserve(&metric->inputs, inputs.count);
	metric->inputs.count = inputs.count;
	metric_inputs_place(events, &inputs, cpu, metric->inputs.items);
	return NULL;
}

struct error *metric_list_parse_for(struct metric_list *list, struct event_list *events,
				    const char *text, const struct cpu_model *cpu)
{
	CLEANUP_FREE char *copy = xstrdup(text);
	char *rest = NULL, *word = strtok_r(copy, ", \t\r\n", &rest);
	struct error *error = NULL;

	if (!word)
		return error_remedy(error_usage("the list of metrics is empty"),
				    "Name one, such as ipc. 'sep list metric' shows them.");
	for (; word && !error; word = strtok_r(NULL, ", \t\r\n", &rest)) {
		size_t first = list->count;

		error = metrics_add(list, word, cpu) ?: inputs_reserve(list, first, events, cpu);
		for (size_t i = first; i < list->count && !error; i++)
			error = inputs_bind(&list->items[i], events, cpu);
	}
	if (!error && events->count > EVENT_LIST_MAX)
		return error_remedy(
			error_usage("with the metrics' inputs there are more than %d events",
				    EVENT_LIST_MAX),
			"Count them in several runs.");
	return error;
}

struct error *metric_list_parse(struct metric_list *list, struct event_list *events,
				const char *text)
{
	struct cpu_model cpu = cpu_model_detect();

	return metric_list_parse_for(list, events, text, &cpu);
}

double metric_evaluate(const struct metric *metric, const double *values, double seconds)
{
	return formula_evaluate(metric->formula, values, metric->inputs.items, seconds);
}
