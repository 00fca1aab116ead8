/* SPDX-License-Identifier: MIT */
/* The work that sep check measures, in a process of its own, and what is known about it. */
#ifndef SEP_CHECK_WORKLOAD_H
#define SEP_CHECK_WORKLOAD_H

#include "events/core_types.h"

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
 * The kind "chain" is one loop through two functions. The first is a chain of multiplications, which
 * takes all the time. The second has a quarter of the instructions, and the only branch.
 */
#define WORKLOAD_CHAIN "sep_check_chain"
#define WORKLOAD_NEEDLE "sep_check_needle"
#define WORKLOAD_NEEDLE_SHARE 0.25

/* In the kind "fork", that function always branches to one of two others. */
#define WORKLOAD_FORK "sep_check_fork"
#define WORKLOAD_RARE "sep_check_rare"
#define WORKLOAD_COMMON "sep_check_common"
#define WORKLOAD_RARE_SHARE 0.25

/* The kind "chase" loads from a global, and else from the heap. It stores only to the log. */
#define WORKLOAD_GLOBAL "sep_check_global"
#define WORKLOAD_LOG "sep_check_log"
#define WORKLOAD_GLOBAL_SHARE 0.75

/* In the kind "vectors", the share of that function's arithmetic that is on vectors. */
#define WORKLOAD_VECTORS "sep_check_vectors"
#define WORKLOAD_VECTOR_SHARE 0.75

/* The kind "naps" sleeps so often. Its figure is the nanoseconds for which it was in those calls. */
#define WORKLOAD_NAPS 4

/*
 * The other kinds are "count", whose figure is its instructions; "stream", whose figure is the bytes
 * that it wrote to memory and read back; "read", which is in read(2); and "idle".
 */
struct error *check_workload_run(const char *kind, uint64_t duration_ns);

/* The biggest core type that this process may use, to which "chain" and "vectors" keep. */
enum core_type check_workload_core_type(void);

#endif
