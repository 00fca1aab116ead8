/* SPDX-License-Identifier: MIT */
/* The kinds of unit that count, and where the CPUs are. */
#ifndef SEP_COUNT_UNITS_H
#define SEP_COUNT_UNITS_H

#include "count/counting.h"
#include "events/units.h"
#include "util/cpus.h"

/* "memory channel" */
const char *unit_kind_name(enum sep_unit_kind kind);
/* "absent", "dead" or "offline" */
const char *unit_state_name(enum sep_unit_state state);

/* Its index is a CPU's number. */
static inline bool unit_is_of_cpu(enum sep_unit_kind kind)
{
	return kind == SEP_UNIT_CORE || kind == SEP_UNIT_CORE_IDLE || kind == SEP_UNIT_CLOCKS;
}

/* Only a platform's tables tell where it is. */
static inline bool unit_is_uncore(enum sep_unit_kind kind)
{
	return !unit_is_of_cpu(kind) && kind != SEP_UNIT_PACKAGE;
}

/* "memory channel 2 of socket 1 (absent), ...", or NULL if none is missing. The caller frees it. */
char *units_describe_missing(const struct counting *counting);

/* A number in a CPU's folder of sysfs, such as "topology/core_id", or -1. */
int64_t cpu_attribute(uint32_t cpu, const char *file);

static inline uint32_t cpu_socket(uint32_t cpu)
{
	int64_t socket = cpu_attribute(cpu, "topology/physical_package_id");

	return socket < 0 ? 0 : (uint32_t)socket;
}

/* Adds the config's CPUs, or all that are online. */
struct error *counting_config_cpus(const struct counting_config *config, struct cpus *cpus);

#endif
