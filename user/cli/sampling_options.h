/* SPDX-License-Identifier: MIT */
/* The options that say what to sample and how, for sep record and sep top. */
#ifndef SEP_CLI_SAMPLING_OPTIONS_H
#define SEP_CLI_SAMPLING_OPTIONS_H

#include "cli/options.h"
#include "collect/recording.h"

/* The keys are these, and the letters a, p, C, e, c, F and d. */
enum {
	SAMPLING_OPTION_CGROUP = OPTION_LONG_ONLY,
	SAMPLING_OPTION_CONTAINER,
	SAMPLING_OPTION_EVENT_FILE,
	SAMPLING_OPTION_BACKEND,
	SAMPLING_OPTION_RING_SIZE,
	SAMPLING_OPTION_END, /* a command's own keys begin here */
};

/* Set the first three members, and leave the rest zero. */
struct sampling_options {
	struct recording_plan *plan;
	const char *command; /* its name */
	uint32_t default_frequency_hz;

	VEC(const char *) event_lists; /* parsed once every --event-file is loaded */
	uint64_t period, frequency_hz;
};

struct error *sampling_options_apply(struct sampling_options *options, int key, const char *value);
/* Checks that they agree, and gives the plan its scope and its events, after any that it has. */
struct error *sampling_options_complete(struct sampling_options *options);
/* Also frees what they put in the plan. */
void sampling_options_free(struct sampling_options *options);

#endif
