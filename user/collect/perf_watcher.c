// SPDX-License-Identifier: MIT
#include "collect/perf_watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "collect/perf_error.h"
#include "util/limits.h"

/* With more, the collector is stuck. The rings are then left to fill, which is a known loss. */
#define WAITING_MAX (1U << 17)
/* In a storm of records, so many wakings in a window are followed by a pause before each. */
#define WINDOW_NS (100 * NS_PER_MS)
#define WINDOW_WAKINGS 100
#define PAUSE_NS NS_PER_MS
#define SLICE_NS (100 * NS_PER_US)
#define NICE_MIN (-20)
/* For the trace, the libraries, and what each thread has open for a moment. */
#define DESCRIPTORS_SPARE_MIN 20
#define DESCRIPTORS_SPARE_MAX 256
#define DESCRIPTORS_SHARED_MIN 4

/* The first version of struct sched_attr, which only the newest C libraries have. */
struct schedule {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t runtime_ns, deadline_ns, period_ns;
};

static void event_keep(struct source_sink *sink, const struct task_event *event)
{
	struct perf_watcher *watcher = container_of(sink, struct perf_watcher, sink);
	char *path = event->mapping.path ? xstrdup(event->mapping.path) : NULL;

	vec_push(&watcher->waiting, (struct perf_waiting_event){ *event, path });
}

static void rings_drain(struct perf_watcher *watcher)
{
	vec_for_each(tasks, &watcher->session->task_rings)
		perf_tasks_drain(tasks, &watcher->tracked, &watcher->sink);
}

/* A short slice gets the CPU sooner, from Linux 6.12 on. Only privilege gives a greater share. */
static void thread_hasten(void)
{
	struct schedule schedule = { 0 };

	if (syscall(SYS_sched_getattr, 0, &schedule, sizeof(schedule), 0) ||
	    schedule.policy != SCHED_OTHER)
		return;
	schedule.runtime_ns = SLICE_NS;
	syscall(SYS_sched_setattr, 0, &schedule, 0);
	schedule.nice = NICE_MIN;
	syscall(SYS_sched_setattr, 0, &schedule, 0);
}

static void *watcher_run(void *context)
{
	struct perf_watcher *watcher = context;
	uint64_t window_ns = 0;
	unsigned int wakings = 0;

	thread_hasten();
	for (;;) {
		struct epoll_event ready[64];
		int count =
			epoll_wait(watcher->session->task_poll_fd, ready, ARRAY_SIZE(ready), -1);
		uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

		if (count < 0 && errno != EINTR)
			return NULL;
		for (int i = 0; i < count; i++)
			if (ready[i].data.ptr == watcher)
				return NULL;
		pthread_mutex_lock(&watcher->lock);
		if (watcher->waiting.count < WAITING_MAX)
			rings_drain(watcher);
		pthread_mutex_unlock(&watcher->lock);
		if (now_ns - window_ns > WINDOW_NS) {
			window_ns = now_ns;
			wakings = 0;
		}
		if (++wakings > WINDOW_WAKINGS)
			nanosleep(&(struct timespec){ .tv_nsec = PAUSE_NS }, NULL);
	}
}

/*
 * Shares out the descriptors that the counters have left. The table grows now: once there are two
 * threads, that takes a grace period, in which a short process would end unseen.
 */
static struct error *descriptors_plan(struct perf_watcher *watcher)
{
	size_t used = (size_t)watcher->stop_fd + 1, left;
	size_t needed = used + DESCRIPTORS_SPARE_MIN + DESCRIPTORS_SHARED_MIN;
	struct rlimit limit = { 0 };
	CLEANUP_CLOSE int last = -1;

	getrlimit(RLIMIT_NOFILE, &limit);
	if (limit.rlim_cur < needed)
		return perf_descriptors_remedy(error_system(
			EMFILE, "recording through perf_event_open needs %zu descriptors here",
			needed));
	left = limit.rlim_cur - used;
	left -= MIN(MAX(left / 2, DESCRIPTORS_SPARE_MIN), DESCRIPTORS_SPARE_MAX);
	watcher->tracked.files.descriptor_limit = MIN(left / 2, PERF_FILES_MAX);
	watcher->tracked.jit.descriptor_limit = left / 4;
	last = fcntl(watcher->stop_fd, F_DUPFD_CLOEXEC,
		     (int)MIN(used + DESCRIPTORS_SPARE_MAX + PERF_FILES_MAX, limit.rlim_cur - 1));
	return NULL;
}

/* Without a thread, each task record wakes the collector, which reads it in line. */
static struct error *thread_forgo(struct perf_session *session, int failure)
{
	struct epoll_event readable = { .events = EPOLLIN };

	perf_plan_note(
		&session->plan,
		"Short processes may lack names, since no thread watches for them: pthread_create: %s; %s.",
		strerror(failure), limit_on_tasks().text);
	if (epoll_ctl(session->poll_fd, EPOLL_CTL_ADD, session->task_poll_fd, &readable))
		return error_system(errno, "epoll_ctl for new tasks");
	return NULL;
}

struct error *perf_watcher_start(struct perf_watcher *watcher, struct perf_session *session)
{
	struct epoll_event stop = { .events = EPOLLIN, .data.ptr = watcher };
	sigset_t all, before;
	struct error *error;
	int failure;

	watcher->session = session;
	watcher->sink.task = event_keep;
	perf_cgroups_init(&watcher->tracked.places.cgroups);
	watcher->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (watcher->stop_fd < 0)
		return error_system(errno, "eventfd");
	if (epoll_ctl(session->task_poll_fd, EPOLL_CTL_ADD, watcher->stop_fd, &stop))
		return error_system(errno, "epoll_ctl for new tasks");
	error = descriptors_plan(watcher);
	if (error)
		return error;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	failure = pthread_create(&watcher->thread, NULL, watcher_run, watcher);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	watcher->is_running = !failure;
	return failure ? thread_forgo(session, failure) : NULL;
}

void perf_watcher_stop(struct perf_watcher *watcher)
{
	if (!watcher->is_running)
		return;
	eventfd_write(watcher->stop_fd, 1);
	pthread_join(watcher->thread, NULL);
	watcher->is_running = false;
}

void perf_watcher_hand_over(struct perf_watcher *watcher, struct source_sink *sink)
{
	struct perf_waiting_events events;

	pthread_mutex_lock(&watcher->lock);
	rings_drain(watcher);
	events = watcher->waiting;
	watcher->waiting = (struct perf_waiting_events){ 0 };
	pthread_mutex_unlock(&watcher->lock);
	vec_for_each(waiting, &events) {
		waiting->event.mapping.path = waiting->path;
		sink->task(sink, &waiting->event);
		free(waiting->path);
	}
	vec_free(&events);
}

void perf_watcher_free(struct perf_watcher *watcher)
{
	if (!watcher->session)
		return;
	perf_watcher_stop(watcher);
	close_pointer(&watcher->stop_fd);
	vec_for_each(waiting, &watcher->waiting)
		free(waiting->path);
	vec_free(&watcher->waiting);
	perf_files_free(&watcher->tracked.files);
	perf_places_free(&watcher->tracked.places);
	perf_jit_free(&watcher->tracked.jit);
	perf_bpf_free(&watcher->tracked.bpf);
}
