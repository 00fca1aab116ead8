/* SPDX-License-Identifier: MIT */
/* Shows a trace's waits to a visitor of samples, in the way that a report counts them. */
#ifndef SEP_ANALYZE_WAIT_VIEW_H
#define SEP_ANALYZE_WAIT_VIEW_H

#include "analyze/filter.h"

/* Set the first four members, and leave the rest zero. */
struct wait_view {
	struct trace_visitor next;
	struct names *names; /* finished */
	const struct filter *filter; /* or NULL; a wait is cut to its times */
	/* Every wait is in the scheduler. With this it is in the code that asked for it. */
	bool blames_caller;

	VEC(struct trace_sample) waits;
	VEC(struct trace_stack) stacks;
};

struct trace_visitor wait_view_visitor(struct wait_view *view);
void wait_view_free(struct wait_view *view);

#endif
