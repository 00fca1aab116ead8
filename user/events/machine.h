/* SPDX-License-Identifier: MIT */
/* Which events this machine can count, and through what. */
#ifndef SEP_EVENTS_MACHINE_H
#define SEP_EVENTS_MACHINE_H

#include "events/events.h"

struct event_machine {
	bool has_driver; /* that this user may open */
	bool driver_has_pmu;
	bool driver_is_precise;
	bool perf_has_pmu;
	uint32_t driver_fractions; /* the fields of the metrics register that it reads */
	uint32_t
		driver_counters[SEP_UNIT_KINDS]; /* of all its ready units, as in struct sep_unit */
};

/* Whether the kernel's perf found the cores' counters. */
bool event_machine_perf_has_pmu(void);
/* Whether it reads that field of the metrics register. Else it would count another event. */
bool event_machine_perf_has_fraction(uint64_t code);

struct event_machine event_machine_detect(void);

/* "driver, perf", "driver" or "perf", or NULL if nothing here can count them all. */
const char *event_machine_backends(const struct event_machine *machine, const struct event *events,
				   size_t count);

#endif
