/* SPDX-License-Identifier: MIT */
/* Rows from a finished profile's tree: a function's callers or callees, or the tree itself. */
#ifndef SEP_ANALYZE_CALLS_H
#define SEP_ANALYZE_CALLS_H

#include "analyze/focus.h"

/* The samples with the function on their stack. */
struct call_sum calls_of_focus(const struct profile *profile, const struct focus *focus,
			       uint32_t event);

/*
 * Each of these appends an event's rows. A row's total is the samples whose stack has that call,
 * and its self is those in which the called function was running.
 */
void calls_list_callers(struct rows *rows, const struct profile *profile, const struct focus *focus,
			uint32_t event);
void calls_list_callees(struct rows *rows, const struct profile *profile, const struct focus *focus,
			uint32_t event);

/* Depth first: of the nodes with least_weight, the limit heaviest. Returns how many it left out. */
uint64_t calls_list_tree(struct rows *rows, const struct profile *profile, uint32_t event,
			 uint64_t limit, uint64_t least_weight);

#endif
