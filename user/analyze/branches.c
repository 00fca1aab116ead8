// SPDX-License-Identifier: MIT
#include "analyze/branches.h"

#define MAX_RUN_BYTES 16384

static uint64_t pair_key(uint32_t first, uint32_t second)
{
	return (uint64_t)first << 32 | second;
}

static void sum_add(struct branch_sum *sum, const struct trace_branch *branch)
{
	bool is_wrong = branch->prediction == TRACE_PREDICTION_WRONG;

	sum->count++;
	sum->judged += is_wrong || branch->prediction == TRACE_PREDICTION_RIGHT;
	sum->mispredicted += is_wrong;
	sum->timed += branch->cycles != 0;
	sum->cycles += branch->cycles;
}

static uint32_t end_find(struct branches *branches, const struct trace_frame *end,
			 const struct trace_sample *sample)
{
	return instructions_find(&branches->instructions, branches->lens.request.names, end,
				 sample);
}

static struct branch_edge *edge_find(struct branches *branches, uint32_t from, uint32_t to)
{
	struct u64map_entry *entry = u64map_insert(&branches->edge_by_ends, pair_key(from, to));

	if (!entry->value) {
		vec_push(&branches->edges, (struct branch_edge){ .from = from, .to = to });
		entry->value = branches->edges.count;
	}
	return &branches->edges.items[entry->value - 1];
}

/*
 * No branch was taken from start up to the edge's source. A run that cannot be one is not
 * believed: a signal or a switch of tasks may have come between the two records.
 */
static void run_add(struct branches *branches, uint32_t start, struct branch_edge *edge)
{
	const struct instruction *first = &branches->instructions.all.items[start];
	const struct instruction *last = &branches->instructions.all.items[edge->from];

	if (first->module != last->module || first->process != last->process ||
	    last->module->addressless || first->offset > last->offset ||
	    last->offset - first->offset > MAX_RUN_BYTES)
		return;
	u64map_insert(&branches->runs, pair_key(start, edge->from))->value++;
	edge->left++;
}

static void detail_add(struct branches *branches, const struct trace_detail *detail)
{
	const struct trace_sample *sample = detail->sample;
	uint64_t before = branches->all.count;
	uint32_t last_target = 0;

	for (uint32_t i = detail->nr_branches; i--;) {
		const struct trace_branch *branch = &detail->branches[i];
		uint32_t to = end_find(branches, &branch->to, sample);

		if (lens_admits(&branches->lens, sample, &branch->from)) {
			uint32_t row = lens_row(&branches->lens, sample, &branch->from);
			struct branch_edge *edge =
				edge_find(branches, end_find(branches, &branch->from, sample), to);

			sum_add(&edge->sum, branch);
			sum_add(vec_at(&branches->rows, row), branch);
			sum_add(&branches->all, branch);
			if (i + 1 < detail->nr_branches)
				run_add(branches, last_target, edge);
		}
		last_target = to;
	}
	branches->samples += branches->all.count > before;
}

void branches_add(struct branches *branches, const struct trace_detail *details, size_t count)
{
	lens_begin_batch(&branches->lens);
	for (size_t i = 0; i < count; i++)
		detail_add(branches, &details[i]);
}

static int edge_compare(const void *left, const void *right, void *instructions)
{
	const struct branch_edge *a = left, *b = right;
	const struct instruction *all = instructions;

	return instruction_compare(&all[a->from], &all[b->from]) ?:
		       instruction_compare(&all[a->to], &all[b->to]);
}

/* How many edges have a source before the instruction, or with inclusive at it. */
static size_t edges_count_before(const struct branches *branches, uint32_t number, bool inclusive)
{
	const struct instruction *all = branches->instructions.all.items;
	size_t low = 0, high = branches->edges.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		int order =
			instruction_compare(&all[branches->edges.items[middle].from], &all[number]);

		if (order < 0 || (inclusive && !order))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void branches_finish(struct branches *branches)
{
	CLEANUP_FREE uint64_t *steps = xcalloc(branches->edges.count + 1, sizeof(*steps));
	uint64_t reached = 0;

	lens_finish(&branches->lens);
	u64map_free(&branches->edge_by_ends);
	if (!branches->edges.count)
		return;
	qsort_r(branches->edges.items, branches->edges.count, vec_item_size(&branches->edges),
		edge_compare, branches->instructions.all.items);
	u64map_for_each(run, &branches->runs) {
		steps[edges_count_before(branches, (uint32_t)(run->key >> 32), false)] +=
			run->value;
		steps[edges_count_before(branches, (uint32_t)run->key, true)] -= run->value;
	}
	for (size_t i = 0; i < branches->edges.count; i++)
		branches->edges.items[i].reached = reached += steps[i];
	u64map_free(&branches->runs);
}

void branches_free(struct branches *branches)
{
	u64map_free(&branches->runs);
	u64map_free(&branches->edge_by_ends);
	vec_free(&branches->rows);
	vec_free(&branches->edges);
	instructions_free(&branches->instructions);
	lens_free(&branches->lens);
}
