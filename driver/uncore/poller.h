/* SPDX-License-Identifier: GPL-2.0-only */
/* Sends each of a session's meters its visits, on a CPU that shares its box. All of it sleeps. */
#ifndef SEP_UNCORE_POLLER_H
#define SEP_UNCORE_POLLER_H

#include "meter.h"

struct sep_poller;

/* Surveys each meter, and destroys those whose box is dead. The list outlives the poller. */
struct sep_poller *sep_poller_create(struct list_head *meters);
void sep_poller_destroy(struct sep_poller *poller);

/* Each programmable meter must have a schedule by now. */
void sep_poller_start(struct sep_poller *poller);
void sep_poller_read(struct sep_poller *poller, struct sep_reading *readings);
/* Puts the registers back. Call it once, started or not; the tallies stay readable. */
void sep_poller_stop(struct sep_poller *poller);

#endif
