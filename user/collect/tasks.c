// SPDX-License-Identifier: MIT
#include "collect/tasks.h"

#include <string.h>

#include "collect/places.h"
#include "util/u64map.h"

#define NEVER UINT64_MAX
#define DOUBT_PAUSE_FIRST_NS (250 * NS_PER_MS)
#define DOUBT_PAUSE_LAST_NS (60 * NS_PER_S)

/*
 * One stretch in the life of a thread id or a process id. A thread gets a new one with each name,
 * a process with each exec and each listing. The tables hold the newest of each id.
 */
struct version {
	struct version *older;
	uint64_t from_ns;
	uint64_t gap_ns; /* from then on an event that ended it may have been lost */
	uint64_t dead_ns;
	uint64_t sampled_ns; /* a task may free its memory for seconds after its exit is reported */
	uint32_t pid;
	char name[16]; /* a process goes by the name of its first thread */
	struct task_place place; /* only in a thread */

	/* Only in a process */
	bool mapped; /* space has all of its mappings */
	uint32_t thread_count;
	uint64_t id;
	uint64_t exec_ns; /* older threads are dead, with or without an event */
	uint64_t doubt_after_ns, doubt_pause_ns;
	struct space space, memory;
};

struct queued_event {
	struct task_event event; /* without its paths */
	uint64_t sequence;
	struct image *image;
	const struct cgroup *cgroup;
};

struct tasks {
	struct images *images;
	const char *idle_name;
	struct u64map threads, processes;
	struct places places;
	VEC(struct queued_event) queue;
	VEC(uint32_t) doubted;
	uint64_t sequence, last_id;
	uint64_t gap_end_ns; /* of the latest loss */
	uint64_t listed_start_ns, listed_end_ns;
	bool keeps_memory;
};

/* Versions */

static struct version *version_add(struct tasks *tasks, struct u64map *table, uint32_t key,
				   uint32_t pid, uint64_t time_ns)
{
	struct u64map_entry *entry = u64map_insert(table, key);
	struct version *version = xcalloc(1, sizeof(*version));

	version->older = entry->pointer;
	version->from_ns = version->older ? MAX(time_ns, version->older->from_ns) : time_ns;
	version->gap_ns = tasks->gap_end_ns && time_ns <= tasks->gap_end_ns ? 0 : NEVER;
	version->dead_ns = NEVER;
	version->pid = pid;
	entry->pointer = version;
	return version;
}

static void versions_free(struct version *version)
{
	while (version) {
		struct version *older = version->older;

		space_free(&version->space);
		space_free(&version->memory);
		free(version);
		version = older;
	}
}

static struct version *version_alive(const struct u64map *table, uint32_t key)
{
	struct version *version = u64map_pointer(table, key);

	return version && version->dead_ns == NEVER ? version : NULL;
}

/* Narrows the view's lifetime to the side of edge_ns on which time_ns lies. True if before it. */
static bool view_split(struct task_view *view, uint64_t time_ns, uint64_t edge_ns)
{
	if (time_ns < edge_ns)
		view->until_ns = MIN(view->until_ns, edge_ns);
	else
		view->from_ns = MAX(view->from_ns, edge_ns);
	return time_ns < edge_ns;
}

/* Of a version and those before it. */
static struct version *version_at(struct version *version, uint64_t time_ns, struct task_view *view)
{
	while (version && view_split(view, time_ns, version->from_ns))
		version = version->older;
	return version;
}

/* Events */

/* A process that nothing is known of but its pid. */
static struct version *process_add(struct tasks *tasks, uint32_t pid, uint64_t time_ns)
{
	struct version *process = version_add(tasks, &tasks->processes, pid, pid, time_ns);

	process->id = ++tasks->last_id;
	process->doubt_pause_ns = DOUBT_PAUSE_FIRST_NS;
	return process;
}

static struct version *process_need(struct tasks *tasks, uint32_t pid, uint64_t time_ns)
{
	struct version *process = version_alive(&tasks->processes, pid);

	return process ? process : process_add(tasks, pid, time_ns);
}

/* Starts a version with no mappings. With same, it is the process that had the pid before. */
static struct version *process_renew(struct tasks *tasks, const struct task_event *event, bool same)
{
	struct version *process = process_add(tasks, event->pid, event->time_ns);
	const struct version *older = process->older;

