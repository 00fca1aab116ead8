// SPDX-License-Identifier: MIT
#include "top/live.h"

#include <errno.h>

#include "collect/meter.h"
#include "collect/session.h"
#include "collect/supervisor.h"
#include "top/display.h"
#include "top/slicer.h"

/* Between steps, while a slice waits for names or output for its reader. */
#define EAGER_STEP_NS (10 * NS_PER_MS)
/* How long a frame waits for names. A screen has a better one soon, and a plain frame stays. */
#define SCREEN_NAMES_NS NS_PER_S
#define PLAIN_NAMES_NS (10 * NS_PER_S)

struct live {
	struct top_plan *plan;
	struct supervisor supervisor;
	struct meter meter;
	struct error *why_no_bandwidth;
	struct backend backend;
	struct slicer slicer;
	struct collector *collector;
	struct top_display display;
	struct top_totals totals; /* at the last cut */
	uint64_t start_ns, next_cut_ns, frames;
	bool has_cut_last;
};

/* Unless bandwidth was asked for, its lack is only a note. */
static struct error *live_excuse_meter(struct live *live, struct error *error)
{
	if (!error || live->plan->recording.bandwidth)
		return error;
	meter_close(&live->meter);
	live->meter = (struct meter){ 0 };
	live->why_no_bandwidth = error;
	live->display.why_no_bandwidth = error->cause;
	return NULL;
}

static struct error *live_prepare(struct live *live)
{
	const struct recording_plan *plan = &live->plan->recording;
	struct error *error = supervisor_open(&live->supervisor) ?: session_check_clock();

	if (!error && !live->plan->no_bandwidth)
		error = live_excuse_meter(live, meter_open(&live->meter, plan->backend));
	if (!error)
		error = recording_open_backend(&live->backend, &live->plan->recording, NULL);
	if (!error)
		error = slicer_open(&live->slicer, plan, &live->backend);
	if (error)
		return error;
	live->collector = collector_create(live->backend.source, live->slicer.writer,
					   session_idle_name(&live->backend));
	return NULL;
}

static struct error *live_start(struct live *live)
{
	struct error *error;

	backend_announce(&live->backend, &live->plan->recording.events, true);
	error = collector_start(live->collector, SOURCE_STACKS_NONE, NULL, &live->start_ns);
	if (!error)
		error = live_excuse_meter(live,
					  meter_start(&live->meter, live->slicer.writer, true));
	if (error)
		return error;
	slicer_start(&live->slicer, live->collector, live->start_ns);
	live->next_cut_ns = live->start_ns + live->plan->interval_ns;
	top_display_open(&live->display, live->plan->is_plain);
	return supervisor_start(&live->supervisor, live->start_ns);
}

static struct error *live_cut(struct live *live, uint64_t now_ns, bool is_last)
{
	const struct ledger *ledger = &live->slicer.start;
	uint64_t interval_ns = live->plan->interval_ns;
	struct error *error = slicer_cut(&live->slicer);

	live->totals = (struct top_totals){ .elapsed_ns = ledger->time_ns - live->start_ns,
					    .samples = ledger->stored };
	vec_for_each(cpu, &ledger->cpus)
		live->totals.lost += cpu->lost;
	live->has_cut_last = ++live->frames == live->plan->frames || is_last;
	/* Keeps the beat, unless that would leave less than half an interval. */
	live->next_cut_ns += interval_ns;
	if (live->next_cut_ns < now_ns + interval_ns / 2)
		live->next_cut_ns = now_ns + interval_ns;
	return error;
}

/* step_ns is when the collector's last step began: it has the samples before then. */
static struct error *live_slice(struct live *live, uint64_t step_ns, bool is_over)
{
	uint64_t patience_ns = live->display.is_screen ? SCREEN_NAMES_NS : PLAIN_NAMES_NS;
	struct error *error;
	int fd;

