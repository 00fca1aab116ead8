// SPDX-License-Identifier: MIT
#include "analyze/core_map.h"

#include <string.h>

/* As sep writes it. Ranges that overlap could take minutes to parse. */
static bool list_rises(const char *list)
{
	for (long last = -1; *list;) {
		char *end;
		long cpu = strtol(list, &end, 10);

		if (end == list || cpu <= last)
			return false;
		last = cpu;
		list = end + (*end == ',' || *end == '-');
	}
	return true;
}

/* A malformed list leaves the set empty. */
static void list_read(const char *list, struct cpus *cpus)
{
	struct error *error = list_rises(list) ? cpus_parse(list, cpus) : NULL;

	if (error)
		cpus_free(cpus);
	error_destroy(error);
}

void core_map_read(struct core_map *map, const struct trace_session *session)
{
	if (map->count)
		return;
	for (uint32_t i = 0; i < session->nr_core_types; i++) {
		const struct trace_core_type *stated = &session->core_types[i];
		struct core_map_type type = { .name = xstrdup(stated->name) };

		list_read(stated->cpus, &type.cpus);
		vec_push(map, type);
	}
}

void core_map_free(struct core_map *map)
{
	vec_for_each(type, map) {
		free(type->name);
		cpus_free(&type->cpus);
	}
	vec_free(map);
}

const char *core_map_find(const struct core_map *map, uint64_t cpu)
{
	const char *name = NULL;

	vec_for_each(type, map) {
		if (cpu >= CPUS_LIMIT || !cpus_has(&type->cpus, (uint32_t)cpu))
			continue;
		if (name)
			return NULL;
		name = type->name;
	}
	return name;
}

bool trace_event_covers(const struct trace_event *event, const struct core_map_type *type)
{
	CLEANUP_FREE char *list = xasprintf(",%s,", event->core_types ?: "");
	CLEANUP_FREE char *item = xasprintf(",%s,", type->name);

	return !trace_event_is_partial(event) || strstr(list, item);
}

size_t core_map_count_covered(const struct core_map *map, const struct trace_event *event,
			      const char *list)
{
	CLEANUP_CPUS struct cpus chosen = { 0 };
	size_t count = 0;

	list_read(list ?: "", &chosen);
	vec_for_each(type, map) {
		bool is_chosen = !chosen.nr_words;

		for (size_t i = 0; i < MIN(chosen.nr_words, type->cpus.nr_words); i++)
			is_chosen |= !!(chosen.words[i] & type->cpus.words[i]);
		count += is_chosen && trace_event_covers(event, type);
	}
	return count;
}
