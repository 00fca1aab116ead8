/* SPDX-License-Identifier: MIT */
/* What the tests of events, metrics and event files share. */
#ifndef SEP_TESTS_EVENT_CHECKS_H
#define SEP_TESTS_EVENT_CHECKS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <linux/perf_event.h>
#include <string.h>

#include "events/events.h"

#define CLEANUP_EVENTS CLEANUP(event_list_free)

static const struct cpu_model cascade_lake = { .vendor = CPU_VENDOR_INTEL, 6, 0x55, 7 };
static const struct cpu_model ice_lake_sp = { .vendor = CPU_VENDOR_INTEL, 6, 0x6a, 6 };
static const struct cpu_model sapphire_rapids = { .vendor = CPU_VENDOR_INTEL, 6, 0x8f, 8 };
static const struct cpu_model granite_rapids = { .vendor = CPU_VENDOR_INTEL, 6, 0xad, 1 };
static const struct cpu_model raptor_lake = { .vendor = CPU_VENDOR_INTEL, 6, 0xb7, 1 };
static const struct cpu_model alder_lake = { .vendor = CPU_VENDOR_INTEL,
					     6,
					     0x97,
					     2,
					     CORE_TYPE_BIT(CORE_TYPE_CORE) |
						     CORE_TYPE_BIT(CORE_TYPE_ATOM) };
static const struct cpu_model haswell = { .vendor = CPU_VENDOR_INTEL, 6, 0x3c, 3 };
static const struct cpu_model zen_3 = { .vendor = CPU_VENDOR_AMD, 0x19, 0x01, 1 };
static const struct cpu_model zen_2 = { .vendor = CPU_VENDOR_AMD, 0x17, 0x31, 0 };
static const struct cpu_model zen_4 = { .vendor = CPU_VENDOR_AMD, 0x19, 0x11, 1 };

static inline struct event_list parsed(const char *text, const struct cpu_model *cpu)
{
	struct event_list list = { 0 };
	const struct error *error = event_list_parse_for(&list, text, cpu);

	if (error)
		fail_msg("%s: %s", text, error->cause);
	return list;
}

/* Takes the error. */
static inline void assert_error(struct error *error, enum exit_status status, const char *words)
{
	if (!error) {
		fail_msg("there is no error about '%s'", words);
		return;
	}
	if (!strstr(error->cause, words) && !strstr(error->remedy ?: "", words))
		fail_msg("'%s. %s' lacks '%s'", error->cause, error->remedy, words);
	assert_int_equal(error->status, status);
	error_destroy(error);
}

static inline void assert_refused(const char *text, const struct cpu_model *cpu, const char *words)
{
	CLEANUP_EVENTS struct event_list list = { 0 };

	assert_error(event_list_parse_for(&list, text, cpu), STATUS_USAGE, words);
}

#endif
