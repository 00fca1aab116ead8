/* SPDX-License-Identifier: MIT */
/* What each request of sep ctl does to a recording. */
#ifndef SEP_COLLECT_REMOTE_H
#define SEP_COLLECT_REMOTE_H

#include "collect/control.h"
#include "collect/series.h"
#include "collect/supervisor.h"

/* All zeros is one that is closed. */
struct remote {
	struct control control;
	struct series *series;
	struct supervisor *supervisor;
	uint64_t start_ns; /* the caller sets it when sampling begins */
	uint64_t resume_ns; /* when a pause ends by itself, or 0 */
	uint64_t marks;
	bool paused, has_ended;
	struct control_reply last; /* for those who wait for the end */
};

/* Only a daemon cannot do without: another recording just says that it is out of reach. */
struct error *remote_open(struct remote *remote, struct series *series,
			  struct supervisor *supervisor);
/* From start_ns on, for that long, or with 0 until it is asked to resume. */
void remote_begin_paused(struct remote *remote, uint64_t delay_ns);
/* Before each of the collector's steps. */
void remote_serve(struct remote *remote);
/* Notes how the recording ended, while its collector and series still exist. */
void remote_end(struct remote *remote, const struct error *error);
/* Tells that to all who wait. By now the PMU is free, and the trace closed. */
void remote_close(struct remote *remote);

#endif
