// SPDX-License-Identifier: MIT
/* perf_event_open as a source of samples. */
#include <errno.h>

#include "collect/perf_drain.h"
#include "collect/perf_hotplug.h"
#include "collect/perf_kernel.h"
#include "collect/perf_proc.h"
#include "collect/perf_switches.h"
#include "collect/perf_watcher.h"
#include "events/events.h"

/* The collector asks for a JIT's folder at the first sample in its code, if there is one. */
#define JIT_PREPARED_NS NS_PER_S

struct perf_source {
	struct source source;
	struct perf_session session;
	struct perf_watcher watcher;
	struct perf_hotplug hotplug;
	struct perf_kernel kernel;
	bool samples_kernel;
	uint64_t drained_ns; /* when the last drain began */
	struct u64map jit_ways;
	uint64_t last_jit_handle;
	VEC(uint32_t) unlisted_targets;
};

static struct perf_source *perf_of(struct source *source)
{
	return container_of(source, struct perf_source, source);
}

/* Passes a listing on, and has the place of each process in it looked at. */
struct listing_sink {
	struct source_sink sink, *next;
	struct perf_watcher *watcher;
};

static void listed_pass(struct source_sink *sink, const struct task_event *event)
{
	struct listing_sink *listing = container_of(sink, struct listing_sink, sink);

	listing->next->task(listing->next, event);
	if (event->kind != TASK_PROCESS)
		return;
	pthread_mutex_lock(&listing->watcher->lock);
	perf_places_listed(&listing->watcher->tracked.places, event);
	pthread_mutex_unlock(&listing->watcher->lock);
}

/* Only the first listing can keep to the targets: a loss may hide which children they made. */
static struct error *perf_list_tasks(struct source *source, uint32_t only_pid,
				     struct source_sink *sink)
{
	struct perf_source *perf = perf_of(source);
	struct listing_sink listing = { { .task = listed_pass }, sink, &perf->watcher };
	struct perf_tracked *tracked = &perf->watcher.tracked;

	if (only_pid || !perf->unlisted_targets.count) {
		perf_proc_list(only_pid, &tracked->files, &listing.sink);
	} else {
		vec_for_each(pid, &perf->unlisted_targets)
			perf_proc_list(*pid, &tracked->files, &listing.sink);
		vec_free(&perf->unlisted_targets);
	}
	if (perf->samples_kernel)
		perf_kernel_watch(&perf->kernel, sink);
	if (!only_pid && perf->session.plan.follows_bpf && perf->kernel.kallsyms) {
		pthread_mutex_lock(&perf->watcher.lock);
		perf_bpf_list(&tracked->bpf, perf->kernel.kallsyms);
		pthread_mutex_unlock(&perf->watcher.lock);
	}
	return NULL;
}

static struct error *perf_start(struct source *source)
{
	struct perf_source *perf = perf_of(source);

	perf_hotplug_start(&perf->hotplug, &perf->session);
	return perf_session_start(&perf->session);
}

static struct error *perf_read_tasks(struct source *source, struct source_sink *sink)
{
	struct perf_source *perf = perf_of(source);
	struct perf_watcher *watcher = &perf->watcher;

	pthread_mutex_lock(&watcher->lock);
	perf_jit_expire(&watcher->tracked.jit,
			perf->drained_ns - MIN(perf->drained_ns, JIT_PREPARED_NS));
	pthread_mutex_unlock(&watcher->lock);
	perf->drained_ns = clock_ns(CLOCK_MONOTONIC);
	if (perf_hotplug_step(&perf->hotplug, &perf->session, sink)) {
		pthread_mutex_lock(&watcher->lock);
		perf_tracked_forget(&watcher->tracked);
		pthread_mutex_unlock(&watcher->lock);
	}
	perf_watcher_hand_over(watcher, sink);
	perf_places_report(&watcher->tracked.places, &watcher->lock, &perf->session, sink);
	if (perf->samples_kernel)
		perf_kernel_watch(&perf->kernel, sink);
	return NULL;
}

static struct error *perf_read_samples(struct source *source, uint64_t until_ns,
				       struct source_sink *sink)
{
	struct perf_session *session = &perf_of(source)->session;

	vec_for_each(samples, &session->sample_rings)
		perf_drain_samples(session, samples, &perf_of(source)->kernel, until_ns, sink);
	vec_for_each(switches, &session->switch_rings)
		perf_drain_switches(&session->plan.switches, switches, &perf_of(source)->kernel,
				    until_ns, sink);
	return NULL;
}

static void perf_stop(struct source *source)
{
	perf_hotplug_stop(&perf_of(source)->hotplug, &perf_of(source)->session);
	perf_session_stop(&perf_of(source)->session);
	perf_watcher_stop(&perf_of(source)->watcher);
}

static void perf_totals(struct source *source, size_t index, struct source_totals *totals)
{
	*totals = perf_of(source)->session.sample_rings.items[index].totals;
}

static bool perf_event_times(struct source *source, struct source_times *times)
{
	perf_session_times(&perf_of(source)->session, times);
	return true;
}

static ssize_t perf_read_file(struct source *source, uint64_t file_id, void *buffer, size_t size,
			      uint64_t offset)
{
	return perf_files_read(&perf_of(source)->watcher.tracked.files, file_id, buffer, size,
			       offset);
}

