// SPDX-License-Identifier: MIT
#include "collect/recording.h"

#include <string.h>
#include <sys/stat.h>

#include "collect/daemon.h"
#include "collect/file_names.h"
#include "collect/meter.h"
#include "collect/remote.h"
#include "collect/session.h"
#include "collect/summary.h"
#include "util/limits.h"
#include "util/terminal.h"
#include "util/text.h"

#define PROGRESS_INTERVAL_NS (250 * NS_PER_MS)

struct recording {
	struct recording_plan *plan;
	struct daemon *daemon;
	struct supervisor supervisor;
	struct meter meter;
	struct backend backend;
	struct stream stream;
	struct series series;
	struct remote remote;
	struct collector *collector;
	uint64_t start_ns;
	uint64_t sampling_cpu_ns; /* our own CPU time in the loop */
	struct error *why_no_bandwidth; /* if it was only to be tried */
	bool has_ended_workload, has_told_of_threads, has_told_of_precise_end;
};

struct error *recording_open_backend(struct backend *backend, struct recording_plan *plan,
				     const pid_t *workload)
{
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
		.switches = plan->switches,
		.branches = plan->branches,
	};

	cpus_for_each(cpu, &plan->cpus) cpus[config.cpu_count++] = cpu;
	if (!plan->system_wide && !config.pid_count) {
		config.pids = workload;
		config.pid_count = 1;
		config.pids_await_exec = true;
	}
	return backend_open(backend, plan->backend, &config, &plan->events);
}

/* Unless bandwidth was asked for by name, its lack is only a note. */
static struct error *recording_excuse_meter(struct recording *recording, struct error *error)
{
	if (!error || recording->plan->bandwidth)
		return error;
	meter_close(&recording->meter);
	recording->meter = (struct meter){ 0 };
	recording->why_no_bandwidth = error;
	return NULL;
}

static void recording_tell_of_bandwidth(struct recording *recording)
{
	const struct error *why = recording->why_no_bandwidth;
	CLEANUP_FREE char *text = NULL;

	if (!why)
		return;
	text = xasprintf("memory bandwidth is left out, since %s", why->cause);
	notice("%s.", text);
	trace_write_note(recording->series.spread.writer,
			 &(struct trace_note){ TRACE_NOTE_FALLBACK, text, why->remedy });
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
		error = series_check(&recording->series);
	if (!error && (plan->bandwidth || plan->tries_bandwidth))
		error = recording_excuse_meter(recording,
					       meter_open(&recording->meter, plan->backend));
	if (!error)
		error = recording_open_backend(&recording->backend, recording->plan,
					       &recording->supervisor.workload.pid);
	if (!error)
		error = series_open(&recording->series);
	if (error)
		return error;

	recording->collector =
		collector_create(recording->backend.source, recording->series.spread.writer,
				 session_idle_name(&recording->backend));
	if (plan->max_bytes && !plan->keep_ns)
		collector_cap(recording->collector, plan->max_bytes,
			      (struct cap_parts){ .stack = plan->stacks != SOURCE_STACKS_NONE ||
							   plan->switches,
						  .access = recording->backend.source->has_accesses,
						  .branches = plan->branches });
	return collector_listen(recording->collector, &offer) ?:
		       remote_open(&recording->remote, &recording->series, &recording->supervisor);
}

static struct error *recording_start(struct recording *recording)
{
	struct spread *spread = &recording->series.spread;
	/* A spool beside the trace is for sep seal, which needs all the samples in that one file. */
	const char *spool_beside =
		spread->mode == SPREAD_WHOLE ? spread->current->output.path : NULL;
	struct error *error;

	backend_announce(&recording->backend, &recording->plan->events, recording->plan->quiet);
	error = collector_start(recording->collector, recording->plan->stacks, spool_beside,
				&recording->start_ns);
	if (!error)
		error = recording_excuse_meter(
			recording,
			meter_start(&recording->meter, spread->writer, recording->plan->quiet));
	if (error)
		return error;
	recording_tell_of_bandwidth(recording);
	series_start(&recording->series, recording->collector, recording->start_ns);
	recording->remote.start_ns = recording->start_ns;
	if (recording->plan->paused || recording->plan->delay_ns)
		remote_begin_paused(&recording->remote,
				    recording->plan->paused ? 0 : recording->plan->delay_ns);
	error = supervisor_start(&recording->supervisor, recording->start_ns);
	if (error)
		return error;
	output_keep(&spread->current->output);
	daemon_detach(recording->daemon);
	return NULL;
}

