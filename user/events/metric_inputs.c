// SPDX-License-Identifier: MIT
/* Finds a metric's inputs among the events that are counted anyway, and adds the others. */
#include <linux/perf_event.h>
#include <string.h>

#include "events/metric_table.h"
#include "events/units.h"

#define UNIT_COUNTERS 4
/* One of six stays free: with the NMI watchdog on, perf would never run a full group. */
#define ZEN_GROUP_COUNTERS 5

#define NO_GROUP 0

static bool events_are_alike(const struct event *a, const struct event *b)
{
	return a->core_types == b->core_types && !memcmp(a->codes, b->codes, sizeof(a->codes)) &&
	       a->kind == b->kind && a->unit == b->unit && a->code == b->code &&
	       a->extra == b->extra && a->user == b->user && a->kernel == b->kernel &&
	       a->perf_type == b->perf_type && a->perf_config == b->perf_config;
}

size_t metric_inputs_find(const struct event_list *events, const struct event *event)
{
	size_t i = 0;

	while (i < events->count && !events_are_alike(&events->items[i], event))
		i++;
	return i;
}

static struct event *group_find(const struct event_list *events, uint32_t group,
				const struct event *wanted)
{
	vec_for_each(event, events)
		if (event->group == group && events_are_alike(event, wanted))
			return event;
	return NULL;
}

/* Cycles have a fixed counter too, but the watchdog may hold it. */
static bool needs_general_counter(const struct event *event, const struct cpu_model *cpu)
{
	return cpu->vendor != CPU_VENDOR_INTEL || event->unit != SEP_UNIT_CORE ||
	       event->perf_type != PERF_TYPE_HARDWARE ||
	       (event->perf_config != PERF_COUNT_HW_INSTRUCTIONS &&
		event->perf_config != PERF_COUNT_HW_REF_CPU_CYCLES);
}

/* Whether the group has room for those of wanted that are of this kind. */
static bool group_has_room(const struct event_list *events, uint32_t group,
			   const struct event_list *wanted, enum sep_unit_kind kind,
			   const struct cpu_model *cpu)
{
	bool is_zen = kind == SEP_UNIT_CORE && cpu->vendor == CPU_VENDOR_AMD && cpu->family >= 0x17;
	size_t used = 0;

	vec_for_each(event, events)
		used += event->group == group && event->unit == kind &&
			needs_general_counter(event, cpu);
	vec_for_each(event, wanted)
		used += event->unit == kind && !group_find(events, group, event) &&
			needs_general_counter(event, cpu);
	return used <= (is_zen ? ZEN_GROUP_COUNTERS : UNIT_COUNTERS);
}

bool metric_inputs_fit(const struct event_list *wanted, const struct cpu_model *cpu)
{
	const struct event_list none = { 0 };

	for (enum sep_unit_kind kind = 0; unit_is_programmable(kind); kind++)
		if (!group_has_room(&none, NO_GROUP, wanted, kind, cpu))
			return false;
	return true;
}

/* The group that has the most of them and room for the rest, or else a new one, or else none. */
static uint32_t group_choose(const struct event_list *events, const struct event_list *wanted,
			     enum sep_unit_kind kind, const struct cpu_model *cpu)
{
	uint32_t unused = event_list_unused_group(events), best = unused;
	size_t count = 0, most = 0;

	vec_for_each(event, wanted)
		count += event->unit == kind;
	if (!unit_is_programmable(kind))
		return NO_GROUP;
	for (uint32_t group = 1; group < unused; group++) {
		size_t shared = 0;

		vec_for_each(event, wanted)
			shared += event->unit == kind && group_find(events, group, event);
		if (shared > most &&
		    (shared == count || group_has_room(events, group, wanted, kind, cpu))) {
			most = shared;
			best = group;
		}
	}
	return most || group_has_room(events, unused, wanted, kind, cpu) ? best : NO_GROUP;
}

static uint32_t input_place(struct event_list *events, const struct event *wanted, uint32_t group)
{
	struct event *event =
		group_find(events, group, wanted) ?: group_find(events, NO_GROUP, wanted);

	if (!event) {
		vec_push(events, *wanted);
		event = &events->items[events->count - 1];
		event->name = xstrdup(wanted->name);
	}
	event->group = group;
	return (uint32_t)(event - events->items);
}

void metric_inputs_place(struct event_list *events, const struct event_list *wanted,
			 const struct cpu_model *cpu, uint32_t *indexes)
{
	for (enum sep_unit_kind kind = 0; kind < SEP_UNIT_KINDS; kind++) {
		uint32_t group = group_choose(events, wanted, kind, cpu);

		for (size_t i = 0; i < wanted->count; i++) {
			uint32_t index;

			if (wanted->items[i].unit != kind)
				continue;
			index = input_place(events, &wanted->items[i], group);
			if (indexes)
				indexes[i] = index;
		}
	}
}
