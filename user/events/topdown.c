// SPDX-License-Identifier: MIT
/* From a design's terms to metrics, and to the groups of events that they need. */
#include "events/topdown.h"

#include <string.h>

#include "events/encode.h"
#include "events/formula.h"
#include "events/topdown_table.h"

#define SUFFIX "_percent"
#define INPUTS_MAX 32
#define NOT_ADDED UINT32_MAX

/* The tree of one core type. */
struct tree {
	const struct topdown_request *request;
	const struct topdown_scheme *scheme;
	struct cpu_model cpu;
	struct event_list *events;
	uint32_t first_group;
	uint32_t indexes[INPUTS_MAX]; /* of each of the scheme's inputs, in the events */
};

static const struct topdown_scheme *scheme_find(const struct cpu_model *cpu, enum topdown_way way)
{
	const bool holds[] = {
		[TOPDOWN_ALWAYS] = way != TOPDOWN_IF_FREE,
		[TOPDOWN_WITH_SMT] = way != TOPDOWN_IF_FREE && cpu->has_smt,
		[TOPDOWN_WITH_REGISTER] = way != TOPDOWN_SAMPLED && cpu->has_metrics_register,
	};

	for (const struct topdown_scheme *scheme = topdown_schemes; scheme->designs; scheme++)
		if (core_design_is(cpu, scheme->designs) && holds[scheme->condition])
			return scheme;
	return NULL;
}

static bool name_is(const char *name, const char *text, size_t length)
{
	return !strncmp(name, text, length) && !name[length];
}

static const char *term_find(const struct topdown_scheme *scheme, const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(scheme->terms) && scheme->terms[i]; i++)
		for (const struct topdown_term *term = scheme->terms[i]; term->name; term++)
			if (name_is(term->name, name, length))
				return term->formula;
	return NULL;
}

static const struct topdown_input *input_find(const struct topdown_scheme *scheme, const char *name,
					      size_t length)
{
	for (const struct topdown_input *input = scheme->inputs; input->name; input++)
		if (name_is(input->name, name, length))
			return input;
	return NULL;
}

static const struct topdown_input *clock_find(const struct topdown_scheme *scheme, uint8_t group)
{
	const struct topdown_input *input = scheme->inputs;

	while (input->group != group)
		input++;
	return input;
}

/* Its name in formulas. Where an earlier group has the same clock, that is like "cycles#2". */
static char *input_label(const struct topdown_scheme *scheme, const struct topdown_input *input)
{
	if (input == input_find(scheme, input->name, strlen(input->name)))
		return xstrdup(input->name);
	return xasprintf("%s#%u", input->name, input->group + 1);
}

/* Writes a term out in full. False if it needs what the scheme lacks. */
/* NOLINTNEXTLINE(misc-no-recursion): the table's terms nest five deep, and in no circle. */
static bool term_expand(const struct topdown_scheme *scheme, const char *name, size_t length,
			FILE *out)
{
	const char *text = term_find(scheme, name, length);
	bool is_plain = text && !strchr(text, ' ');

	if (!text)
		return false;
	fputs(is_plain ? "" : "(", out);
	for (const char *at = text; *at; at++) {
		size_t inner = *at == '{' || *at == '[' ? strcspn(at + 1, "}]") : 0;
		const struct topdown_input *input;

		if (!inner) {
			fputc(*at, out);
			continue;
		}
		input = *at == '[' ? input_find(scheme, at + 1, inner) : NULL;
		if (input) {
			CLEANUP_FREE char *clock =
				input_label(scheme, clock_find(scheme, input->group));

			fprintf(out, "([%s] / [%s])", input->name, clock);
		} else if (*at == '[' || !term_expand(scheme, at + 1, inner, out)) {
			return false;
		}
		at += inner + 1;
	}
	fputs(is_plain ? "" : ")", out);
	return true;
}

/* NULL if the scheme has no such node. The caller frees it. */
static char *node_formula(const struct topdown_scheme *scheme, enum topdown_node node)
{
	const char *name = topdown_nodes[node].names[CORE_TYPES];
	CLEANUP_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	bool is_whole;

	if (!out)
		return NULL;
	fputs("100 * ", out);
	is_whole = term_expand(scheme, name, strlen(name) - strlen(SUFFIX), out);
	return !fclose(out) && is_whole ? TAKE(text) : NULL;
}

