// SPDX-License-Identifier: MIT
/* The columns of the stacks, the tasks and the cells. Only what a cell leads to is written. */
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "page/columns.h"

struct encoder {
	struct buffer *columns;
	const struct page_content *content;
	/* From what a reference means to its row's number plus 1. */
	struct u64map modules, functions, files, lines, containers, processes, threads;
	uint32_t *node_numbers;
	struct u64map namesakes; /* how many symbols have a name in a module */
};

static void number_put(struct encoder *encoder, enum page_column column, uint64_t number)
{
	buffer_put_number(&encoder->columns[column], number);
}

static void text_put(struct encoder *encoder, enum page_column column, const char *text)
{
	pack_put_text(&encoder->columns[column], text);
}

/* 0 if the key is new, and the caller has to write its row. */
static uint64_t reference_find(struct u64map *rows, uint64_t key)
{
	struct u64map_entry *entry = u64map_insert(rows, key);
	uint64_t reference = entry->value;

	entry->value = reference ?: rows->count;
	return reference;
}

/* Returns whether the row is new. */
static bool reference_put(struct encoder *encoder, enum page_column column, struct u64map *rows,
			  uint64_t key)
{
	uint64_t reference = reference_find(rows, key);

	number_put(encoder, column, reference);
	return !reference;
}

static void module_put(struct encoder *encoder, const struct module *module)
{
	if (!reference_put(encoder, DATA_FUNCTION_MODULE, &encoder->modules, (uintptr_t)module))
		return;
	text_put(encoder, DATA_MODULE_NAME, module->name);
	text_put(encoder, DATA_MODULE_PATH, module->path);
	text_put(encoder, DATA_MODULE_IDENTITY, module->identity);
	number_put(encoder, DATA_MODULE_KERNEL,
		   module->kind == TRACE_MODULE_KERNEL ||
			   module->kind == TRACE_MODULE_KERNEL_MODULE ||
			   module->kind == TRACE_MODULE_KERNEL_DYNAMIC);
}

static enum function_kind function_kind_of(const struct row_key *key)
{
	if (key->kind == PROFILE_MARK)
		return FUNCTION_MARK;
	if (key->kind == PROFILE_BY_MODULE)
		return key->inlined ? FUNCTION_INLINED_POOL : FUNCTION_POOL;
	return key->inlined ? FUNCTION_INLINED : FUNCTION_SYMBOL;
}

static bool key_is_symbol(const struct row_key *key)
{
	return key->kind == PROFILE_BY_FUNCTION && key->name && !key->placeless;
}

static uint64_t *namesakes_find(struct encoder *encoder, const struct row_key *key)
{
	uint64_t hash = XXH3_64bits_withSeed(key->name, strlen(key->name), (uintptr_t)key->module);

	return &u64map_insert(&encoder->namesakes, hash)->value;
}

static char *function_label(struct encoder *encoder, const struct profile_row *row)
{
	if (key_is_symbol(&row->key) && *namesakes_find(encoder, &row->key) > 1)
		return xasprintf("%s (at 0x%" PRIx64 ")", row->key.name, row->key.place);
	return profile_row_label(row);
}

static void function_put(struct encoder *encoder, enum page_column column, uint32_t function)
{
	const struct profile_row *row = &encoder->content->stacks.functions.rows.items[function];
	CLEANUP_FREE char *label = NULL;

	if (!reference_put(encoder, column, &encoder->functions, function))
		return;
	label = function_label(encoder, row);
	text_put(encoder, DATA_FUNCTION_NAME, label);
	number_put(encoder, DATA_FUNCTION_KIND, function_kind_of(&row->key));
	number_put(encoder, DATA_FUNCTION_PID, row->task ? row->task->pid : 0);
	if (row->key.kind != PROFILE_MARK)
		module_put(encoder, row->key.module);
}

static void line_put(struct encoder *encoder, uint32_t line)
{
	const struct row_key *key = &encoder->content->stacks.lines.rows.items[line].key;

	if (!reference_put(encoder, DATA_NODE_LINES, &encoder->lines, line))
		return;
	number_put(encoder, DATA_LINE_NUMBER, key->line);
	if (reference_put(encoder, DATA_LINE_FILE, &encoder->files, (uintptr_t)key->file))
		text_put(encoder, DATA_FILE_PATH, key->file);
}

static void node_put(struct encoder *encoder, uint32_t frame, uint32_t levels_up)
{
	number_put(encoder, DATA_NODE_UP, levels_up);
	number_put(encoder, DATA_NODE_IS_LINES, frame_is_lines(frame));
	if (frame_is_lines(frame)) {
		struct line_pair pair = encoder->content->stacks.pairs.items[frame_index(frame)];

		line_put(encoder, pair.inner);
		line_put(encoder, pair.outer);
	} else {
		function_put(encoder, DATA_NODE_FUNCTION, frame_index(frame));
	}
}

static void nodes_put(struct encoder *encoder)
{
	const struct call_node *nodes = encoder->content->stacks.tree.nodes.items;
	size_t count = encoder->content->stacks.tree.nodes.count;
	CLEANUP_FREE uint32_t *first_child = xcalloc(count, sizeof(*first_child));
	CLEANUP_FREE uint32_t *next_sibling = xcalloc(count, sizeof(*next_sibling));
	uint32_t *numbers = encoder->node_numbers = xcalloc(count, sizeof(*numbers));
	uint32_t number = 0, levels_up = 0;

	vec_for_each(sum, &encoder->content->cells.sums)
		numbers[sum->node] = 1;
	for (uint32_t i = (uint32_t)count - 1; i; i--) {
		if (!numbers[i] && !first_child[i])
			continue;
		next_sibling[i] = first_child[nodes[i].parent];
		first_child[nodes[i].parent] = i;
	}
	for (uint32_t node = first_child[CALL_ROOT]; node != CALL_ROOT;) {
		numbers[node] = ++number;
		node_put(encoder, nodes[node].frame, levels_up);
		levels_up = 0;
		if (first_child[node]) {
			node = first_child[node];
			continue;
		}
		for (levels_up = 1; node != CALL_ROOT && !next_sibling[node]; levels_up++)
			node = nodes[node].parent;
		node = next_sibling[node];
	}
}

