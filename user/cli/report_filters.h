/* SPDX-License-Identifier: MIT */
/* Explains filters that left a report nothing, or that meant several things. */
#ifndef SEP_CLI_REPORT_FILTERS_H
#define SEP_CLI_REPORT_FILTERS_H

#include "analyze/profile.h"
#include "cli/report_traces.h"

/* For a finished profile with a filter. It may read the trace again, to say what there is. */
struct error *report_filters_check(const struct profile *profile, struct report_traces *traces);

#endif
