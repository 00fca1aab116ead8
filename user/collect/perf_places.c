// SPDX-License-Identifier: MIT
#include "collect/perf_places.h"

#include "collect/perf_pids.h"

/* How often a running thread is looked at, where its samples do not tell of every move. */
#define LOOK_INTERVAL_NS (250 * NS_PER_MS)
#define MEMORY_NS (10 * NS_PER_S)
/* For the time between reading two clocks. */
#define CLOCK_SLACK_NS NS_PER_MS

struct thread {
	uint32_t pid, parent_pid;
	struct perf_task_ids ids; /* zeros if unknown */
	struct perf_membership member, before;
	uint64_t moved_ns; /* from before to member */
	uint64_t born_ns; /* 0 if unknown */
	uint64_t start_boot_ns; /* of the task that was looked at */
	uint64_t looked_ns, used_ns;
	uint64_t asked_id; /* the last cgroup of unknown path for which it was looked at */
	bool is_seen; /* the last look found it */
};

/* One thread's samples in the rings. */
struct run {
	uint32_t pid, tid;
	uint64_t first_ns, last_ns;
	uint64_t id;
	bool is_mixed; /* they are not all in one place */
};

struct runs {
	VEC(struct run) all;
	struct u64map by_thread;
	bool has_ids; /* other than the root's */
	struct perf_places *places;
	pthread_mutex_t *lock;
	struct source_sink *sink;
};

static struct thread *thread_get(struct perf_places *places, uint32_t pid, uint32_t tid)
{
	struct u64map_entry *entry = u64map_insert(&places->threads, tid);
	struct thread *thread = entry->pointer ?: xcalloc(1, sizeof(*thread));

	entry->pointer = thread;
	if (thread->pid != pid)
		*thread = (struct thread){ .pid = pid };
	thread->used_ns = clock_ns(CLOCK_MONOTONIC);
	return thread;
}

/* Looks at the task that had this id at alive_ns. If it has moved, that counts from moved_ns. */
static void thread_look(struct perf_places *places, struct thread *thread, uint32_t tid,
			uint64_t alive_ns, uint64_t moved_ns)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	uint64_t alive_boot_ns = alive_ns + clock_ns(CLOCK_BOOTTIME) - now_ns;
	CLEANUP_CLOSE int folder = perf_pid_open(tid);
	CLEANUP_FREE char *text = folder < 0 ? NULL : perf_pid_read(folder, "cgroup");
	struct perf_membership member;
	struct perf_task_state state;

	thread->looked_ns = now_ns;
	thread->is_seen = folder >= 0 && perf_pid_state(folder, &state) &&
			  state.start_boot_ns <= alive_boot_ns + CLOCK_SLACK_NS;
	if (!thread->is_seen)
		return;
	if (!thread->ids.inner_tid || thread->start_boot_ns != state.start_boot_ns)
		perf_pid_ids(folder, &thread->ids);
	thread->start_boot_ns = state.start_boot_ns;
	/* Version 1 shows an exiting task in the root. */
	if (!text || state.is_exiting)
		return;
	member = perf_cgroups_parse(&places->cgroups, text);
	if (member.own != thread->member.own || member.other != thread->member.other) {
		thread->before = thread->member;
		thread->moved_ns = thread->before.own || thread->before.other ? moved_ns : 0;
	}
	thread->member = member;
}

/* Without a cgroup, which the thread's samples will give. */
static void ids_report(const struct thread *thread, const struct task_event *cause,
		       struct source_sink *sink)
{
	if (!thread->ids.inner_pid)
		return;
	sink->task(sink, &(struct task_event){
				 .kind = TASK_PLACE,
				 .time_ns = cause->time_ns,
				 .pid = cause->pid,
				 .tid = cause->tid,
				 .place = { thread->ids.inner_pid, thread->ids.inner_tid, NULL },
			 });
}

void perf_places_fork(struct perf_places *places, const struct task_event *fork,
		      struct source_sink *sink)
{
	struct thread *thread = thread_get(places, fork->pid, fork->tid);
	const struct thread *caller = u64map_pointer(&places->threads, fork->parent_tid);
	bool is_known = thread->is_seen && thread->looked_ns > fork->time_ns;

