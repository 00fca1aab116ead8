/* SPDX-License-Identifier: MIT */
/* The work that sep check measures, in a process of its own, and what is known about it. */
#ifndef SEP_CHECK_WORKLOAD_H
#define SEP_CHECK_WORKLOAD_H

#include "util/error.h"

/* It prints this line as it begins, and the other with its figure as it ends. */
#define WORKLOAD_BEGAN "sep-check: began"
#define WORKLOAD_FIGURE "sep-check: figure "

/* Its thread has this name during the work itself. On a slow machine the start can take far longer. */
#define WORKLOAD_THREAD "sep-check"

/* What the kind "split" runs, and the share of the first. */
#define WORKLOAD_LARGER "sep_check_seventy"
#define WORKLOAD_SMALLER "sep_check_thirty"
#define WORKLOAD_LARGER_SHARE 0.7

/* The stacks of the kinds "framed" and "frameless", which has no frame pointers. */
#define WORKLOAD_FRAMED_LEAF "sep_check_framed_leaf"
#define WORKLOAD_FRAMED_CALLERS "sep_check_framed_outer;sep_check_framed_inner;"
#define WORKLOAD_FRAMELESS_LEAF "sep_check_frameless_leaf"
#define WORKLOAD_FRAMELESS_CALLERS "sep_check_frameless_outer;sep_check_frameless_inner;"

/*
 * The other kinds are "count", whose figure is its instructions; "stream", whose figure is the bytes
 * that it wrote to memory and read back; "read", which is in read(2); and "idle".
 */
struct error *check_workload_run(const char *kind, uint64_t duration_ns);

#endif
