/* SPDX-License-Identifier: MIT */
/* What a recording tells its user while it runs and when it ends, on standard error. */
#ifndef SEP_COLLECT_SUMMARY_H
#define SEP_COLLECT_SUMMARY_H

#include "collect/collector.h"

struct summary {
	const struct collector *collector;
	const struct source *source;
	const struct event *events; /* the source's */
	const char *path;
	uint64_t bytes;
	uint64_t elapsed_ns; /* of sampling */
	uint64_t collector_cpu_ns; /* with its start and its last naming */
	uint64_t sampling_cpu_ns; /* without them */
};

/* Redraws one line, if standard error is a terminal and we are in its foreground. */
void summary_show_progress(const struct summary *summary);

/* Samples, size and overhead. */
void summary_print(const struct summary *summary);
/* Losses, throttling and events that were never counted, if there were any. */
void summary_print_losses(const struct summary *summary);

#endif
