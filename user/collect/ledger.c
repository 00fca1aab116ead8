// SPDX-License-Identifier: MIT
#include "collect/ledger.h"

/* A figure that only became known later was zero until then. */
static uint64_t growth(uint64_t from, uint64_t to)
{
	return from == TRACE_UNKNOWN || to == TRACE_UNKNOWN ? to : to - MIN(from, to);
}

struct trace_event_times event_times_since(const struct trace_event_times *from,
					   const struct trace_event_times *to)
{
	struct trace_event_times times = *to;

	times.enabled_ns = growth(from->enabled_ns, to->enabled_ns);
	times.running_ns = growth(from->running_ns, to->running_ns);
	return times;
}

void ledger_write(const struct ledger *from, const struct ledger *to, struct trace_writer *writer)
{
	for (size_t i = 0; i < to->cpus.count; i++) {
		struct trace_cpu_totals totals = to->cpus.items[i];

		if (i < from->cpus.count) {
			const struct trace_cpu_totals *before = &from->cpus.items[i];

			totals.taken = growth(before->taken, totals.taken);
			totals.stored = growth(before->stored, totals.stored);
			totals.lost = growth(before->lost, totals.lost);
			totals.filtered = growth(before->filtered, totals.filtered);
			totals.throttles = growth(before->throttles, totals.throttles);
			totals.throttled_ns = growth(before->throttled_ns, totals.throttled_ns);
			totals.handler_ns = growth(before->handler_ns, totals.handler_ns);
		}
		trace_write_cpu_totals(writer, &totals);
	}
	for (size_t i = 0; i < to->time_count; i++) {
		struct trace_event_times times = event_times_since(&from->times[i], &to->times[i]);

		trace_write_event_times(writer, &times);
	}
}
