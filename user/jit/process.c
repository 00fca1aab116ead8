// SPDX-License-Identifier: MIT
#include "jit/process.h"

/* How long an ended process keeps its names, for stacks that are unwound late. */
#define KEEP_NS (30 * NS_PER_S)
/* The kernel reports an exit after the last write, but clocks are compared to learn that. */
#define EXIT_SLACK_NS NS_PER_MS

static struct jit_process *process_add(struct jit_processes *processes, uint64_t id, uint32_t pid,
				       struct jit_process *parent, uint64_t forked_ns)
{
	struct jit_process *process = xcalloc(1, sizeof(*process));
	struct u64map_entry *slot = u64map_insert(&processes->by_pid, pid);
	const struct jit_process *other = slot->pointer;

	jit_code_init(&process->code, id, parent ? &parent->code : NULL, forked_ns);
	process->pid = pid;
	process->parent = parent;
	if (parent)
		parent->holders++;
	if (!other || other->code.process < id)
		slot->pointer = process;
	u64map_insert(&processes->by_id, id)->pointer = process;
	vec_push(&processes->all, process);
	return process;
}

static void process_close_files(struct jit_process *process)
{
	jit_file_close(TAKE(process->map));
	jit_file_close(TAKE(process->dump));
}

static void process_destroy(struct jit_processes *processes, struct jit_process *process)
{
	process_close_files(process);
	if (u64map_pointer(&processes->by_pid, process->pid) == process)
		u64map_remove(&processes->by_pid, process->pid);
	u64map_remove(&processes->by_id, process->code.process);
	processes->context->name_bytes -= process->code.bytes;
	jit_code_free(&process->code);
	free(process);
}

struct jit_process *jit_process_get(struct jit_processes *processes, uint64_t id, uint32_t pid)
{
	struct jit_process *process = u64map_pointer(&processes->by_id, id);

	return process ?: process_add(processes, id, pid, NULL, 0);
}

static uint64_t id_at(const struct jit_processes *processes, uint32_t pid, uint64_t time_ns)
{
	struct task_view view;

	tasks_find(processes->context->tasks, pid, pid, time_ns, &view);
	return view.process_id;
}

struct jit_process *jit_process_at(struct jit_processes *processes, uint32_t pid, uint64_t time_ns)
{
	return jit_process_get(processes, id_at(processes, pid, time_ns), pid);
}

/* As jit_process_at(), but NULL for the many that have made no code. */
static struct jit_process *process_known_at(const struct jit_processes *processes, uint32_t pid,
					    uint64_t time_ns)
{
	if (!u64map_find(&processes->by_pid, pid))
		return NULL;
	return u64map_pointer(&processes->by_id, id_at(processes, pid, time_ns));
}

void jit_process_fork(struct jit_processes *processes, uint32_t parent_pid, uint32_t pid,
		      uint64_t time_ns)
{
	struct jit_process *parent = process_known_at(processes, parent_pid, time_ns);
	uint64_t id = parent ? id_at(processes, pid, time_ns) : 0;

	if (id && !u64map_find(&processes->by_id, id))
		process_add(processes, id, pid, parent, time_ns);
}

void jit_process_exit(struct jit_processes *processes, uint32_t pid, uint32_t tid, uint64_t time_ns)
{
	struct jit_process *process = process_known_at(processes, pid, time_ns);

	if (!process)
		return;
	process->active_ns = MAX(process->active_ns, time_ns);
	process->leader_has_exited |= tid == pid;
}

uint64_t jit_process_end_ns(const struct jit_process *process)
{
	return process->leader_has_exited ? process->active_ns : process->ended_ns ?: UINT64_MAX;
}

/* The model gives a pid to another process at an exec or a reuse, or soon after an exit. */
static void process_check_end(const struct jit_processes *processes, struct jit_process *process,
			      uint64_t now_ns)
{
	uint64_t from_ns;

	if (process->ended_ns)
		return;
	if (tasks_process_at(processes->context->tasks, process->pid, now_ns, &from_ns) !=
	    process->code.process)
		process->ended_ns = from_ns ?: now_ns;
}

