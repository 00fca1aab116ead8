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
	int copy_errno; /* why there can be none */
};

/* The first operand, which is "-" for standard input; without one, sep.tb. */
struct error *trace_input_open(struct trace_input *input, const struct operands *operands);
void trace_input_close(struct trace_input *input);

/*
 * As trace_read(), and keeps a temporary copy of a pipe if it can, for trace_input_reread().
 * trace_guard.h holds from here until the input is closed, and extent must last as long.
 */
struct error *trace_input_read(struct trace_input *input, const struct trace_visitor *visitors,
			       size_t nr_visitors, struct trace_extent *extent);
struct error *trace_input_reread(const struct trace_input *input,
				 const struct trace_visitor *visitor);

/* The exit status once the output is done. Says so if the trace's ill health went only to a file. */
int trace_input_status(const struct trace_input *input, const struct overview *overview,
		       bool output_is_seen);

#endif
