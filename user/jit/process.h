/* SPDX-License-Identifier: MIT */
/* The processes that make code at run time, each with its names and the files that give them. */
#ifndef SEP_JIT_PROCESS_H
#define SEP_JIT_PROCESS_H

#include "jit/file.h"

/* One life of a pid, from a fork or an exec. */
struct jit_process {
	struct jit_code code;
	uint32_t pid;
	struct jit_process *parent; /* whose code it inherited, or NULL */
	size_t holders; /* heirs, and clients of the collector library */

	bool wanted; /* it or an heir was sampled */
	bool has_tried_map;
	struct jit_file *map, *dump;
	uint64_t own_from_ns; /* before then, its perf map was another process's */

	uint64_t active_ns; /* its latest sample, or exit of a thread */
	bool leader_has_exited;
	uint64_t ended_ns; /* 0 until it is known to be over */
};

/* All but the context start as zeros. */
struct jit_processes {
	struct jit_context *context;
	VEC(struct jit_process *) all; /* parents before their children */
	struct u64map by_id, by_pid;
	size_t next; /* to be read first, so that one busy file does not starve the others */
};

struct jit_process *jit_process_get(struct jit_processes *processes, uint64_t id, uint32_t pid);
/* The one that had the pid at a recent time, by the model of the tasks. */
struct jit_process *jit_process_at(struct jit_processes *processes, uint32_t pid, uint64_t time_ns);
void jit_process_fork(struct jit_processes *processes, uint32_t parent_pid, uint32_t pid,
		      uint64_t time_ns);
void jit_process_exit(struct jit_processes *processes, uint32_t pid, uint32_t tid,
		      uint64_t time_ns);

/* As far as is known, it did nothing after this time; UINT64_MAX if it may still run. */
uint64_t jit_process_end_ns(const struct jit_process *process);

/*
 * Reads files until a deadline, and stores the names of sampled code. True if there is more to
 * read. With last, every file is read to its end and closed.
 */
bool jit_processes_run(struct jit_processes *processes, uint64_t watermark_ns, uint64_t deadline_ns,
		       bool last);
void jit_processes_free(struct jit_processes *processes);

#endif
