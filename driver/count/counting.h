/* SPDX-License-Identifier: GPL-2.0-only */
/* A counting session. Its caller makes one call at a time. */
#ifndef SEP_COUNT_COUNTING_H
#define SEP_COUNT_COUNTING_H

#include "../opener.h"
#include "../uapi/count.h"

struct sep_counting;

int sep_units_list(struct sep_unit_list *list);

/* Takes the hardware, which stays idle until the start. */
struct sep_counting *sep_counting_create(struct sep_count_config *config,
					 const struct sep_opener *opener);
void sep_counting_start(struct sep_counting *counting);
/* Returns a copy of the readings for kvfree(), or an ERR_PTR. */
struct sep_reading *sep_counting_read(struct sep_counting *counting, u32 nr_readings);

/* Once, started or not, and before the destruction. The hardware is then as it was found. */
void sep_counting_stop(struct sep_counting *counting);
void sep_counting_destroy(struct sep_counting *counting);

#endif
