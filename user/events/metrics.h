/* SPDX-License-Identifier: MIT */
/* Metrics: formulas over events, in named sets such as "ipc" and "bandwidth". */
#ifndef SEP_EVENTS_METRICS_H
#define SEP_EVENTS_METRICS_H

#include "events/events.h"

struct metric {
	const char *name; /* "ipc", "memory_read_mb_s": also its key in JSON */
	const char *title; /* "instructions per cycle" */
	const char *unit; /* "", "%", "GHz", "MB/s", "W" */
	VEC(uint32_t) inputs; /* indexes into the event list */
	struct formula *formula;
};

/* All zeros is an empty list. */
struct metric_list {
	struct metric *items;
	size_t count, capacity;
};

/* A name that stands for several metrics. */
struct metric_set {
	const char *name, *description;
};

/* Ends with a NULL name. */
extern const struct metric_set metric_sets[];

/*
 * Adds the metrics of a list of sets or single metrics, such as "ipc, cache", and their inputs to
 * events, grouped so that each metric's are counted together. An input that not every machine has
 * is marked optional. Events already in the list serve as inputs, so parse the user's first.
 *
 * All inputs of one metric are of one kind of unit. An unknown name is a usage error, and a metric
 * that this platform lacks a plain one.
 */
struct error *metric_list_parse(struct metric_list *list, struct event_list *events,
				const char *text);
struct error *metric_list_parse_for(struct metric_list *list, struct event_list *events,
				    const char *text, const struct cpu_model *cpu);
/* The same, with every input in these modes: "u", "k", or NULL for both. */
struct error *metric_list_parse_in(struct metric_list *list, struct event_list *events,
				   const char *text, const char *modes,
				   const struct cpu_model *cpu);
void metric_list_free(struct metric_list *list);
/* NULL if it has none of that name. */
const struct metric *metric_list_find(const struct metric_list *list, const char *name);

/*
 * values is by event: the sum of its estimates over the units of one row (the machine, a socket, a
 * core or a CPU), or NAN if it was not counted there. Energy is in microjoules. seconds is the wall
 * time that they cover, not a sum over units. Returns NAN if there is no answer.
 */
double metric_evaluate(const struct metric *metric, const double *values, double seconds);

#endif
