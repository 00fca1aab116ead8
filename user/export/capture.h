/* SPDX-License-Identifier: MIT */
/* The selected samples in memory, with the tables that every format of export is made from. */
#ifndef SEP_EXPORT_CAPTURE_H
#define SEP_EXPORT_CAPTURE_H

#include "analyze/call_tree.h"
#include "export/selection.h"

enum capture_detail {
	CAPTURE_SUMS, /* for each thread, event and stack; memory does not grow with the samples */
	CAPTURE_SAMPLES,
	CAPTURE_ADDRESSES, /* samples, whose frames differ by where their module was mapped */
};

/* A function at a frame. */
struct capture_line {
	uint32_t function, line;
	const char *file; /* NULL unless the line is known */
};

/* What tells frames apart. It is compared as bytes, and so has no padding. */
struct capture_place {
	const struct module *module; /* NULL for a mark */
	const char *name; /* of JIT code, or the mark */
	uint64_t offset;
	uint64_t process; /* where the code is one process's own */
	uint64_t address, mapping_start; /* with CAPTURE_ADDRESSES */
	uint64_t mode; /* enum trace_mode */
};

struct capture_frame {
	struct capture_place place;
	uint64_t symbol_start, symbol_end; /* the offsets around it that have its name, if any */
	uint32_t first_line, nr_lines; /* the innermost first */
};

/* A thread under one set of names, which are from the pool. Likewise without padding. */
struct capture_thread {
	uint32_t pid, tid;
	uint64_t process;
	const char *name, *process_name, *container, *cgroup; /* or empty */
};

struct capture_sample {
	uint64_t time_ns, weight;
	uint32_t stack; /* a node */
	uint32_t thread, cpu;
	uint8_t event;
};

struct capture_sum {
	struct {
		uint32_t stack, thread, event;
	} key;
	struct amount amount;
};

/* The node of a stack's callers, while the batch and the process are the same. */
struct capture_callers {
	uint64_t batch, process;
	uint32_t node;
};

/* Set the first two members, leave the rest zero, and read the trace with the visitor. */
struct capture {
	const struct selection *selection;
	enum capture_detail detail;

	struct amount events[TRACE_MAX_EVENTS];
	VEC(struct capture_sample) samples; /* in the trace's order */
	VEC(struct capture_sum) sums;
	VEC(struct capture_thread) threads;
	struct call_tree stacks; /* of indexes of frames */
	VEC(struct capture_frame) frames;
	VEC(struct capture_line) lines;
	struct row_set functions; /* the rows of sep report, but shared by the events */
	VEC(const char *) files; /* for each function, the first one that it was seen in; or NULL */

	struct u64map frame_indexes, thread_indexes, sum_indexes;
	struct u64map batch_threads;
	struct capture_callers *callers; /* by the index of a stack */
	uint64_t batch;
};

/* The samples of one event in one life of a thread, in order of time. */
struct capture_track {
	const struct capture_thread *thread; /* at the last sample */
	const struct capture_sample *samples;
	size_t count;
	uint64_t weight;
	uint8_t event;
};

struct capture_tracks {
	struct capture_track *items;
	size_t count, capacity;
};

struct trace_visitor capture_visitor(struct capture *capture);
void capture_free(struct capture *capture);

/* Sorts the samples. The tracks come by process, thread and event; the caller frees them. */
struct capture_tracks capture_split(struct capture *capture);

/*
 * Adds the stacks to a tree with a node for each line, whose frame is what frame_of gives for it.
 * Returns the new node for each old one, which the caller frees.
 */
uint32_t *capture_unfold(const struct capture *capture, struct call_tree *tree,
			 uint32_t (*frame_of)(void *context, const struct capture_line *line),
			 void *context);

/* As sep report calls it. The caller frees it. */
static inline char *capture_label(const struct capture *capture, size_t function)
{
	return profile_row_label(&capture->functions.rows.items[function]);
}

static inline bool capture_same_life(const struct capture_thread *a, const struct capture_thread *b)
{
	return a->process == b->process && a->pid == b->pid && a->tid == b->tid;
}

#endif
