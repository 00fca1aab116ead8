/* SPDX-License-Identifier: MIT */
/* Counts summed by CPU, core, core type, socket or machine, and the metrics of those sums. */
#ifndef SEP_COUNT_TALLY_H
#define SEP_COUNT_TALLY_H

#include "count/counting.h"
#include "events/metrics.h"

enum tally_by {
	TALLY_BY_MACHINE,
	TALLY_BY_SOCKET,
	TALLY_BY_CORE,
	TALLY_BY_CPU,
	TALLY_BY_CORE_TYPE,
};

/* From the best to the worst. */
enum figure_status {
	FIGURE_COUNTED,
	FIGURE_UNDEFINED, /* a metric whose inputs give no answer, such as a ratio of zeros */
	FIGURE_NOT_COUNTED,
	FIGURE_DISTURBED,
	FIGURE_NOT_SUPPORTED,
};

#define PLACE_ALL UINT32_MAX

struct place {
	uint32_t socket, core, cpu; /* each may be PLACE_ALL */
	uint32_t core_type; /* enum core_type, or PLACE_ALL */
};

/* An event or a metric in one place. What was not measured is NAN. */
struct figure {
	struct place place;
	const struct event *event; /* or NULL */
	const struct metric *metric; /* or NULL */
	enum figure_status status;
	bool is_of_cpus; /* it is narrowed to the chosen CPUs */
	bool is_of_processes; /* and to the chosen processes */
	double value; /* the estimate; energy is in joules */
	double counted_percent;
	double covered_ns; /* of a metric: the longest enabled time of its inputs */
	/* Of an event, summed over its units. */
	double per_second, raw, enabled_ns, running_ns;
};

struct tally {
	/* The caller sets these, and leaves the rest zero. */
	const struct event_list *events;
	size_t named_count; /* the first of them, which the user named */
	const struct metric_list *metrics;
	enum tally_by by;
	bool of_processes; /* core events follow processes */

	VEC(struct figure) figures; /* by place; in each the events, then the metrics */

	VEC(struct place) places;
	VEC(struct place) place_of_count;
	bool supported[SEP_MAX_COUNT_EVENTS];
};

/* Finds the places of a started counting. */
void tally_prepare(struct tally *tally, const struct counting *counting);
void tally_free(struct tally *tally);

/* Each replaces the figures. A disturbed interval has no value; a total keeps its estimate. */
void tally_interval(struct tally *tally, const struct counting *counting);
void tally_total(struct tally *tally, const struct counting *counting);

static inline bool event_is_energy(const struct event *event)
{
	return event->unit == SEP_UNIT_PACKAGE &&
	       (event->code == SEP_FREE_ENERGY_PACKAGE || event->code == SEP_FREE_ENERGY_DRAM);
}

#endif
