// SPDX-License-Identifier: MIT
/* perf_event_open as a source of samples. */
#include "collect/perf_drain.h"
#include "collect/perf_kernel.h"
#include "collect/perf_proc.h"

struct perf_source {
	struct source source;
	struct perf_session session;
	struct perf_files files;
	struct perf_kernel kernel;
	bool samples_kernel;
	VEC(uint32_t) unlisted_targets;
};

static struct perf_source *perf_of(struct source *source)
{
	return container_of(source, struct perf_source, source);
}

/* Only the first listing can keep to the targets: a loss may hide which children they made. */
static struct error *perf_list_tasks(struct source *source, uint32_t only_pid,
				     struct source_sink *sink)
{
	struct perf_source *perf = perf_of(source);

	if (perf->samples_kernel)
		perf_kernel_watch(&perf->kernel, sink);
	if (only_pid || !perf->unlisted_targets.count) {
		perf_proc_list(only_pid, &perf->files, sink);
		return NULL;
	}
	vec_for_each(pid, &perf->unlisted_targets)
		perf_proc_list(*pid, &perf->files, sink);
	vec_free(&perf->unlisted_targets);
	return NULL;
}

static struct error *perf_start(struct source *source)
{
	return perf_session_start(&perf_of(source)->session);
}

static struct error *perf_read_tasks(struct source *source, struct source_sink *sink)
{
	struct perf_source *perf = perf_of(source);

	vec_for_each(tasks, &perf->session.task_rings)
		perf_drain_tasks(tasks, &perf->files, sink);
	if (perf->samples_kernel)
		perf_kernel_watch(&perf->kernel, sink);
	return NULL;
}

static struct error *perf_read_samples(struct source *source, uint64_t until_ns,
				       struct source_sink *sink)
{
	struct perf_session *session = &perf_of(source)->session;

	vec_for_each(samples, &session->sample_rings)
		perf_drain_samples(session, samples, until_ns, sink);
	return NULL;
}

static void perf_stop(struct source *source)
{
	perf_session_stop(&perf_of(source)->session);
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
	return perf_files_read(&perf_of(source)->files, file_id, buffer, size, offset);
}

static bool perf_release_file(struct source *source, uint64_t file_id, uint64_t seen_until_ns)
{
	return perf_files_release(&perf_of(source)->files, file_id, seen_until_ns);
}

static int perf_name_kernel_code(struct source *source, uint64_t address, struct kernel_code *code)
{
	return perf_kernel_code(&perf_of(source)->kernel, address, code);
}

static void perf_destroy(struct source *source)
{
	struct perf_source *perf = perf_of(source);

	perf_session_close(&perf->session);
	perf_files_free(&perf->files);
	perf_kernel_free(&perf->kernel);
	vec_free(&perf->unlisted_targets);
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
	.destroy = perf_destroy,
};

struct error *perf_source_create(const struct source_config *config, struct source **source)
{
	struct perf_source *perf = xcalloc(1, sizeof(*perf));
	const struct perf_session *session = &perf->session;
	struct error *error = perf_session_open(&perf->session, config);

	if (error) {
		perf_destroy(&perf->source);
		return error;
	}
	for (size_t i = 0; i < config->pid_count; i++)
		vec_push(&perf->unlisted_targets, (uint32_t)config->pids[i]);
	for (size_t i = 0; i < session->plan.event_count; i++)
		perf->samples_kernel |= !session->plan.events[i].exclude_kernel;
	perf->source = (struct source){
		.ops = &perf_ops,
		.poll_fd = session->poll_fd,
		.cpu_count = session->sample_rings.count,
		.event_count = session->plan.event_count,
		.ring_size = session->sample_rings.items[0].ring.size,
		.may_multiplex = !session->plan.is_timer,
		.is_timer = session->plan.is_timer,
		.user_only = session->plan.user_only,
		.note = session->plan.note,
	};
	*source = &perf->source;
	return NULL;
}
