// SPDX-License-Identifier: MIT
#include "trace/jit_reuse.h"

#include "util/vec.h"

/* Runtimes align their functions to this at least. A span has a bit for each of its grains. */
#define GRAIN_BYTES UINT64_C(16)
#define SPAN_GRAINS 64

/* Past the first two, all of a process counts as reused. Past the last, all of the trace does. */
#define MAX_CODE_BYTES (1U << 20)
#define MAX_SPANS (1U << 18)
#define MAX_RECORD_BYTES (1U << 20)

struct process {
	struct u64map used, reused; /* bits, by the span's number */
	bool all_reused;
};

static void grains_use(struct jit_reuse *reuse, struct process *process, uint64_t first,
		       uint64_t last)
{
	for (uint64_t span = first / SPAN_GRAINS; span <= last / SPAN_GRAINS; span++) {
		struct u64map_entry *used = u64map_insert(&process->used, span);
		uint64_t bits = UINT64_MAX;

		if (span == first / SPAN_GRAINS)
			bits &= UINT64_MAX << first % SPAN_GRAINS;
		if (span == last / SPAN_GRAINS)
			bits &= UINT64_MAX >> (SPAN_GRAINS - 1 - last % SPAN_GRAINS);
		if (used->value & bits)
			u64map_insert(&process->reused, span)->value |= used->value & bits;
		reuse->spans += !used->value;
		used->value |= bits;
	}
}

void jit_reuse_add(struct jit_reuse *reuse, const struct trace_jit_code *code)
{
	struct u64map_entry *entry = u64map_insert(&reuse->processes, code->process);
	struct process *process = entry->pointer ?: xcalloc(1, sizeof(*process));
	uint64_t last = code->start + MIN(code->size - 1, UINT64_MAX - code->start);

	entry->pointer = process;
	reuse->records++;
	if (code->size > MAX_CODE_BYTES || reuse->spans > MAX_SPANS)
		process->all_reused = true;
	else if (code->size)
		grains_use(reuse, process, code->start / GRAIN_BYTES, last / GRAIN_BYTES);
}

static void range_put(struct buffer *out, uint64_t process, uint64_t start, uint64_t size)
{
	buffer_put_number(out, process);
	buffer_put_number(out, start);
	buffer_put_number(out, size);
}

static void span_put(struct buffer *out, uint64_t process, uint64_t span, uint64_t bits)
{
	for (uint64_t grain = span * SPAN_GRAINS; bits; grain++, bits >>= 1) {
		uint64_t first = grain;

		for (; bits & 1; bits >>= 1)
			grain++;
		if (grain > first)
			range_put(out, process, first * GRAIN_BYTES, (grain - first) * GRAIN_BYTES);
	}
}

void jit_reuse_move(struct jit_reuse *reuse, struct buffer *out)
{
	size_t before = out->count, start = buffer_begin_record(out, RECORD_JIT_REUSE);

	buffer_put_number(out, reuse->records);
	u64map_for_each(entry, &reuse->processes) {
		const struct process *process = entry->pointer;

		if (process->all_reused) {
			range_put(out, entry->key, 0, UINT64_MAX);
			continue;
		}
		u64map_for_each(span, &process->reused)
			span_put(out, entry->key, span->key, span->value);
	}
	buffer_end_record(out, start);
	if (!reuse->records || reuse->began_late || out->count - before > MAX_RECORD_BYTES)
		out->count = before;
	jit_reuse_free(reuse);
}

void jit_reuse_free(struct jit_reuse *reuse)
{
	u64map_for_each(entry, &reuse->processes) {
		struct process *process = entry->pointer;

		u64map_free(&process->used);
		u64map_free(&process->reused);
		free(process);
	}
	u64map_free(&reuse->processes);
	*reuse = (struct jit_reuse){ 0 };
}

void jit_doubts_visit(struct cursor end, uint64_t records, const struct trace_visitor *visitor)
{
	struct cursor fields;

	if (!records || !visitor->jit_doubt)
		return;
	cursor_streams(end, RECORD_JIT_REUSE, &fields, 1);
	if (cursor_number(&fields) == records)
		return;
	while (fields.left) {
		struct trace_jit_doubt doubt = { .process = cursor_number(&fields) };

		doubt.start = cursor_number(&fields);
		doubt.size = cursor_number(&fields);
		visitor->jit_doubt(visitor->context, &doubt);
	}
	if (fields.failed)
		visitor->jit_doubt(visitor->context, NULL);
}
