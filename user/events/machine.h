/* SPDX-License-Identifier: MIT */
/* Which events this machine can count, and through what. */
#ifndef SEP_EVENTS_MACHINE_H
#define SEP_EVENTS_MACHINE_H

#include "events/events.h"

struct event_machine {
	bool has_driver; /* that this user may open */
	bool driver_has_pmu;
	bool perf_has_pmu;
};

/* Whether the kernel's perf found the cores' counters. */
bool event_machine_perf_has_pmu(void);

struct event_machine event_machine_detect(void);

/* "driver, perf", "driver" or "perf", or NULL if nothing here can count it. */
const char *event_machine_backends(const struct event_machine *machine, const struct event *event);

#endif
