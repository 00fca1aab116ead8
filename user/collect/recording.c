// SPDX-License-Identifier: MIT
#include "collect/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>

#include "collect/output.h"
#include "collect/session.h"
#include "collect/summary.h"
#include "collect/workload.h"

#define PROGRESS_INTERVAL_NS (250 * NS_PER_MS)
/* How long a command gets to end after the terminal's Ctrl-C, and then after our SIGTERM. */
#define INTERRUPT_WAIT_NS NS_PER_S
#define TERMINATE_WAIT_NS (5 * NS_PER_S)

struct recording {
	struct recording_plan *plan;
	struct output output;
	struct workload workload;
	struct backend backend;
	struct trace_writer *writer;
	struct collector *collector;
	int signals; /* a signalfd */
	unsigned int interrupts; /* ending signals so far */
	bool workload_was_interrupted; /* the terminal sent it the signal too */
	bool timed_out;
	uint64_t start_ns;
	uint64_t sampling_cpu_ns; /* our own CPU time in the loop */
};

/* A closed standard stream must not become the trace, which our messages would then damage. */
static void streams_reserve(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close_pointer(&fd);
}

static struct error *signals_catch(struct recording *recording)
{
	struct sigaction hangup = { 0 };
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGCHLD);
	/* nohup ignores it, and means the recording to go on. */
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	/* As errors of write(), these get a message. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	recording->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return recording->signals < 0 ? error_system(errno, "cannot catch signals") : NULL;
}

static void signals_read(struct recording *recording)
{
	struct signalfd_siginfo info;

	while (read(recording->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		recording->interrupts++;
		recording->workload_was_interrupted |= info.ssi_code == SI_KERNEL;
	}
}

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
	};

	cpus_for_each(cpu, &plan->cpus) cpus[config.cpu_count++] = cpu;
	if (!plan->system_wide && !config.pid_count) {
		config.pids = &recording->workload.pid;
		config.pid_count = 1;
		config.pids_await_exec = true;
	}
	return backend_open(&recording->backend, plan->backend, &config, &plan->events);
}

/* Everything that can fail before the workload runs. */
static struct error *recording_prepare(struct recording *recording)
{
	const struct recording_plan *plan = recording->plan;
	struct error *error;

	streams_reserve();
	error = output_check(&recording->output, plan->output, plan->force);
	if (!error && plan->command)
		error = workload_create(&recording->workload, plan->command,
					!strcmp(plan->output, OUTPUT_STDOUT));
	if (!error)
		error = signals_catch(recording);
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
	return trace_writer_flush(recording->writer);
}

static struct error *recording_start(struct recording *recording)
{
	struct error *error;

	backend_announce(&recording->backend, &recording->plan->events, recording->plan->quiet);
	error = collector_start(recording->collector, &recording->start_ns);
	if (error)
		return error;
	signals_read(recording);
	if (recording->interrupts && recording->workload.held)
		return error_create("interrupted before %s started", recording->workload.name);
	/* Again, since listing the tasks took time in which nothing was sampled. */
	session_write(recording->plan, &recording->backend, recording->start_ns, recording->writer);
	if (recording->workload.held)
		error = workload_release(&recording->workload);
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

static bool recording_is_over(struct recording *recording)
{
	struct recording_plan *plan = recording->plan;

	if (recording->interrupts || workload_has_ended(&recording->workload))
		return true;
	if (!plan->command && !plan->system_wide && targets_have_ended(&plan->targets))
		return true;
	recording->timed_out = plan->duration_ns &&
			       clock_ns(CLOCK_MONOTONIC) - recording->start_ns >= plan->duration_ns;
	return recording->timed_out;
}

static void recording_wait(struct recording *recording, uint64_t wait_ns)
{
	uint64_t duration_ns = recording->plan->duration_ns;
	uint64_t elapsed_ns = clock_ns(CLOCK_MONOTONIC) - recording->start_ns;
	struct pollfd fds[] = {
		{ .fd = recording->signals, .events = POLLIN },
		{ .fd = recording->backend.source->poll_fd, .events = POLLIN },
		{ .fd = targets_fd(&recording->plan->targets), .events = POLLIN },
	};

	if (duration_ns)
		wait_ns = MIN(wait_ns, duration_ns - MIN(elapsed_ns, duration_ns));
	ppoll(fds, ARRAY_SIZE(fds), &(struct timespec){ .tv_nsec = (long)wait_ns }, NULL);
	if (fds[0].revents)
		signals_read(recording);
}

static struct error *recording_loop(struct recording *recording)
{
	bool shows_progress = !recording->plan->quiet && isatty(STDERR_FILENO);
	uint64_t duration_ns = recording->plan->duration_ns;
	uint64_t stop_ns = duration_ns ? recording->start_ns + duration_ns : UINT64_MAX;
	uint64_t shown_ns = recording->start_ns, cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	struct error *error = NULL;