static void hidden_put(struct encoder *encoder)
{
	vec_for_each(total, &encoder->content->reduction.hidden) {
		function_put(encoder, DATA_HIDDEN, total->function);
		number_put(encoder, DATA_HIDDEN, total->event);
		number_put(encoder, DATA_HIDDEN, total->amount.samples);
		number_put(encoder, DATA_HIDDEN, total->amount.weight);
	}
}

static void process_put(struct encoder *encoder, uint32_t process)
{
	const struct profile_row *row = &encoder->content->process_rows.rows.items[process];

	if (!reference_put(encoder, DATA_THREAD_PROCESS, &encoder->processes, process))
		return;
	text_put(encoder, DATA_PROCESS_NAME, row->task ? row->task->process_name : row->key.name);
	number_put(encoder, DATA_PROCESS_PID, row->task ? (uint64_t)row->task->pid + 1 : 0);
}

static void thread_put(struct encoder *encoder, uint32_t index)
{
	const struct profile_row *row = &encoder->content->thread_rows.rows.items[index];
	const struct page_thread *thread = &encoder->content->threads.items[index];

	text_put(encoder, DATA_THREAD_NAME, row->task ? row->task->name : row->key.file);
	number_put(encoder, DATA_THREAD_TID, row->task ? (uint64_t)row->task->tid + 1 : 0);
	process_put(encoder, thread->process);
	if (reference_put(encoder, DATA_THREAD_CONTAINER, &encoder->containers,
			  (uintptr_t)row->key.name))
		text_put(encoder, DATA_CONTAINER_ID, row->key.name);
	if (!encoder->content->nr_waits)
		return;
	number_put(encoder, DATA_THREAD_LIFE, row->task ? thread->first_ns : 0);
	number_put(encoder, DATA_THREAD_LIFE, row->task ? thread->last_ns - thread->first_ns : 0);
}

/* last is the cell before the run, or NULL. */
static void run_put(struct encoder *encoder, const struct cell_sum *sum,
		    const struct cell_sum *last)
{
	uint64_t reference;

	number_put(encoder, DATA_RUN_EVENT, sum->event);
	if (last && last->event == sum->event && last->thread == sum->thread) {
		number_put(encoder, DATA_RUN_THREAD, 0);
		number_put(encoder, DATA_RUN_CPU, sum->cpu - last->cpu);
		return;
	}
	reference = reference_find(&encoder->threads, sum->thread);
	number_put(encoder, DATA_RUN_THREAD, reference + 1);
	number_put(encoder, DATA_RUN_CPU, sum->cpu);
	if (!reference)
		thread_put(encoder, sum->thread);
}

/* *each is the weight of a sample in the last cell that had a whole number for it. */
static void amount_put(struct encoder *encoder, struct amount amount, uint64_t *each)
{
	bool divides = amount.samples && amount.weight % amount.samples == 0;

	number_put(encoder, DATA_CELL_SAMPLES, amount.samples);
	if (divides && amount.weight / amount.samples == *each) {
		number_put(encoder, DATA_CELL_WEIGHT, 0);
		return;
	}
	number_put(encoder, DATA_CELL_WEIGHT, figure_add(amount.weight, 1));
	if (divides)
		*each = amount.weight / amount.samples;
}

static void cells_put(struct encoder *encoder)
{
	const struct cell_sum *last = NULL;
	uint64_t each = 0, in_run = 0;

	vec_for_each(sum, &encoder->content->cells.sums) {
		bool goes_on = last && last->event == sum->event && last->thread == sum->thread &&
			       last->cpu == sum->cpu;

		if (!goes_on) {
			if (last)
				number_put(encoder, DATA_RUN_CELLS, in_run);
			run_put(encoder, sum, last);
			in_run = 0;
		}
		in_run++;
		number_put(encoder, DATA_CELL_SLICE, sum->slice - (goes_on ? last->slice : 0));
		if (event_is_wait(sum->event))
			number_put(encoder, DATA_CELL_SPAN, sum->span);
		number_put(encoder, DATA_CELL_NODE, encoder->node_numbers[sum->node]);
		amount_put(encoder, sum->amount, &each);
		last = sum;
	}
	if (last)
		number_put(encoder, DATA_RUN_CELLS, in_run);
}

void columns_put_profile(struct buffer *columns, const struct page_content *content)
{
	struct encoder encoder = { .columns = columns, .content = content };
	struct u64map *maps[] = { &encoder.modules,    &encoder.functions, &encoder.files,
				  &encoder.lines,      &encoder.threads,   &encoder.processes,
				  &encoder.containers, &encoder.namesakes };

	vec_for_each(row, &content->stacks.functions.rows)
		if (key_is_symbol(&row->key))
			++*namesakes_find(&encoder, &row->key);
	reference_find(&encoder.lines, LINE_NONE);
	reference_find(&encoder.lines, LINE_RARE);
	nodes_put(&encoder);
	hidden_put(&encoder);
	cells_put(&encoder);
	for (size_t i = 0; i < ARRAY_SIZE(maps); i++)
		u64map_free(maps[i]);
	free(encoder.node_numbers);
}
