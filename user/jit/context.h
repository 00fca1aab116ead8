/* SPDX-License-Identifier: MIT */
/* What the parts of user/jit share. */
#ifndef SEP_JIT_CONTEXT_H
#define SEP_JIT_CONTEXT_H

#include "collect/tasks.h"
#include "jit/code.h"
#include "trace/writer.h"

#define JIT_MAX_MEMORY (256U << 20) /* for the names of all processes */

/* Each is noted in the trace once. */
enum jit_trouble {
	JIT_UNREADABLE,
	JIT_NOT_A_FILE,
	JIT_NOT_OWN,
	JIT_REMOTE,
	JIT_STALE,
	JIT_SNAPSHOT,
	JIT_SHARED,
	JIT_MALFORMED,
	JIT_REFUSED,
	JIT_FOREIGN_CLOCK,
	JIT_TOO_BIG,
	JIT_TOO_MANY_FILES,
	JIT_TOO_MANY_ENDED,
	JIT_TOO_MANY_NAMES,
	JIT_ITT_LOST,
	JIT_ITT_TOO_MANY_CLIENTS,
	JIT_ITT_TOO_MANY_TASKS,
	JIT_ITT_UNKNOWN_THREAD,
};

struct jit_context {
	struct source *source;
	struct trace_writer *writer;
	struct tasks *tasks;
	size_t open_files, name_bytes, task_count;
	uint32_t noted; /* a bit for each trouble */
	char *buffer; /* for reading files */
};

void jit_note(struct jit_context *context, enum jit_trouble trouble, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* As jit_code_add(), within JIT_MAX_MEMORY. */
void jit_add(struct jit_context *context, struct jit_code *code, const struct jit_record *record,
	     uint64_t earliest_ns, uint64_t latest_ns);

#endif
