// SPDX-License-Identifier: MIT
/* One event on a hybrid CPU: a code for each core type that has it. */
#include <errno.h>

#include "events/encode.h"

static struct event_code code_of(const struct event *event)
{
	return (struct event_code){
		.code = event->code,
		.extra = event->extra,
		.counters = event->counters,
		.perf_config = event->perf_config,
		.perf_config1 = event->perf_config1,
		.companion = event->companion,
	};
}

void event_code_set(struct event *event, const struct event_code *code)
{
	event->code = code->code;
	event->extra = code->extra;
	event->counters = code->counters;
	event->perf_config = code->perf_config;
	event->perf_config1 = code->perf_config1;
	event->companion = code->companion;
}

static bool codes_are_alike(const struct event_code *a, const struct event_code *b)
{
	return a->code == b->code && a->extra == b->extra;
}

bool event_covers(const struct event *event, enum core_type type)
{
	struct event_code first = code_of(event);

	if (!event->core_types || type < CORE_TYPES)
		return !event->core_types || event->core_types & CORE_TYPE_BIT(type);
	for (enum core_type each = 0; each < CORE_TYPES; each++)
		if (event->core_types & CORE_TYPE_BIT(each) &&
		    !codes_are_alike(&event->codes[each], &first))
			return false;
	return !event->is_partial;
}

struct event_code event_code_on(const struct event *event, enum core_type type)
{
	return event->core_types & CORE_TYPE_BIT(type) ? event->codes[type] : code_of(event);
}

char *event_coverage(const struct event *event)
{
	return core_types_format(event->is_partial ? event->core_types : 0);
}

struct error *event_check_cpus(const struct event *event, const uint32_t *cpus, size_t count)
{
	CLEANUP_FREE char *types = core_types_format(event->core_types), *list = NULL;
	CLEANUP_CPUS struct cpus covered = { 0 };
	struct error *error;

	for (enum core_type type = 0; type < CORE_TYPES; type++)
		if (event_covers(event, type))
			cpus_for_each(cpu, core_type_cpus(type)) cpus_add(&covered, cpu);
	if (!event->core_types || (!count && cpus_count(&covered)))
		return NULL;
	for (size_t i = 0; i < count; i++)
		if (event_covers(event, core_type_of(cpus[i])))
			return NULL;
	list = cpus_format(&covered);
	error = error_create("%s is an event of the core type %s, and no %s CPU is of it",
			     event->name, types, *list ? "chosen" : "online");
	if (!*list)
		return error_remedy(error, "Leave it out, or bring such a CPU online.");
	return error_remedy(error, "Leave it out, or choose among its CPUs with '-C %s'.", list);
}

void hybrid_spread(struct event *event, uint32_t types)
{
	if (event->kind != EVENT_HARDWARE)
		return;
	event->core_types = types;
	for (enum core_type type = 0; type < CORE_TYPES; type++)
		if (types & CORE_TYPE_BIT(type))
			event->codes[type] = code_of(event);
}

/* A reason why a type's entry is of no use says more than that another type has none. */
static void error_keep_best(struct error **best, struct error *error)
{
	if (*best && ((*best)->number != ENOENT || error->number == ENOENT)) {
		error_destroy(error);
		return;
	}
	error_destroy(*best);
	*best = error;
}

struct error *hybrid_name_encode(const char *name, const struct cpu_model *cpu, uint32_t types,
				 struct event *event)
{
	const struct event blank = *event;
	struct cpu_model one = *cpu;
	struct error *why = NULL;

	if (!types)
		return name_encode(name, cpu, event);
	for (one.core_type = 0; one.core_type < CORE_TYPES; one.core_type++) {
		struct event own = blank;
		struct error *error;

		if (!(types & CORE_TYPE_BIT(one.core_type)))
			continue;
		error = name_encode(name, &one, &own);
		if (error) {
			error_keep_best(&why, error);
			free(own.name);
			continue;
		}
		if (event->name)
			free(own.name);
		else
			*event = own;
		if (event->unit != SEP_UNIT_CORE)
			break;
		event->core_types |= CORE_TYPE_BIT(one.core_type);
		event->codes[one.core_type] = code_of(&own);
		event->perf_only = event->perf_only ?: own.perf_only;
	}
	if (!event->name)
		return why;
	error_destroy(why);
	return NULL;
}