	process->mapped = true;
	if (older && older->dead_ns == NEVER) {
		process->id = same ? older->id : process->id;
		process->thread_count = older->thread_count;
		process->exec_ns = older->exec_ns;
		process->doubt_after_ns = older->doubt_after_ns;
		process->doubt_pause_ns = older->doubt_pause_ns;
	}
	return process;
}

/* The thread of this process that has the id, unless an event that changed it may be lost. */
static const struct version *thread_trusted(const struct tasks *tasks, uint32_t pid, uint32_t tid,
					    uint64_t time_ns)
{
	const struct version *thread = u64map_pointer(&tasks->threads, tid);

	return thread && thread->pid == pid && time_ns < thread->gap_ns ? thread : NULL;
}

/* Starts a version of a thread, in the place where it was. */
static struct version *thread_name(struct tasks *tasks, const struct task_event *event,
				   uint32_t tid, const char *name)
{
	const struct version *before = version_alive(&tasks->threads, tid);
	bool same = before && thread_trusted(tasks, event->pid, tid, event->time_ns);
	struct version *thread;

	if (!before || before->pid != event->pid)
		process_need(tasks, event->pid, event->time_ns)->thread_count++;
	thread = version_add(tasks, &tasks->threads, tid, event->pid, event->time_ns);
	memcpy(thread->name, name, strnlen(name, sizeof(thread->name) - 1));
	if (same)
		thread->place = before->place;
	return thread;
}

static void apply_fork(struct tasks *tasks, const struct task_event *event)
{
	const struct version *parent = version_alive(&tasks->processes, event->parent_pid);
	const struct version *caller = version_alive(&tasks->threads, event->parent_tid);
	bool inherits = caller && event->time_ns < caller->gap_ns;
	struct version *child = NULL, *thread;

	if (event->pid == event->tid) {
		child = process_add(tasks, event->pid, event->time_ns);
		child->exec_ns = event->time_ns;
		child->mapped = parent && parent->mapped && event->time_ns < parent->gap_ns;
		if (child->mapped)
			space_copy(&child->space, &parent->space);
		if (child->mapped && tasks->keeps_memory)
			space_copy(&child->memory, &parent->memory);
	}
	thread = thread_name(tasks, event, event->tid,
			     inherits && !event->name[0] ? caller->name : event->name);
	thread->place = (struct task_place){
		.cgroup = inherits ? caller->place.cgroup : NULL,
		.inner_pid = inherits && !child ? caller->place.inner_pid : 0,
	};
	if (child)
		child->thread_count = 1;
}

static void apply_exec(struct tasks *tasks, const struct task_event *event)
{
	const struct version *leader =
		thread_trusted(tasks, event->pid, event->pid, event->time_ns);
	struct version *process = process_renew(tasks, event, false);
	/* Whichever thread called it is now the only one, and has the process's id. */
	struct version *thread = thread_name(tasks, event, event->pid, event->name);

	if (leader && process->older && leader->from_ns >= process->older->exec_ns)
		thread->place = leader->place;
	process->thread_count = 1;
	process->exec_ns = event->time_ns;
}

static void apply_process(struct tasks *tasks, const struct task_event *event)
{
	const struct version *leader = u64map_pointer(&tasks->threads, event->pid);

	/* Across a gap the pid may have changed hands, and only the name can tell. */
	process_renew(tasks, event,
		      !leader || leader->gap_ns == NEVER ||
			      !strncmp(leader->name, event->name, sizeof(leader->name)));
	if (event->name[0])
		thread_name(tasks, event, event->pid, event->name);
}

static void apply_exit(struct tasks *tasks, const struct task_event *event)
{
	struct version *process = version_alive(&tasks->processes, event->pid);
	struct version *thread = version_alive(&tasks->threads, event->tid);

	if (thread)
		thread->dead_ns = event->time_ns;
	if (!process)
		return;
	if (thread && process->thread_count)
		process->thread_count--;
	if (event->last || (thread && !process->thread_count))
		process->dead_ns = event->time_ns;
}

