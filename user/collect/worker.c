// SPDX-License-Identifier: MIT
#include "collect/worker.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

/* The default follows the user's limit, and the demangler and libdw recurse. */
#define STACK_SIZE (16U << 20)

STAILQ_HEAD(jobs, job);

struct worker {
	const char *name;
	pthread_t thread;
	bool started;
	size_t unfinished;
	uint64_t blocked_polls;

	pthread_mutex_t lock; /* for all below */
	pthread_cond_t submitted, ran;
	struct jobs urgent, ordinary, done;
	bool ending;
};

/* The limits behind it are the process's, so one announcement does for all workers. */
static atomic_int start_failure;

static struct job *jobs_take(struct jobs *jobs)
{
	struct job *job = STAILQ_FIRST(jobs);

	if (job)
		STAILQ_REMOVE_HEAD(jobs, link);
	return job;
}

static void *worker_main(void *argument)
{
	struct worker *worker = argument;

	pthread_setname_np(pthread_self(), worker->name);
	pthread_mutex_lock(&worker->lock);
	while (!worker->ending) {
		struct job *job = jobs_take(&worker->urgent) ?: jobs_take(&worker->ordinary);

		if (!job) {
			pthread_cond_wait(&worker->submitted, &worker->lock);
			continue;
		}
		pthread_mutex_unlock(&worker->lock);
		job->run(job);
		pthread_mutex_lock(&worker->lock);
		STAILQ_INSERT_TAIL(&worker->done, job, link);
		pthread_cond_signal(&worker->ran);
	}
	pthread_mutex_unlock(&worker->lock);
	return NULL;
}

/* Signals are the collector's to take, so the thread inherits a full mask. */
static bool worker_start(struct worker *worker)
{
	pthread_attr_t attributes;
	sigset_t all, before;
	int failure;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	failure = pthread_create(&worker->thread, &attributes, worker_main, worker);
	pthread_attr_destroy(&attributes);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (failure && !start_failure)
		start_failure = failure;
	return !failure;
}

int worker_start_failure(void)
{
	return start_failure;
}

void worker_submit(struct worker *worker, struct job *job)
{
	struct jobs *queue = job->urgent ? &worker->urgent : &worker->ordinary;

	worker->unfinished++;
	worker->started = worker->started || worker_start(worker);
	if (!worker->started) {
		job->run(job);
		queue = &worker->done;
	}
	pthread_mutex_lock(&worker->lock);
	STAILQ_INSERT_TAIL(queue, job, link);
	pthread_mutex_unlock(&worker->lock);
	pthread_cond_signal(&worker->submitted);
}

/* A job that has run, or NULL at the deadline. */
static struct job *worker_await(struct worker *worker, uint64_t deadline_ns)
{
	struct timespec deadline = { (time_t)(deadline_ns / NS_PER_S),
				     (long)(deadline_ns % NS_PER_S) };
	bool late = !deadline_ns;
	struct job *job;

	pthread_mutex_lock(&worker->lock);
	while (!(job = jobs_take(&worker->done)) && !late)
		late = pthread_cond_timedwait(&worker->ran, &worker->lock, &deadline);
	pthread_mutex_unlock(&worker->lock);
	return job;
}

bool worker_collect(struct worker *worker, uint64_t deadline_ns)
{
	struct job *job;

	while (worker->unfinished && (job = worker_await(worker, deadline_ns))) {
		worker->unfinished--;
		worker->blocked_polls = 0;
		job->finish(job);
	}
	return worker->unfinished;
}

bool worker_settle(struct worker *worker)
{
	while (worker->unfinished && worker->blocked_polls <= WORKER_BLOCKED_POLLS) {
		uint64_t cpu_ns = worker_cpu_ns(worker);

		worker_collect(worker, clock_ns(CLOCK_MONOTONIC) + WORKER_POLL_NS);
		worker->blocked_polls =
			worker_cpu_ns(worker) == cpu_ns ? worker->blocked_polls + 1 : 0;
	}
	return !worker->unfinished;
}

bool worker_is_busy(const struct worker *worker)
{
	return worker->unfinished;
}

uint64_t worker_cpu_ns(const struct worker *worker)
{
	clockid_t clock;

	if (!worker->started || pthread_getcpuclockid(worker->thread, &clock))
		return 0;
	return clock_ns(clock);
}

struct worker *worker_create(const char *name)
{
	struct worker *worker = xcalloc(1, sizeof(*worker));
	pthread_condattr_t monotonic;

	worker->name = name;
	STAILQ_INIT(&worker->urgent);
	STAILQ_INIT(&worker->ordinary);
	STAILQ_INIT(&worker->done);
	pthread_mutex_init(&worker->lock, NULL);
	pthread_cond_init(&worker->submitted, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&worker->ran, &monotonic);
	pthread_condattr_destroy(&monotonic);
	return worker;
}

void worker_destroy(struct worker *worker)
{
	if (!worker)
		return;
	worker_collect(worker, UINT64_MAX);
	pthread_mutex_lock(&worker->lock);
	worker->ending = true;
	pthread_mutex_unlock(&worker->lock);
	pthread_cond_signal(&worker->submitted);
	if (worker->started)
		pthread_join(worker->thread, NULL);
	pthread_cond_destroy(&worker->ran);
	pthread_cond_destroy(&worker->submitted);
	pthread_mutex_destroy(&worker->lock);
	free(worker);
}
