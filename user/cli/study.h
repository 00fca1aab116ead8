/* SPDX-License-Identifier: MIT */
/* A trace that is read into a profile, with the filters of sep report: for annotate and diff. */
#ifndef SEP_CLI_STUDY_H
#define SEP_CLI_STUDY_H

#include "analyze/profile.h"
#include "cli/trace_input.h"

enum {
	STUDY_OPTION_CONTAINER = OPTION_LONG_ONLY,
	STUDY_OPTION_CGROUP,
	STUDY_OPTION_MODULE,
	STUDY_OPTION_TIME,
	STUDY_OPTION_END, /* the first key that is free */
};

/* clang-format off */
#define STUDY_FILTER_OPTIONS \
	{ 'p', "process", "LIST", "Only these processes, by pid or name" }, \
	{ 't', "thread", "LIST", "Only these threads, by tid or name" }, \
	{ 'C', "cpu", "LIST", "Only these CPUs: 0-3,8" }, \
	{ STUDY_OPTION_CONTAINER, "container", "LIST", "Only these containers, or host" }, \
	{ STUDY_OPTION_CGROUP, "cgroup", "LIST", "Only these cgroups, and those below them" }, \
	{ STUDY_OPTION_MODULE, "module", "LIST", "Only samples in these modules" }, \
	{ STUDY_OPTION_TIME, "time", "FROM-TO", "Only this time, in seconds after the start" }
/* clang-format on */

/* Start with input.fd at -1. The caller sets by, as_stacks and inlined in the profile's request. */
struct study {
	struct trace_input input;
	struct filter filter;
	struct overview overview;
	struct names names;
	struct profile profile;
};

/* key is that of one of the options above. */
struct error *study_add_filter(struct study *study, int key, const char *value);

/*
 * path is NULL for sep.tb. of_names is shown the first reading, which has no samples, and of_samples
 * the second. Either may be all zeros.
 */
struct error *study_load(struct study *study, char *path, struct trace_visitor of_names,
			 struct trace_visitor of_samples);
void study_free(struct study *study);

/* As sep report --event does. */
struct error *study_find_event(const struct study *study, const char *wanted, uint32_t *index);

/* The names of its events, with commas. The caller frees it. */
char *study_list_events(const struct study *study);

#endif
