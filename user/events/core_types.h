/* SPDX-License-Identifier: MIT */
/* The kinds of core in a hybrid CPU, and which CPUs are of each. */
#ifndef SEP_EVENTS_CORE_TYPES_H
#define SEP_EVENTS_CORE_TYPES_H

#include "util/cpus.h"

enum core_type {
	CORE_TYPE_CORE, /* performance cores */
	CORE_TYPE_ATOM, /* efficiency cores */
	CORE_TYPE_LOWPOWER, /* efficiency cores of an older design, beside the others */
	CORE_TYPES, /* also: of no known type */
};

/* A set of types has a bit for each. */
#define CORE_TYPE_BIT(type) (1U << (type))

/* "core", "atom" or "lowpower": perf's name without its "cpu_". Else "unknown". */
const char *core_type_name(enum core_type type);
/* From perf's name, such as "cpu_atom", or CORE_TYPES. */
enum core_type core_type_find_pmu(const char *name);
/* "core,atom". The caller frees it. */
char *core_types_format(uint32_t types);

/* Of this machine, as it was at the first call of any of these. */

/* 0 unless it is hybrid. A type may have no CPU online. */
uint32_t core_types_detect(void);
const struct cpus *core_type_cpus(enum core_type type);
/* CORE_TYPES if the machine is not hybrid, or the CPU was offline. */
enum core_type core_type_of(uint32_t cpu);
/* The number of the type's own PMU in perf_event_attr, or 0. */
uint32_t core_type_perf_pmu(enum core_type type);

#endif
