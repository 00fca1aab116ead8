/* SPDX-License-Identifier: MIT */
/* Moves what a source finds into a trace. It never waits: its caller decides when it works. */
#ifndef SEP_COLLECT_COLLECTOR_H
#define SEP_COLLECT_COLLECTOR_H

#include "collect/cap.h"
#include "collect/ledger.h"
#include "collect/source.h"
#include "driver/uapi/sep.h"
#include "jit/itt_offer.h"
#include "trace/writer.h"
#include "util/u64map.h"

/* The longest that the caller may wait between two steps. */
#define COLLECTOR_STEP_MS 100

#define PRECISE_END_REMEDY \
	"Any other events went on. To go on precisely, record with --backend perf."

struct collector;

struct wait_counts {
	uint64_t spans; /* in the trace, where each piece of a wait is one */
	uint64_t losses; /* times that open waits had to be given up */
	uint64_t no_room, throttled; /* waits that the source left out */
};

struct collector_counts {
	uint64_t stored, lost; /* samples */
	/* Times that events of tasks were lost: to a full ring, and as a CPU came online. */
	uint64_t task_losses, hotplug_losses;
	struct trace_event_times times[SEP_MAX_EVENTS]; /* as last stored, or zeros */
	struct wait_counts waits;
	uint64_t accesses, sifted; /* samples with an access, and those left out for lack of one */
	const char *precise_end; /* why the precise events stopped early, as a clause; or NULL */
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
/* Stops the source, and flushes all that is left, even after an error. */
struct error *collector_stop(struct collector *collector);

/* Stops the source and does no more, since the trace cannot be written. */
void collector_halt(struct collector *collector);

/* While it is paused, and once the trace is full, samples count as filtered. */
void collector_pause(struct collector *collector, bool paused, uint64_t since_ns);
void collector_cap(struct collector *collector, uint64_t max_bytes, struct cap_parts parts);
bool collector_is_full(const struct collector *collector);

/* The totals as of the last step, up to which it also writes an open pause. Free the ledger. */
void collector_take_stock(struct collector *collector, struct ledger *ledger);
/* The trace that is written now began with these totals. */
void collector_rebase(struct collector *collector, const struct ledger *ledger);
/* Rises, if called after each step, whenever the naming jobs of the time before have run. */
uint64_t collector_naming_round(struct collector *collector);
/* What may still be sampled: adds the ids of files as keys, and looks up a trace's process. */
void collector_list_modules(const struct collector *collector, struct u64map *modules);
bool collector_has_process(struct collector *collector, uint64_t process, uint32_t pid);

const struct collector_counts *collector_counts(const struct collector *collector);
/* For the source's CPU number index. */
struct trace_cpu_totals collector_totals(const struct collector *collector, size_t index);

#endif
