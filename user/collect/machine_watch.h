/* SPDX-License-Identifier: MIT */
/* Marks in the trace when the machine was suspended, and when its CPUs were offline. */
#ifndef SEP_COLLECT_MACHINE_WATCH_H
#define SEP_COLLECT_MACHINE_WATCH_H

#include "collect/source.h"
#include "trace/writer.h"
#include "util/cpus.h"
#include "util/u64map.h"

/* All zeros before the first step, which is the start of sampling. */
struct machine_watch {
	uint64_t stepped_ns, looked_ns; /* at the clocks, and at the CPUs */
	uint64_t asleep_ns,
		asleep_doubt_ns; /* since the boot: at least, and how much more at most */
	struct cpus sampled, known; /* known: sampled, online at the start, or noted since */
	struct u64map offline_since; /* by CPU */
};

void machine_watch_step(struct machine_watch *watch, struct source *source,
			struct trace_writer *writer, bool is_last);
void machine_watch_free(struct machine_watch *watch);

#endif