	/* The rings are not in order: a later record of this id may have come first. */
	if (thread->born_ns > fork->time_ns)
		return;
	if (caller && (caller->pid != fork->parent_pid || caller->born_ns > fork->time_ns))
		caller = NULL;
	if (!is_known) {
		*thread = (struct thread){ .pid = fork->pid, .used_ns = thread->used_ns };
		if (caller)
			thread->member =
				fork->time_ns < caller->moved_ns ? caller->before : caller->member;
	}
	thread->born_ns = fork->time_ns;
	thread->parent_pid = fork->parent_pid;
	if (caller && fork->pid != fork->tid && caller->ids.inner_pid && !caller->ids.is_nested) {
		thread->ids =
			(struct perf_task_ids){ .inner_pid = fork->pid, .inner_tid = fork->tid };
		thread->looked_ns = caller->looked_ns;
	} else if (!is_known) {
		thread_look(places, thread, fork->tid, fork->time_ns, thread->used_ns);
	}
	ids_report(thread, fork, sink);
}

/* A runtime moves a task to its cgroups between the fork and the exec. */
void perf_places_exec(struct perf_places *places, const struct task_event *exec,
		      struct source_sink *sink)
{
	struct thread *thread = thread_get(places, exec->pid, exec->tid);

	thread_look(places, thread, exec->tid, exec->time_ns, exec->time_ns);
	thread->moved_ns = MIN(thread->moved_ns, exec->time_ns);
	/* Else its fork may be waiting in another ring, and the ids be those of an earlier task. */
	if (thread->is_seen)
		ids_report(thread, exec, sink);
}

void perf_places_listed(struct perf_places *places, const struct task_event *process)
{
	thread_look(places, thread_get(places, process->pid, process->pid), process->pid,
		    process->time_ns, process->time_ns);
}

uint32_t perf_places_parent(const struct perf_places *places, uint32_t pid)
{
	const struct thread *thread = u64map_pointer(&places->threads, pid);

	return thread ? thread->parent_pid : 0;
}

/* Samples */

typedef void sample_visitor(struct runs *runs, const struct perf_sample_record *sample,
			    uint64_t id);

static inline void samples_visit(const struct perf_session *session, struct runs *runs,
				 sample_visitor *visit)
{
	bool has_ids = session->plan.events[0].sample_type & PERF_SAMPLE_CGROUP;
	const struct perf_event_header *record;
	struct perf_scratch scratch;

	vec_for_each(samples, &session->sample_rings) {
		struct perf_ring ring = samples->ring;

		perf_ring_begin(&ring);
		for (; (record = perf_ring_peek(&ring, &scratch)); ring.tail += record->size) {
			const struct perf_sample_record *sample = (const void *)record;

			/* A task outside our namespace is 0, and one that has been reaped -1. */
			if (record->type == PERF_RECORD_SAMPLE && (int32_t)sample->pid > 0 &&
			    (int32_t)sample->tid > 0)
				visit(runs, sample, has_ids ? perf_record_word(record, 0) : 0);
		}
	}
}

static uint64_t sample_key(const struct perf_sample_record *sample)
{
	return (uint64_t)sample->pid << 32 | sample->tid;
}

static void run_extend(struct runs *runs, const struct perf_sample_record *sample, uint64_t id)
{
	const struct u64map_entry *entry = u64map_find(&runs->by_thread, sample_key(sample));
	struct run *run = entry ? &runs->all.items[entry->value] : NULL;

	runs->has_ids |= id > PERF_CGROUP_ROOT;
	if (!run) {
		u64map_insert(&runs->by_thread, sample_key(sample))->value = runs->all.count;
		vec_push(&runs->all, (struct run){ sample->pid, sample->tid, sample->time_ns,
						   sample->time_ns, id, false });
		return;
	}
	run->is_mixed |= id != run->id;
	run->first_ns = MIN(run->first_ns, sample->time_ns);
	if (sample->time_ns > run->last_ns) {
		run->last_ns = sample->time_ns;
		run->id = id;
	}
}

