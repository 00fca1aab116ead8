// SPDX-License-Identifier: MIT
#include "analyze/core_map.h"

#include <string.h>

void core_map_read(struct core_map *map, const struct trace_session *session)
{
	core_map_free(map);
	for (uint32_t i = 0; i < session->nr_core_types; i++) {
		struct core_map_type type = { .name = xstrdup(session->core_types[i].name) };
		struct error *error = cpus_parse(session->core_types[i].cpus, &type.cpus);

		if (error)
			cpus_free(&type.cpus);
		error_destroy(error);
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

void core_map_covered(const struct core_map *map, const struct trace_event *event,
		      struct cpus *cpus)
{
	CLEANUP_FREE char *list = xasprintf(",%s,", event->core_types);

	vec_for_each(type, map) {
		CLEANUP_FREE char *item = xasprintf(",%s,", type->name);

		if (strstr(list, item))
			cpus_for_each(cpu, &type->cpus) cpus_add(cpus, cpu);
	}
}
