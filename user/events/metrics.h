/* SPDX-License-Identifier: MIT */
/* Metrics: formulas over events, in named groups such as "ipc" and "bandwidth". */
#ifndef SEP_EVENTS_METRICS_H
#define SEP_EVENTS_METRICS_H

#include "events/events.h"

struct metric {
	const char *name; /* "ipc", "memory_read_mb_s": also its key in JSON */
	const char *title; /* "instructions per cycle" */
	const char *unit; /* "", "%", "MB/s", "W" */
	VEC(uint32_t) inputs; /* indexes into the event list */
	struct formula *formula;
};

/* All zeros is an empty list. */
struct metric_list {
	struct metric *items;
	size_t count, capacity;
};

/*
 * Adds the metrics of a list of groups such as "ipc, cache", and their inputs to events, grouped so
 * that each metric's are counted together. An input that not every machine has is marked optional.
 */
struct error *metric_list_parse(struct metric_list *list, struct event_list *events,
				const char *text);
void metric_list_free(struct metric_list *list);

/* values is by event, NAN for one that was not counted. NAN if there is no answer. */
double metric_evaluate(const struct metric *metric, const double *values, double seconds);

#endif
