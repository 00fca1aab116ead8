/* SPDX-License-Identifier: MIT */
/* Detaches a recording. The process that the user started waits until it samples, or has failed. */
#ifndef SEP_COLLECT_DAEMON_H
#define SEP_COLLECT_DAEMON_H

#include "collect/output.h"

/* All zeros is none, on which the last three calls do nothing. */
struct daemon {
	int starter; /* a socket to the process that waits, or 0 */
	char *log_name;
	struct output log;
	int held; /* a pipe with the last messages, or 0 */
};

/*
 * Returns in both processes. In the first, starter stays 0, and *status is what it is to exit
 * with: it has shown the other's messages so far, and its pid if it samples.
 */
struct error *daemon_fork(struct daemon *daemon, int *status);
/* Sends the standard streams, and so the command's, to a log beside the trace. */
struct error *daemon_open_log(struct daemon *daemon, const char *trace, bool force);
/* Sampling has started. */
void daemon_detach(struct daemon *daemon);
/* The messages from here on say why it failed. They are held, as the log's disk may be full. */
void daemon_hold_messages(struct daemon *daemon);
/* After the last message: delivers those that were held. A start that failed leaves no log. */
void daemon_close(struct daemon *daemon);

#endif
