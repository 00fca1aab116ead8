// SPDX-License-Identifier: MIT
#include "collect/recording.h"

#include <string.h>

#include "collect/meter.h"
#include "collect/output.h"
#include "collect/session.h"
#include "collect/summary.h"
#include "collect/supervisor.h"

#define PROGRESS_INTERVAL_NS (250 * NS_PER_MS)

struct recording {
	struct recording_plan *plan;
	struct output output;
	struct supervisor supervisor;
	struct meter meter;
	struct backend backend;
	struct trace_writer *writer;
	struct collector *collector;
	struct worker *syncer;
	uint64_t start_ns, next_sync_ns;
	uint64_t sampling_cpu_ns; /* our own CPU time in the loop */
};

static struct error *recording_open_backend(struct recording *recording)
{
	struct recording_plan *plan = recording->plan;
	CLEANUP_FREE uint32_t *cpus = xcalloc(cpus_count(&plan->cpus), sizeof(*cpus));
	struct source_config config = {
		.events = plan->events.items,
		.event_count = plan->events.count,
		.period = plan->events.items[0].period,
		.frequency_hz = plan->events.items[0].frequency_hz,
		.cpus = cpus,
		.pids = plan->targets.pids.items,
		.pid_count = plan->targets.pids.count,
		.ring_size = plan->ring_size,
		.stacks = plan->stacks,
		.stack_copy_size = (uint32_t)plan->stack_copy_size,
		.cgroup = plan->cgroup,
	};

	cpus_for_each(cpu, &plan->cpus) cpus[config.cpu_count++] = cpu;
	if (!plan->system_wide && !config.pid_count) {
		config.pids = &recording->supervisor.workload.pid;
		config.pid_count = 1;
		config.pids_await_exec = true;
	}
	return backend_open(&recording->backend, plan->backend, &config, &plan->events);
}

/* Everything that can fail before the workload runs. */
static struct error *recording_prepare(struct recording *recording)
{
	const struct recording_plan *plan = recording->plan;
	struct itt_offer offer = { 0 };
	struct error *error;

	if (plan->command)
		itt_offer_make(&offer);
	error = supervisor_open(&recording->supervisor);
	if (!error)
		error = session_check_clock();
	if (!error)
		error = output_check(&recording->output, plan->output, plan->force);
	if (!error && plan->bandwidth)
		error = meter_open(&recording->meter, plan->backend);
	if (!error)
		error = recording_open_backend(recording);
	if (!error)
		error = output_open(&recording->output);
	if (error)
		return error;

	recording->writer = trace_writer_create(recording->output.fd, plan->output);
	recording->collector = collector_create(recording->backend.source, recording->writer,
						session_idle_name(&recording->backend));
	session_write(plan, &recording->backend, clock_ns(CLOCK_MONOTONIC), recording->writer);
	backend_write_notes(&recording->backend, recording->writer);
	error = collector_listen(recording->collector, &offer);
	return error ? error : trace_writer_flush(recording->writer);
}

static struct error *recording_start(struct recording *recording)
{
	struct error *error;

	backend_announce(&recording->backend, &recording->plan->events, recording->plan->quiet);
	error = collector_start(recording->collector, recording->plan->stacks,
				recording->output.path, &recording->start_ns);
	if (!error)
		error = meter_start(&recording->meter, recording->writer, recording->plan->quiet);
	if (error)
		return error;
	/* Again, since listing the tasks took time in which nothing was sampled. */
	session_write(recording->plan, &recording->backend, recording->start_ns, recording->writer);
	recording->next_sync_ns = recording->start_ns + OUTPUT_SYNC_INTERVAL_NS;
	error = supervisor_start(&recording->supervisor, recording->start_ns);
	if (!error)
		output_keep(&recording->output);
	return error;
}

static struct summary recording_summary(const struct recording *recording, uint64_t now_ns)
{
	return (struct summary){
		.collector = recording->collector,
		.source = recording->backend.source,
		.events = recording->plan->events.items,
		.path = recording->plan->output,
		.bytes = trace_writer_bytes(recording->writer),
		.elapsed_ns = now_ns - recording->start_ns,
		.collector_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID),
		.sampling_cpu_ns = recording->sampling_cpu_ns,
	};
}

