// SPDX-License-Identifier: MIT
#include "jit/jit.h"

#include <ctype.h>
#include <string.h>

#include "jit/itt.h"

/* Steps may come much more often than files are worth looking at. */
#define CHECK_INTERVAL_NS (20 * NS_PER_MS)

/* A fork, an exit, or a mapping that is anonymous or a jitdump. */
struct event_note {
	enum task_event_kind kind;
	uint32_t pid, tid;
	uint32_t other_pid; /* the parent, or the one in the jitdump's name */
	uint64_t time_ns, sequence;
	uint64_t file_id;
};

struct jit {
	struct jit_context context;
	struct jit_processes processes;
	struct itt *itt;
	VEC(struct event_note) queue;
	uint64_t sequence, watermark_ns, next_check_ns;
};

/* The PID of a path that ends in jit-PID.dump, or 0. A deleted file's has a suffix. */
static uint32_t dump_pid_of(const char *path)
{
	const char *name = path ? strrchr(path, '/') : NULL;
	unsigned long pid;
	char *end;

	if (!name || strncmp(name, "/jit-", 5) != 0 || !isdigit((unsigned char)name[5]))
		return 0;
	pid = strtoul(name + 5, &end, 10);
	return pid <= UINT32_MAX && !strncmp(end, ".dump", 5) ? (uint32_t)pid : 0;
}

void jit_queue(struct jit *jit, const struct task_event *event)
{
	struct event_note note = { event->kind,	   event->pid,	  event->tid, event->parent_pid,
				   event->time_ns, jit->sequence, 0 };

	if (event->kind == TASK_MAPPING && event->mapping.kind == MAPPING_FILE) {
		if (jit->itt)
			itt_see_mapping(jit->itt, event->pid, event->mapping.path);
		note.other_pid = dump_pid_of(event->mapping.path);
		note.file_id = event->mapping.file_id;
		if (!note.other_pid && note.file_id &&
		    !(event->mapping.path && strstr(event->mapping.path, "memfd:")))
			return;
		if (!note.other_pid)
			note.file_id = 0;
	} else if (event->kind == TASK_MAPPING) {
		if (event->mapping.kind != MAPPING_ANONYMOUS)
			return;
	} else if (event->kind != TASK_EXIT &&
		   (event->kind != TASK_FORK || event->pid != event->tid)) {
		return;
	}
	jit->sequence++;
	vec_push(&jit->queue, note);
}

static void mapping_apply(struct jit *jit, const struct event_note *note)
{
	struct jit_process *process = jit_process_at(&jit->processes, note->pid, note->time_ns);
	struct task_view view;

	if (!note->file_id || process->dump || process->ended_ns)
		return;
	/* A forked child has its parent's file mapped too. */
	tasks_find(jit->context.tasks, note->pid, note->pid, note->time_ns, &view);
	if (note->other_pid == note->pid || note->other_pid == view.inner_pid || !view.inner_pid)
		process->dump =
			jit_file_open(&jit->context, &process->code, note->pid, note->file_id);
}

static int note_compare(const void *left, const void *right)
{
	const struct event_note *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->sequence, b->sequence);
}

void jit_advance(struct jit *jit, uint64_t watermark_ns)
{
	size_t waiting = 0;

	jit->watermark_ns = MIN(watermark_ns, clock_ns(CLOCK_MONOTONIC));
	vec_sort(&jit->queue, note_compare);
	vec_for_each(note, &jit->queue) {
		if (note->time_ns >= watermark_ns)
			jit->queue.items[waiting++] = *note;
		else if (note->kind == TASK_FORK)
			jit_process_fork(&jit->processes, note->other_pid, note->pid,
					 note->time_ns);
		else if (note->kind == TASK_EXIT)
			jit_process_exit(&jit->processes, note->pid, note->tid, note->time_ns);
		else if (note->pid)
			mapping_apply(jit, note);
	}
	jit->queue.count = waiting;
	if (jit->itt)
		itt_advance(jit->itt, jit->watermark_ns);
}

void jit_want(struct jit *jit, uint64_t process_id, uint32_t pid, uint64_t address,
	      uint64_t time_ns)
{
	struct jit_process *process;

	if (!jit || !pid)
		return;
	process = jit_process_get(&jit->processes, process_id, pid);
	process->active_ns = MAX(process->active_ns, time_ns);
	jit_code_sample(&process->code, address);
	for (; process && !process->wanted; process = process->parent) {
		process->wanted = true;
		jit->next_check_ns = 0;
	}
}

bool jit_has_pauses(const struct jit *jit)
{
	return jit->itt && itt_pauses(jit->itt)->recent.count;
}

size_t jit_split_paused(const struct jit *jit, const struct source_sample *samples, size_t count,
			bool *paused)
{
	*paused = false;
	return jit->itt ? itt_pauses_split(itt_pauses(jit->itt), samples, count, paused) : count;
}

void jit_store_pauses(struct jit *jit)
{
	if (jit->itt)
		itt_store_pauses(jit->itt, jit->watermark_ns);
}

bool jit_run(struct jit *jit, uint64_t deadline_ns)
{
	if (jit->watermark_ns < jit->next_check_ns)
		return false;
	if (jit_processes_run(&jit->processes, jit->watermark_ns, deadline_ns, false))
		return true;
	jit->next_check_ns = jit->watermark_ns + CHECK_INTERVAL_NS;
	return false;
}

void jit_finish(struct jit *jit)
{
	if (jit->itt)
		itt_finish(jit->itt, jit->watermark_ns);
	jit_processes_run(&jit->processes, jit->watermark_ns, UINT64_MAX, true);
}

struct error *jit_listen(struct jit *jit, const struct itt_offer *offer)
{
	return offer->made ? itt_create(&jit->processes, offer, &jit->itt) : NULL;
}

struct jit *jit_create(struct source *source, struct tasks *tasks, struct trace_writer *writer)
{
	struct jit *jit = xcalloc(1, sizeof(*jit));

	jit->context = (struct jit_context){ .source = source, .writer = writer, .tasks = tasks };
	jit->processes.context = &jit->context;
	return jit;
}

void jit_destroy(struct jit *jit)
{
	if (!jit)
		return;
	itt_destroy(jit->itt);
	jit_processes_free(&jit->processes);
	vec_free(&jit->queue);
	free(jit->context.buffer);
	free(jit);
}
