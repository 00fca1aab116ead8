/* SPDX-License-Identifier: MIT */
/* What counting.c asks of the driver, of perf and of the clock. */
#ifndef SEP_COUNT_SOURCE_H
#define SEP_COUNT_SOURCE_H

#include "count/counting.h"

struct count_source;

struct count_source_ops {
	struct error *(*start)(struct count_source *source);
	/* Brings the readings up to date. */
	struct error *(*read)(struct count_source *source);
	/* Frees the hardware, and reads for the last time. */
	struct error *(*stop)(struct count_source *source);
	void (*destroy)(struct count_source *source);
};

struct count_source {
	const struct count_source_ops *ops;
	/* As the driver's, whatever the source, but event is an index into the config's events. */
	VEC(struct sep_reading) readings;
};

/* Each source takes the events that it can count, and leaves the others pending. */
struct count_request {
	const struct counting_config *config;
	struct counting *counting; /* for notes and missing units */
	bool pending[SEP_MAX_COUNT_EVENTS];
};

/* The machine lacks this event. Returns why, unless the event is optional. */
struct error *count_request_lack(struct count_request *request, size_t event, struct error *why);

/* Each leaves *source NULL if it took no event. *perf_may: perf might mend the error. */
struct error *count_driver_create(struct count_request *request, struct count_source **source,
				  bool *perf_may);
struct error *count_perf_create(struct count_request *request, struct count_source **source);
/* Takes the clocks of whole CPUs, which need no permission. */
struct error *count_clock_create(struct count_request *request, struct count_source **source);

#endif
