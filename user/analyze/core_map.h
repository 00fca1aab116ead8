/* SPDX-License-Identifier: MIT */
/* The core types of the machine that a trace was recorded on. */
#ifndef SEP_ANALYZE_CORE_MAP_H
#define SEP_ANALYZE_CORE_MAP_H

#include "trace/model.h"
#include "util/cpus.h"
#include "util/vec.h"

struct core_map_type {
	char *name;
	struct cpus cpus;
};

/* All zeros is a machine that is not known to be hybrid. */
struct core_map {
	struct core_map_type *items;
	size_t count, capacity;
};

/* The first session that has core types counts. A malformed list gives its type no CPUs. */
void core_map_read(struct core_map *map, const struct trace_session *session);
void core_map_free(struct core_map *map);

/* The name of the CPU's type, or NULL if the trace gives it none, or several. */
const char *core_map_find(const struct core_map *map, uint64_t cpu);

static inline bool trace_event_is_partial(const struct trace_event *event)
{
	return event->core_types && *event->core_types;
}

/* How many types the event covers among a session's list of CPUs. An empty list is of all. */
size_t core_map_count_covered(const struct core_map *map, const struct trace_event *event,
			      const char *list);

bool trace_event_covers(const struct trace_event *event, const struct core_map_type *type);

#endif
