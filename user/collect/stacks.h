/* SPDX-License-Identifier: MIT */
/* Turns what a source found of each sample's stack into the frames of the trace. */
#ifndef SEP_COLLECT_STACKS_H
#define SEP_COLLECT_STACKS_H

#include "collect/held_stack.h"
#include "collect/resolver.h"

struct stacks;

struct stacks *stacks_create(struct resolver *resolver, struct naming *naming, struct jit *jit);
void stacks_destroy(struct stacks *stacks);

/* Before any sample. trace_path is NULL unless the trace is a file; start_ns is its session's. */
void stacks_start(struct stacks *stacks, enum source_stacks kind, const char *trace_path,
		  uint64_t start_ns);

/* Before the samples of each drain, once the tasks have changed. */
void stacks_begin_drain(struct stacks *stacks);

/*
 * Writes the sample, with as much of its stack as can be found at once. True if the stack followed
 * from its frame pointers alone, so that resolver_repeat() may write it again.
 */
bool stacks_write(struct stacks *stacks, uint32_t cpu, const struct source_sample *sample,
		  const struct source_stack *found);

/* Gives a stack to a sample that was just resolved. The caller writes it before any other. */
void stacks_attach(struct stacks *stacks, const struct task_view *view, struct trace_sample *sample,
		   const struct source_detail *detail);

/* Finds the stack of a switch out, and keeps it. found is NULL if it may not be known. */
struct held_stack *stacks_hold(struct stacks *stacks, const struct source_sample *sample,
			       const struct source_stack *found);
/* Writes a wait there. Only after the samples of a drain. */
void stacks_write_held(struct stacks *stacks, struct held_stack *held, struct trace_sample *wait);

/* After each drain: finishes pending stacks for a short time. True if more are ready. */
bool stacks_run(struct stacks *stacks);
/* After the last drain: finishes them all. */
void stacks_finish(struct stacks *stacks);
/* The trace has been flushed, so the spool need not keep what was finished. */
void stacks_flushed(struct stacks *stacks);

#endif
