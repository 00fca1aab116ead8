// SPDX-License-Identifier: MIT
#include "analyze/accesses.h"

#include <string.h>

static bool detail_counts(struct accesses *accesses, const struct trace_detail *detail)
{
	struct trace_frame frame = sample_frame(detail->sample);

	return detail->access && lens_admits(&accesses->lens, detail->sample, &frame);
}

static uint32_t instruction_of(struct accesses *accesses, const struct trace_sample *sample)
{
	struct trace_frame frame = sample_frame(sample);

	return instructions_find(&accesses->instructions, accesses->lens.request.names, &frame,
				 sample);
}

static uint32_t object_find(struct accesses *accesses, const struct trace_detail *detail)
{
	struct names *names = accesses->lens.request.names;
	struct data_object object = data_object_of(names, detail->access);
	struct row_key key = { object.module, object.name, .place = object.start,
			       .line = object.kind };
	struct profile_row *row;
	uint32_t index;

	/* A file of data has no identity, and may have several modules. */
	if (object.kind == TRACE_OBJECT_FILE && object.module && object.module->path) {
		key.module = NULL;
		key.file = object.module->path;
	}
	if (object.per_process)
		key.process = names_process_id(names, detail->sample->thread->process);
	index = row_set_find(&accesses->object_keys, &key);
	row = &accesses->object_keys.rows.items[index];
	if (object.per_process)
		frames_name_task(&accesses->lens.frames, row, detail->sample);
	if (index == accesses->objects.count)
		vec_push(&accesses->objects,
			 (struct object_sum){ .object = object, .task = row->task });
	return index;
}

static struct object_use *use_find(struct accesses *accesses, uint32_t object, uint32_t instruction)
{
	struct u64map_entry *entry =
		u64map_insert(&accesses->use_indexes, (uint64_t)object << 32 | instruction);

	if (!entry->value) {
		vec_push(&accesses->uses,
			 (struct object_use){ .object = object, .instruction = instruction });
		entry->value = accesses->uses.count;
	}
	return &accesses->uses.items[entry->value - 1];
}

static struct access_sum *node_find(struct accesses *accesses, const struct trace_access *access)
{
	struct u64map_entry *entry = u64map_insert(&accesses->node_indexes,
						   (uint64_t)access->node << 32 | access->cpu_node);

	if (!entry->value) {
		vec_push(&accesses->nodes,
			 (struct node_sum){ .node = access->node, .cpu_node = access->cpu_node });
		entry->value = accesses->nodes.count;
	}
	return &accesses->nodes.items[entry->value - 1].sum;
}

static void detail_add(struct accesses *accesses, const struct trace_detail *detail)
{
	const struct trace_access *access = detail->access;
	struct trace_frame frame = sample_frame(detail->sample);
	uint32_t row = lens_row(&accesses->lens, detail->sample, &frame);
	uint32_t object = object_find(accesses, detail);
	struct object_use *use =
		use_find(accesses, object, instruction_of(accesses, detail->sample));
	double weight = lens_weight(&accesses->lens, detail->sample);

	access_sum_add(&accesses->all, access, weight);
	access_sum_add(&accesses->levels[access_level(access)], access, weight);
	access_sum_add(&accesses->objects.items[object].sum, access, weight);
	access_sum_add(vec_at(&accesses->rows, row), access, weight);
	access_sum_add(node_find(accesses, access), access, weight);
	use->weight += weight;
	if (access->kind == TRACE_ACCESS_LOAD)
		use->load_cycles += weight * access->latency;
	cache_lines_note(&accesses->contended, accesses->lens.request.names, detail);
}

void accesses_add(struct accesses *accesses, const struct trace_detail *details, size_t count)
{
	lens_begin_batch(&accesses->lens);
	for (size_t i = 0; i < count; i++)
		if (detail_counts(accesses, &details[i]))
			detail_add(accesses, &details[i]);
}

void accesses_revisit(struct accesses *accesses, const struct trace_detail *details, size_t count)
{
	struct names *names = accesses->lens.request.names;

	lens_begin_batch(&accesses->lens);
	for (const struct trace_detail *detail = details; count; detail++, count--) {
		struct data_object object;
		struct cache_line *line;

		if (!detail_counts(accesses, detail))
			continue;
		line = cache_lines_find(&accesses->contended, names, detail);
		if (!line)
			continue;
		object = data_object_of(names, detail->access);
		cache_lines_add(&accesses->contended, line, detail, &object,
				&accesses->instructions, instruction_of(accesses, detail->sample),
				lens_weight(&accesses->lens, detail->sample));
	}
}

/* The costliest last. */
static int use_compare(const void *left, const void *right)
{
	const struct object_use *a = left, *b = right;

	return COMPARE(a->load_cycles, b->load_cycles) ?:
		       COMPARE(a->weight, b->weight)   ?:
							 COMPARE(b->instruction, a->instruction);
}

static int object_compare(const void *left, const void *right)
{
	const struct object_sum *a = left, *b = right;
	int order = access_sum_compare(&a->sum, &b->sum) ?: strcmp(a->object.name, b->object.name);

	if (!order)
		order = COMPARE(a->task ? a->task->pid : 0, b->task ? b->task->pid : 0);
	return order ?: COMPARE(a->object.start, b->object.start);
}

static int node_compare(const void *left, const void *right)
{
	const struct node_sum *a = left, *b = right;

	return access_sum_compare(&a->sum, &b->sum) ?:
		       COMPARE(a->node, b->node)    ?:
						      COMPARE(a->cpu_node, b->cpu_node);
}

void accesses_finish(struct accesses *accesses)
{
	lens_finish(&accesses->lens);
	cache_lines_finish(&accesses->contended);
	vec_sort(&accesses->uses, use_compare);
	vec_for_each(use, &accesses->uses)
		accesses->objects.items[use->object].instruction = use->instruction;
	vec_sort(&accesses->objects, object_compare);
	vec_sort(&accesses->nodes, node_compare);
}

void accesses_free(struct accesses *accesses)
{
	u64map_free(&accesses->node_indexes);
	u64map_free(&accesses->use_indexes);
	vec_free(&accesses->uses);
	row_set_free(&accesses->object_keys);
	cache_lines_free(&accesses->contended);
	vec_free(&accesses->rows);
	vec_free(&accesses->nodes);
	vec_free(&accesses->objects);
	instructions_free(&accesses->instructions);
	lens_free(&accesses->lens);
}
