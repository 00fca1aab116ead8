/* SPDX-License-Identifier: MIT */
/* How much of context switches perf will show to this user. */
#ifndef SEP_COLLECT_PERF_SWITCH_PLAN_H
#define SEP_COLLECT_PERF_SWITCH_PLAN_H

#include "collect/perf_plan.h"

/* Fills in plan->switches, and notes what it has to do without. */
struct error *perf_switches_plan(struct perf_plan *plan, const struct source_config *config);

#endif
