/* SPDX-License-Identifier: MIT */
/*
 * Ends a report that costs far more than a recording of its trace's size can. A few kilobytes can
 * describe millions of distinct stacks within every limit of the format.
 */
#ifndef SEP_CLI_TRACE_GUARD_H
#define SEP_CLI_TRACE_GUARD_H

#include <stdint.h>

/* *bytes is how much of the trace has been read. It must stay valid until the guard is stopped. */
void trace_guard_start(const char *name, const uint64_t *bytes);
void trace_guard_stop(void);

#endif
