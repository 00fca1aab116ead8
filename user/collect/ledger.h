/* SPDX-License-Identifier: MIT */
/* A recording's totals at one moment. A file that holds a part of it gets the difference of two. */
#ifndef SEP_COLLECT_LEDGER_H
#define SEP_COLLECT_LEDGER_H

#include "driver/uapi/sep.h"
#include "trace/writer.h"
#include "util/vec.h"

/* With only time_ns set, it is that of the start. */
struct ledger {
	uint64_t time_ns; /* the samples before it are in the totals */
	uint64_t collector_cpu_ns;
	uint64_t stored, waits;
	VEC(struct trace_cpu_totals) cpus;
	struct trace_event_times times[SEP_MAX_EVENTS];
	size_t time_count; /* 0 if they are not known */
};

/* Writes the totals of what happened between the two. */
void ledger_write(const struct ledger *from, const struct ledger *to, struct trace_writer *writer);
struct trace_event_times event_times_since(const struct trace_event_times *from,
					   const struct trace_event_times *to);

static inline void ledger_free(struct ledger *ledger)
{
	vec_free(&ledger->cpus);
}

#endif
