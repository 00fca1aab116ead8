// SPDX-License-Identifier: MIT
#include "collect/switches.h"

#include "collect/waits.h"

/* Each piece restates its thread and its stack, and most threads of a machine sleep for good. */
#define PIECE_NS (800 * NS_PER_MS)
/* A shorter pause may go unnoticed. */
#define PAUSE_PROBE_NS (50 * NS_PER_US)

struct interval {
	uint64_t start_ns, end_ns;
};

struct switches {
	struct waits waits;
	struct switches_setup with;
	VEC(struct interval) paused; /* since the last cut, in order */
	uint64_t drained_ns; /* the watermark before this drain */
	uint64_t cut_ns, halt_ns;
	bool has_noted;
};

static void loss_write(struct switches *switches, uint64_t start_ns, uint64_t end_ns,
		       uint64_t count)
{
	static const struct trace_note note = {
		.text = "Some waits are missing or cut short, because context switches were lost",
		.remedy = "Record with a larger --ring-size, fewer processes or cheaper stacks.",
	};

	trace_write_gap(switches->with.writer, &(struct trace_gap){ TRACE_GAP_WAITS, TRACE_ALL_CPUS,
								    start_ns, end_ns, count });
	if (!switches->has_noted)
		trace_write_note(switches->with.writer, &note);
	switches->has_noted = true;
}

static void on_broken(struct waits *waits, const struct wait *wait, uint64_t by_ns)
{
	struct switches *switches = container_of(waits, struct switches, waits);

	switches->with.counts->losses++;
	loss_write(switches, MIN(wait->start_ns, by_ns), by_ns, 1);
}

static void span_write(struct switches *switches, const struct wait *wait, uint64_t start_ns,
		       uint64_t end_ns)
{
	const struct switches_setup *with = &switches->with;
	struct trace_sample span = {
		.time_ns = start_ns,
		.weight = end_ns - start_ns,
		.cpu = wait->cpu,
		.event = wait->is_runnable ? TRACE_WAIT_RUNNABLE : TRACE_WAIT_BLOCKED,
	};

	if (start_ns >= end_ns || (with->cap->writer && !cap_admit(with->cap, 1)))
		return;
	/* What the thread was before this drain may have been pruned. */
	span.thread = resolver_thread(with->resolver, wait->pid, wait->tid,
				      MAX(start_ns, switches->drained_ns));
	stacks_write_held(with->stacks, wait->held, &span);
	with->counts->spans++;
}

static void on_span(struct waits *waits, const struct wait *wait, uint64_t end_ns)
{
	struct switches *switches = container_of(waits, struct switches, waits);
	const struct interval *paused = switches->paused.items;
	size_t i = vec_count_upto(&switches->paused, end_ns, wait->start_ns);
	uint64_t start_ns = wait->start_ns;

	for (; i < switches->paused.count && paused[i].start_ns < end_ns; i++) {
		span_write(switches, wait, start_ns, paused[i].start_ns);
		start_ns = paused[i].end_ns;
	}
	span_write(switches, wait, start_ns, end_ns);
}

void switches_queue(struct switches *switches, const struct source_switch *event)
{
	static const enum wait_event_kind kinds[] = {
		[SOURCE_SWITCH_BLOCKED] = WAIT_BLOCKED,
		[SOURCE_SWITCH_PREEMPTED] = WAIT_PREEMPTED,
		[SOURCE_SWITCH_WOKEN] = WAIT_WOKEN,
		[SOURCE_SWITCH_IN] = WAIT_RUNNING,
	};
	const struct source_sample *sample = &event->sample;
	struct wait_event queued = {
		.kind = kinds[event->kind],
		.cpu = event->cpu,
		.pid = sample->pid,
		.tid = sample->tid,
		.time_ns = sample->time_ns,
	};

	/* The idle task, and one that has been waited for and has lost its id. */
	if (!sample->tid || sample->tid == UINT32_MAX || sample->pid == UINT32_MAX)
		return;
	if (queued.kind == WAIT_BLOCKED || queued.kind == WAIT_PREEMPTED)
		queued.held = stacks_hold(switches->with.stacks, sample, event->stack);
	waits_queue(&switches->waits, &queued);
}

