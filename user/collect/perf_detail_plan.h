/* SPDX-License-Identifier: MIT */
/* The part of a plan that is about precise samples, accesses and branch records. */
#ifndef SEP_COLLECT_PERF_DETAIL_PLAN_H
#define SEP_COLLECT_PERF_DETAIL_PLAN_H

#include "collect/perf_plan.h"

/* Adds what the session asks for to each of the plan's events, which are sound without it. */
struct error *perf_details_plan(struct perf_plan *plan, const struct source_config *config);

/* Makes a plain event's attributes precise, if the event is. */
struct error *perf_precise_plan(struct perf_plan *plan, size_t index, pid_t tid, uint32_t cpu);

/* False unless on that CPU the event needs another before it in its group. Else gives that one. */
bool perf_companion_find(const struct event *event, const struct perf_event_attr *attr,
			 uint32_t cpu, struct perf_event_attr *companion);

#endif