static void apply_mapping(struct tasks *tasks, const struct queued_event *queued)
{
	const struct task_event *event = &queued->event;
	struct mapping mapping = {
		.start = event->mapping.start,
		.end = event->mapping.end,
		.file_offset = event->mapping.file_offset,
		.from_ns = event->time_ns,
		.until_ns = NEVER,
		.image = queued->image,
		.use = (uint8_t)event->mapping.use,
		.is_shared = event->mapping.is_shared,
	};
	/* A listing can trail the exit, and must not bring the process back. */
	struct version *process = u64map_pointer(&tasks->processes, event->pid);
	bool fits = process && mapping.start < mapping.end;

	if (fits && tasks->keeps_memory) {
		image_get(queued->image);
		space_map(&process->memory, &mapping);
	}
	if (fits && mapping.use == MAPPING_CODE)
		space_map(&process->space, &mapping);
	else
		image_put(queued->image);
}

static void apply_place(struct tasks *tasks, const struct queued_event *queued)
{
	const struct task_event *event = &queued->event;
	const struct version *known = u64map_pointer(&tasks->threads, event->tid);
	const struct version *before =
		thread_trusted(tasks, event->pid, event->tid, event->time_ns);
	struct task_place place = before ? before->place : (struct task_place){ 0 };
	struct version *thread;

	if (!place_update(&place, event, queued->cgroup) && before)
		return;
	if (!known || known->pid != event->pid) {
		thread_name(tasks, event, event->tid, "")->place = place;
		return;
	}
	/* It can trail the exit, and must not bring the thread back. */
	thread = version_add(tasks, &tasks->threads, event->tid, event->pid, event->time_ns);
	thread->dead_ns = known->dead_ns;
	thread->place = place;
	if (before)
		memcpy(thread->name, before->name, sizeof(thread->name));
}

static void table_mark_gap(struct u64map *table, const struct task_event *event)
{
	u64map_for_each(entry, table)
		for (struct version *version = entry->pointer; version; version = version->older)
			if (version->from_ns <= event->end_ns)
				version->gap_ns = MIN(version->gap_ns, event->time_ns);
}

static void apply_loss(struct tasks *tasks, const struct task_event *event)
{
	table_mark_gap(&tasks->threads, event);
	table_mark_gap(&tasks->processes, event);
	tasks->gap_end_ns = MAX(tasks->gap_end_ns, event->end_ns);
}

static void event_apply(struct tasks *tasks, const struct queued_event *queued)
{
	const struct task_event *event = &queued->event;

	switch (event->kind) {
	case TASK_FORK:
		apply_fork(tasks, event);
		break;
	case TASK_EXEC:
		apply_exec(tasks, event);
		break;
	case TASK_NAME:
		thread_name(tasks, event, event->tid, event->name);
		break;
	case TASK_EXIT:
		apply_exit(tasks, event);
		break;
	case TASK_PROCESS:
		apply_process(tasks, event);
		break;
	case TASK_MAPPING:
		apply_mapping(tasks, queued);
		break;
	case TASK_LOST:
		apply_loss(tasks, event);
		break;
	case TASK_PLACE:
		apply_place(tasks, queued);
		break;
	case TASK_KERNEL_MODULE:
		break;
	}
}

void tasks_keep_memory(struct tasks *tasks)
{
	tasks->keeps_memory = true;
}

void tasks_queue(struct tasks *tasks, const struct task_event *event)
{
	struct queued_event queued = { .event = *event, .sequence = tasks->sequence++ };

	if (event->kind == TASK_MAPPING)
		queued.image = images_get(tasks->images, event);
	if (event->kind == TASK_PLACE && event->place.cgroup)
		queued.cgroup = places_cgroup(&tasks->places, event->place.cgroup);
	queued.event.mapping.path = queued.event.place.cgroup = NULL;
	vec_push(&tasks->queue, queued);
}

static int queued_compare(const void *left, const void *right)
{
	const struct queued_event *a = left, *b = right;

	if (a->event.time_ns != b->event.time_ns)
		return COMPARE(a->event.time_ns, b->event.time_ns);
	return COMPARE(a->sequence, b->sequence);
}

void tasks_listed(struct tasks *tasks, uint64_t start_ns, uint64_t end_ns)
{
	tasks->listed_start_ns = start_ns;
	tasks->listed_end_ns = end_ns;
}

static bool version_is_unlisted(const struct tasks *tasks, const struct version *version)
{
	return version->dead_ns == NEVER && version->gap_ns != NEVER &&
	       version->from_ns < tasks->listed_start_ns;
}