void switches_queue_loss(struct switches *switches, const struct source_switch_loss *loss)
{
	struct wait_counts *counts = switches->with.counts;

	if (loss->start_ns >= switches->halt_ns)
		return;
	loss_write(switches, loss->start_ns, MIN(loss->end_ns, switches->halt_ns), loss->count);
	if (loss->kind == SOURCE_SWITCHES_NO_ROOM) {
		counts->no_room += loss->count;
	} else if (loss->kind == SOURCE_SWITCHES_THROTTLED) {
		counts->throttled += loss->count;
	} else {
		counts->losses++;
		waits_queue(&switches->waits, &(struct wait_event){ .kind = WAIT_DOUBT,
								    .time_ns = loss->start_ns,
								    .end_ns = loss->end_ns });
	}
}

void switches_queue_task(struct switches *switches, const struct task_event *event)
{
	struct wait_event queued = { .kind = WAIT_BORN,
				     .tid = event->tid,
				     .time_ns = event->time_ns };

	/* An exit may be among what was lost, and so may a CPU's switches if it has just come. */
	if (event->kind == TASK_LOST)
		switches_queue_loss(switches, &(struct source_switch_loss){ SOURCE_SWITCHES_LOST,
									    event->time_ns,
									    event->end_ns, 0 });
	if (event->kind == TASK_EXIT)
		queued.kind = WAIT_EXITED;
	if (event->kind == TASK_EXIT || event->kind == TASK_FORK || event->kind == TASK_EXEC)
		waits_queue(&switches->waits, &queued);
}

/* Exactly if a sample of that time would be left out. */
static bool is_paused(const struct switches *switches, uint64_t time_ns)
{
	struct source_sample sample = { .time_ns = time_ns };
	bool paused;

	jit_split_paused(switches->with.jit, &sample, 1, &paused);
	if (!paused)
		itt_pauses_split(switches->with.pauses, &sample, 1, &paused);
	return paused;
}

/* The first time after start_ns that is not paused as that one is, or end_ns. */
static uint64_t pause_edge(const struct switches *switches, uint64_t start_ns, uint64_t end_ns)
{
	bool paused = is_paused(switches, start_ns);
	uint64_t other_ns = start_ns;

	do {
		start_ns = other_ns;
		other_ns = MIN(start_ns + PAUSE_PROBE_NS, end_ns);
	} while (other_ns < end_ns && is_paused(switches, other_ns) == paused);
	while (other_ns - start_ns > 1) {
		uint64_t middle_ns = start_ns + (other_ns - start_ns) / 2;

		if (is_paused(switches, middle_ns) == paused)
			start_ns = middle_ns;
		else
			other_ns = middle_ns;
	}
	return other_ns;
}

static void pauses_note(struct switches *switches, uint64_t watermark_ns)
{
	if (!jit_has_pauses(switches->with.jit) && !switches->with.pauses->recent.count)
		return;
	for (uint64_t at_ns = switches->drained_ns, edge_ns; at_ns < watermark_ns;
	     at_ns = edge_ns) {
		edge_ns = pause_edge(switches, at_ns, watermark_ns);
		if (is_paused(switches, at_ns))
			vec_push(&switches->paused, (struct interval){ at_ns, edge_ns });
	}
}

void switches_advance(struct switches *switches, uint64_t watermark_ns)
{
	watermark_ns = MIN(watermark_ns, switches->halt_ns);
	pauses_note(switches, watermark_ns);
	waits_advance(&switches->waits, watermark_ns);
	switches->drained_ns = watermark_ns;
	if (watermark_ns == switches->halt_ns || watermark_ns >= switches->cut_ns + PIECE_NS)
		switches_cut(switches);
}

void switches_cut(struct switches *switches)
{
	waits_cut(&switches->waits);
	switches->paused.count = 0;
	switches->cut_ns = switches->drained_ns;
}

void switches_halt(struct switches *switches, uint64_t now_ns)
{
	switches->halt_ns = now_ns;
}

struct switches *switches_create(const struct switches_setup *setup)
{
	struct switches *switches = xcalloc(1, sizeof(*switches));

	switches->waits.span = on_span;
	switches->waits.broken = on_broken;
	switches->with = *setup;
	switches->drained_ns = switches->cut_ns = setup->start_ns;
	switches->halt_ns = UINT64_MAX;
	return switches;
}

void switches_destroy(struct switches *switches)
{
	if (!switches)
		return;
	waits_free(&switches->waits);
	vec_free(&switches->paused);
	free(switches);
}
