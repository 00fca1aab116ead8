// SPDX-License-Identifier: MIT
/* A list of events, with commas between, and {LIST}[:MODES] for a group. */
#include "events/events.h"

#include <linux/perf_event.h>
#include <string.h>

#include "events/units.h"

/* What the braces around an event say. */
struct braces {
	uint32_t group;
	const char *modifiers;
};

static struct error *event_add(struct event_list *list, const char *text,
			       const struct braces *braces, const struct cpu_model *cpu)
{
	struct event event;
	struct error *error;

	if (strpbrk(text, "{}"))
		return error_remedy(
			error_usage("'%.80s' has a brace out of place", text),
			"Write a group like {cycles,instructions}. Groups do not nest.");
	if (list->count >= EVENT_LIST_MAX)
		return error_remedy(error_usage("there are more than %d events", EVENT_LIST_MAX),
				    "Divide them among several runs.");
	error = event_parse(text, braces->modifiers, cpu, &event);
	if (error)
		return error;
	if (event.kind == EVENT_HARDWARE && unit_is_programmable(event.unit))
		event.group = braces->group;
	vec_push(list, event);
	return NULL;
}

/* Cuts *text at the first comma that is not between slashes or braces. NULL at the end. */
static char *item_take(char **text)
{
	bool in_terms = false, in_braces = false;
	char *item = *text, *end = item;

	if (!*item)
		return NULL;
	for (; *end && (in_terms || in_braces || *end != ','); end++) {
		in_terms ^= *end == '/';
		in_braces = *end == '{' || (in_braces && *end != '}');
	}
	*text = end + (*end == ',');
	*end = '\0';
	return name_trim(item);
}

/* text is what follows the opening brace. */
static struct error *group_add(struct event_list *list, char *text, const struct cpu_model *cpu)
{
	struct braces braces = { .group = event_list_unused_group(list) };
	char *end = strrchr(text, '}'), *item;
	size_t count_before = list->count;
	struct error *error = NULL;

	if (!end)
		return error_remedy(error_usage("the group '{%.80s' lacks its closing brace", text),
				    "Write it like {cycles,instructions}.");
	*end = '\0';
	braces.modifiers = end + 1;
	while (!error && (item = item_take(&text)))
		if (*item)
			error = event_add(list, item, &braces, cpu);
	if (!error && list->count == count_before)
		return error_remedy(error_usage("a group in braces is empty"),
				    "Write it like {cycles,instructions}.");
	return error;
}

struct error *event_list_parse_for(struct event_list *list, const char *text,
				   const struct cpu_model *cpu)
{
	static const struct braces no_braces = { .modifiers = "" };
	CLEANUP_FREE char *copy = xstrdup(text);
	size_t count_before = list->count;
	struct error *error = NULL;
	char *rest = copy, *item;

	while (!error && (item = item_take(&rest))) {
		if (*item == '{')
			error = group_add(list, item + 1, cpu);
		else if (*item)
			error = event_add(list, item, &no_braces, cpu);
	}
	if (!error && list->count == count_before)
		return error_remedy(error_usage("the event list is empty"),
				    "Name an event, such as cycles. 'sep list' shows them.");
	return error;
}

struct error *event_list_parse(struct event_list *list, const char *text)
{
	struct cpu_model cpu = cpu_model_detect();

	return event_list_parse_for(list, text, &cpu);
}

void event_list_free(struct event_list *list)
{
	vec_for_each(event, list)
		free(event->name);
	vec_free(list);
}

uint32_t event_list_unused_group(const struct event_list *list)
{
	uint32_t highest = 0;

	vec_for_each(event, list)
		highest = MAX(highest, event->group);
	return highest + 1;
}

struct error *event_check_sampled(const struct event *event)
{
	if (!event_is_fraction(event))
		return NULL;
	return error_remedy(
		error_usage("%s cannot be sampled: it is read from the metrics register",
			    event->name),
		"Use 'sep record --topdown', or count it with 'sep stat'.");
}

struct error *event_check_counted(const struct event *event)
{
	if (event->precise_given)
		return error_remedy(error_usage("%s asks for precise samples, and a count has none",
						event->name),
				    "Leave out :p, or use 'sep record'.");
	if (event->precise)
		return error_remedy(
			error_usage("%s counts only while it is sampled precisely", event->name),
			"Use 'sep record --memory'.");
	return NULL;
}

void event_use_clock(struct event *event)
{
	event->kind = EVENT_CLOCK;
	event->is_cycles = event->is_partial = false;
	event->code = event->extra = event->counters = event->perf_config1 = 0;
	event->group = event->core_types = 0;
	event->perf_only = NULL;
	event->perf_type = PERF_TYPE_SOFTWARE;
	event->perf_config = PERF_COUNT_SW_CPU_CLOCK;
	event_rename(event, "cpu-clock");
}

void event_use_user_mode(struct event *event)
{
	if (!event->user || !event->kernel || event->unit != SEP_UNIT_CORE)
		return;
	event->kernel = false;
	if (event->precise_given) {
		size_t length = strlen(event->name) - event->precise;

		event->name[length - (event->name[length - 1] == ':')] = '\0';
	}
	event_rename(event, event->name);
}