	while (!error && !recording_is_over(recording)) {
		uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
		bool busy = false;

		if (shows_progress && now_ns - shown_ns >= PROGRESS_INTERVAL_NS) {
			struct summary summary = recording_summary(recording, now_ns);

			summary_show_progress(&summary);
			shown_ns = now_ns;
		}
		error = collector_step(recording->collector, stop_ns, &busy);
		if (!error)
			recording_wait(recording, busy ? 0 : COLLECTOR_STEP_MS * NS_PER_MS);
	}
	recording->sampling_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns;
	if (shown_ns != recording->start_ns)
		summary_hide_progress();
	return error;
}

/* True if the workload has ended. One more signal cuts the wait short. */
static bool workload_await(struct recording *recording, uint64_t wait_ns)
{
	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + wait_ns;
	unsigned int interrupts = recording->interrupts;

	while (!workload_has_ended(&recording->workload)) {
		if (recording->interrupts != interrupts || clock_ns(CLOCK_MONOTONIC) >= deadline_ns)
			return false;
		poll(&(struct pollfd){ .fd = recording->signals, .events = POLLIN }, 1,
		     COLLECTOR_STEP_MS);
		signals_read(recording);
	}
	return true;
}

/* As with perf, a command does not outlive a recording that ended cleanly. */
static void workload_end(struct recording *recording)
{
	if (!recording->workload.pid || workload_has_ended(&recording->workload)) {
		recording->timed_out = false;
		return;
	}
	if (recording->workload_was_interrupted && workload_await(recording, INTERRUPT_WAIT_NS))
		return;
	if (!recording->plan->quiet)
		notice("the recording is over: sending SIGTERM to %s.", recording->workload.name);
	kill(recording->workload.pid, SIGTERM);
	workload_await(recording, TERMINATE_WAIT_NS);
}

static struct error *recording_finish(struct recording *recording)
{
	struct trace_end end = { .end_ns = clock_ns(CLOCK_MONOTONIC) };
	struct error *error = collector_stop(recording->collector);
	struct summary summary;

	if (error)
		return error;
	workload_end(recording);
	summary = recording_summary(recording, end.end_ns);
	end.collector_cpu_ns = summary.collector_cpu_ns;
	end.command_status =
		recording->workload.ended ? (uint64_t)recording->workload.status : TRACE_UNKNOWN;
	error = trace_writer_finish(recording->writer, &end);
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
	collector_destroy(recording->collector);
	backend_close(&recording->backend);
	trace_writer_destroy(recording->writer);
	error_destroy(output_close(&recording->output));
	workload_destroy(&recording->workload);
	close_pointer(&recording->signals);
}

int recording_run(struct recording_plan *plan)
{
	struct recording recording = { .plan = plan, .signals = -1 };
	struct workload *workload = &recording.workload;
	struct error *error = recording_prepare(&recording);
	int status, exec_status;

	if (!error)
		error = recording_start(&recording);
	/* Only a failed exec has ended the workload by now. */
	exec_status = workload->status;
	if (!error)
		error = recording_loop(&recording);
	if (!error)
		error = recording_finish(&recording);
	recording_close(&recording);

	status = error_report(error);
	if (exec_status)
		status = exec_status;
	else if (!status &&
		 !(recording.timed_out && workload->status == WORKLOAD_SIGNALLED + SIGTERM))
		status = workload->status;
	if (workload->pid && !workload_has_ended(workload))
		notice("%s is still running, as pid %d.", workload->name, workload->pid);
	return status;
}
