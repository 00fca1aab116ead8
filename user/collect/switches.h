/* SPDX-License-Identifier: MIT */
/* From a source's context switches to the trace's waits, within the pauses and the cap. */
#ifndef SEP_COLLECT_SWITCHES_H
#define SEP_COLLECT_SWITCHES_H

#include "collect/cap.h"
#include "collect/collector.h"
#include "collect/stacks.h"
#include "jit/itt_pauses.h"

struct switches;

/* The collector's parts, which outlive the switches. */
struct switches_setup {
	struct resolver *resolver;
	struct stacks *stacks;
	struct trace_writer *writer;
	const struct jit *jit;
	const struct itt_pauses *pauses;
	struct cap *cap;
	struct wait_counts *counts;
	uint64_t start_ns;
};

struct switches *switches_create(const struct switches_setup *setup);
/* NULL is allowed. */
void switches_destroy(struct switches *switches);

/* During a drain, once the tasks have advanced. */
void switches_queue(struct switches *switches, const struct source_switch *event);
void switches_queue_loss(struct switches *switches, const struct source_switch_loss *loss);
/* Only from a source whose switches outlast a thread's exit. */
void switches_queue_task(struct switches *switches, const struct task_event *event);

/* After each drain: writes the waits that have ended, and now and then a piece of the others. */
void switches_advance(struct switches *switches, uint64_t watermark_ns);
/* Writes those pieces now, up to that watermark. */
void switches_cut(struct switches *switches);
/* The source is about to stop. The next advance ends all waits at this time. */
void switches_halt(struct switches *switches, uint64_t now_ns);

#endif
