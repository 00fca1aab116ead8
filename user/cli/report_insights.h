/* SPDX-License-Identifier: MIT */
/* Runs the analyses of accesses, branches and metrics on a report's traces. */
#ifndef SEP_CLI_REPORT_INSIGHTS_H
#define SEP_CLI_REPORT_INSIGHTS_H

#include "analyze/insights.h"
#include "cli/report_options.h"
#include "cli/report_traces.h"

/* A bit for each that any of the opened traces was recorded for. */
uint32_t report_insights_offered(const struct report_traces *traces);

/* For opened traces. The caller then reads them with insights_visitor(), and destroys the result. */
struct error *report_insights_begin(struct report_traces *traces, struct report_settings *settings,
				    uint32_t wanted, struct insights **insights);
/* Reads the traces once more, if that is needed. Refuses what they have no data for. */
struct error *report_insights_finish(struct report_traces *traces, struct filter *filter,
				     struct insights *insights);

#endif
