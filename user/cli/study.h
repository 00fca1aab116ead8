/* SPDX-License-Identifier: MIT */
/* One trace that is read into a profile, with the filters of sep report. */
#ifndef SEP_CLI_STUDY_H
#define SEP_CLI_STUDY_H

#include "cli/filter_options.h"
#include "cli/report_traces.h"

/* Start with zeros. The caller sets the filter, and by, as_stacks and inlined in the request. */
struct study {
	struct filter filter;
	struct profile profile;
	struct report_traces traces;
	/* Set by study_load, the first even if that fails. */
	const struct trace_input *input;
	const struct overview *overview;
};

/*
 * path is NULL for sep.tb. of_names is shown the first reading, which has no samples, and of_samples
 * the second. Either may be NULL.
 */
struct error *study_load(struct study *study, char *path, const struct trace_visitor *of_names,
			 const struct trace_visitor *of_samples);
/* Refuses a filter that left no sample, or that could mean several containers. */
struct error *study_check_filter(struct study *study);
void study_free(struct study *study);

#endif
