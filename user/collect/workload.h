/* SPDX-License-Identifier: MIT */
/* The command that is recorded: made early, and held until sampling has begun. */
#ifndef SEP_COLLECT_WORKLOAD_H
#define SEP_COLLECT_WORKLOAD_H

#include <sys/types.h>

#include "util/error.h"

#define WORKLOAD_NOT_EXECUTABLE 126
#define WORKLOAD_NOT_FOUND 127
#define WORKLOAD_SIGNALLED 128

/* All zeros is none. */
struct workload {
	const char *name;
	pid_t pid;
	int socket; /* while it is held: a byte lets it go, and an errno may come back */
	bool held, ended;
	int status; /* once ended, as a shell gives it */
};

/*
 * Call it before opening the source or changing any signal, so that neither is inherited. With
 * keep_stdout, the command's output goes to standard error, away from the trace.
 */
struct error *workload_create(struct workload *workload, char *const *command, bool keep_stdout);
/* Ends a workload that is still held. One that runs is left running. */
void workload_destroy(struct workload *workload);

/* Runs the command. If that fails, it has ended with a status of 126 or 127. */
struct error *workload_release(struct workload *workload);
/* Does not wait. */
bool workload_has_ended(struct workload *workload);

/* The command as a shell would read it. The caller frees it. */
char *workload_quote(char *const *command);

#endif
