// SPDX-License-Identifier: MIT
#include "collect/perf_times.h"

#include <string.h>

bool perf_times_need_presences(const struct perf_session *session)
{
	return session->plan.event_count > 1 && !session->plan.is_timer;
}

bool perf_times_is_reference(const struct perf_session *session, const struct perf_counter *counter)
{
	const struct perf_plan *plan = &session->plan;

	if (perf_times_need_presences(session))
		return counter->is_presence;
	return !counter->ring && !counter->is_twin && !counter->is_companion &&
	       !counter->switch_role && counter->tid >= 0 &&
	       (session->sample_rings.count < session->task_rings.count || core_types_detect()) &&
	       cpus_has(&plan->sampled, counter->cpu);
}

static void references_add(const struct perf_plan *plan, const struct perf_counter *tracker,
			   uint64_t *reference_ns)
{
	uint32_t type = CORE_TYPE_BIT(core_type_of(tracker->cpu));

	for (size_t i = 0; i < plan->event_count; i++)
		if (!plan->partial_types[i] || plan->partial_types[i] & type)
			reference_ns[i] += tracker->reading.running_ns - tracker->early_ns;
}

/*
 * Adds the times of one thread's counters, from first on, and returns the next thread's first.
 *
 * A thread's counter for one CPU is enabled while the thread runs on any, so each of them has the
 * whole of that time. Where only some CPUs count an event, the references say how much of it does.
 * They also stand in where the counters disagree: Linux 7.3 forgets the last wait of a child that ends.
 */
static size_t thread_times_add(const struct perf_session *session, size_t first,
			       struct source_times *times)
{
	const struct perf_counter *counters = session->counters.items;
	uint64_t enabled_ns[EVENTS_MAX], reference_ns[EVENTS_MAX] = { 0 };
	uint64_t least_ns = UINT64_MAX, most_ns = 0;
	bool has_reference = false, are_stale;
	size_t end;

	memset(enabled_ns, 0xff, sizeof(enabled_ns));
	for (end = first; end < session->counters.count && counters[end].tid == counters[first].tid;
	     end++) {
		const struct perf_counter *counter = &counters[end];
		size_t event = counter->event;

		if (perf_times_is_reference(session, counter)) {
			references_add(&session->plan, counter, reference_ns);
			has_reference = true;
		}
		if (!counter->ring)
			continue;
		least_ns = MIN(least_ns, counter->reading.enabled_ns);
		most_ns = MAX(most_ns, counter->reading.enabled_ns);
		times[event].running_ns += counter->reading.running_ns;
		if (counter->tid < 0)
			times[event].enabled_ns += counter->reading.enabled_ns;
		else
			enabled_ns[event] = MIN(enabled_ns[event], counter->reading.enabled_ns);
	}
	are_stale = perf_times_need_presences(session) && least_ns < most_ns - most_ns / 100;
	for (size_t i = 0; i < session->plan.event_count; i++) {
		if (enabled_ns[i] == UINT64_MAX)
			continue;
		if (has_reference && (are_stale || reference_ns[i] < enabled_ns[i]))
			enabled_ns[i] = reference_ns[i];
		times[i].enabled_ns += enabled_ns[i];
	}
	return end;
}

void perf_times_sum(const struct perf_session *session, struct source_times *times)
{
	memset(times, 0, session->plan.event_count * sizeof(*times));
	for (size_t first = 0; first < session->counters.count;)
		first = thread_times_add(session, first, times);
	/* The counters were not enabled and read all at once. */
	for (size_t i = 0; i < session->plan.event_count; i++)
		times[i].enabled_ns = MAX(times[i].enabled_ns, times[i].running_ns);
}