/* Ends the tasks whose exit was lost, and counts the threads anew. */
static void tasks_bury_unlisted(struct tasks *tasks)
{
	u64map_for_each(entry, &tasks->processes) {
		struct version *process = entry->pointer;

		if (version_is_unlisted(tasks, process))
			process->dead_ns = tasks->listed_end_ns;
		process->thread_count = 0;
	}
	u64map_for_each(entry, &tasks->threads) {
		struct version *thread = entry->pointer;
		struct version *process = version_alive(&tasks->processes, thread->pid);

		if (version_is_unlisted(tasks, thread))
			thread->dead_ns = tasks->listed_end_ns;
		if (process && thread->dead_ns == NEVER && thread->from_ns >= process->exec_ns)
			process->thread_count++;
	}
}

void tasks_advance(struct tasks *tasks, uint64_t watermark_ns)
{
	size_t waiting = 0;

	vec_sort(&tasks->queue, queued_compare);
	vec_for_each(queued, &tasks->queue) {
		if (queued->event.time_ns < watermark_ns)
			event_apply(tasks, queued);
		else
			tasks->queue.items[waiting++] = *queued;
	}
	tasks->queue.count = waiting;

	if (tasks->listed_end_ns && tasks->listed_end_ns < watermark_ns) {
		tasks_bury_unlisted(tasks);
		tasks->listed_end_ns = 0;
	}
}

/* Pruning */

static bool version_is_gone(const struct version *version, uint64_t before_ns)
{
	return MAX(version->dead_ns, version->sampled_ns) < before_ns;
}

static bool thread_is_over(const struct tasks *tasks, uint32_t tid, const struct version *thread,
			   uint64_t before_ns)
{
	const struct version *process = u64map_pointer(&tasks->processes, thread->pid);

	if (!process)
		return true;
	if (tid == thread->pid)
		return false; /* it names the process, even after its own exit */
	return version_is_gone(thread, before_ns) ||
	       (thread->from_ns < process->exec_ns && process->exec_ns < before_ns);
}

static void versions_prune(struct version *version, uint64_t before_ns)
{
	for (; version; version = version->older) {
		space_prune(&version->space, before_ns);
		space_prune(&version->memory, before_ns);
		if (version->from_ns < before_ns)
			versions_free(TAKE(version->older));
	}
}

static void table_prune(struct tasks *tasks, struct u64map *table, uint64_t before_ns)
{
	VEC(uint32_t) over = { 0 };

	u64map_for_each(entry, table) {
		struct version *version = entry->pointer;
		uint32_t key = (uint32_t)entry->key;

		if (table == &tasks->threads ? thread_is_over(tasks, key, version, before_ns) :
					       version_is_gone(version, before_ns))
			vec_push(&over, key);
		else
			versions_prune(version, before_ns);
	}
	vec_for_each(key, &over) {
		versions_free(u64map_pointer(table, *key));
		u64map_remove(table, *key);
	}
	vec_free(&over);
}

void tasks_prune(struct tasks *tasks, uint64_t watermark_ns)
{
	if (watermark_ns < TASKS_GRACE_NS)
		return;
	table_prune(tasks, &tasks->processes, watermark_ns - TASKS_GRACE_NS);
	table_prune(tasks, &tasks->threads, watermark_ns - TASKS_GRACE_NS);
}

/* Lookups */

static const struct version *thread_at(struct version *newest, uint32_t pid, uint64_t time_ns,
				       struct task_view *view)
{
	static const struct version unknown;
	const struct version *thread = version_at(newest, time_ns, view);

	if (!thread || thread->pid != pid || !view_split(view, time_ns, thread->gap_ns))
		return &unknown;
	return thread;
}

/*
 * A process that was sampled and never reported. It counts as dead, so that it is freed unless a
 * listing finds it.
 */
static struct version *process_stand_in(struct tasks *tasks, uint32_t pid, uint64_t time_ns)
{
	struct u64map_entry *entry = u64map_insert(&tasks->processes, pid);
	struct version *known = TAKE(entry->pointer), *process = process_add(tasks, pid, 0);

	process->dead_ns = time_ns;
	process->gap_ns = tasks->gap_end_ns ? 0 : NEVER;
	if (known) {
		u64map_find(&tasks->processes, pid)->pointer = known;
		while (known->older)
			known = known->older;
		known->older = process;
	}
	return process;
}

