/* SPDX-License-Identifier: MIT */
/* Reads the traces of a report, one or several, into one profile. */
#ifndef SEP_CLI_REPORT_TRACES_H
#define SEP_CLI_REPORT_TRACES_H

#include "analyze/merger.h"
#include "cli/trace_input.h"

#define REPORT_TRACES_MAX 1000

struct report_trace {
	struct trace_input input;
	struct overview preview; /* without the samples */
	struct overview overview;
};

/* Start with zeros. */
struct report_traces {
	struct report_trace *items;
	size_t count;
	struct names names;
	struct merger merger;
	struct overview *overview; /* of all together, once they are read */
};

/* Opens them, and reads all but their samples. also, which may be NULL, sees that too. */
struct error *report_traces_open(struct report_traces *traces, const struct operands *operands,
				 const struct filter *filter, const struct trace_visitor *also);
/*
 * Reads their samples, or their waits, and finishes the profile. It may be done for several; also,
 * which may be NULL, sees the first such reading.
 */
struct error *report_traces_read(struct report_traces *traces, struct profile *profile,
				 const struct trace_visitor *also);
/* Only shows them to the visitor, with the names and the filter, which may be NULL, set for each. */
struct error *report_traces_scan(struct report_traces *traces, struct filter *filter,
				 const struct trace_visitor *visitor);
/* What limits trust in them. */
void report_traces_warn(const struct report_traces *traces, bool of_waits,
			struct warnings *warnings);
int report_traces_status(const struct report_traces *traces, bool output_is_seen);
void report_traces_close(struct report_traces *traces);

#endif
