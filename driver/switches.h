/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_SWITCHES_H
#define SEP_SWITCHES_H

#include "area.h"

struct sep_switches;

/* Hooks into the scheduler. Nothing is recorded before the start, which cannot fail. */
struct sep_switches *sep_switches_create(const struct sep_plan *plan, struct sep_area *area,
					 struct sep_config *config);
void sep_switches_start(struct sep_switches *switches);
/* Waits for the hooks that are still running. */
void sep_switches_destroy(struct sep_switches *switches);

#endif
