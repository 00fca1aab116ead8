// SPDX-License-Identifier: MIT
#include "count/run.h"

#include <string.h>

#include "count/stopper.h"

struct run {
	const struct run_plan *plan;
	const struct run_observer *observer;
	struct supervisor supervisor;
	struct stopper stopper;
	struct counting *counting;
	uint64_t intervals;
};

static struct error *run_open(struct run *run)
{
	const struct run_plan *plan = run->plan;
	CLEANUP_FREE uint32_t *cpus = xcalloc(cpus_count(&plan->cpus), sizeof(*cpus));
	struct counting_config config = {
		.backend = plan->backend,
		.events = plan->events.items,
		.event_count = plan->events.count,
		.cpus = cpus,
		.pids = plan->targets.pids.items,
		.pid_count = plan->targets.pids.count,
		.needs_cpus = plan->needs_cpus,
	};

	cpus_for_each(cpu, &plan->cpus) cpus[config.cpu_count++] = cpu;
	if (!plan->system_wide && !config.pid_count && plan->command) {
		config.pids = &run->supervisor.workload.pid;
		config.pid_count = 1;
		config.pids_await_exec = !plan->delay_ns;
	}
	return counting_create(&config, &run->counting);
}

static void run_wait(struct run *run, uint64_t until_ns)
{
	supervisor_wait(&run->supervisor, stopper_fd(&run->stopper), until_ns);
	stopper_serve(&run->stopper);
}

/* The command runs meanwhile. */
static struct error *run_delay(struct run *run)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), end_ns = now_ns + run->plan->delay_ns;
	struct error *error = supervisor_start(&run->supervisor, end_ns);

	while (!error && clock_ns(CLOCK_MONOTONIC) < end_ns) {
		if (supervisor_is_over(&run->supervisor)) {
			supervisor_end_workload(&run->supervisor, "counting");
			return error_remedy(
				error_create("it ended during the delay, so nothing was counted"),
				"Give a shorter delay.");
		}
		run_wait(run, end_ns);
	}
	return error;
}

static struct error *run_start(struct run *run)
{
	const struct run_observer *observer = run->observer;
	struct error *error;

	vec_for_each(note, &run->counting->notes)
		notice("%s.%s%s", (*note)->cause, (*note)->remedy ? " " : "",
		       (*note)->remedy ?: "");
	error = run->plan->delay_ns ? run_delay(run) : NULL;
	error = error ?: counting_start(run->counting);
	run->supervisor.duration_ns = run->plan->duration_ns;
	if (!error && observer->begin)
		error = observer->begin(observer->context, run->counting);
	return error ?: supervisor_start(&run->supervisor, run->counting->start_ns);
}

static struct error *run_tell_interval(const struct run *run, bool is_last)
{
	const struct run_observer *observer = run->observer;

	if (!run->plan->interval_ns || !observer->interval)
		return NULL;
	return observer->interval(observer->context, run->counting, is_last);
}

/* Deadlines are multiples of the interval, so they do not drift. Those missed are skipped. */
static uint64_t run_next_deadline(const struct run *run)
{
	uint64_t interval_ns = run->plan->interval_ns, start_ns = run->counting->start_ns;
	uint64_t next_ns;

	if (!interval_ns)
		return UINT64_MAX;
	/* A late reading is not followed by a sliver. */
	next_ns = ((run->counting->read_ns - start_ns + interval_ns / 2) / interval_ns + 1) *
		  interval_ns;
	if (run->plan->duration_ns && next_ns >= run->plan->duration_ns)
		return UINT64_MAX;
	return start_ns + next_ns;
}

static struct error *run_loop(struct run *run)
{
	struct error *error = NULL;

	while (!error && !supervisor_is_over(&run->supervisor)) {
		if (clock_ns(CLOCK_MONOTONIC) >= run_next_deadline(run)) {
			/* The stop reads the last one. */
			run->supervisor.must_stop = ++run->intervals == run->plan->interval_count;
			if (run->supervisor.must_stop)
				continue;
			error = counting_read(run->counting) ?: run_tell_interval(run, false);
		}
		/* Even when late, since only a wait looks for signals. */
		if (!error)
			run_wait(run, run_next_deadline(run));
	}
	return error;
}

static struct error *run_finish(struct run *run)
{
	const struct run_observer *observer = run->observer;
	struct error *error = counting_stop(run->counting) ?: run_tell_interval(run, true);

	if (error)
		return error;
	supervisor_end_workload(&run->supervisor, "counting");
	return observer->end ? observer->end(observer->context, run->counting) : NULL;
}

int run_count(struct run_plan *plan, const struct run_observer *observer)
{
	struct run run = {
		.plan = plan,
		.observer = observer,
		.supervisor = {
			.command = plan->command,
			.keep_stdout = plan->keep_stdout,
			.targets = &plan->targets,
		},
	};
	struct error *error = supervisor_open(&run.supervisor) ?: run_open(&run);

	if (!error && plan->origin)
		error = stopper_open(&run.stopper, &run.supervisor, plan->origin);
	if (!error)
		error = run_start(&run) ?: run_loop(&run) ?: run_finish(&run);
	counting_destroy(run.counting);
	stopper_close(&run.stopper, error);
	return supervisor_close(&run.supervisor, error);
}

void run_plan_free(struct run_plan *plan)
{
	event_list_free(&plan->events);
	cpus_free(&plan->cpus);
	targets_free(&plan->targets);
}