/* Containers that share a /tmp have equal pids, one after another or at once. So has an exec. */
static void map_claim(struct jit_processes *processes, struct jit_process *process)
{
	vec_for_each(slot, &processes->all) {
		struct jit_process *other = *slot;
		uint64_t end_ns = jit_process_end_ns(other);

		if (other == process)
			continue;
		if (end_ns != UINT64_MAX && other->code.process < process->code.process &&
		    ((other->pid == process->pid && other->code.entries.count) ||
		     jit_file_is_same(other->map, process->map)))
			process->own_from_ns = MAX(process->own_from_ns, end_ns);
		if (end_ns != UINT64_MAX || jit_process_end_ns(process) != UINT64_MAX ||
		    !jit_file_is_same(other->map, process->map))
			continue;
		jit_note(processes->context, JIT_SHARED,
			 "processes %u and %u have one perf map, which was read no further",
			 other->pid, process->pid);
		jit_file_close(TAKE(other->map));
		jit_file_close(TAKE(process->map));
	}
}

/* True if the deadline left something unread. Each file gets at least one piece. */
static bool process_read(struct jit_processes *processes, struct jit_process *process,
			 uint64_t deadline_ns, bool last)
{
	uint64_t end_ns = jit_process_end_ns(process);
	struct jit_life life = { .until_ns = MAX(end_ns, end_ns + EXIT_SLACK_NS) };
	bool more;

	if (!process->has_tried_map && !process->ended_ns)
		process->map = jit_file_open(processes->context, &process->code, process->pid, 0);
	process->has_tried_map = true;
	if (process->map && jit_file_check(process->map))
		map_claim(processes, process);
	if (process->dump)
		jit_file_check(process->dump);
	life.from_ns = process->own_from_ns;
	do {
		more = process->dump && jit_file_read(process->dump, life, last);
		more |= process->map && jit_file_read(process->map, life, last);
	} while (more && clock_ns(CLOCK_MONOTONIC) < deadline_ns);
	return more;
}

static void code_store(void *writer, const struct trace_jit_code *code)
{
	trace_write_jit_code(writer, code);
}

static bool process_is_spent(const struct jit_processes *processes,
			     const struct jit_process *process, uint64_t now_ns)
{
	if (!process->ended_ns || process->holders || process->map || process->dump)
		return false;
	return !process->wanted || now_ns > process->ended_ns + KEEP_NS ||
	       processes->context->name_bytes > JIT_MAX_MEMORY / 2;
}

static void processes_store(struct jit_processes *processes, uint64_t now_ns)
{
	size_t kept = 0;

	vec_for_each(slot, &processes->all) {
		struct jit_process *process = *slot;

		if (process->code.sampled_count)
			jit_code_flush(&process->code, code_store, processes->context->writer);
		if (!process_is_spent(processes, process, now_ns)) {
			processes->all.items[kept++] = process;
			continue;
		}
		if (process->parent)
			process->parent->holders--;
		process_destroy(processes, process);
	}
	processes->all.count = kept;
}

bool jit_processes_run(struct jit_processes *processes, uint64_t watermark_ns, uint64_t deadline_ns,
		       bool last)
{
	size_t count = processes->all.count, first = processes->next;
	bool more = false;

	vec_for_each(process, &processes->all)
		process_check_end(processes, *process, watermark_ns);
	processes->next = 0;
	for (size_t i = 0; i < count && !more; i++) {
		struct jit_process *process = processes->all.items[(first + i) % count];
		bool over = last || process->ended_ns;

		if (process->wanted)
			more = process_read(processes, process, deadline_ns, over);
		if (over && !more && (process->wanted || !process->holders))
			process_close_files(process);
		if (more)
			processes->next = first + i + 1;
	}
	processes_store(processes, watermark_ns);
	return more;
}

void jit_processes_free(struct jit_processes *processes)
{
	vec_for_each(process, &processes->all)
		process_destroy(processes, *process);
	vec_free(&processes->all);
	u64map_free(&processes->by_id);
	u64map_free(&processes->by_pid);
}
