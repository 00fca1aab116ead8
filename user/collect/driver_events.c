// SPDX-License-Identifier: MIT
#include "collect/driver_events.h"

/* The driver takes a code for each core type, but one mask and one choice of counters for all. */
static bool event_fits_one_description(const struct event *event)
{
	uint64_t counters = UINT64_MAX;

	for (enum core_type type = 0; type < CORE_TYPES; type++) {
		struct event_code code = event_code_on(event, type);

		if (code.extra != event->extra)
			return false;
		counters &= code.counters ?: UINT64_MAX;
	}
	return counters;
}

struct error *driver_event_check(const struct event *event)
{
	const char *why = event->perf_only;

	if (!why && !event_fits_one_description(event))
		why = "needs other registers on each core type";
	if (!why)
		return NULL;
	return error_remedy(error_create("the driver cannot count %s, which %s", event->name, why),
			    "Try --backend perf.");
}

/* A CPU that is offline has not told its type yet. */
static bool cpus_may_have(enum core_type type, const uint32_t *cpus, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (core_type_of(cpus[i]) == type || core_type_of(cpus[i]) == CORE_TYPES)
			return true;
	return !count;
}

struct driver_codes driver_event_codes(const struct event *event, const struct sep_info *info,
				       const uint32_t *cpus, size_t cpu_count)
{
	struct driver_codes codes = { .extra = event->extra };

	for (enum core_type type = 0; type < MIN(info->nr_core_types, CORE_TYPES); type++) {
		struct event_code code = event_code_on(event, type);

		/* What a type that is not chosen has room for must not limit the session. */
		if (!event_covers(event, type) || !cpus_may_have(type, cpus, cpu_count)) {
			codes.absent_types |= CORE_TYPE_BIT(type);
			continue;
		}
		codes.code[type] = code.code;
		if (code.counters)
			codes.counters = code.counters & (codes.counters ?: UINT64_MAX);
	}
	return codes;
}
