/* SPDX-License-Identifier: MIT */
/* The kernel's PMUs outside the cores, as the units that the driver would list. */
#ifndef SEP_COUNT_PERF_UNITS_H
#define SEP_COUNT_PERF_UNITS_H

#include "events/events.h"
#include "util/cpus.h"

#define PERF_DEVICES "/sys/bus/event_source/devices"

/* One event on one unit. */
struct perf_unit {
	uint32_t socket, index;
	uint32_t cpu; /* to open it on */
	uint32_t type;
	uint64_t config;
	double scale; /* from the kernel's counts to the driver's */
};

struct perf_units {
	struct perf_unit *items;
	size_t count, capacity;
};

/* Adds the units of any event but a core one, or says why there are none. cpus are the chosen. */
struct error *perf_units_find(const struct event *event, const struct cpus *cpus,
			      struct perf_units *units);

#endif
