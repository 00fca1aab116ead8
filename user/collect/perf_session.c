// SPDX-License-Identifier: MIT
#include "collect/perf_session.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "collect/perf_attach.h"
#include "collect/perf_detail_plan.h"
#include "collect/perf_error.h"
#include "collect/perf_times.h"
#include "util/limits.h"
#include "util/text.h"

/* With its task ring, this fits the 516 KiB a CPU that perf_event_mlock_kb gives by default. */
#define SAMPLE_RING_PLAIN (256U << 10)
#define SAMPLE_RING_DEFAULT (512U << 10)
/* With stacks: so many of the largest samples, up to so much for all CPUs together. */
#define STACK_RING_SAMPLES 1024
#define STACK_RING_MAX (32U << 20)
#define STACK_RINGS_MAX (512U << 20)
#define TASK_RING_MIN (16U << 10)
#define TASK_RING_MAX (2U << 20)
/* The reader wakes at a quarter, which its own switches must not be enough to fill. */
#define SWITCH_RING_RECORDS 16

void descriptor_limit_raise(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

/*
 * The owner is an idle event of our own thread. A target's event would hang up when its thread
 * ends, and could not be closed to free the PMU while its ring is still being read.
 */
static struct error *ring_open(struct perf_session *session, struct perf_ring *ring, uint32_t cpu,
			       size_t size, int poll_fd)
{
	struct perf_event_attr attr = perf_plan_dummy();
	struct epoll_event readable = { .events = EPOLLIN };
	int failure;

	attr.watermark = 1;
	attr.wakeup_watermark = poll_fd == session->task_poll_fd ? 1 : (uint32_t)(size / 4);
	ring->fd = perf_plan_open(&session->plan, &attr, 0, cpu, -1);
	if (ring->fd < 0)
		return perf_open_error(-ring->fd, "a ring", &attr, 0, cpu);
	failure = perf_ring_map(ring, size);
	if (failure)
		return perf_ring_error(failure, size);
	if (epoll_ctl(poll_fd, EPOLL_CTL_ADD, ring->fd, &readable))
		return error_system(errno, "epoll_ctl");
	return NULL;
}

static void rings_close(struct perf_session *session)
{
	vec_for_each(samples, &session->sample_rings)
		perf_ring_close(&samples->ring);
	vec_for_each(tasks, &session->task_rings)
		perf_ring_close(&tasks->ring);
	vec_for_each(switches, &session->switch_rings)
		perf_ring_close(&switches->ring);
}

/* An offline CPU adds nothing to the memory that may be locked, and is likely to stay so. */
static size_t ring_size_on(const struct perf_session *session, uint32_t cpu, size_t size,
			   size_t least)
{
	return MAX(cpus_has(&session->plan.offline, cpu) ? size / 4 : size, least);
}

/* As large as a sample ring where it holds stacks. */
static struct error *switch_ring_open(struct perf_session *session,
				      struct perf_switch_ring *switches, size_t size)
{
	const struct perf_switch_plan *plan = &session->plan.switches;
	size_t least = TASK_RING_MIN;

	while (least < SWITCH_RING_RECORDS * plan->record_size_max)
		least *= 2;
	if (!plan->stacks.size || !switches->is_sampled)
		size = MIN(size / 2, TASK_RING_MAX);
	return ring_open(session, &switches->ring, switches->cpu,
			 ring_size_on(session, switches->cpu, size, least), session->poll_fd);
}

static struct error *rings_open_sized(struct perf_session *session, size_t size, size_t least)
{
	size_t task_size = MIN(size / 2, TASK_RING_MAX);
	struct error *error = NULL;

	vec_for_each(samples, &session->sample_rings)
		error = error ?:
				ring_open(session, &samples->ring, samples->totals.cpu,
					  ring_size_on(session, samples->totals.cpu, size, least),
					  session->poll_fd);
	vec_for_each(tasks, &session->task_rings)
		error = error ?:
				ring_open(
					session, &tasks->ring, tasks->cpu,
					ring_size_on(session, tasks->cpu, task_size, TASK_RING_MIN),
					session->task_poll_fd);
	vec_for_each(switches, &session->switch_rings)
		error = error ?: switch_ring_open(session, switches, size);
	if (error)
		rings_close(session);
	return error;
}

static size_t ring_size_default(const struct perf_session *session)
{
	size_t most = MIN(STACK_RING_MAX, STACK_RINGS_MAX / session->sample_rings.count);
	size_t size = SAMPLE_RING_DEFAULT;

	while (size < STACK_RING_SAMPLES * session->plan.sample_size_max && size * 2 <= most)
		size *= 2;
	return size;
}

/* A ring that is smaller than a sample would lose them all. */
static size_t ring_size_min(const struct perf_session *session)
{
	size_t size = (size_t)getpagesize();

	while (size < 2 * session->plan.sample_size_max)
		size *= 2;
	return size;
}

static struct error *rings_open(struct perf_session *session, size_t asked_size)
{
	size_t least = ring_size_min(session), size;
	size_t enough = MAX(SAMPLE_RING_PLAIN, session->plan.sample_size_max * 64);
	struct rlimit space = { .rlim_cur = RLIM_INFINITY };
	int shortage = ENOMEM;
	struct error *error;

	cpus_for_each(cpu, &session->plan.sampled)
		vec_push(&session->sample_rings,
			 (struct perf_sample_ring){ .ring.fd = -1, .totals.cpu = cpu });
	cpus_for_each(cpu, &session->plan.tracked)
		vec_push(&session->task_rings,
			 (struct perf_task_ring){
				 .ring.fd = -1, .cpu = cpu, .has_twins = session->plan.twin.size });
	vec_for_each(tasks, &session->task_rings)
		if (session->plan.switches.moves.size)
			vec_push(&session->switch_rings,
				 (struct perf_switch_ring){
					 .ring.fd = -1,
					 .cpu = tasks->cpu,
					 .is_sampled =
						 cpus_has(&session->plan.sampled, tasks->cpu) });
	size = MAX(asked_size ?: ring_size_default(session), least);
	enough = MIN(asked_size ?: enough, size);
	/* The rest of the collector needs address space too. */
	getrlimit(RLIMIT_AS, &space);
	while (size > least && size * session->sample_rings.count > space.rlim_cur / 4)
		size /= 2;
	while ((error = rings_open_sized(session, size, least)) && size > least &&
	       (error->number == EPERM || error->number == ENOMEM)) {
		shortage = error->number;
		error_destroy(error);
		size /= 2;
	}
	if (error || size >= enough)
		return error;
	if (shortage == ENOMEM)
		perf_plan_note(&session->plan,
			       "The rings hold only %s each, since memory is short%s.",
			       text_bytes(size).text, limit_behind(ENOMEM).text);
	else
		perf_plan_note(
			&session->plan,
			"The rings hold only %s each, since no more memory may be locked: see kernel.perf_event_mlock_kb and 'ulimit -l'.",
			text_bytes(size).text);
	return NULL;
}

static struct error *counter_open(struct perf_session *session, const struct perf_event_attr *attr,
				  const char *what, pid_t tid, uint32_t cpu, int group_fd,
				  const struct perf_ring *ring)
{
	int fd = perf_plan_open(&session->plan, attr, tid, cpu, group_fd);

	if (fd < 0)
		return perf_open_error(-fd, what, attr, tid, cpu);
	vec_push(&session->counters, (struct perf_counter){ .fd = fd, .tid = tid, .cpu = cpu });
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
		return error_system(errno, "PERF_EVENT_IOC_SET_OUTPUT for %s", what);
	return NULL;
}

/* Where the event needs one, opens it into the event's group, which it may come to lead. */
static struct error *companion_open(struct perf_session *session, size_t event, pid_t tid,
				    uint32_t cpu, int *group_fd)
{
	const struct event *asked = &session->plan.asked[event];
	struct perf_event_attr attr;
	int fd;

	if (!perf_companion_find(asked, &session->plan.events[event], cpu, &attr))
		return NULL;
	fd = perf_plan_open(&session->plan, &attr, tid, cpu, *group_fd);
	if (fd < 0)
		return perf_open_error(-fd, asked->name, &attr, tid, cpu);
	vec_push(&session->counters,
		 (struct perf_counter){ .fd = fd, .tid = tid, .cpu = cpu, .is_companion = true });
	if (*group_fd < 0)
		*group_fd = fd;
	return NULL;
}

/* group_fds has what leads each group on this CPU: the first of its events that the CPU counts. */
static struct error *sampler_open(struct perf_session *session, size_t event, pid_t tid,
				  struct perf_sample_ring *samples, int *group_fds)
{
	const struct event *asked = &session->plan.asked[event];
	struct perf_event_attr attr = session->plan.events[event];
	int *group_fd = &group_fds[session->plan.leaders[event]];
	uint32_t cpu = samples->totals.cpu;
	struct error *error;
	struct perf_counter *counter;
	uint64_t id;

	if (!event_covers(asked, core_type_of(cpu)))
		return NULL;
	perf_attr_aim(&attr, asked, cpu);
	error = companion_open(session, event, tid, cpu, group_fd) ?:
			counter_open(session, &attr, asked->name, tid, cpu, *group_fd,
				     &samples->ring);
	if (error)
		return error;
	counter = &session->counters.items[session->counters.count - 1];
	counter->ring = samples;
	counter->event = event;
	if (*group_fd < 0)
		*group_fd = counter->fd;
	if (ioctl(counter->fd, PERF_EVENT_IOC_ID, &id))
		return error_system(errno, "PERF_EVENT_IOC_ID");
	u64map_insert(&session->event_of_id, id)->value = event;
	return NULL;
}

static struct error *trackers_open(struct perf_session *session, pid_t tid,
				   const struct perf_task_ring *tasks)
{
	struct error *error = counter_open(session, &session->plan.tracker, "the mappings", tid,
					   tasks->cpu, -1, &tasks->ring);

	if (error || !session->plan.twin.size)
		return error;
	error = counter_open(session, &session->plan.twin, "the build IDs", tid, tasks->cpu, -1,
			     &tasks->ring);
	if (!error)
		session->counters.items[session->counters.count - 1].is_twin = true;
	return error;
}

static struct error *presence_open(struct perf_session *session, pid_t tid,
				   const struct perf_sample_ring *samples)
{
	struct perf_event_attr attr = perf_plan_dummy();
	struct error *error;

	attr.read_format = session->plan.tracker.read_format;
	attr.inherit = 1;
	attr.enable_on_exec = session->plan.events[0].enable_on_exec;
	error = counter_open(session, &attr, "the time on a CPU", tid, samples->totals.cpu, -1,
			     &samples->ring);
	if (!error)
		session->counters.items[session->counters.count - 1].is_presence = true;
	return error;
}

static struct error *samplers_open(struct perf_session *session, pid_t tid,
				   struct perf_sample_ring *samples)
{
	struct error *error = NULL;
	int group_fds[EVENTS_MAX];

	memset(group_fds, 0xff, sizeof(group_fds));
	for (size_t event = 0; !error && event < session->plan.event_count; event++)
		error = sampler_open(session, event, tid, samples, group_fds);
	if (!error && tid >= 0 && perf_times_need_presences(session))
		error = presence_open(session, tid, samples);
	return error;
}

static struct error *switch_counter_open(struct perf_session *session,
					 const struct perf_event_attr *attr, pid_t tid,
					 const struct perf_switch_ring *switches,
					 enum perf_switch_role role)
{
	struct error *error = counter_open(session, attr, "context switches", tid, switches->cpu,
					   -1, &switches->ring);

	if (!error)
		session->counters.items[session->counters.count - 1].switch_role = role;
	return error;
}

static struct error *switches_open(struct perf_session *session, pid_t tid,
				   const struct perf_switch_ring *switches)
{
	const struct perf_switch_plan *plan = &session->plan.switches;
	struct error *error =
		switch_counter_open(session, &plan->moves, tid, switches, PERF_SWITCH_ENDS);

	if (error || !plan->stacks.size || !switches->is_sampled)
		return error;
	return switch_counter_open(session, &plan->stacks, tid, switches, PERF_SWITCH_BEGINS);
}

static struct error *wake_ups_open(struct perf_session *session, struct perf_switch_ring *switches)
{
	struct error *error = switch_counter_open(session, &session->plan.switches.wake_ups, -1,
						  switches, PERF_SWITCH_ENDS);
	uint64_t id;

	if (error)
		return error;
	if (ioctl(session->counters.items[session->counters.count - 1].fd, PERF_EVENT_IOC_ID, &id))
		return error_system(errno, "PERF_EVENT_IOC_ID");
	vec_push(&switches->wake_up_ids, id);
	return NULL;
}

static struct error *thread_attach(void *context, pid_t tid)
{
	struct perf_session *session = context;
	struct error *error = NULL;

	vec_for_each(tasks, &session->task_rings)
		error = error ?: trackers_open(session, tid, tasks);
	vec_for_each(samples, &session->sample_rings)
		error = error ?: samplers_open(session, tid, samples);
	vec_for_each(switches, &session->switch_rings)
		error = error ?: switches_open(session, tid, switches);
	return error;
}

struct perf_sample_ring *perf_session_samples(const struct perf_session *session, uint32_t cpu)
{
	size_t upto = vec_count_upto(&session->sample_rings, totals.cpu, cpu);
	struct perf_sample_ring *samples = upto ? &session->sample_rings.items[upto - 1] : NULL;

	return samples && samples->totals.cpu == cpu ? samples : NULL;
}

static struct error *cpu_attach_sampling(struct perf_session *session, uint32_t cpu)
{
	const struct perf_task_ring *tasks =
		&session->task_rings.items[vec_count_upto(&session->task_rings, cpu, cpu) - 1];
	struct perf_sample_ring *samples = perf_session_samples(session, cpu);

	if (!session->follows_tasks)
		return trackers_open(session, -1, tasks) ?:
			       samples			 ? samplers_open(session, -1, samples) :
							   NULL;
	if (!session->plan.herald.size)
		return NULL;
	return counter_open(session, &session->plan.herald, "the cgroups", -1, cpu, -1,
			    &tasks->ring);
}

/* Opens the events of one CPU that are for every task. */
static struct error *cpu_attach(struct perf_session *session, uint32_t cpu)
{
	size_t upto = vec_count_upto(&session->switch_rings, cpu, cpu);
	struct error *error = cpu_attach_sampling(session, cpu);

	if (!error && upto && !session->follows_tasks)
		error = switches_open(session, -1, &session->switch_rings.items[upto - 1]);
	if (!error && upto && session->plan.switches.wake_ups.size)
		error = wake_ups_open(session, &session->switch_rings.items[upto - 1]);
	return error;
}

static void counters_close_from(struct perf_session *session, size_t first)
{
	while (session->counters.count > first)
		close_pointer(&session->counters.items[--session->counters.count].fd);
}

static void counters_close(void *context)
{
	counters_close_from(context, 0);
}

static struct error *targets_attach(struct perf_session *session,
				    const struct source_config *config)
{
	struct perf_attacher attacher = { session, thread_attach, counters_close };
	bool missed = false;
	struct error *error = perf_attach(config->pids, config->pid_count, &attacher, &missed);

	if (missed)
		perf_plan_note(
			&session->plan,
			"Threads that began while perf was attaching may not be sampled; -a misses none.");
	return error;
}

/* It may have gone since the plan was made. */
static struct error *cpu_attach_if_online(struct perf_session *session, uint32_t cpu)
{
	size_t first = session->counters.count;
	struct error *error = cpu_attach(session, cpu);

	if (!error || error->number != ENODEV)
		return error;
	counters_close_from(session, first);
	error_destroy(error);
	return NULL;
}

struct error *perf_session_open(struct perf_session *session, const struct source_config *config)
{
	struct error *error;

	descriptor_limit_raise();
	session->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	session->task_poll_fd = session->poll_fd < 0 ? -1 : epoll_create1(EPOLL_CLOEXEC);
	if (session->task_poll_fd < 0)
		return error_system(errno, "epoll_create1");
	error = perf_plan_make(&session->plan, config) ?: rings_open(session, config->ring_size);
	if (error)
		return error;
	session->follows_tasks = config->pid_count;
	if (session->follows_tasks)
		error = targets_attach(session, config);
	vec_for_each(tasks, &session->task_rings)
		if (!error && !cpus_has(&session->plan.offline, tasks->cpu))
			error = cpu_attach_if_online(session, tasks->cpu);
	return error;
}

/* A failure leaves the reading as it was. */
static void counter_read(struct perf_counter *counter)
{
	struct perf_reading reading = { 0 };

	if (read(counter->fd, &reading, sizeof(reading)) > 0)
		counter->reading = reading;
}

static void counters_read(struct perf_session *session)
{
	vec_for_each(counter, &session->counters)
		if (counter->ring || perf_times_is_reference(session, counter))
			counter_read(counter);
}

static struct error *samplers_enable(const struct perf_session *session, size_t first)
{
	for (size_t i = first; i < session->counters.count; i++)
		if ((session->counters.items[i].ring || session->counters.items[i].is_presence) &&
		    !session->plan.events[0].enable_on_exec &&
		    ioctl(session->counters.items[i].fd, PERF_EVENT_IOC_ENABLE, 0))
			return error_system(errno, "PERF_EVENT_IOC_ENABLE");
	return NULL;
}

static struct error *switches_enable(const struct perf_session *session, size_t first)
{
	for (enum perf_switch_role role = PERF_SWITCH_ENDS; role <= PERF_SWITCH_BEGINS; role++) {
		for (size_t i = first; i < session->counters.count; i++) {
			const struct perf_counter *counter = &session->counters.items[i];
			bool awaits_exec =
				counter->tid >= 0 && session->plan.events[0].enable_on_exec;

			if (counter->switch_role == role && !awaits_exec &&
			    ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0))
				return error_system(errno, "PERF_EVENT_IOC_ENABLE");
		}
	}
	return NULL;
}

