/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_SAMPLING_H
#define SEP_SAMPLING_H

#include "area.h"
#include "plan.h"

struct sep_sampling;

int sep_sampling_init(void);
void sep_sampling_exit(void);

/* Takes the source's hardware, which stays idle until the start. */
struct sep_sampling *sep_sampling_create(const struct sep_plan *plan, struct sep_area *area,
					 struct sep_config *config);
void sep_sampling_start(struct sep_sampling *sampling);
void sep_sampling_times(struct sep_sampling *sampling, struct sep_event_times *times);

/* When this returns nothing writes to a sample ring, and the hardware is as it was found. */
void sep_sampling_destroy(struct sep_sampling *sampling);

#endif
