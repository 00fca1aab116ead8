/* SPDX-License-Identifier: MIT */
/* Explains filters that left a report nothing, or that meant several things. */
#ifndef SEP_CLI_REPORT_FILTERS_H
#define SEP_CLI_REPORT_FILTERS_H

#include "analyze/profile.h"
#include "cli/trace_input.h"

/* For a finished profile with a filter. It may read the trace again, to say what there is. */
struct error *report_filters_check(const struct profile *profile, const struct overview *overview,
				   const struct trace_input *input);

#endif
