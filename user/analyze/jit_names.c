// SPDX-License-Identifier: MIT
#include "analyze/jit_names.h"

#define NR_SIZE_CLASSES 64

struct codes {
	struct trace_jit_code *items;
	size_t count, capacity;
};

struct edge {
	uint64_t at;
};

struct jit_process {
	/* By the size's highest bit, so that one huge entry does not lengthen every search. */
	struct codes *classes[NR_SIZE_CLASSES];
	/* Where entries start and end. The addresses between two edges have one history. */
	VEC(struct edge) edges;
	struct u64map histories; /* claims over time, by the number of edges up to the address */
};

void jit_names_add(struct jit_names *names, const struct trace_jit_code *code)
{
	struct u64map_entry *entry;
	struct jit_process *process;
	struct codes **class;

	if (!code->size || code->from_ns >= code->until_ns)
		return;
	entry = u64map_insert(&names->processes, code->process);
	if (!entry->pointer)
		entry->pointer = xcalloc(1, sizeof(*process));
	process = entry->pointer;
	class = &process->classes[NR_SIZE_CLASSES - 1 - __builtin_clzll(code->size)];
	if (!*class)
		*class = xcalloc(1, sizeof(**class));
	vec_push(*class, *code);
	vec_push(&process->edges, (struct edge){ code->start });
	vec_push(&process->edges, (struct edge){ code->start + code->size });
}

static int code_compare(const void *left, const void *right)
{
	const struct trace_jit_code *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static int edge_compare(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	return COMPARE(a->at, b->at);
}

static void process_sort(struct jit_process *process)
{
	for (size_t bit = 0; bit < NR_SIZE_CLASSES; bit++)
		if (process->classes[bit])
			vec_sort(process->classes[bit], code_compare);
	vec_sort(&process->edges, edge_compare);
}

static int name_compare(const void *left, const void *right)
{
	const struct claim *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE((uintptr_t)a->name, (uintptr_t)b->name);
}

static int nesting_compare(const void *left, const void *right)
{
	const struct claim *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(b->end, a->end);
}

/* An entry that is stated twice is no rival of itself. */
static void entries_sort(struct claims *entries)
{
	struct claim *items = entries->items;
	size_t kept = 0;

	vec_sort(entries, name_compare);
	for (size_t i = 0; i < entries->count; i++) {
		if (kept && !name_compare(&items[kept - 1], &items[i]))
			items[kept - 1].end = MAX(items[kept - 1].end, items[i].end);
		else
			items[kept++] = items[i];
	}
	entries->count = kept;
	vec_sort(entries, nesting_compare);
}

/* Cuts the entries into spans that do not overlap. A contested one has an empty name. */
static void history_fill(struct claims *history, struct claims *entries)
{
	struct claim *open = entries->items; /* a stack, in the room of those already read */
	size_t nr_open = 0;

	entries_sort(entries);
	for (size_t i = 0; i < entries->count; i++) {
		uint64_t now = entries->items[i].start;
		uint64_t next = i + 1 < entries->count ? entries->items[i + 1].start : UINT64_MAX;

		open[nr_open++] = entries->items[i];
		while (nr_open && now < next) {
			const struct claim *top = &open[nr_open - 1];
			bool tied = nr_open > 1 && top[-1].start == top->start;

			if (top->end <= now) {
				nr_open--;
				continue;
			}
			vec_push(history, (struct claim){ .start = now,
							  .end = MIN(top->end, next),
							  .name = tied ? "" : top->name });
			now = MIN(top->end, next);
		}
	}
	claims_finish(history);
}

static struct claims *history_create(const struct jit_process *process, uint64_t address)
{
	struct claims *history = xcalloc(1, sizeof(*history));
	struct claims entries = { 0 };

	for (size_t bit = 0; bit < NR_SIZE_CLASSES; bit++) {
		const struct codes *class = process->classes[bit];

		for (size_t i = class ? vec_count_upto(class, start, address) : 0; i; i--) {
			const struct trace_jit_code *code = &class->items[i - 1];

			if ((address - code->start) >> bit > 1)
				break;
			if (address - code->start < code->size)
				vec_push(&entries, (struct claim){ .start = code->from_ns,
								   .end = code->until_ns,
								   .name = code->name });
		}
	}
	history_fill(history, &entries);
	vec_free(&entries);
	return history;
}

struct verdict jit_names_judge(struct jit_names *names, uint64_t process_id, uint64_t address,
			       uint64_t time_ns)
{
	struct jit_process *process = u64map_pointer(&names->processes, process_id);
	struct u64map_entry *entry;
	struct verdict verdict;

	if (!process)
		return (struct verdict){ .until = UINT64_MAX };
	if (!process->histories.count)
		process_sort(process);
	entry = u64map_insert(&process->histories, vec_count_upto(&process->edges, at, address));
	if (!entry->pointer)
		entry->pointer = history_create(process, address);
	verdict = claims_judge(entry->pointer, time_ns);
	if (verdict.claim && !*verdict.claim->name) {
		verdict.claim = NULL;
		verdict.contested = true;
	}
	return verdict;
}

static void process_destroy(struct jit_process *process)
{
	for (size_t bit = 0; bit < NR_SIZE_CLASSES; bit++) {
		if (process->classes[bit])
			vec_free(process->classes[bit]);
		free(process->classes[bit]);
	}
	u64map_for_each(entry, &process->histories) {
		struct claims *history = entry->pointer;

		vec_free(history);
		free(history);
	}
	u64map_free(&process->histories);
	vec_free(&process->edges);
	free(process);
}

void jit_names_free(struct jit_names *names)
{
	u64map_for_each(entry, &names->processes)
		process_destroy(entry->pointer);
	u64map_free(&names->processes);
}