struct error *perf_session_attach_cpu(struct perf_session *session, uint32_t cpu)
{
	size_t first = session->counters.count;
	struct error *error = cpu_attach(session, cpu) ?: samplers_enable(session, first);

	error = error ?: switches_enable(session, first);
	if (error)
		counters_close_from(session, first);
	return error;
}

/* Its last reading stays. */
static void counter_close(struct perf_counter *counter)
{
	close_pointer(&counter->fd);
	counter->fd = -1;
}

void perf_session_detach_cpu(struct perf_session *session, uint32_t cpu)
{
	vec_for_each(counter, &session->counters) {
		if (counter->tid >= 0 || counter->cpu != cpu || counter->fd < 0)
			continue;
		counter_read(counter);
		counter_close(counter);
	}
}

struct error *perf_session_start(struct perf_session *session)
{
	struct error *error;

	vec_for_each(samples, &session->sample_rings)
		samples->last_ns = clock_ns(CLOCK_MONOTONIC);
	vec_for_each(switches, &session->switch_rings)
		switches->sound_ns = clock_ns(CLOCK_MONOTONIC);
	error = samplers_enable(session, 0) ?: switches_enable(session, 0);
	if (error)
		return error;
	vec_for_each(counter, &session->counters) {
		if (counter->is_presence || !perf_times_is_reference(session, counter))
			continue;
		counter_read(counter);
		counter->early_ns = counter->reading.running_ns;
	}
	return NULL;
}

