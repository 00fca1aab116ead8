// SPDX-License-Identifier: MIT
#include "analyze/task_spans.h"

static unsigned __int128 moment_of(uint32_t pid, uint32_t tid, uint64_t time_ns)
{
	return (unsigned __int128)((uint64_t)pid << 32 | tid) << 64 | time_ns;
}

void task_spans_add(struct task_spans *spans, const struct trace_task *task)
{
	struct task_span span = {
		.start = moment_of(task->pid, task->tid, task->start_ns),
		.end_ns = task->end_ns,
		.name = task->name,
		.order = spans->count,
	};

	if (*task->name && task->start_ns < task->end_ns)
		vec_push(spans, span);
}

/* The outer first. A span is written when it ends, so of two equal ones that is the later. */
static int span_compare(const void *left, const void *right)
{
	const struct task_span *a = left, *b = right;

	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return COMPARE(b->end_ns, a->end_ns) ?: COMPARE(b->order, a->order);
}

/* From the span before index outward, the first that is open at the moment; counted as outer is. */
static size_t span_open_at(const struct task_spans *spans, size_t index, unsigned __int128 moment)
{
	for (; index; index = spans->items[index - 1].outer) {
		const struct task_span *span = &spans->items[index - 1];

		if (span->start >> 64 == moment >> 64 && span->end_ns > (uint64_t)moment)
			break;
	}
	return index;
}

void task_spans_finish(struct task_spans *spans)
{
	vec_sort(spans, span_compare);
	for (size_t i = 0; i < spans->count; i++)
		spans->items[i].outer = span_open_at(spans, i, spans->items[i].start);
}

const char *task_spans_find(const struct task_spans *spans, const struct trace_sample *sample)
{
	unsigned __int128 moment =
		moment_of(sample->thread->pid, sample->thread->tid, sample->time_ns);
	size_t index = span_open_at(spans, vec_count_upto(spans, start, moment), moment);

	return index ? spans->items[index - 1].name : NULL;
}
