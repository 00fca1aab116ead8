/* SPDX-License-Identifier: MIT */
/* One run of a command that counts: from the leases to the exit status. */
#ifndef SEP_COUNT_RUN_H
#define SEP_COUNT_RUN_H

#include "collect/control_protocol.h"
#include "collect/targets.h"
#include "count/counting.h"
#include "util/cpus.h"

struct run_plan {
	struct event_list events;
	struct cpus cpus; /* empty for all */
	struct targets targets;
	bool system_wide; /* else the targets, or without any the command */
	bool needs_cpus; /* as in struct counting_config */
	char **command; /* or NULL */
	bool keep_stdout; /* the command's output goes to standard error */
	uint64_t delay_ns, duration_ns, interval_ns, interval_count; /* each may be 0 */
	enum control_origin origin; /* another shell can stop it, unless this is 0 */
	enum backend_choice backend;
};

/* Any of the calls may be NULL. An error ends the run. */
struct run_observer {
	void *context;
	/* The counts are all zero, the notes have been printed and the command is still held,
	 * unless there was a delay. */
	struct error *(*begin)(void *context, const struct counting *counting);
	/* Only with an interval. The last one comes after the stop, and may be very short. */
	struct error *(*interval)(void *context, const struct counting *counting, bool is_last);
	/* The hardware is free, and the command has ended. */
	struct error *(*end)(void *context, const struct counting *counting);
};

/* Reports its own errors, and returns the exit status. It leaves the ending signals blocked. */
int run_count(struct run_plan *plan, const struct run_observer *observer);
void run_plan_free(struct run_plan *plan);

#endif
