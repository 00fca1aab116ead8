/* SPDX-License-Identifier: MIT */
/* What sep dump and sep export share: the options that select samples, and a trace read by them. */
#ifndef SEP_CLI_SAMPLE_INPUT_H
#define SEP_CLI_SAMPLE_INPUT_H

#include "analyze/warnings.h"
#include "cli/trace_input.h"
#include "export/selection.h"

enum {
	SAMPLE_OPTION_INLINE = OPTION_LONG_ONLY,
	SAMPLE_OPTION_PID,
	SAMPLE_OPTION_TID,
	SAMPLE_OPTION_CONTAINER,
	SAMPLE_OPTION_CGROUP,
	SAMPLE_OPTION_MODULE,
	SAMPLE_OPTION_TIME,
	SAMPLE_OPTION_END, /* a command's own keys begin here */
};

/* clang-format off */
#define SAMPLE_INPUT_OPTIONS \
	{ SAMPLE_OPTION_INLINE, "inline", NULL, "Give inlined functions frames of their own" }, \
	{ 'e', "event", "EVENT", "Only this event; or these waits: blocked or runnable" }, \
	{ 'p', "process", "LIST", "Only these processes, by pid or name" }, \
	{ SAMPLE_OPTION_PID, "pid", "LIST", NULL }, \
	{ 't', "thread", "LIST", "Only these threads, by tid or name" }, \
	{ SAMPLE_OPTION_TID, "tid", "LIST", NULL }, \
	{ 'C', "cpu", "LIST", "Only these CPUs: 0-3,8" }, \
	{ SAMPLE_OPTION_CONTAINER, "container", "LIST", \
	  "Only these containers, by the start of the id; or host" }, \
	{ SAMPLE_OPTION_CGROUP, "cgroup", "LIST", "Only these cgroups, and those below them" }, \
	{ SAMPLE_OPTION_MODULE, "module", "LIST", \
	  "Only samples in these modules, by name or path" }, \
	{ SAMPLE_OPTION_TIME, "time", "FROM-TO", \
	  "Only this time, in seconds after the start: 1.5-3" }
/* clang-format on */

/* Start with zeros, and with -1 in trace.fd. */
struct sample_input {
	struct trace_input trace;
	struct selection selection;
	const char *event; /* as it was asked for, or NULL */
	struct filter filter;

	struct overview overview;
	struct names names;
	struct profile profile; /* of the samples that pass the filter, for the warnings */
	uint64_t waits[2], passed_waits[2]; /* blocked, then runnable */
};

/* For the keys of SAMPLE_INPUT_OPTIONS. */
struct error *sample_input_apply(struct sample_input *input, int key, const char *value);

/* Reads the trace, so that an event or filter that matches nothing is refused before any output. */
struct error *sample_input_open(struct sample_input *input, const struct operands *operands);
void sample_input_close(struct sample_input *input);

/* How many samples or waits of an event pass the filter. */
uint64_t sample_input_count(const struct sample_input *input, uint32_t event);
/* The event that was asked for; else the first of which anything passes, or the first. */
uint32_t sample_input_main_event(const struct sample_input *input);

/* Reads it again. A bar of progress would garble output that goes to the same terminal. */
struct error *sample_input_read(struct sample_input *input, const struct trace_visitor *visitor,
				bool shows_progress);

/* Tells standard error what limits trust in the selection, and returns the exit status. */
int sample_input_finish(struct sample_input *input);

#endif
