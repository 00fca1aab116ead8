/* SPDX-License-Identifier: MIT */
/* The spans of time that threads named. */
#ifndef SEP_ANALYZE_TASK_SPANS_H
#define SEP_ANALYZE_TASK_SPANS_H

#include "trace/model.h"
#include "util/vec.h"

struct task_span {
	unsigned __int128 start; /* the thread, then the time */
	uint64_t end_ns;
	const char *name;
	size_t order; /* of arrival */
	size_t outer; /* one more than the index of the span around it, or 0 */
};

/* Start with zeros, add the spans, then call task_spans_finish. */
struct task_spans {
	struct task_span *items;
	size_t count, capacity;
};

/* The task's name is from a pool. */
void task_spans_add(struct task_spans *spans, const struct trace_task *task);
void task_spans_finish(struct task_spans *spans);

/* The name of the innermost span around the sample, or NULL. */
const char *task_spans_find(const struct task_spans *spans, const struct trace_sample *sample);

#endif
