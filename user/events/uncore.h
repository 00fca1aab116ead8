/* SPDX-License-Identifier: MIT */
/* What is known of each platform's uncore. */
#ifndef SEP_EVENTS_UNCORE_H
#define SEP_EVENTS_UNCORE_H

#include "events/events.h"

enum memory_direction {
	MEMORY_READ,
	MEMORY_WRITE,
	MEMORY_BOTH, /* the hardware cannot tell them apart */
};

#define MEMORY_CHANNEL_OF_UNIT UINT32_MAX

/* An event that counts memory traffic. Those of one channel and direction add up. */
struct memory_input {
	const char *event; /* as event_list_parse() takes it */
	enum memory_direction direction;
	uint32_t channel; /* or MEMORY_CHANNEL_OF_UNIT: the index of the unit that counted it */
	uint32_t bytes; /* for each count */
};

/* The platforms of one family have the same units, fields and codes. */
enum uncore_family {
	UNCORE_UNKNOWN,
	UNCORE_SKYLAKE_SP,
	UNCORE_ICE_LAKE_SP,
	UNCORE_SAPPHIRE_RAPIDS,
	UNCORE_GRANITE_RAPIDS,
	UNCORE_INTEL_CLIENT,
	UNCORE_ZEN_2,
	UNCORE_ZEN_3,
	UNCORE_ZEN_4, /* and Zen 5 */
};

struct uncore_platform {
	const char *name; /* "Ice Lake-SP" */
	bool documents_only; /* it has run neither on silicon nor in the lab: warn */
	const struct memory_input *memory;
	size_t memory_count;
	enum uncore_family family;
};

/* NULL for a CPU whose uncore is unknown. */
const struct uncore_platform *uncore_platform_find(const struct cpu_model *cpu);
enum uncore_family uncore_family_of(const struct cpu_model *cpu);
/* Says that this CPU has no known uncore. */
struct error *uncore_unknown_error(const struct cpu_model *cpu);

#endif