static struct error *input_add(struct tree *tree, const struct topdown_input *input)
{
	const char *modes = tree->request->modes ?: "";
	uint32_t *index = &tree->indexes[input - tree->scheme->inputs];
	CLEANUP_FREE char *pmu = tree->cpu.core_types ?
					 xasprintf("cpu_%s", core_type_name(tree->cpu.core_type)) :
					 xstrdup("cpu");
	/* A trace tells its events apart by name, where a table of counts shows each name once. */
	CLEANUP_FREE char *label = tree->request->way == TOPDOWN_SAMPLED ?
					   input_label(tree->scheme, input) :
					   xstrdup(input->name);
	CLEANUP_FREE char *name =
		tree->cpu.core_types ? xasprintf("%s/%s/", pmu, label) : xstrdup(label);
	CLEANUP_FREE char *text =
		input->code ? xasprintf("%s/config=%#llx/", pmu, (unsigned long long)input->code) :
			      xasprintf("%s/%s/", pmu, input->name);
	struct event event;
	struct error *error;

	if (*index != NOT_ADDED)
		return NULL;
	error = event_parse(text, modes, &tree->cpu, &event);
	if (error)
		return error;
	event_rename(&event, name);
	event.is_cycles = false;
	event.is_topdown_input = true;
	event.optional = tree->request->way == TOPDOWN_IF_FREE;
	event.group = tree->first_group + input->group;
	*index = (uint32_t)tree->events->count;
	vec_push(tree->events, event);
	return NULL;
}

/* The clock comes first, since it leads the group. */
static struct error *label_bind(struct tree *tree, const char *label, struct metric *metric)
{
	for (const struct topdown_input *input = tree->scheme->inputs; input->name; input++) {
		CLEANUP_FREE char *own = input_label(tree->scheme, input);
		struct error *error;

		if (strcmp(own, label) != 0)
			continue;
		error = input_add(tree, clock_find(tree->scheme, input->group)) ?:
				input_add(tree, input);
		vec_push(&metric->inputs, tree->indexes[input - tree->scheme->inputs]);
		return error;
	}
	return error_create("the top-down table lacks the event %s", label);
}

static struct error *node_add(struct tree *tree, enum topdown_node node, const char *text,
			      struct metric_list *metrics)
{
	const struct topdown_info *info = &topdown_nodes[node];
	struct metric metric = {
		.name = info->names[tree->cpu.core_types ? tree->cpu.core_type : CORE_TYPES],
		.title = info->title,
		.unit = "%",
	};
	struct error *error;

	if (metric_list_find(metrics, metric.name))
		return NULL;
	error = formula_create(text, &metric.formula);
	if (error)
		return error;
	vec_for_each(label, &metric.formula->events)
		error = error ?: label_bind(tree, *label, &metric);
	vec_push(metrics, metric);
	return error;
}

/* Sets *found if the core type has any of the nodes. */
static struct error *tree_add(struct tree *tree, struct metric_list *metrics, bool *found)
{
	struct error *error = NULL;

	tree->first_group = event_list_unused_group(tree->events);
	memset(tree->indexes, 0xff, sizeof(tree->indexes));
	for (enum topdown_node node = 0; !error && node < TOPDOWN_NODES; node++) {
		CLEANUP_FREE char *text = tree->request->nodes & TOPDOWN_BIT(node) ?
						  node_formula(tree->scheme, node) :
						  NULL;

		*found |= text != NULL;
		if (text)
			error = node_add(tree, node, text, metrics);
	}
	return error;
}

struct error *topdown_add(struct metric_list *metrics, struct event_list *events,
			  const struct topdown_request *request, const struct cpu_model *cpu)
{
	struct tree tree = { .request = request, .cpu = *cpu, .events = events };
	uint32_t types = cpu->core_types ? cpu->core_types & ~cpu->unchosen_types :
					   CORE_TYPE_BIT(CORE_TYPE_CORE);
	bool has_scheme = false, found = false;
	struct error *error = NULL;

	for (enum core_type type = 0; !error && type < CORE_TYPES; type++) {
		tree.cpu.core_type = type;
		tree.scheme = scheme_find(&tree.cpu, request->way);
		if (!(types & CORE_TYPE_BIT(type)) || !tree.scheme)
			continue;
		has_scheme = true;
		error = tree_add(&tree, metrics, &found);
	}
	if (error || found || request->way == TOPDOWN_IF_FREE)
		return error;
	if (has_scheme)
		return error_remedy(
			error_create(
				"this CPU's top-down analysis has no node %s",
				topdown_nodes[__builtin_ctz(request->nodes)].names[CORE_TYPES]),
			"'sep list topdown' shows the nodes that it has.");
	return error_remedy(
		error_create(
			"this CPU (family %#x, model %#x) has no known events for top-down analysis, which needs Skylake, Gracemont, Zen 4 or a later core",
			cpu->family, cpu->model),
		"'sep stat -M ipc,cache,branch' tells part of the same.");
}
