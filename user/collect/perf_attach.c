// SPDX-License-Identifier: MIT
#include "collect/perf_attach.h"

#include <errno.h>

#include "collect/perf_proc.h"

#define ATTACH_ATTEMPTS 4

/* A process that has ended, or is hidden, just has no threads. */
static struct error *threads_list(const pid_t *pids, size_t count, struct u64map *threads)
{
	for (size_t i = 0; i < count; i++) {
		int failure = perf_proc_threads((uint32_t)pids[i], threads);

		if (failure == EMFILE || failure == ENFILE || failure == ENOMEM)
			return error_system(failure, "cannot open /proc/%d/task", pids[i]);
	}
	return NULL;
}

/* *missed is set if a thread began meanwhile: it may or may not have inherited the events. */
static struct error *attach_once(const pid_t *pids, size_t count,
				 const struct perf_attacher *attacher, bool *missed)
{
	CLEANUP(u64map_free) struct u64map before = { 0 }, after = { 0 };
	struct error *error = threads_list(pids, count, &before);
	bool attached = false;

	*missed = false;
	if (error)
		return error;
	u64map_for_each(thread, &before) {
		error = attacher->attach(attacher->context, (pid_t)thread->key);
		if (error && error->number != ESRCH)
			return error;
		attached |= !error;
		error_destroy(error);
	}
	if (!attached)
		return error_remedy(error_system(ESRCH, "cannot follow process %d", pids[0]),
				    "It has ended, or /proc does not show it.");
	error = threads_list(pids, count, &after);
	u64map_for_each(thread, &after)
		*missed = *missed || !u64map_find(&before, thread->key);
	return error;
}

/* Attaching to a new thread as well could count it twice, so an attempt that met one is undone. */
struct error *perf_attach(const pid_t *pids, size_t count, const struct perf_attacher *attacher,
			  bool *missed)
{
	struct error *error = attach_once(pids, count, attacher, missed);

	for (int attempt = 1; !error && *missed && attempt < ATTACH_ATTEMPTS; attempt++) {
		attacher->detach_all(attacher->context);
		error = attach_once(pids, count, attacher, missed);
	}
	return error;
}
