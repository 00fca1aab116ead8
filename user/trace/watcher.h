/* SPDX-License-Identifier: MIT */
/* How a caller that spreads one recording over several files steps into a writer's work. */
#ifndef SEP_TRACE_WATCHER_H
#define SEP_TRACE_WATCHER_H

#include "trace/model.h"

enum trace_name_kind {
	TRACE_NAME_NOTE,
	TRACE_NAME_UNCORE,
	TRACE_NAME_MODULE,
	TRACE_NAME_SYMBOL,
	TRACE_NAME_LOCATION,
	TRACE_NAME_JIT_CODE,
	TRACE_NAME_DATA_SYMBOL, /* in symbol */
};

/* Anything but the session that holds for a whole trace. */
struct trace_name {
	enum trace_name_kind kind;
	union {
		const void *any;
		const struct trace_note *note;
		const struct trace_uncore *uncore;
		const struct trace_module *module;
		const struct trace_symbol *symbol;
		const struct trace_location *location;
		const struct trace_jit_code *jit_code;
	};
};

struct trace_watcher {
	/* In place of the writer, to which trace_write_name() passes it on. */
	void (*name)(struct trace_watcher *watcher, const struct trace_name *name);
	/* Before the writer. Of samples that are alike it may see only the first. */
	void (*samples)(struct trace_watcher *watcher, const struct trace_sample *samples,
			size_t count);
	/* Likewise. False keeps the stack from the writer. */
	bool (*later_stack)(struct trace_watcher *watcher, uint64_t ticket,
			    const struct trace_stack *stack);
	/* Or NULL. After samples has seen the detail's sample. */
	void (*detail)(struct trace_watcher *watcher, const struct trace_detail *detail);
};

/* A compressed block, which may go into any trace. */
struct trace_block {
	uint32_t kind;
	void *payload;
	size_t size, body_size;
};

typedef void trace_block_sink(void *context, const struct trace_block *block);

/* Writes in a writer's place, where that may have to wait. */
struct trace_outlet {
	/* Takes all the bytes and returns 0, or else an errno. */
	int (*write)(struct trace_outlet *outlet, const void *bytes, size_t size);
};

#endif
