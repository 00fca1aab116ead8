/* SPDX-License-Identifier: MIT */
/* Parses events for a CPU that does not depend on the machine. */
#ifndef SEP_TESTS_FUZZ_EVENTS_H
#define SEP_TESTS_FUZZ_EVENTS_H

#include "events/events.h"
#include "fuzz.h"

/* Sapphire Rapids, Alder Lake and Zen 4. */
static const struct cpu_model cpus[] = {
	{ CPU_VENDOR_INTEL, 6, 0x8f, 0 },
	{ CPU_VENDOR_INTEL, 6, 0x97, 0 },
	{ CPU_VENDOR_AMD, 0x19, 0x11, 0 },
};

static inline void events_fuzz(const char *text, const struct cpu_model *cpu)
{
	struct event_list list = { 0 };

	if (fuzz_passed(event_list_parse_for(&list, text, cpu))) {
		assert(list.count && list.count <= EVENT_LIST_MAX);
		vec_for_each(event, &list)
			assert(*event->name && (event->user || event->kernel));
	}
	event_list_free(&list);
}

#endif
