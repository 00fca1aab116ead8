/* SPDX-License-Identifier: MIT */
/* What a trace says of the machine and of how it was recorded. */
#ifndef SEP_COLLECT_SESSION_H
#define SEP_COLLECT_SESSION_H

#include "collect/recording.h"

void session_write(const struct recording_plan *plan, const struct backend *backend,
		   uint64_t start_ns, struct trace_writer *writer);

/* Fails if this process's CLOCK_MONOTONIC is not the one by which the kernel stamps samples. */
struct error *session_check_clock(void);

/* What to call pid 0 in this backend's samples. */
const char *session_idle_name(const struct backend *backend);
/* Other than the machine's own. */
bool session_is_in_pid_namespace(void);

#endif
