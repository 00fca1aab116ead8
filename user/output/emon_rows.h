/* SPDX-License-Identifier: MIT */
/* Counts as EMON's scripts read them. */
#ifndef SEP_OUTPUT_EMON_ROWS_H
#define SEP_OUTPUT_EMON_ROWS_H

#include "count/counting.h"

/*
 * A row for each event, with tabs between: its name, the time in ticks of the time stamp counter, and
 * a count for each CPU or uncore unit. Then a rule. False if any count is an estimate.
 */
bool emon_print_rows(FILE *out, const struct event_list *events, const struct count *counts,
		     size_t count, uint64_t elapsed_ns);

#endif
