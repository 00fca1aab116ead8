/* SPDX-License-Identifier: MIT */
/*
 * Writes a trace: create, session, anything in any order with a flush now and then, finish.
 *
 * Every call copies what it is given. The first failed write is remembered and nothing is written
 * after it, so the file stays a valid prefix; flush and finish then return that error.
 */
#ifndef SEP_TRACE_WRITER_H
#define SEP_TRACE_WRITER_H

#include "trace/watcher.h"
#include "util/error.h"

struct trace_writer;

/* The caller opens and closes fd, which may be a pipe. path is for messages. Writes nothing yet. */
struct trace_writer *trace_writer_create(int fd, const char *path);
/* The same, for blocks that belong at the seam of a trace. Only they are written to fd. */
struct trace_writer *trace_writer_resume(int fd, const char *path, const struct trace_seam *seam);
/* Drops what was not flushed. NULL is allowed. */
void trace_writer_destroy(struct trace_writer *writer);

/* Before any sample. Stating it again replaces it; its events and metrics keep their indexes. */
void trace_write_session(struct trace_writer *writer, const struct trace_session *session);
void trace_write_note(struct trace_writer *writer, const struct trace_note *note);
void trace_write_uncore(struct trace_writer *writer, const struct trace_uncore *uncore);

/* Each once. They hold for the whole trace, so they may come before or after their samples. */
void trace_write_module(struct trace_writer *writer, const struct trace_module *module);
void trace_write_symbol(struct trace_writer *writer, const struct trace_symbol *symbol);
void trace_write_data_symbol(struct trace_writer *writer, const struct trace_symbol *symbol);
/* False if it is past the limits in model.h, and so is dropped. A watcher is given all. */
bool trace_write_location(struct trace_writer *writer, const struct trace_location *location);
void trace_write_jit_code(struct trace_writer *writer, const struct trace_jit_code *code);
void trace_write_task(struct trace_writer *writer, const struct trace_task *task);
void trace_write_mark(struct trace_writer *writer, const struct trace_mark *mark);

/*
 * Any order is allowed, but long runs from one CPU in order of time are cheapest. Threads and
 * mappings must be valid during the call only, and their slots are written to. A full block is
 * written at once, after the names given so far. A stack that is too deep is cut, and marked.
 */
void trace_write_samples(struct trace_writer *writer, const struct trace_sample *samples,
			 size_t count);
/* The same for samples that differ only in time and address from model, the last one written. */
void trace_write_alike(struct trace_writer *writer, const struct trace_sample *model,
		       const struct trace_points *points);

/*
 * Writes detail->sample as trace_write_samples() does, and with it its access and its first
 * TRACE_MAX_BRANCHES branches. The slots of the branches' mappings are not used.
 */
void trace_write_detail(struct trace_writer *writer, const struct trace_detail *detail);

/* The rest of the pending stack that has this ticket, after its sample. It is not pending itself. */
void trace_write_later_stack(struct trace_writer *writer, uint64_t ticket,
			     const struct trace_stack *stack);

/* Intervals that follow each other are cheapest. One under a microsecond is dropped. */
void trace_write_traffic(struct trace_writer *writer, const struct traffic_interval *interval);

void trace_write_gap(struct trace_writer *writer, const struct trace_gap *gap);
void trace_write_cpu_totals(struct trace_writer *writer, const struct trace_cpu_totals *totals);
void trace_write_event_times(struct trace_writer *writer, const struct trace_event_times *times);

/* Hands everything so far to the kernel, where it survives kill -9. Free if nothing is new. */
struct error *trace_writer_flush(struct trace_writer *writer);
/* Flushes, and appends the block that marks the trace complete. */
struct error *trace_writer_finish(struct trace_writer *writer, const struct trace_end *end);

void trace_writer_watch(struct trace_writer *writer, struct trace_watcher *watcher);
/* Writes it even if the writer is watched. */
void trace_write_name(struct trace_writer *writer, const struct trace_name *name);
/* Flushes, and goes on with an empty trace in fd. Returns a new writer, for the old trace. */
struct trace_writer *trace_writer_split(struct trace_writer *writer, int fd, const char *path);
/* From now on the trace's bytes go to outlet, and not to fd. */
void trace_writer_pipe(struct trace_writer *writer, struct trace_outlet *outlet);
/* From now on blocks of names are dropped, and the others go to sink and not to the file. */
void trace_writer_divert(struct trace_writer *writer, trace_block_sink *sink, void *context);
void trace_write_block(struct trace_writer *writer, const struct trace_block *block);
/* Leaves out lines, later stacks and copies of names past one size, and symbols past a larger. */
void trace_writer_limit(struct trace_writer *writer, uint64_t bytes, uint64_t symbol_bytes);

/* How much has been written. */
uint64_t trace_writer_bytes(const struct trace_writer *writer);
struct trace_seam trace_writer_seam(const struct trace_writer *writer);

#endif
