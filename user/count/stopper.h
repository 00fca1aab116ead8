/* SPDX-License-Identifier: MIT */
/* Lets another shell stop a count, as sep ctl does a recording. */
#ifndef SEP_COUNT_STOPPER_H
#define SEP_COUNT_STOPPER_H

#include "collect/control.h"
#include "collect/supervisor.h"

/* All zeros is one that is off. */
struct stopper {
	struct control control;
	struct supervisor *supervisor;
};

struct error *stopper_open(struct stopper *stopper, struct supervisor *supervisor,
			   enum control_origin origin);
/* Answers those who asked for the stop. By now the PMU is free, and the counts are written. */
void stopper_close(struct stopper *stopper, const struct error *error);

/* Readable when there is something to serve; or -1. */
int stopper_fd(const struct stopper *stopper);
void stopper_serve(struct stopper *stopper);

#endif
