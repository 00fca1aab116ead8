/* SPDX-License-Identifier: MIT */
/* Opens the trace that a subcommand was given. */
#ifndef SEP_CLI_TRACE_INPUT_H
#define SEP_CLI_TRACE_INPUT_H

#include "analyze/overview.h"
#include "cli/options.h"

struct trace_input {
	const char *name; /* for messages */
	int fd;
	off_t start; /* where a second reading begins */
	struct trace_extent previewed;
};

/* The first operand, which is "-" for standard input; without one, sep.tb. */
struct error *trace_input_open(struct trace_input *input, const struct operands *operands);
void trace_input_close(struct trace_input *input);

/*
 * Reads all but the samples, whose names may come after them, and keeps a temporary copy of a pipe.
 * trace_guard.h holds from here until the input is closed.
 */
struct error *trace_input_preview(struct trace_input *input, const struct trace_visitor *visitors,
				  size_t nr_visitors);
/* As trace_read(), with a progress bar. After a preview it reads just what that saw, as often as wanted. */
struct error *trace_input_read(const struct trace_input *input,
			       const struct trace_visitor *visitors, size_t nr_visitors,
			       struct trace_extent *extent);

/* The exit status once the output is done. Says so if the trace's ill health went only to a file. */
int trace_input_status(const struct trace_input *input, const struct overview *overview,
		       bool output_is_seen);

#endif