/* Returns the newest version, or NULL. */
static struct version *version_note_sample(struct u64map *table, uint32_t key, uint64_t time_ns)
{
	struct version *newest = u64map_pointer(table, key);

	if (newest)
		newest->sampled_ns = MAX(newest->sampled_ns, time_ns);
	return newest;
}

void tasks_find(struct tasks *tasks, uint32_t pid, uint32_t tid, uint64_t time_ns,
		struct task_view *view)
{
	const struct version *process, *thread, *leader;
	struct version *newest;

	*view = (struct task_view){ .until_ns = NEVER, .cgroup = "", .container = "" };
	if (!pid) {
		view->thread_name = view->process_name = tasks->idle_name;
		return;
	}
	newest = version_note_sample(&tasks->threads, tid, time_ns);
	process = version_at(version_note_sample(&tasks->processes, pid, time_ns), time_ns, view);
	if (!process)
		process = process_stand_in(tasks, pid, time_ns);
	view->process_id = process->id;
	view->after_gap = !view_split(view, time_ns, process->gap_ns);
	view->space = process->mapped && !view->after_gap ? &process->space : NULL;
	view->memory = view->space ? &process->memory : NULL;
	thread = thread_at(newest, pid, time_ns, view);
	leader = tid == pid ? thread :
			      thread_at(u64map_pointer(&tasks->threads, pid), pid, time_ns, view);
	view->thread_name = thread->name;
	view->process_name = leader->name;
	view->inner_pid = thread->place.inner_pid ?: leader->place.inner_pid;
	view->inner_tid = tid == pid ? view->inner_pid : thread->place.inner_tid;
	if (thread->place.cgroup) {
		view->cgroup = thread->place.cgroup->path;
		view->container = thread->place.cgroup->container;
	}
}

uint64_t tasks_process_at(const struct tasks *tasks, uint32_t pid, uint64_t time_ns,
			  uint64_t *from_ns)
{
	struct task_view view = { .until_ns = NEVER };
	const struct version *process =
		version_at(u64map_pointer(&tasks->processes, pid), time_ns, &view);

	*from_ns = view.from_ns;
	return process ? process->id : 0;
}

uint32_t tasks_find_inner(const struct tasks *tasks, uint32_t pid, uint32_t inner_tid)
{
	u64map_for_each(entry, &tasks->threads) {
		const struct version *thread = entry->pointer;

		if (thread->pid == pid && thread->place.inner_tid == inner_tid)
			return (uint32_t)entry->key;
	}
	return 0;
}

void tasks_doubt(struct tasks *tasks, uint32_t pid, uint64_t time_ns)
{
	struct version *process = u64map_pointer(&tasks->processes, pid);

	if (!process || time_ns < process->from_ns || time_ns < process->doubt_after_ns)
		return;
	process->doubt_after_ns = time_ns + process->doubt_pause_ns;
	process->doubt_pause_ns = MIN(process->doubt_pause_ns * 2, DOUBT_PAUSE_LAST_NS);
	vec_push(&tasks->doubted, pid);
}

uint32_t tasks_next_doubted(struct tasks *tasks)
{
	return tasks->doubted.count ? tasks->doubted.items[--tasks->doubted.count] : 0;
}

static size_t table_size(const struct u64map *table)
{
	size_t count = 0;

	u64map_for_each(entry, table)
		for (struct version *version = entry->pointer; version; version = version->older)
			count++;
	return count;
}

size_t tasks_size(const struct tasks *tasks)
{
	return table_size(&tasks->threads) + table_size(&tasks->processes);
}

struct tasks *tasks_create(struct images *images, const char *idle_name)
{
	struct tasks *tasks = xcalloc(1, sizeof(*tasks));

	tasks->images = images;
	tasks->idle_name = idle_name;
	return tasks;
}

static void table_free(struct u64map *table)
{
	u64map_for_each(entry, table)
		versions_free(entry->pointer);
	u64map_free(table);
}

void tasks_destroy(struct tasks *tasks)
{
	if (!tasks)
		return;
	vec_for_each(queued, &tasks->queue)
		if (queued->image)
			image_put(queued->image);
	vec_free(&tasks->queue);
	vec_free(&tasks->doubted);
	table_free(&tasks->threads);
	table_free(&tasks->processes);
	places_free(&tasks->places);
	free(tasks);
}
