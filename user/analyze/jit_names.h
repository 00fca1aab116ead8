/* SPDX-License-Identifier: MIT */
/* The names of code made at run time, by process, address and time. */
#ifndef SEP_ANALYZE_JIT_NAMES_H
#define SEP_ANALYZE_JIT_NAMES_H

#include "analyze/claims.h"
#include "trace/model.h"
#include "util/u64map.h"

/* Start with zeros, and add all the code before the first call of jit_names_judge. */
struct jit_names {
	struct u64map processes;
};

/* The code's name is from a pool. */
void jit_names_add(struct jit_names *names, const struct trace_jit_code *code);
void jit_names_free(struct jit_names *names);

/*
 * Of the entries that cover the address at that time, the one that began last holds. If that is
 * a tie between names, or an entry without one, it is contested. The verdict's points are times.
 */
struct verdict jit_names_judge(struct jit_names *names, uint64_t process, uint64_t address,
			       uint64_t time_ns);

#endif