/* Returns by until_ns, or when a ring wants draining or it may be over. Meanwhile it meters. */
static void recording_wait(struct recording *recording, uint64_t until_ns)
{
	uint64_t due_ns;

	do {
		due_ns = meter_due_ns(&recording->meter);
		supervisor_wait(&recording->supervisor, recording->backend.source->poll_fd,
				MIN(until_ns, due_ns));
		if (due_ns == UINT64_MAX || clock_ns(CLOCK_MONOTONIC) < due_ns)
			return;
		meter_step(&recording->meter);
	} while (clock_ns(CLOCK_MONOTONIC) < until_ns &&
		 !supervisor_is_over(&recording->supervisor));
}

static struct error *recording_sync(struct recording *recording, uint64_t now_ns)
{
	struct error *error;

	if (now_ns < recording->next_sync_ns || worker_collect(recording->syncer, 0))
		return NULL;
	recording->next_sync_ns = now_ns + OUTPUT_SYNC_INTERVAL_NS;
	error = output_sync_error(&recording->output);
	output_sync(&recording->output, recording->syncer);
	return error;
}

static struct error *recording_loop(struct recording *recording)
{
	bool shows_progress = !recording->plan->quiet && isatty(STDERR_FILENO);
	uint64_t shown_ns = recording->start_ns, cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	struct error *error = NULL;

	while (!error && !supervisor_is_over(&recording->supervisor)) {
		uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
		bool busy = false;

		if (shows_progress && now_ns - shown_ns >= PROGRESS_INTERVAL_NS) {
			struct summary summary = recording_summary(recording, now_ns);

			summary_show_progress(&summary);
			shown_ns = now_ns;
		}
		error = collector_step(recording->collector, &busy) ?:
				recording_sync(recording, now_ns);
		if (!error)
			recording_wait(recording, busy ? 0 :
							 clock_ns(CLOCK_MONOTONIC) +
								  COLLECTOR_STEP_MS * NS_PER_MS);
	}
	recording->sampling_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns;
	if (shown_ns != recording->start_ns)
		summary_hide_progress();
	return error;
}

static struct error *recording_finish(struct recording *recording)
{
	struct trace_end end = { .end_ns = clock_ns(CLOCK_MONOTONIC) };
	const struct workload *workload = &recording->supervisor.workload;
	struct summary summary;
	struct error *error;

	meter_stop(&recording->meter);
	error = collector_stop(recording->collector);
	if (error)
		return error;
	supervisor_end_workload(&recording->supervisor,
				recording->plan->quiet ? NULL : "the recording");
	summary = recording_summary(recording, end.end_ns);
	end.collector_cpu_ns = summary.collector_cpu_ns;
	end.command_status = workload->ended ? (uint64_t)workload->status : TRACE_UNKNOWN;
	error = trace_writer_finish(recording->writer, &end);
	worker_collect(recording->syncer, UINT64_MAX);
	output_sync(&recording->output, recording->syncer);
	worker_collect(recording->syncer, UINT64_MAX);
	error = error ?: output_sync_error(&recording->output);
	if (!error)
		error = output_close(&recording->output);
	if (error)
		return error;
	summary.bytes = trace_writer_bytes(recording->writer);
	if (!recording->plan->quiet)
		summary_print(&summary);
	summary_print_losses(&summary);
	return NULL;
}

static void recording_close(struct recording *recording)
{
	bool is_source_free = collector_destroy(recording->collector);

	meter_close(&recording->meter);
	if (is_source_free)
		backend_close(&recording->backend);
	worker_destroy(recording->syncer);
	trace_writer_destroy(recording->writer);
	error_destroy(output_close(&recording->output));
}

int recording_run(struct recording_plan *plan)
{
	struct recording recording = {
		.plan = plan,
		.syncer = worker_create("sep-sync"),
		.supervisor = {
			.command = plan->command,
			.keep_stdout = !strcmp(plan->output, OUTPUT_STDOUT),
			.targets = &plan->targets,
			.duration_ns = plan->duration_ns,
		},
	};
	struct error *error = recording_prepare(&recording);

	if (!error)
		error = recording_start(&recording);
	if (!error)
		error = recording_loop(&recording);
	if (!error)
		error = recording_finish(&recording);
	recording_close(&recording);
	return supervisor_close(&recording.supervisor, error);
}
