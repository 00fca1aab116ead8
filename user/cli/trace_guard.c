// SPDX-License-Identifier: MIT
#include "cli/trace_guard.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>

#include "util/error.h"
#include "util/text.h"

#define BASE_KIB (UINT64_C(512) << 10) /* and one for each byte */
#define BASE_SECONDS 30
#define BYTES_PER_SECOND 10000
#define CHECK_INTERVAL_US 20000

static struct {
	const volatile uint64_t *bytes;
	uint64_t earlier_bytes; /* of other traces */
	struct rusage before;
	char *memory_refusal, *time_refusal;
} guard;

/* The work is anywhere in the analysis or the output, so there is nobody to return an error to. */
static _Noreturn void refuse(const char *message)
{
	ssize_t written = write(STDERR_FILENO, message, strlen(message));

	(void)written;
	_exit(STATUS_FAILED);
}

static uint64_t cpu_seconds(const struct rusage *usage)
{
	return (uint64_t)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec);
}

static void on_tick(int number)
{
	uint64_t bytes = guard.earlier_bytes + *guard.bytes;
	struct rusage now;

	(void)number;
	getrusage(RUSAGE_SELF, &now);
	if ((uint64_t)(now.ru_maxrss - guard.before.ru_maxrss) > BASE_KIB + bytes)
		refuse(guard.memory_refusal);
	if (cpu_seconds(&now) - cpu_seconds(&guard.before) >
	    BASE_SECONDS + bytes / BYTES_PER_SECOND)
		refuse(guard.time_refusal);
}

static char *refusal_format(const char *name, const char *limit)
{
	CLEANUP_FREE char *printable = text_printable(name);

	return xasprintf("sep: %s needs more than a trace of its size may: %s.\n"
			 "     Check where the file came from. sep info shows what it holds.\n",
			 printable, limit);
}

void trace_guard_start(const char *name, const uint64_t *bytes)
{
	const struct itimerval timer = { { 0, CHECK_INTERVAL_US }, { 0, CHECK_INTERVAL_US } };
	struct sigaction action = { .sa_handler = on_tick, .sa_flags = SA_RESTART };
	bool goes_on = guard.bytes;

	guard.earlier_bytes = goes_on ? guard.earlier_bytes + *guard.bytes : 0;
	trace_guard_stop();
	guard.bytes = bytes;
	guard.memory_refusal = refusal_format(name, "512 MiB of memory, and 1 KiB for each byte");
	guard.time_refusal =
		refusal_format(name, "30 s of CPU time, and 1 s for each 10,000 bytes");
	if (!goes_on)
		getrusage(RUSAGE_SELF, &guard.before);
	sigaddset(&action.sa_mask, SIGPROF);
	sigaction(SIGPROF, &action, NULL);
	sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
	setitimer(ITIMER_PROF, &timer, NULL);
}

void trace_guard_stop(void)
{
	if (!guard.bytes)
		return;
	setitimer(ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
	guard.bytes = NULL;
	free(guard.memory_refusal);
	free(guard.time_refusal);
}
