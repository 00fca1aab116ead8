/* SPDX-License-Identifier: MIT */
/* What a trace says of itself: its session, its events, and where each sample went. */
#ifndef SEP_ANALYZE_OVERVIEW_H
#define SEP_ANALYZE_OVERVIEW_H

#include "analyze/core_map.h"
#include "analyze/figures.h"
#include "analyze/stack_ends.h"
#include "analyze/traffic_summary.h"
#include "trace/reader.h"
#include "util/u64map.h"
#include "util/vec.h"

#define OVERVIEW_MAX_DAMAGE 1000
#define OVERVIEW_MAX_NOTES 1000
#define OVERVIEW_MAX_MOMENTS 10000
#define OVERVIEW_MAX_MARK_BYTES (16U << 20) /* of all their texts */

struct event_overview {
	struct trace_event event; /* its name is made up if it is not described */
	bool described;
	uint64_t samples, weight;
	struct trace_event_times times; /* zeros if the trace does not say */
	/* It took turns on several core types. Their shares differ, and the times are their sum. */
	bool has_uneven_turns;
};

struct cpu_overview {
	/* The collector's, mended from the gaps; TRACE_UNKNOWN where nothing says. */
	struct trace_cpu_totals totals;
	uint64_t samples; /* that were read */
	/* By the gaps. */
	uint64_t ring_full, dropped, lost_task_records, throttles, throttled_ns, stalled_ns;
	uint64_t offline_ns;
};

struct socket_overview {
	uint32_t socket;
	struct traffic_summary traffic;
};

enum moment_kind {
	MOMENT_MARK,
	MOMENT_PAUSE,
	MOMENT_SUSPEND,
};

struct moment {
	enum moment_kind kind;
	uint64_t time_ns;
	uint64_t length_ns; /* TRACE_UNKNOWN for a mark, or if the trace does not say */
	const char *text; /* of a mark */
	uint64_t order; /* in the trace */
};

struct overview {
	struct trace_extent extent;
	bool has_session, has_end;
	bool complete; /* it has its end, and no damage */
	struct trace_session session; /* without lists; strings are NULL if there is none */
	struct core_map core_types;
	struct trace_end end;
	struct event_overview events[TRACE_MAX_EVENTS];
	uint32_t nr_events; /* without the two kinds of wait, which have their entries too */
	VEC(struct trace_metric) metrics; /* one that was lost is all zeros */
	VEC(struct trace_note) notes;
	VEC(struct trace_damage) damage; /* the first ones */
	uint64_t nr_damaged, damaged_bytes; /* places, apart from a cut */
	VEC(struct cpu_overview) cpus; /* in order of their numbers */
	struct cpu_overview all; /* their sum */
	uint64_t duration_ns; /* to the last sample if there is no end; or TRACE_UNKNOWN */

	struct stack_ends stacks;
	VEC(struct trace_gap) pauses;
	uint64_t paused_ns;
	uint64_t nr_suspends, suspended_ns; /* which duration_ns leaves out */
	VEC(struct moment) moments; /* the first ones, in order of time */
	uint64_t nr_moments, mark_bytes;

	bool has_bandwidth;
	struct trace_uncore uncore; /* strings are NULL if it is not described */
	struct traffic_summary traffic; /* the machine's */
	VEC(struct socket_overview) sockets; /* in order of their numbers */

	uint64_t last_sample_ns;
	struct u64map cpu_indexes;
	VEC(char *) strings;
};

/* Start with zeros, read the trace with this visitor and into extent, then call overview_finish. */
struct trace_visitor overview_visitor(struct overview *overview);
void overview_finish(struct overview *overview);
void overview_free(struct overview *overview);

/* What a weight of this event would be had it been counted all the time; or TRACE_UNKNOWN. */
uint64_t overview_estimate(const struct event_overview *event, uint64_t weight);

/* Whether an event has any of these TRACE_EVENT_ flags. */
bool overview_has_event(const struct overview *overview, uint32_t flags);

/* "driver" or "perf", and "pmu" or "timer"; NULL if the trace does not say. */
const char *overview_backend(const struct overview *overview);
const char *overview_source(const struct overview *overview);
const char *overview_uncore_backend(const struct overview *overview);

/* "fp", "dwarf" or "lbr"; NULL if the trace has no stacks, or does not say. */
const char *overview_stacks(const struct overview *overview);

static inline uint64_t overview_waits(const struct overview *overview)
{
	return overview->events[TRACE_WAIT_BLOCKED].samples +
	       overview->events[TRACE_WAIT_RUNNABLE].samples;
}

static inline bool overview_has_stacks(const struct overview *overview)
{
	return overview->session.stacks ||
	       overview->stacks.samples[STACK_END_UNKNOWN] != overview->all.samples;
}

#endif
