/* SPDX-License-Identifier: MIT */
/* When a measurement ends: with its command or its processes, after its time, or on a signal. */
#ifndef SEP_COLLECT_SUPERVISOR_H
#define SEP_COLLECT_SUPERVISOR_H

#include "collect/targets.h"
#include "collect/workload.h"

struct supervisor {
	/* The caller sets these, and leaves the rest zero. */
	char *const *command; /* or NULL */
	bool keep_stdout; /* the command's output goes to standard error */
	struct targets *targets; /* may be empty; their end counts only without a command */
	uint64_t duration_ns; /* or 0 */
	int other_fd; /* at any time: if it is above 0, it ends a wait too */
	bool must_stop; /* at any time: it is over, as if its time had run out */

	struct workload workload;
	uint64_t start_ns;
	int signals; /* a signalfd, or 0 */
	unsigned int interrupts; /* ending signals so far */
	bool workload_was_interrupted; /* the terminal sent it the signal too */
	bool timed_out;
	int exec_status; /* of a command that could not be run */
};

/* A closed standard stream must not become the output, which our messages would then damage. */
void streams_reserve(void);

/*
 * Makes the held workload and catches the ending signals, which stay blocked. Call it before
 * opening anything that the command must not inherit, and close it even after an error.
 */
struct error *supervisor_open(struct supervisor *supervisor);
/* Lets the command run. The measurement began at start_ns. */
struct error *supervisor_start(struct supervisor *supervisor, uint64_t start_ns);

bool supervisor_is_over(struct supervisor *supervisor);
/* Returns by until_ns, or once fd (or -1) is readable, or when it may be over. */
void supervisor_wait(struct supervisor *supervisor, int fd, uint64_t until_ns);
/* Returns by until_ns, or once fd (or -1) is writable, or after a signal. */
void supervisor_wait_writable(struct supervisor *supervisor, int fd, uint64_t until_ns);

/* Ends a command that outlived the measurement, and says that what is over, unless it is NULL. */
void supervisor_end_workload(struct supervisor *supervisor, const char *what);
/* Reports the measurement's error, if any, and returns the exit status. */
int supervisor_close(struct supervisor *supervisor, struct error *error);

#endif