	if (!slicer_is_waiting(&live->slicer))
		return is_over || step_ns >= live->next_cut_ns ? live_cut(live, step_ns, is_over) :
								 NULL;
	if (!slicer_has_names(&live->slicer) && step_ns < live->slicer.start.time_ns + patience_ns)
		return NULL;
	error = slicer_take(&live->slicer, &fd);
	if (!error)
		return top_display_offer(&live->display, fd, live->totals);
	close(fd);
	return error;
}

/* Returns by until_ns, or for a key, a signal or a ring that wants draining. Meanwhile it meters. */
static void live_wait(struct live *live, uint64_t until_ns)
{
	live->supervisor.other_fd = top_display_key_fd(&live->display);
	while (!live->supervisor.interrupts) {
		uint64_t due_ns = meter_due_ns(&live->meter);

		/* Once it is over, an ordinary wait ends at once. */
		if (supervisor_is_over(&live->supervisor))
			supervisor_wait_writable(
				&live->supervisor, -1,
				MIN(until_ns, clock_ns(CLOCK_MONOTONIC) + EAGER_STEP_NS));
		else
			supervisor_wait(&live->supervisor, live->backend.source->poll_fd,
					MIN(until_ns, due_ns));
		if (clock_ns(CLOCK_MONOTONIC) < due_ns)
			return;
		meter_step(&live->meter);
		if (clock_ns(CLOCK_MONOTONIC) >= until_ns)
			return;
	}
}

static uint64_t live_due_ns(const struct live *live, bool busy)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (busy)
		return now_ns;
	if (slicer_is_waiting(&live->slicer))
		return now_ns + EAGER_STEP_NS;
	return MIN(live->next_cut_ns,
		   now_ns + (live->display.outbox.bytes.count ? EAGER_STEP_NS :
								COLLECTOR_STEP_MS * NS_PER_MS));
}

static struct error *live_loop(struct live *live)
{
	while (!live->supervisor.interrupts) {
		uint64_t step_ns = clock_ns(CLOCK_MONOTONIC);
		bool is_over = supervisor_is_over(&live->supervisor), busy = false;
		struct error *error = collector_step(live->collector, &busy);

		if (!error)
			error = live_slice(live, step_ns, is_over);
		if (!error)
			error = top_display_step(&live->display);
		if (error || live->display.must_quit ||
		    (live->has_cut_last && !slicer_is_waiting(&live->slicer)))
			return error;
		live_wait(live, live_due_ns(live, busy));
	}
	return NULL;
}

/* The hardware is free by now, so the last frame may wait for its reader, until a signal. */
static struct error *live_drain(struct live *live)
{
	struct outbox *outbox = &live->display.outbox;
	struct error *error;

	while (!(error = outbox_send(outbox)) && outbox->bytes.count &&
	       !live->supervisor.interrupts)
		supervisor_wait_writable(&live->supervisor, outbox->fd, UINT64_MAX);
	return error;
}

static void live_close(struct live *live)
{
	bool is_source_free = collector_destroy(live->collector);

	meter_close(&live->meter);
	if (is_source_free)
		backend_close(&live->backend);
	slicer_close(&live->slicer);
}

int top_run(struct top_plan *plan)
{
	struct live live = {
		.plan = plan,
		.supervisor = { .targets = &plan->recording.targets,
				.duration_ns = plan->recording.duration_ns },
		.display = { .by = plan->by,
			     .limit = plan->limit,
			     .nr_events = (uint32_t)plan->recording.events.count },
	};
	struct error *error = live_prepare(&live) ?: live_start(&live), *end_error;

	if (!error) {
		error = live_loop(&live);
		collector_halt(live.collector);
	}
	end_error = top_display_end(&live.display, !error && live.has_cut_last &&
							   !live.display.must_quit &&
							   !live.supervisor.interrupts);
	live_close(&live);
	if (error)
		error_destroy(end_error);
	else
		error = end_error ?: live_drain(&live);
	/* A reader that has seen enough, as head does, and a terminal that has hung up. */
	if (error &&
	    (error->number == EPIPE || (error->number == EIO && live.supervisor.interrupts)))
		error_destroy(TAKE(error));
	top_display_close(&live.display);
	error_destroy(live.why_no_bandwidth);
	return supervisor_close(&live.supervisor, error);
}