static bool perf_release_file(struct source *source, uint64_t file_id, uint64_t seen_until_ns)
{
	return perf_files_release(&perf_of(source)->watcher.tracked.files, file_id, seen_until_ns);
}

static int perf_name_kernel_code(struct source *source, uint64_t address, struct kernel_code *code)
{
	struct perf_source *perf = perf_of(source);
	bool is_bpf;

	pthread_mutex_lock(&perf->watcher.lock);
	is_bpf = perf_bpf_code(&perf->watcher.tracked.bpf, address, code);
	pthread_mutex_unlock(&perf->watcher.lock);
	return is_bpf ? 0 : perf_kernel_code(&perf->kernel, address, code);
}

static int perf_open_jit(struct source *source, uint32_t pid, uint64_t file_id, uint64_t *handle)
{
	struct perf_source *perf = perf_of(source);
	struct perf_tracked *tracked = &perf->watcher.tracked;
	struct perf_jit_way *way = NULL;
	int failure;

	if (perf->jit_ways.count >= tracked->jit.descriptor_limit)
		return -EMFILE;
	pthread_mutex_lock(&perf->watcher.lock);
	failure = file_id ? perf_jit_open_dump(&tracked->files, pid, file_id, &way) :
			    perf_jit_open_map(&tracked->jit, pid, &way);
	pthread_mutex_unlock(&perf->watcher.lock);
	if (failure)
		return failure;
	*handle = ++perf->last_jit_handle;
	u64map_insert(&perf->jit_ways, *handle)->pointer = way;
	return 0;
}

static ssize_t perf_read_jit(struct source *source, uint64_t handle, void *buffer, size_t size,
			     uint64_t offset, struct source_jit_status *status)
{
	const struct perf_jit_way *way = u64map_pointer(&perf_of(source)->jit_ways, handle);

	return way ? perf_jit_read(way, buffer, size, offset, status) : -EBADF;
}

static void perf_close_jit(struct source *source, uint64_t handle)
{
	perf_jit_close(u64map_pointer(&perf_of(source)->jit_ways, handle));
	u64map_remove(&perf_of(source)->jit_ways, handle);
}

static void perf_destroy(struct source *source)
{
	struct perf_source *perf = perf_of(source);

	perf_watcher_free(&perf->watcher);
	perf_session_close(&perf->session);
	u64map_for_each(entry, &perf->jit_ways)
		perf_jit_close(entry->pointer);
	u64map_free(&perf->jit_ways);
	perf_kernel_free(&perf->kernel);
	vec_free(&perf->unlisted_targets);
	vec_free(&perf->hotplug.cpus);
	free(perf);
}

static const struct source_ops perf_ops = {
	.list_tasks = perf_list_tasks,
	.start = perf_start,
	.read_tasks = perf_read_tasks,
	.read_samples = perf_read_samples,
	.stop = perf_stop,
	.totals = perf_totals,
	.event_times = perf_event_times,
	.read_file = perf_read_file,
	.release_file = perf_release_file,
	.kernel_code = perf_name_kernel_code,
	.open_jit = perf_open_jit,
	.read_jit = perf_read_jit,
	.close_jit = perf_close_jit,
	.destroy = perf_destroy,
};

struct error *perf_source_create(const struct source_config *config, struct source **source)
{
	struct perf_source *perf = xcalloc(1, sizeof(*perf));
	const struct perf_session *session = &perf->session;
	bool wants_kernel = config->switches || config->branches & SOURCE_BRANCHES_KERNEL;
	struct error *error;

	for (size_t i = 0; i < config->event_count; i++)
		wants_kernel |= config->events[i].kernel;
	if (wants_kernel)
		perf_kernel_prepare(&perf->kernel);
	error = perf_session_open(&perf->session, config) ?:
			perf_watcher_start(&perf->watcher, &perf->session);
	if (error) {
		perf_destroy(&perf->source);
		return error;
	}
	for (size_t i = 0; i < config->pid_count; i++)
		vec_push(&perf->unlisted_targets, (uint32_t)config->pids[i]);
	for (size_t i = 0; i < session->plan.event_count; i++)
		perf->samples_kernel |=
			config->events[i].kernel && !session->plan.events[i].exclude_kernel;
	perf->samples_kernel |= (config->branches & SOURCE_BRANCHES_KERNEL) != 0;
	perf->watcher.tracked.files.lists_data = session->plan.has_accesses;
	perf->samples_kernel |= session->plan.switches.stacks.size != 0;
	if (!perf->samples_kernel)
		perf_kernel_free(&perf->kernel);
	perf->source = (struct source){
		.ops = &perf_ops,
		.poll_fd = session->poll_fd,
		.cpu_count = session->sample_rings.count,
		.event_count = session->plan.event_count,
		.ring_size = session->sample_rings.items[0].ring.size,
		.may_multiplex = !session->plan.is_timer,
		.is_timer = session->plan.is_timer,
		.user_only = session->plan.user_only,
		.reports_offline = !session->follows_tasks,
		.has_switches = config->switches,
		.has_wake_ups = session->plan.switches.wake_ups.size,
		.switches_outlast_exit = config->switches && !session->follows_tasks,
		.note = session->plan.note,
	};
	*source = &perf->source;
	return NULL;
}