void perf_session_times(struct perf_session *session, struct source_times *times)
{
	if (!session->stopped)
		counters_read(session);
	perf_times_sum(session, times);
}

void perf_session_stop(struct perf_session *session)
{
	/* Its own time runs on, so a reference is read before the samplers stop. */
	vec_for_each(counter, &session->counters)
		if (perf_times_is_reference(session, counter))
			counter_read(counter);
	vec_for_each(counter, &session->counters)
		if (counter->ring)
			ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
	/* A loss is written into the ring only with the next record, so the last one never is. */
	vec_for_each(counter, &session->counters) {
		if (!counter->ring)
			continue;
		counter_read(counter);
		counter->ring->lost_by_kernel += counter->reading.lost;
	}
	vec_for_each(counter, &session->counters)
		counter_close(counter);
	session->stopped = true;
}

void perf_session_close(struct perf_session *session)
{
	counters_close(session);
	rings_close(session);
	close_pointer(&session->poll_fd);
	close_pointer(&session->task_poll_fd);
	vec_free(&session->counters);
	vec_free(&session->sample_rings);
	vec_free(&session->task_rings);
	vec_for_each(switches, &session->switch_rings)
		vec_free(&switches->wake_up_ids);
	vec_free(&session->switch_rings);
	u64map_free(&session->event_of_id);
	perf_plan_free(&session->plan);
}
