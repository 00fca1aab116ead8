/* SPDX-License-Identifier: MIT */
/* What sep dump and sep export share: the options that select samples, and a trace read by them. */
#ifndef SEP_CLI_SAMPLE_INPUT_H
#define SEP_CLI_SAMPLE_INPUT_H

#include "analyze/warnings.h"
#include "cli/study.h"
#include "export/selection.h"

enum {
	SAMPLE_OPTION_INLINE = OPTION_LONG_ONLY,
	SAMPLE_OPTION_END, /* a command's own keys begin here */
};

/* clang-format off */
#define SAMPLE_INPUT_OPTIONS \
	{ SAMPLE_OPTION_INLINE, "inline", NULL, "Give inlined functions frames of their own" }, \
	{ 'e', "event", "EVENT", "Only this event; or these waits: blocked or runnable" }, \
	FILTER_OPTIONS
/* clang-format on */

/* Start with zeros. */
struct sample_input {
	struct study study; /* its profile gives the warnings */
	struct selection selection;
	const char *event; /* as it was asked for, or NULL */
	uint64_t passed_waits[2]; /* blocked, then runnable */
};

/* For the keys of SAMPLE_INPUT_OPTIONS. */
struct error *sample_input_apply(struct sample_input *input, int key, const char *value);

/* Reads the trace, so that an event or filter that matches nothing is refused before any output. */
struct error *sample_input_open(struct sample_input *input, const struct operands *operands);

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
