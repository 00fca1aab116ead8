/* SPDX-License-Identifier: MIT */
/*
 * The machine's threads, processes and mappings, as they were at any recent time.
 *
 * Events are queued in any order and applied by time. What they replace is kept for a while with
 * its lifetime, so samples can be looked up in any order.
 */
#ifndef SEP_COLLECT_TASKS_H
#define SEP_COLLECT_TASKS_H

#include "collect/space.h"

/* How long the dead and the replaced are kept, for samples that come late or after an exit. */
#define TASKS_GRACE_NS NS_PER_S

struct tasks;

/* What is known of a thread. It holds for from_ns <= time < until_ns, until the model changes. */
struct task_view {
	uint64_t from_ns, until_ns;
	uint64_t process_id; /* new with each fork and exec */
	const char *thread_name, *process_name; /* empty if unknown */
	uint32_t inner_pid, inner_tid; /* 0 if unknown */
	const char *cgroup, *container; /* empty if unknown or none */
	const struct space *space; /* of code; NULL if the mappings are unknown */
	const struct space *memory; /* likewise, of code and data; empty unless they are kept */
	bool after_gap; /* they are unknown because events were lost */
};

/* idle_name is what pid 0 is called. */
struct tasks *tasks_create(struct images *images, const char *idle_name);
void tasks_destroy(struct tasks *tasks);

/* Before any event: keeps the mappings of data too. */
void tasks_keep_memory(struct tasks *tasks);

void tasks_queue(struct tasks *tasks, const struct task_event *event);
/* Every live task was listed between these times: whatever is older and was not, is dead. */
void tasks_listed(struct tasks *tasks, uint64_t start_ns, uint64_t end_ns);
/* Applies the queued events from before the watermark. */
void tasks_advance(struct tasks *tasks, uint64_t watermark_ns);
/* Frees what ended more than TASKS_GRACE_NS before the watermark. */
void tasks_prune(struct tasks *tasks, uint64_t watermark_ns);

void tasks_find(struct tasks *tasks, uint32_t pid, uint32_t tid, uint64_t time_ns,
		struct task_view *view);

/* The recent thread of a process that has this id in its own pid namespace, or 0. It is slow. */
uint32_t tasks_find_inner(const struct tasks *tasks, uint32_t pid, uint32_t inner_tid);

/* Notes that a sample of this process had no mapping. */
void tasks_doubt(struct tasks *tasks, uint32_t pid, uint64_t time_ns);
/* Takes a process that is worth listing again; 0 for none. Each comes ever more rarely. */
uint32_t tasks_next_doubted(struct tasks *tasks);

/* Versions of threads and processes that are in memory. */
size_t tasks_size(const struct tasks *tasks);

/* The pid's process, or 0, and since when. Unlike tasks_find(), it keeps no dead one for longer. */
uint64_t tasks_process_at(const struct tasks *tasks, uint32_t pid, uint64_t time_ns,
			  uint64_t *from_ns);

#endif
