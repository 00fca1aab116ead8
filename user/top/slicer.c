// SPDX-License-Identifier: MIT
#include "top/slicer.h"

#include <errno.h>
#include <sys/mman.h>

#include "collect/session.h"
#include "collect/tasks.h"

#define SLICE_NAME "the samples in memory"
/* The round that is under way, a file's earlier job, and then its functions. */
#define NAMING_ROUNDS 3
/* Asking after a process counts as a sample of it, which keeps a dead one for another grace. */
#define PRUNE_INTERVAL_NS (3 * TASKS_GRACE_NS)

static void on_name(struct trace_watcher *watcher, const struct trace_name *name)
{
	if (name->kind != TRACE_NAME_LOCATION)
		lexicon_add(&container_of(watcher, struct slicer, watcher)->lexicon, name);
}

static void on_samples(struct trace_watcher *watcher, const struct trace_sample *samples,
		       size_t count)
{
	struct slicer *slicer = container_of(watcher, struct slicer, watcher);

	for (size_t i = 0; i < count; i++) {
		const struct trace_thread *thread = samples[i].thread;

		if (!i || samples[i].mapping != samples[i - 1].mapping)
			u64map_insert(&slicer->open.topics, samples[i].mapping->module);
		if (i && thread == samples[i - 1].thread)
			continue;
		lexicon_set_pid(&slicer->lexicon, TOPIC_PROCESS | thread->process, thread->pid);
		u64map_insert(&slicer->open.topics, TOPIC_PROCESS | thread->process);
	}
}

static bool on_later_stack(struct trace_watcher *watcher, uint64_t ticket,
			   const struct trace_stack *stack)
{
	(void)watcher;
	(void)ticket;
	(void)stack;
	return false;
}

static struct error *slice_create(struct slice *slice)
{
	*slice = (struct slice){ .fd = memfd_create("sep-top", MFD_CLOEXEC) };
	if (slice->fd < 0)
		return error_system(errno, "cannot keep samples in memory");
	u64map_insert(&slice->topics, TOPIC_GENERAL);
	return NULL;
}

static void slice_free(struct slice *slice)
{
	close_pointer(&slice->fd);
	u64map_free(&slice->topics);
	slice->fd = -1;
}

struct error *slicer_open(struct slicer *slicer, const struct recording_plan *plan,
			  const struct backend *backend)
{
	struct error *error;

	*slicer = (struct slicer){
		.watcher = { .name = on_name,
			     .samples = on_samples,
			     .later_stack = on_later_stack },
		.plan = plan,
		.backend = backend,
		.closed.fd = -1,
	};
	error = slice_create(&slicer->open);
	if (error)
		return error;
	slicer->writer = trace_writer_create(slicer->open.fd, SLICE_NAME);
	trace_writer_watch(slicer->writer, &slicer->watcher);
	backend_write_notes(backend, slicer->writer);
	return NULL;
}

void slicer_close(struct slicer *slicer)
{
	if (!slicer->plan)
		return;
	trace_writer_destroy(slicer->closed_writer);
	trace_writer_destroy(slicer->writer);
	slice_free(&slicer->closed);
	slice_free(&slicer->open);
	ledger_free(&slicer->start);
	lexicon_free(&slicer->lexicon);
}

void slicer_start(struct slicer *slicer, struct collector *collector, uint64_t start_ns)
{
	slicer->collector = collector;
	slicer->start.time_ns = start_ns;
	session_write(slicer->plan, slicer->backend, start_ns, slicer->writer);
}

struct error *slicer_cut(struct slicer *slicer)
{
	struct slice next;
	struct error *error = slice_create(&next);
	struct ledger now;

	if (error)
		return error;
	collector_take_stock(slicer->collector, &now);
	ledger_write(&slicer->start, &now, slicer->writer);
	slicer->closed_writer = trace_writer_split(slicer->writer, next.fd, SLICE_NAME);
	slicer->closed_round = collector_naming_round(slicer->collector);
	slicer->closed = slicer->open;
	slicer->open = next;
	ledger_free(&slicer->start);
	slicer->start = now;
	collector_rebase(slicer->collector, &now);
	session_write(slicer->plan, slicer->backend, now.time_ns, slicer->writer);
	return NULL;
}

bool slicer_has_names(struct slicer *slicer)
{
	return collector_naming_round(slicer->collector) >= slicer->closed_round + NAMING_ROUNDS;
}

static bool process_lives(void *collector, uint64_t process, uint32_t pid)
{
	return collector_has_process(collector, process, pid);
}

static void names_prune(struct slicer *slicer)
{
	CLEANUP(u64map_free) struct u64map used = { 0 };

	if (clock_ns(CLOCK_MONOTONIC) < slicer->next_prune_ns)
		return;
	slicer->next_prune_ns = clock_ns(CLOCK_MONOTONIC) + PRUNE_INTERVAL_NS;
	collector_list_modules(slicer->collector, &used);
	u64map_for_each(entry, &slicer->open.topics)
		u64map_insert(&used, entry->key);
	lexicon_prune(&slicer->lexicon, &used, process_lives, slicer->collector);
}

struct error *slicer_take(struct slicer *slicer, int *fd)
{
	const struct trace_end end = { slicer->start.time_ns, TRACE_UNKNOWN, TRACE_UNKNOWN };
	struct error *error;

	u64map_for_each(entry, &slicer->closed.topics)
		lexicon_write(&slicer->lexicon, entry->key, slicer->closed_writer);
	error = trace_writer_finish(slicer->closed_writer, &end);
	trace_writer_destroy(TAKE(slicer->closed_writer));
	*fd = slicer->closed.fd;
	slicer->closed.fd = -1;
	slice_free(&slicer->closed);
	names_prune(slicer);
	return error;
}
