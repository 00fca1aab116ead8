// SPDX-License-Identifier: MIT
#include "events/metrics.h"

#include <string.h>

#include "events/formula.h"
#include "events/metric_table.h"
#include "events/topdown.h"
#include "events/units.h"
#include "util/nearest.h"

#define CLEANUP_EVENTS CLEANUP(event_list_free)

struct scope {
	const struct cpu_model *cpu;
	const char *modes;
};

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

static struct error *inputs_parse(const struct metric *metric, const struct scope *scope,
				  struct event_list *inputs)
{
	vec_for_each(name, &metric->formula->events) {
		struct event event;
		struct error *error = event_parse(*name, scope->modes ?: "", scope->cpu, &event);

		if (error)
			return error;
		event.optional = input_is_optional(&event);
		vec_push(inputs, event);
	}
	return NULL;
}

const struct metric *metric_list_find(const struct metric_list *list, const char *name)
{
	vec_for_each(metric, list)
		if (!strcmp(metric->name, name))
			return metric;
	return NULL;
}

static struct error *unknown_error(const char *word)
{
	struct nearest nearest = { .word = word };
	struct error *error = error_usage("unknown metric '%.80s'", word);

	for (const struct metric_set *set = metric_sets; set->name; set++)
		nearest_offer(&nearest, set->name);
	for (const struct metric_row *row = metric_rows; row->name; row++)
		nearest_offer(&nearest, row->name);
	for (size_t i = 0; i < TOPDOWN_NODES; i++)
		nearest_offer(&nearest, topdown_nodes[i].names[CORE_TYPES]);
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
		if (!text || metric_list_find(list, row->name))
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
				    struct event_list *events, const struct scope *scope)
{
	CLEANUP_EVENTS struct event_list all = { 0 };

	for (size_t i = first; i < list->count; i++) {
		CLEANUP_EVENTS struct event_list inputs = { 0 };
		struct error *error = inputs_parse(&list->items[i], scope, &inputs);

		if (error)
			return error;
		vec_for_each(event, &inputs) {
			if (metric_inputs_find(&all, event) < all.count)
				continue;
			vec_push(&all, *event);
			event->name = NULL;
		}
	}
	if (metric_inputs_fit(&all, scope->cpu))
		metric_inputs_place(events, &all, scope->cpu, NULL);
	return NULL;
}

static struct error *inputs_bind(struct metric *metric, struct event_list *events,
				 const struct scope *scope)
{
	CLEANUP_EVENTS struct event_list inputs = { 0 };
	struct error *error = inputs_parse(metric, scope, &inputs);

	if (error)
		return error;
	vec_reserve(&metric->inputs, inputs.count);
	metric->inputs.count = inputs.count;
	metric_inputs_place(events, &inputs, scope->cpu, metric->inputs.items);
	return NULL;
}

/* The nodes of the top-down tree that a word names, or 0. */
static uint32_t topdown_nodes_of(const char *word)
{
	enum core_type type;
	enum topdown_node node = topdown_node_find(word, &type);

	if (node < TOPDOWN_NODES)
		return TOPDOWN_BIT(node);
	if (!name_compare(word, "topdown"))
		return TOPDOWN_ALL;
	return name_compare(word, "topdown_l1") ? 0 : TOPDOWN_LEVEL_1;
}

/* word is NAME, NAME:u or NAME:k. */
static struct error *word_add(struct metric_list *list, struct event_list *events, char *word,
			      struct scope scope)
{
	const char *name = strsep(&word, ":");
	struct topdown_request topdown = { TOPDOWN_COUNTED, topdown_nodes_of(name),
					   word ?: scope.modes };
	size_t first = list->count;
	struct error *error;

	if (word && strcmp(word, "u") != 0 && strcmp(word, "k") != 0)
		return error_remedy(error_usage("the metric '%.80s' takes no ':%.20s'", name, word),
				    "Its modifiers are :u (user mode) and :k (kernel mode).");
	if (topdown.nodes)
		return topdown_add(list, events, &topdown, scope.cpu);
	scope.modes = topdown.modes;
	error = metrics_add(list, name, scope.cpu) ?: inputs_reserve(list, first, events, &scope);
	for (size_t i = first; i < list->count && !error; i++)
		error = inputs_bind(&list->items[i], events, &scope);
	return error;
}

struct error *metric_list_parse_in(struct metric_list *list, struct event_list *events,
				   const char *text, const char *modes, const struct cpu_model *cpu)
{
	CLEANUP_FREE char *copy = xstrdup(text);
	char *rest = NULL, *word = strtok_r(copy, ", \t\r\n", &rest);
	struct error *error = NULL;

	if (!word)
		return error_remedy(error_usage("the list of metrics is empty"),
				    "Name one, such as ipc. 'sep list metric' shows them.");
	for (; word && !error; word = strtok_r(NULL, ", \t\r\n", &rest))
		error = word_add(list, events, word, (struct scope){ cpu, modes });
	if (!error && events->count > EVENT_LIST_MAX)
		return error_remedy(
			error_usage("with the metrics' inputs there are more than %d events",
				    EVENT_LIST_MAX),
			"Count them in several runs.");
	return error;
}

struct error *metric_list_parse_for(struct metric_list *list, struct event_list *events,
				    const char *text, const struct cpu_model *cpu)
{
	return metric_list_parse_in(list, events, text, NULL, cpu);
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
