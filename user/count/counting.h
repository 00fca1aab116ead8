/* SPDX-License-Identifier: MIT */
/* Counting of core and uncore events: the one interface over the driver and perf_event_open. */
#ifndef SEP_COUNT_COUNTING_H
#define SEP_COUNT_COUNTING_H

#include "collect/backend.h"
#include "events/events.h"

struct counting_config {
	enum backend_choice backend;
	const struct event *events; /* they outlive the counting */
	size_t event_count;
	const uint32_t *cpus; /* in rising order; none for all */
	size_t cpu_count;
	const pid_t *pids; /* core events count only these and their new children; none for all */
	size_t pid_count;
	bool pids_await_exec; /* the one pid is a held workload */
	bool needs_cpus; /* the pids' counts are wanted for each CPU, which costs perf descriptors */
};

/* The socket and index of a count of processes, wherever they ran. Never with needs_cpus. */
#define COUNT_ANYWHERE UINT32_MAX

/* One event on one unit, between two readings. A clock counts nanoseconds, on each CPU. */
struct count {
	uint32_t event; /* an index into the config's events */
	uint32_t socket, index; /* its unit, as in struct sep_unit */
	uint64_t start_ns, end_ns; /* on CLOCK_MONOTONIC */
	uint64_t value; /* in the running time alone */
	uint64_t enabled_ns, running_ns;
	bool disturbed; /* something else had the counter for some of the time */
	bool offline; /* no CPU that could read it is online */
};

/* False if it never ran although it should have: it was "not counted". */
static inline bool count_is_known(const struct count *count)
{
	return count->running_ns || !count->enabled_ns;
}

static inline double count_estimate(const struct count *count)
{
	if (!count->running_ns)
		return 0;
	return (double)count->value * ((double)count->enabled_ns / (double)count->running_ns);
}

/* A unit of a wanted kind that is left out. */
struct missing_unit {
	enum sep_unit_kind kind;
	enum sep_unit_state state;
	uint32_t socket, index;
};

struct counting {
	bool is_driver;
	bool user_only; /* perf allowed only user mode, for core events without a modifier */
	/* Fallbacks and warnings to announce: each a cause, and maybe a remedy. */
	VEC(struct error *) notes;
	VEC(struct missing_unit) missing;
	struct error *why_lacking; /* the first optional event that is left out, or NULL */
	/*
	 * From the start on: the same events and units, in the same order. An optional event that
	 * the machine lacks has none.
	 */
	VEC(struct count) interval, total; /* since the last read, and since the start */
	uint64_t start_ns, previous_ns, read_ns; /* of the start, and of the last two reads */
};

/* Takes the leases, or says what is missing. Every descriptor is close-on-exec. */
struct error *counting_create(const struct counting_config *config, struct counting **counting);
void counting_destroy(struct counting *counting);

struct error *counting_start(struct counting *counting);
struct error *counting_read(struct counting *counting);
/* Frees the hardware, and reads for the last time. */
struct error *counting_stop(struct counting *counting);

#endif