static struct summary recording_summary(const struct recording *recording, uint64_t now_ns)
{
	return (struct summary){
		.collector = recording->collector,
		.source = recording->backend.source,
		.events = recording->plan->events.items,
		.path = recording->series.spread.current->name,
		.bytes = series_bytes(&recording->series),
		.elapsed_ns = now_ns - recording->start_ns,
		.collector_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID),
		.sampling_cpu_ns = recording->sampling_cpu_ns,
	};
}

/* Returns by until_ns, or when a ring wants draining or it may be over. Meanwhile it meters. */
static void recording_wait(struct recording *recording, uint64_t until_ns)
{
	uint64_t due_ns;

	until_ns = MIN(until_ns, recording->remote.resume_ns ?: UINT64_MAX);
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

/* Workers start their threads as work arises, so this fallback can come at any time. */
static void recording_tell_of_threads(struct recording *recording, bool shows_progress)
{
	static const char remedy[] = "Samples may be lost meanwhile. Raise the limit.";
	int number = worker_start_failure();
	CLEANUP_FREE char *text = NULL;

	if (!number || recording->has_told_of_threads)
		return;
	recording->has_told_of_threads = true;
	text = xasprintf("slow work is done in line, for lack of a thread: pthread_create: %s; %s",
			 strerror(number), limit_on_tasks().text);
	if (shows_progress)
		terminal_hide_status();
	notice("%s. %s", text, remedy);
	trace_write_note(recording->series.spread.writer,
			 &(struct trace_note){ TRACE_NOTE_FALLBACK, text, remedy });
}

static void recording_tell_of_precise_end(struct recording *recording, bool shows_progress)
{
	const char *why = collector_counts(recording->collector)->precise_end;

	if (!why || recording->has_told_of_precise_end)
		return;
	recording->has_told_of_precise_end = true;
	if (shows_progress)
		terminal_hide_status();
	notice("precise sampling stopped, since %s. " PRECISE_END_REMEDY, why);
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
		remote_serve(&recording->remote);
		error = collector_step(recording->collector, &busy) ?:
								      series_step(&recording->series);
		recording_tell_of_threads(recording, shows_progress);
		recording_tell_of_precise_end(recording, shows_progress);
		recording->supervisor.must_stop |= collector_is_full(recording->collector);
		busy |= recording->supervisor.must_stop;
		if (!error)
			recording_wait(recording, busy ? 0 :
							 clock_ns(CLOCK_MONOTONIC) +
								  COLLECTOR_STEP_MS * NS_PER_MS);
	}
	recording->supervisor.other_fd = 0;
	recording->sampling_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns;
	if (shown_ns != recording->start_ns)
		terminal_hide_status();
	return error;
}

static void recording_tell(const struct recording *recording, struct summary *summary)
{
	const struct recording_plan *plan = recording->plan;
	const struct series *series = &recording->series;
	CLEANUP_FREE char *place = NULL;

	if (plan->keep_ns)
		place = xasprintf("memory, and the last %s (%s samples) to %s",
				  text_duration(series->kept_ns).text,
				  text_count(series->kept_samples).text, summary->path);
	else if (series->files > 1)
		place = xasprintf("%s files up to %s", text_count(series->files).text,
				  summary->path);
	summary->path = place ?: summary->path;
	summary->bytes = series_bytes(series);
	if (!plan->quiet)
		summary_print(summary);
	summary_print_losses(summary);
}

static void recording_end_workload(struct recording *recording)
{
	if (!recording->has_ended_workload)
		supervisor_end_workload(&recording->supervisor,
					recording->plan->quiet ? NULL : "the recording");
	recording->has_ended_workload = true;
}

/* Gives the hardware back. Only then may a write wait for a reader that has stopped. */
static void recording_halt(struct recording *recording)
{
	collector_halt(recording->collector);
	meter_stop(&recording->meter);
	recording->stream.is_ending = true;
}

static struct error *recording_finish(struct recording *recording)
{
	const struct workload *workload = &recording->supervisor.workload;
	uint64_t end_ns = clock_ns(CLOCK_MONOTONIC), status;
	struct summary summary;
	struct error *error;

