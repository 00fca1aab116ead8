// SPDX-License-Identifier: MIT
#include "jit/itt_tasks.h"

#include "util/text.h"

struct open_task {
	uint32_t depth;
	uint64_t start_ns;
	char *name;
};

struct thread {
	uint32_t tid; /* as the samples have it; 0 if unknown */
	uint64_t last_ns;
	VEC(struct open_task) open;
};

/* Ends the tasks that are at least this deep, the innermost first. */
static void thread_unwind(struct itt_tasks *tasks, struct thread *thread, uint32_t depth,
			  uint64_t end_ns)
{
	struct jit_context *context = tasks->context;

	while (thread->open.count && thread->open.items[thread->open.count - 1].depth >= depth) {
		struct open_task *task = &thread->open.items[--thread->open.count];

		if (!thread->tid)
			jit_note(context, JIT_ITT_UNKNOWN_THREAD,
				 "tasks of process %u were left out, since their thread is unknown",
				 tasks->pid);
		else if (context->task_count++ >= ITT_MAX_TASKS)
			jit_note(context, JIT_ITT_TOO_MANY_TASKS,
				 "the tasks after the first %s were left out",
				 text_count(ITT_MAX_TASKS).text);
		else if (end_ns > task->start_ns)
			trace_write_task(context->writer,
					 &(struct trace_task){ tasks->pid, thread->tid,
							       task->start_ns, end_ns,
							       task->name });
		free(task->name);
	}
}

static void thread_destroy(struct thread *thread)
{
	vec_free(&thread->open);
	free(thread);
}

static struct thread *thread_get(struct itt_tasks *tasks, const struct itt_record *record)
{
	struct u64map_entry *slot = u64map_insert(&tasks->threads, record->tid);
	struct thread *thread = slot->pointer;

	if (!thread)
		slot->pointer = thread = xcalloc(1, sizeof(*thread));
	if (tasks->pid == tasks->inner_pid)
		thread->tid = record->tid;
	else if (record->tid == tasks->inner_pid)
		thread->tid = tasks->pid;
	else if (!thread->tid || record->time_ns - thread->last_ns > TASKS_GRACE_NS)
		thread->tid = tasks_find_inner(tasks->context->tasks, tasks->pid, record->tid);
	return thread;
}

void itt_tasks_take(struct itt_tasks *tasks, const struct itt_record *record, const char *name)
{
	struct thread *thread = thread_get(tasks, record);

	/* What happened in between is unknown, so nothing is said of that time. */
	if (record->flags & ITT_AFTER_LOSS)
		thread_unwind(tasks, thread, 0, thread->last_ns);
	/* Only a new thread with an old one's id begins where a task is still open. */
	thread_unwind(tasks, thread, record->number,
		      record->kind == ITT_TASK_END ? record->time_ns : thread->last_ns);
	thread->last_ns = record->time_ns;
	if (record->kind == ITT_TASK_BEGIN && record->number < ITT_MAX_DEPTH && *name)
		vec_push(&thread->open,
			 (struct open_task){ record->number, record->time_ns, xstrdup(name) });
}

void itt_tasks_end(struct itt_tasks *tasks, uint64_t end_ns)
{
	u64map_for_each(slot, &tasks->threads) {
		struct thread *thread = slot->pointer;

		thread_unwind(tasks, thread, 0, end_ns ?: thread->last_ns);
		thread_destroy(thread);
	}
	u64map_free(&tasks->threads);
}
