/* SPDX-License-Identifier: MIT */
/* A core event as the driver takes it, for sampling and for counting. */
#ifndef SEP_COLLECT_DRIVER_EVENTS_H
#define SEP_COLLECT_DRIVER_EVENTS_H

#include "events/events.h"

/* As in struct sep_event. */
struct driver_codes {
	__u64 code[SEP_CORE_TYPES];
	uint64_t extra, counters;
	uint32_t absent_types;
};

/* An error if only perf can count the event. */
struct error *driver_event_check(const struct event *event);

/* For a session on these CPUs; none stands for all. */
struct driver_codes driver_event_codes(const struct event *event, const struct sep_info *info,
				       const uint32_t *cpus, size_t cpu_count);

#endif