	recording_halt(recording);
	error = collector_stop(recording->collector);
	recording_tell_of_threads(recording, false);
	recording_tell_of_precise_end(recording, false);
	error = error ?: series_stop(&recording->series, end_ns);
	if (error)
		return error;
	if (collector_is_full(recording->collector))
		notice("stopped, to keep the trace within --max-size %s.",
		       text_bytes(recording->plan->max_bytes).text);
	recording_end_workload(recording);
	summary = recording_summary(recording, end_ns);
	status = workload->ended ? (uint64_t)workload->status : TRACE_UNKNOWN;
	error = series_finish(&recording->series, &status);
	if (error)
		return error;
	recording->plan->written = xstrdup(recording->plan->output);
	recording_tell(recording, &summary);
	return NULL;
}

/* After a failure: frees the PMU, and saves what can be saved. The last trace stays incomplete. */
static void recording_salvage(struct recording *recording)
{
	struct series *series = &recording->series;
	struct error *error;

	recording_halt(recording);
	error = trace_writer_flush(series->spread.writer);
	if (!error && !series->is_cut) {
		error_destroy(collector_stop(recording->collector));
		error = series_stop(series, clock_ns(CLOCK_MONOTONIC));
	}
	error_destroy(error);
	error_destroy(series_finish(series, NULL));
}

static void recording_close(struct recording *recording, const struct error *error)
{
	bool is_source_free;

	remote_end(&recording->remote, error);
	is_source_free = collector_destroy(recording->collector);
	meter_close(&recording->meter);
	error_destroy(recording->why_no_bandwidth);
	if (is_source_free)
		backend_close(&recording->backend);
	series_close(&recording->series);
	remote_close(&recording->remote);
}

static int recording_perform(struct recording_plan *plan, struct daemon *daemon)
{
	struct recording recording = {
		.plan = plan,
		.daemon = daemon,
		.supervisor = {
			.command = plan->command,
			.keep_stdout = !strcmp(plan->output, OUTPUT_STDOUT),
			.targets = &plan->targets,
			.duration_ns = plan->duration_ns ? plan->delay_ns + plan->duration_ns : 0,
		},
		.stream = { .supervisor = &recording.supervisor, .quiet = plan->quiet },
		.series = { .plan = plan, .backend = &recording.backend, .stream = &recording.stream },
	};
	struct error *error = recording_prepare(&recording) ?: recording_start(&recording);

	if (!error) {
		error = recording_loop(&recording) ?: recording_finish(&recording);
		if (error)
			recording_salvage(&recording);
		/* A failure leaves the command running, but a signal asked for its end. */
		if (recording.supervisor.interrupts)
			recording_end_workload(&recording);
	}
	error = stream_close(&recording.stream, error);
	recording_close(&recording, error);
	if (error)
		daemon_hold_messages(daemon);
	return supervisor_close(&recording.supervisor, error);
}

/* Some options make further files beside the trace, or need standard output for themselves. */
static struct error *plan_check_output(const struct recording_plan *plan)
{
	const char *option = plan->daemon ? "--daemon" : "--rotate";
	struct error *error = NULL;
	struct output output;
	struct stat status;

	if (!plan->daemon && !plan->rotate_ns && !plan->rotate_bytes)
		return NULL;
	if (!strcmp(plan->output, OUTPUT_STDOUT) ||
	    (!stat(plan->output, &status) && !S_ISREG(status.st_mode)))
		return error_remedy(error_usage("%s needs a regular file, which -o %s is not",
						option, plan->output),
				    "Give -o the name of a file.");
	error = output_check(&output, plan->output, plan->force);
	error_destroy(output_close(&output));
	return error;
}

int recording_run(struct recording_plan *plan)
{
	CLEANUP_FREE char *name = NULL;
	struct daemon daemon = { 0 };
	int status = STATUS_OK;
	struct error *error = plan->daemon ? daemon_fork(&daemon, &status) : NULL;

	if (error || (plan->daemon && !daemon.starter))
		return error ? error_report(error) : status;
	error = file_name_expand(plan->output, &name);
	if (error)
		return error_report(error);
	plan->output = name;
	error = plan_check_output(plan);
	if (!error && plan->daemon)
		error = daemon_open_log(&daemon, name, plan->force);
	status = error ? error_report(error) : recording_perform(plan, &daemon);
	daemon_close(&daemon);
	plan->output = NULL;
	return status;
}
