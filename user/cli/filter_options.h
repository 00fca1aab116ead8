/* SPDX-License-Identifier: MIT */
/* The options that choose among a trace's samples, which every command that reads one has. */
#ifndef SEP_CLI_FILTER_OPTIONS_H
#define SEP_CLI_FILTER_OPTIONS_H

#include "analyze/filter.h"
#include "analyze/overview.h"
#include "cli/options.h"

/* Plus an enum filter_kind. A command's own keys lie below it. */
#define OPTION_FILTER (2 * OPTION_LONG_ONLY)

/* clang-format off */
#define FILTER_OPTIONS \
	{ 'p', "process", "LIST", "Only these processes, by pid or name" }, \
	{ OPTION_FILTER + FILTER_PROCESS, "pid", "LIST", NULL }, \
	{ 't', "thread", "LIST", "Only these threads, by tid or name" }, \
	{ OPTION_FILTER + FILTER_THREAD, "tid", "LIST", NULL }, \
	{ 'C', "cpu", "LIST", "Only these CPUs: 0-3,8" }, \
	{ OPTION_FILTER + FILTER_CONTAINER, "container", "LIST", \
	  "Only these containers, by the start of the id; or host" }, \
	{ OPTION_FILTER + FILTER_CGROUP, "cgroup", "LIST", \
	  "Only these cgroups, and those below them" }, \
	{ OPTION_FILTER + FILTER_MODULE, "module", "LIST", \
	  "Only samples in these modules, by name or path" }, \
	{ OPTION_FILTER + FILTER_TIME, "time", "FROM-TO", \
	  "Only this time, in seconds after the start: 1.5-3" }
/* clang-format on */

/* For the keys of FILTER_OPTIONS. */
struct error *filter_option_apply(struct filter *filter, int key, const char *value);

enum event_kinds {
	EVENTS_SAMPLED = 1,
	EVENTS_OF_WAITS = 2, /* if the trace has waits */
};

/* Their names, with commas, or NULL for none. The caller frees it. */
char *events_describe(const struct overview *overview, enum event_kinds kinds);
/* The event that --event means. trace is what a message calls the trace. */
struct error *event_option_find(const struct overview *overview, enum event_kinds kinds,
				const char *trace, const char *wanted, uint32_t *index);

#endif
