/* SPDX-License-Identifier: MIT */
/* Moves what a source finds into a trace. It never waits: its caller decides when it works. */
#ifndef SEP_COLLECT_COLLECTOR_H
#define SEP_COLLECT_COLLECTOR_H

#include "collect/source.h"
#include "driver/uapi/sep.h"
#include "jit/itt_offer.h"
#include "trace/writer.h"

/* The longest that the caller may wait between two steps. */
#define COLLECTOR_STEP_MS 100

struct collector;

struct collector_counts {
	uint64_t stored, lost; /* samples */
	uint64_t task_losses; /* times that events of tasks were lost */
	struct trace_event_times times[SEP_MAX_EVENTS]; /* as last stored, or zeros */
};

/* idle_name is what pid 0 is called. */
struct collector *collector_create(struct source *source, struct trace_writer *writer,
				   const char *idle_name);
/* False if a thread is stuck in a read from the source, which must then last until the exit. */
bool collector_destroy(struct collector *collector);

/* Awaits the calls of a workload that was offered the collector library. */
struct error *collector_listen(struct collector *collector, const struct itt_offer *offer);

/* Lists the tasks and starts the source, at *start_ns. trace_path is NULL for a pipe. */
struct error *collector_start(struct collector *collector, enum source_stacks stacks,
			      const char *trace_path, uint64_t *start_ns);
/* Drains, names, and flushes when it is due. With *busy, call again without waiting. */
struct error *collector_step(struct collector *collector, bool *busy);
/* Stops the source, and flushes all that is left with the totals. */
struct error *collector_stop(struct collector *collector);

const struct collector_counts *collector_counts(const struct collector *collector);
/* For the source's CPU number index. */
struct trace_cpu_totals collector_totals(const struct collector *collector, size_t index);

#endif
