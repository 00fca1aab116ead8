/* SPDX-License-Identifier: MIT */
/* Several traces as one: their events by name, and the sum of their overviews. */
#ifndef SEP_ANALYZE_MERGER_H
#define SEP_ANALYZE_MERGER_H

#include "analyze/warnings.h"

/* Start with zeros. The sum borrows the strings of its parts. */
struct merger {
	struct overview sum;
	struct warnings warnings;
	VEC(char *) sources; /* for each warning, the first trace that had it */
	VEC(size_t) counts; /* and how many did */
	size_t nr_parts;

	/* For the trace at hand */
	struct trace_visitor next;
	uint8_t events[TRACE_MAX_EVENTS]; /* from its indexes to the sum's */
	bool has_nameless; /* samples, of an event that it does not describe */
	VEC(struct trace_sample) samples;
};

/* From a finished overview that need not have seen samples. Fails if there are too many events. */
struct error *merger_learn_events(struct merger *merger, const struct overview *preview);
/* Passes that trace's samples and session on to next, with the sum's events. */
struct trace_visitor merger_visitor(struct merger *merger, struct trace_visitor next);

/* Once that trace has been read, with its own warnings. */
void merger_add(struct merger *merger, const struct overview *part, const char *name,
		const struct warnings *warnings);
void merger_finish(struct merger *merger);
void merger_free(struct merger *merger);

#endif