static void place_report(struct runs *runs, const struct run *run, uint64_t time_ns, uint64_t id)
{
	static const struct thread unknown;
	struct task_event event = {
		.kind = TASK_PLACE, .time_ns = time_ns, .pid = run->pid, .tid = run->tid
	};
	const struct thread *thread;

	pthread_mutex_lock(runs->lock);
	thread = u64map_pointer(&runs->places->threads, run->tid);
	if (!thread || thread->pid != run->pid || time_ns < thread->born_ns)
		thread = &unknown;
	event.place.inner_pid = thread->ids.inner_pid;
	event.place.inner_tid = thread->ids.inner_tid;
	event.place.cgroup = perf_cgroups_choose(
		&runs->places->cgroups,
		time_ns < thread->moved_ns ? &thread->before : &thread->member, id);
	pthread_mutex_unlock(runs->lock);
	runs->sink->task(runs->sink, &event);
}

static void mixed_report(struct runs *runs, const struct perf_sample_record *sample, uint64_t id)
{
	const struct u64map_entry *entry = u64map_find(&runs->by_thread, sample_key(sample));

	if (entry && runs->all.items[entry->value].is_mixed)
		place_report(runs, &runs->all.items[entry->value], sample->time_ns, id);
}

static void run_refresh(struct perf_places *places, struct run *run)
{
	const struct thread *leader = u64map_pointer(&places->threads, run->pid);
	struct thread *thread = u64map_pointer(&places->threads, run->tid);
	bool is_named = places->cgroups.tells_ids && u64map_find(&places->cgroups.by_id, run->id);

	if (thread && run->last_ns < thread->born_ns)
		return;
	thread = thread_get(places, run->pid, run->tid);
	if (!thread->looked_ns || (!is_named && run->id != thread->asked_id) ||
	    ((!is_named || thread->member.other) &&
	     thread->used_ns - thread->looked_ns > LOOK_INTERVAL_NS))
		thread_look(places, thread, run->tid, run->last_ns, thread->used_ns);
	thread->asked_id = run->id;
	/* A thread that was never seen has the ids that we know it by, if its process has. */
	if (!thread->ids.inner_tid && leader && leader->ids.inner_pid == run->pid &&
	    !leader->ids.is_nested && leader->born_ns <= run->first_ns)
		thread->ids =
			(struct perf_task_ids){ .inner_pid = run->pid, .inner_tid = run->tid };
	run->is_mixed |= run->first_ns < MAX(thread->born_ns, thread->moved_ns);
}

void perf_places_report(struct perf_places *places, pthread_mutex_t *lock,
			const struct perf_session *session, struct source_sink *sink)
{
	struct runs runs = { .places = places, .lock = lock, .sink = sink };
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	bool any_mixed = false;

	samples_visit(session, &runs, run_extend);
	vec_for_each(run, &runs.all) {
		pthread_mutex_lock(lock);
		places->cgroups.tells_ids |= runs.has_ids;
		run_refresh(places, run);
		pthread_mutex_unlock(lock);
		any_mixed |= run->is_mixed;
		if (!run->is_mixed)
			place_report(&runs, run, run->first_ns, run->id);
	}
	if (any_mixed)
		samples_visit(session, &runs, mixed_report);
	vec_free(&runs.all);
	u64map_free(&runs.by_thread);

	if (now_ns - places->forgot_ns < MEMORY_NS)
		return;
	pthread_mutex_lock(lock);
	perf_places_forget(places, places->forgot_ns);
	pthread_mutex_unlock(lock);
	places->forgot_ns = now_ns;
}

void perf_places_forget(struct perf_places *places, uint64_t since_ns)
{
	struct u64map kept = { 0 };

	u64map_for_each(entry, &places->threads) {
		if (((struct thread *)entry->pointer)->used_ns >= since_ns)
			u64map_insert(&kept, entry->key)->pointer = entry->pointer;
		else
			free(entry->pointer);
	}
	u64map_free(&places->threads);
	places->threads = kept;
}

void perf_places_free(struct perf_places *places)
{
	perf_places_forget(places, UINT64_MAX);
	perf_cgroups_free(&places->cgroups);
}
