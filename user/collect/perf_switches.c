// SPDX-License-Identifier: MIT
#include "collect/perf_switches.h"

#include <string.h>

#include "collect/perf_drain.h"
#include "collect/perf_stack.h"

struct drain {
	const struct perf_switch_plan *plan;
	struct perf_switch_ring *switches;
	const struct perf_kernel *kernel;
	struct source_sink *sink;
};

static bool sample_is_wake_up(const struct perf_switch_ring *switches,
			      const struct perf_sample_record *record)
{
	vec_for_each(id, &switches->wake_up_ids)
		if (*id == record->id)
			return true;
	return false;
}

static void woken_report(const struct drain *drain, uint32_t tid, uint64_t time_ns)
{
	drain->sink->switched(drain->sink, &(struct source_switch){
						   .kind = SOURCE_SWITCH_WOKEN,
						   .sample = { .time_ns = time_ns, .tid = tid } });
}

/* The sample's own ids are the waker's. The raw data follow their size. */
static void wake_up_read(const struct drain *drain, const struct perf_sample_record *record)
{
	size_t offset = sizeof(*record) + sizeof(uint32_t) + drain->plan->woken_offset;
	uint32_t tid;

	if (offset + sizeof(tid) > record->header.size)
		return;
	memcpy(&tid, (const char *)record + offset, sizeof(tid));
	woken_report(drain, tid, record->time_ns);
}

static void stack_read(const struct drain *drain, const struct perf_sample_record *record)
{
	struct source_stack stack = { 0 };
	struct source_switch event = {
		.kind = SOURCE_SWITCH_BLOCKED,
		.cpu = drain->switches->cpu,
		.sample = { .flags = SOURCE_SAMPLE_KERNEL,
			    .time_ns = record->time_ns,
			    .pid = record->pid,
			    .tid = record->tid,
			    .ip = record->ip },
		.stack = &stack,
	};

	perf_stack_parse(&drain->plan->stacks, (const uint64_t *)(record + 1),
			 (const uint64_t *)record + record->header.size / sizeof(uint64_t), &stack);
	if (perf_kernel_stack_is_cut(drain->kernel->kallsyms, record->ip, &stack))
		stack.flags |= SOURCE_STACK_KERNEL_CUT;
	drain->switches->left_tid = record->tid;
	drain->switches->left_ns = record->time_ns;
	drain->sink->switched(drain->sink, &event);
}

static void move_read(const struct drain *drain, const struct perf_event_header *record)
{
	struct perf_switch_ring *switches = drain->switches;
	bool preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	uint64_t ids = perf_record_word(record, 1);
	struct source_switch event = {
		.kind = SOURCE_SWITCH_IN,
		.cpu = switches->cpu,
		.sample = { .flags = SOURCE_SAMPLE_KERNEL,
			    .time_ns = perf_record_word(record, 0),
			    .pid = (uint32_t)ids,
			    .tid = (uint32_t)(ids >> 32) },
	};

	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		drain->sink->switched(drain->sink, &event);
	} else if (drain->plan->stacks.size) {
		/* The sample began the wait, and could not say of which kind. */
		if (preempted && event.sample.tid == switches->left_tid)
			woken_report(drain, switches->left_tid, switches->left_ns);
	} else if (switches->is_sampled) {
		event.kind = preempted ? SOURCE_SWITCH_PREEMPTED : SOURCE_SWITCH_BLOCKED;
		drain->sink->switched(drain->sink, &event);
	}
	switches->left_tid = 0;
}

/* 0 for a record that says nothing of a switch. */
static uint64_t record_time_ns(const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return ((const struct perf_sample_record *)record)->time_ns;
	if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		return perf_record_word(record, 0);
	return 0;
}

static void record_read(const struct drain *drain, const struct perf_event_header *record)
{
	const struct perf_sample_record *sample = (const void *)record;

	if (record->type != PERF_RECORD_SAMPLE)
		move_read(drain, record);
	else if (sample_is_wake_up(drain->switches, sample))
		wake_up_read(drain, sample);
	else
		stack_read(drain, sample);
}

/*
 * The kernel tells of a loss only with the next record, by when a wait that ended in it would have
 * been written as going on. So whatever happened while the ring had no sure room counts as lost.
 */
void perf_drain_switches(const struct perf_switch_plan *plan, struct perf_switch_ring *switches,
			 const struct perf_kernel *kernel, uint64_t until_ns,
			 struct source_sink *sink)
{
	const struct drain drain = { plan, switches, kernel, sink };
	struct perf_ring *ring = &switches->ring;
	const uint64_t full_at = ring->tail + ring->size - 2 * plan->record_size_max;
	const struct perf_event_header *record;
	struct perf_scratch scratch;

	perf_ring_begin(ring);
	for (; (record = perf_ring_peek(ring, &scratch)); ring->tail += record->size) {
		uint64_t time_ns = record_time_ns(record);

		if (time_ns >= until_ns)
			break;
		if (!time_ns)
			continue;
		if (ring->tail < full_at)
			switches->sound_ns = time_ns;
		record_read(&drain, record);
	}
	perf_ring_end(ring);
	perf_ring_begin(ring);
	if (ring->head >= full_at)
		sink->switches_lost(sink, &(struct source_switch_loss){
						  SOURCE_SWITCHES_LOST, switches->sound_ns,
						  clock_ns(CLOCK_MONOTONIC), 0 });
}
