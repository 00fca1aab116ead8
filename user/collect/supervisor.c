// SPDX-License-Identifier: MIT
#include "collect/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

/* How long a command gets to end after the terminal's Ctrl-C, and then after our SIGTERM. */
#define INTERRUPT_WAIT_NS NS_PER_S
#define TERMINATE_WAIT_NS (5 * NS_PER_S)
/* A kernel without pidfds does not wake us when a target ends. */
#define WAIT_MAX_NS (500 * NS_PER_MS)

void streams_reserve(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close_pointer(&fd);
}

static struct error *signals_catch(struct supervisor *supervisor)
{
	struct sigaction hangup = { 0 };
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGCHLD);
	/* nohup ignores it, and means the measurement to go on. */
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	/* As errors of write(), these get a message. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	supervisor->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return supervisor->signals < 0 ? error_system(errno, "cannot catch signals") : NULL;
}

static void signals_read(struct supervisor *supervisor)
{
	struct signalfd_siginfo info;

	while (read(supervisor->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		supervisor->interrupts++;
		supervisor->workload_was_interrupted |= info.ssi_code == SI_KERNEL;
	}
}

/* The first of fds is the signals'. */
static void signals_poll(struct supervisor *supervisor, struct pollfd *fds, size_t count,
			 uint64_t until_ns)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	uint64_t wait_ns = MIN(until_ns - MIN(now_ns, until_ns), WAIT_MAX_NS);

	ppoll(fds, count, &(struct timespec){ .tv_nsec = (long)wait_ns }, NULL);
	if (fds[0].revents)
		signals_read(supervisor);
}

/* Waits for a signal, and for either of two descriptors that is not -1. */
static void signals_wait(struct supervisor *supervisor, int one, int other, uint64_t until_ns)
{
	struct pollfd fds[] = {
		{ .fd = supervisor->signals, .events = POLLIN },
		{ .fd = one, .events = POLLIN },
		{ .fd = other, .events = POLLIN },
		{ .fd = supervisor->other_fd ?: -1, .events = POLLIN },
	};

	signals_poll(supervisor, fds, ARRAY_SIZE(fds), until_ns);
}

struct error *supervisor_open(struct supervisor *supervisor)
{
	struct error *error = NULL;

	streams_reserve();
	if (supervisor->command)
		error = workload_create(&supervisor->workload, supervisor->command,
					supervisor->keep_stdout);
	return error ?: signals_catch(supervisor);
}

struct error *supervisor_start(struct supervisor *supervisor, uint64_t start_ns)
{
	struct error *error;

	supervisor->start_ns = start_ns;
	signals_read(supervisor);
	if (!supervisor->workload.held)
		return NULL;
	if (supervisor->interrupts)
		return error_create("interrupted before %s started", supervisor->workload.name);
	error = workload_release(&supervisor->workload);
	supervisor->exec_status = supervisor->workload.status;
	return error;
}

bool supervisor_is_over(struct supervisor *supervisor)
{
	if (supervisor->interrupts || workload_has_ended(&supervisor->workload))
		return true;
	if (!supervisor->command && supervisor->targets->pids.count &&
	    targets_have_ended(supervisor->targets))
		return true;
	supervisor->timed_out =
		supervisor->must_stop ||
		(supervisor->duration_ns &&
		 clock_ns(CLOCK_MONOTONIC) - supervisor->start_ns >= supervisor->duration_ns);
	return supervisor->timed_out;
}

void supervisor_wait(struct supervisor *supervisor, int fd, uint64_t until_ns)
{
	if (supervisor->duration_ns)
		until_ns = MIN(until_ns, supervisor->start_ns + supervisor->duration_ns);
	signals_wait(supervisor, fd, targets_fd(supervisor->targets), until_ns);
}

void supervisor_wait_writable(struct supervisor *supervisor, int fd, uint64_t until_ns)
{
	struct pollfd fds[] = {
		{ .fd = supervisor->signals, .events = POLLIN },
		{ .fd = fd, .events = POLLOUT },
	};

	signals_poll(supervisor, fds, ARRAY_SIZE(fds), until_ns);
}

/* True if the workload has ended. One more signal cuts the wait short. */
static bool workload_await(struct supervisor *supervisor, uint64_t wait_ns)
{
	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + wait_ns;
	unsigned int interrupts = supervisor->interrupts;

	while (!workload_has_ended(&supervisor->workload)) {
		if (supervisor->interrupts != interrupts ||
		    clock_ns(CLOCK_MONOTONIC) >= deadline_ns)
			return false;
		signals_wait(supervisor, -1, -1, deadline_ns);
	}
	return true;
}

/* As with perf, a command does not outlive a measurement that ended cleanly. */
void supervisor_end_workload(struct supervisor *supervisor, const char *what)
{
	if (!supervisor->workload.pid || workload_has_ended(&supervisor->workload)) {
		supervisor->timed_out = false;
		return;
	}
	if (supervisor->workload_was_interrupted && workload_await(supervisor, INTERRUPT_WAIT_NS))
		return;
	if (what)
		notice("%s is over: sending SIGTERM to %s.", what, supervisor->workload.name);
	kill(supervisor->workload.pid, SIGTERM);
	workload_await(supervisor, TERMINATE_WAIT_NS);
}

int supervisor_close(struct supervisor *supervisor, struct error *error)
{
	struct workload *workload = &supervisor->workload;
	int status;

	workload_destroy(workload);
	if (supervisor->signals > 0)
		close(supervisor->signals);
	status = error_report(error);
	if (supervisor->exec_status)
		status = supervisor->exec_status;
	else if (!status &&
		 !(supervisor->timed_out && workload->status == WORKLOAD_SIGNALLED + SIGTERM))
		status = workload->status;
	if (workload->pid && !workload_has_ended(workload))
		notice("%s is still running, as pid %d.", workload->name, workload->pid);
	return status;
}
