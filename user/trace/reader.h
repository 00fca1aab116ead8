/* SPDX-License-Identifier: MIT */
/* Reads a trace from start to end, holding a few blocks at a time. Callbacks are on the caller's thread. */
#ifndef SEP_TRACE_READER_H
#define SEP_TRACE_READER_H

#include "trace/model.h"
#include "util/error.h"

enum trace_damage_kind {
	TRACE_DAMAGE_CORRUPT, /* bytes that are no sound block of this trace */
	TRACE_DAMAGE_MISSING, /* whole blocks are gone from here; size is 0 */
	TRACE_DAMAGE_CUT, /* the file ends inside a block */
	TRACE_DAMAGE_TRAILING, /* bytes after the end block, which were not read; size is 0 */
};

struct trace_damage {
	enum trace_damage_kind kind;
	uint64_t offset, size;
};

/* Damage may have taken a record of JIT code here, so the others are not to be believed. */
struct trace_jit_doubt {
	uint64_t process, start, size;
};

/*
 * Any callback may be NULL, and what it is given is valid only during the call. A block is checked
 * whole before any of it is delivered. After damage, lost names may come late, from their copies.
 */
struct trace_visitor {
	void *context;
	/* With its core types, but without its events and metrics, which come one by one. */
	void (*session)(void *context, const struct trace_session *session);
	void (*event)(void *context, uint32_t index, const struct trace_event *event);
	void (*metric)(void *context, uint32_t index, const struct trace_metric *metric);
	void (*note)(void *context, const struct trace_note *note);
	void (*uncore)(void *context, const struct trace_uncore *uncore);
	void (*module)(void *context, const struct trace_module *module);
	void (*symbol)(void *context, const struct trace_symbol *symbol);
	void (*data_symbol)(void *context, const struct trace_symbol *symbol);
	void (*location)(void *context, const struct trace_location *location);
	void (*jit_code)(void *context, const struct trace_jit_code *code);
	/* After all JIT code. NULL stands for every address of every process. */
	void (*jit_doubt)(void *context, const struct trace_jit_doubt *doubt);
	void (*task)(void *context, const struct trace_task *task);
	void (*mark)(void *context, const struct trace_mark *mark);
	/*
	 * A stack comes joined with its later part, and is pending only if the trace lacks that.
	 * Blocks that need joining come last, just before the end, and not in their own order.
	 */
	void (*samples)(void *context, const struct trace_sample *samples, size_t count);
	/* Likewise, but the samples that are waits. The callback above gets none of those. */
	void (*waits)(void *context, const struct trace_sample *waits, size_t count);
	/*
	 * The accesses and branches of a block's samples, in the order of the file. Those samples
	 * go to the callback above too, maybe later: here their stacks have not been joined.
	 */
	void (*details)(void *context, const struct trace_detail *details, size_t count);
	void (*traffic)(void *context, const struct traffic_interval *interval);
	void (*gap)(void *context, const struct trace_gap *gap);
	void (*cpu_totals)(void *context, const struct trace_cpu_totals *totals);
	void (*event_times)(void *context, const struct trace_event_times *times);
	void (*end)(void *context, const struct trace_end *end);
	void (*damage)(void *context, const struct trace_damage *damage);
};

struct trace_extent {
	uint32_t version;
	uint64_t bytes, blocks;
	uint64_t skipped_blocks; /* sound, but of a kind that this reader does not know */
	bool has_end;
	struct trace_seam seam;
};

/*
 * Reads fd, which may be a pipe, and shows what it holds to each visitor in turn. Damage is no
 * error: a file that is empty, no trace, too new, unreadable or packed past the limit is.
 * path is for messages.
 */
struct error *trace_read(int fd, const char *path, const struct trace_visitor *visitors,
			 size_t nr_visitors, struct trace_extent *extent);

struct trace_reading {
	int fd;
	const char *path;
	FILE *copy; /* or NULL; gets every byte that is read, and the caller checks its errors */
	uint64_t max_bytes; /* or 0; the file is taken to end there */
	bool skips_samples; /* their blocks are only held to their checksums, which is quick */
};

/* The same, with more choices. */
struct error *trace_read_with(const struct trace_reading *reading,
			      const struct trace_visitor *visitors, size_t nr_visitors,
			      struct trace_extent *extent);

/* Whether path is a regular file that begins as a trace does. */
bool trace_file_exists(const char *path);

#endif
