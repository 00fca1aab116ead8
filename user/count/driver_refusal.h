/* SPDX-License-Identifier: MIT */
/* Why the driver would not count, and what to do about it. */
#ifndef SEP_COUNT_DRIVER_REFUSAL_H
#define SEP_COUNT_DRIVER_REFUSAL_H

#include "events/events.h"

/* number is the errno, and culprit the event that the refusal would be about. */
struct error *refusal_explain(int number, const struct sep_count_config *session,
			      const struct event *culprit);
/* Whether perf might count what the driver refused, without harming another session. */
bool refusal_allows_perf(const struct sep_count_config *session);

/* Of a PMU that is missing or broken. */
struct error *refusal_explain_absence(const struct event *event, const struct sep_info *info);
/* fault is a clause on what is wrong with the PMU. */
struct error *refusal_explain_fault(const struct event *event, const char *fault);
struct error *refusal_explain_fit(const struct event *event);
struct error *refusal_explain_no_unit(const struct event *event);
struct error *refusal_explain_pmu(const struct event *event, enum sep_pmu_state state);
struct error *refusal_explain_holder(enum pax_resource resource, const struct pax_holder *holder);

#endif
