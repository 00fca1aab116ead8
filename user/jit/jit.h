/* SPDX-License-Identifier: MIT */
/* Names the code that programs make at run time, and takes their pauses and tasks: docs/jit.md. */
#ifndef SEP_JIT_JIT_H
#define SEP_JIT_JIT_H

#include "collect/tasks.h"
#include "jit/itt_offer.h"
#include "trace/writer.h"

struct jit;

struct jit *jit_create(struct source *source, struct tasks *tasks, struct trace_writer *writer);
/* Before the source is destroyed. */
void jit_destroy(struct jit *jit);
/* Awaits the workload's collector libraries, if there was an offer. */
struct error *jit_listen(struct jit *jit, const struct itt_offer *offer);

void jit_queue(struct jit *jit, const struct task_event *event);
/* After tasks_advance() to the same watermark, and before the samples. */
void jit_advance(struct jit *jit, uint64_t watermark_ns);

/* A sample or a frame was at this address, in code of no file. Cheap, and jit may be NULL. */
void jit_want(struct jit *jit, uint64_t process_id, uint32_t pid, uint64_t address,
	      uint64_t time_ns);

/* How many of the first samples are, like the very first, *paused or not. At least 1. */
size_t jit_split_paused(const struct jit *jit, const struct source_sample *samples, size_t count,
			bool *paused);
/* If not, no sample behind the watermark is paused. */
bool jit_has_pauses(const struct jit *jit);

/* Stores an open pause as far as the watermark. */
void jit_store_pauses(struct jit *jit);

/* Reads files until a deadline, and stores names. True if there is more to read. */
bool jit_run(struct jit *jit, uint64_t deadline_ns);
/* After the last sample and frame. */
void jit_finish(struct jit *jit);

#endif
