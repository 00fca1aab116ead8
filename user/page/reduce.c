// SPDX-License-Identifier: MIT
#include "page/reduce.h"

#define MANY_THREADS 20000

/* The keys' names are compared as pointers. */
static const char pruned_name[] = "[pruned]";
static const char rare_functions_name[] = "[rare functions]";
static const char rare_threads_name[] = "[rare threads]";
static const char rare_processes_name[] = "[rare processes]";

struct reducer {
	struct page_content *content;
	struct page_stacks *stacks;
	double least;
	double mean_weights[TRACE_MAX_EVENTS]; /* 0 for an event without cells */

	/* How many samples each is worth. A node's include those below it. */
	double *node_worths, *function_worths, *line_worths;
};

static void means_find(struct reducer *reducer)
{
	struct amount all[TRACE_MAX_EVENTS] = { 0 };

	vec_for_each(sum, &reducer->content->cells.sums)
		amount_add(&all[sum->event], sum->amount);
	for (size_t i = 0; i < TRACE_MAX_EVENTS; i++)
		if (all[i].samples)
			reducer->mean_weights[i] =
				fmax((double)all[i].weight / (double)all[i].samples, 1);
}

static double sum_worth(const struct reducer *reducer, const struct cell_sum *sum)
{
	return fmax((double)sum->amount.samples,
		    (double)sum->amount.weight / reducer->mean_weights[sum->event]);
}

static void worths_find(struct reducer *reducer)
{
	const struct page_stacks *stacks = reducer->stacks;
	double *nodes = xcalloc(stacks->tree.nodes.count, sizeof(*nodes));

	reducer->node_worths = nodes;
	reducer->function_worths = xcalloc(stacks->functions.rows.count + 1, sizeof(double));
	reducer->line_worths = xcalloc(stacks->lines.rows.count, sizeof(double));
	vec_for_each(sum, &reducer->content->cells.sums)
		nodes[sum->node] += sum_worth(reducer, sum);
	for (size_t i = stacks->tree.nodes.count - 1; i; i--) {
		const struct call_node *node = &stacks->tree.nodes.items[i];
		uint32_t index = frame_index(node->frame);
		struct line_pair pair;

		nodes[node->parent] += nodes[i];
		if (!frame_is_lines(node->frame)) {
			reducer->function_worths[index] += nodes[i];
			continue;
		}
		pair = stacks->pairs.items[index];
		reducer->line_worths[pair.inner] += nodes[i];
		if (pair.outer != pair.inner)
			reducer->line_worths[pair.outer] += nodes[i];
	}
}

static uint32_t line_pool(struct reducer *reducer, uint32_t line)
{
	if (line == LINE_NONE || reducer->line_worths[line] >= reducer->least)
		return line;
	reducer->content->reduction.lines = true;
	return LINE_RARE;
}

static uint32_t frame_pool(struct reducer *reducer, uint32_t frame)
{
	struct page_stacks *stacks = reducer->stacks;
	uint32_t index = frame_index(frame);
	struct row_key key;

	if (frame_is_lines(frame)) {
		struct line_pair pair = stacks->pairs.items[index];

		return page_stacks_lines_frame(
			stacks, (struct line_pair){ line_pool(reducer, pair.inner),
						    line_pool(reducer, pair.outer) });
	}
	key = stacks->functions.rows.items[index].key;
	if (key.kind == PROFILE_MARK || reducer->function_worths[index] >= reducer->least)
		return frame;
	reducer->content->reduction.functions = true;
	key = (struct row_key){ .module = key.module,
				.name = rare_functions_name,
				.kind = PROFILE_BY_MODULE,
				.inlined = key.inlined,
				.placeless = true };
	return frame_of_function(row_set_find(&stacks->functions, &key));
}

/* A line or an inlined function, which means nothing without the frame above it. */
static bool frame_is_attached(const struct page_stacks *stacks, uint32_t frame)
{
	return frame_is_lines(frame) ||
	       stacks->functions.rows.items[frame_index(frame)].key.inlined;
}

/* Fills the new tree. Returns, for each old node, where the stacks that ended in it end now. */
static uint32_t *tree_prune(struct reducer *reducer, struct call_tree *tree)
{
	struct page_stacks *stacks = reducer->stacks;
	const struct row_key mark = { .name = pruned_name, .kind = PROFILE_MARK };
	uint32_t pruned = frame_of_function(row_set_find(&stacks->functions, &mark));
	size_t count = stacks->tree.nodes.count;
	CLEANUP_FREE uint32_t *as_caller = xcalloc(count, sizeof(*as_caller));
	uint32_t *as_leaf = xcalloc(count, sizeof(*as_leaf));

	vec_push(&tree->nodes, (struct call_node){ 0 });
	for (size_t i = 1; i < count; i++) {
		const struct call_node *node = &stacks->tree.nodes.items[i];
		uint32_t above = as_caller[node->parent];

		if (!reducer->node_worths[i])
			continue;
		as_leaf[i] = call_tree_child(
			tree,
			frame_is_attached(stacks, node->frame) ? as_leaf[node->parent] : above,
			frame_pool(reducer, node->frame));
		if (reducer->node_worths[i] >= reducer->least && node->frame != pruned)
			as_caller[i] = as_leaf[i];
		else if (above != CALL_ROOT && tree->nodes.items[above].frame == pruned)
			as_caller[i] = above;
		else
			as_caller[i] = call_tree_child(tree, above, pruned);
	}
	return as_leaf;
}

/* Notes the functions that the event's stacks had, and that their pruned forms lack. */
static void hidden_note(struct reducer *reducer, const struct call_tree *tree,
			const uint32_t *leaves, uint8_t event)
{
	const struct call_node *old = reducer->stacks->tree.nodes.items, *new = tree->nodes.items;
	size_t nr_nodes = reducer->stacks->tree.nodes.count;
	size_t nr_functions = reducer->stacks->functions.rows.count;
	CLEANUP_FREE struct amount *selves = xcalloc(nr_nodes, sizeof(*selves));
	CLEANUP_FREE struct amount *hidden = xcalloc(nr_functions, sizeof(*hidden));
	CLEANUP_FREE uint32_t *seen_in = xcalloc(nr_functions, sizeof(*seen_in));
	struct reduction *reduction = &reducer->content->reduction;

	vec_for_each(sum, &reducer->content->cells.sums)
		if (sum->event == event)
			amount_add(&selves[sum->node], sum->amount);
	for (uint32_t leaf = 1; leaf < nr_nodes; leaf++) {
		if (!selves[leaf].samples && !selves[leaf].weight)
			continue;
		for (uint32_t i = leaves[leaf]; i != CALL_ROOT; i = new[i].parent)
			if (!frame_is_lines(new[i].frame))
				seen_in[frame_index(new[i].frame)] = leaf;
		for (uint32_t i = leaf; i != CALL_ROOT; i = old[i].parent) {
			uint32_t function = frame_index(old[i].frame);

			if (frame_is_lines(old[i].frame) || seen_in[function] == leaf)
				continue;
			seen_in[function] = leaf;
			amount_add(&hidden[function], selves[leaf]);
		}
	}
	for (uint32_t i = 0; i < nr_functions; i++)
		if (hidden[i].samples || hidden[i].weight)
			vec_push(&reduction->hidden, (struct hidden_total){ i, event, hidden[i] });
}

/* A function that only pruned stacks had is gone from the tree, but may still be worth a row. */
static void hidden_sift(struct reducer *reducer, size_t nr_old_functions)
{
	struct reduction *reduction = &reducer->content->reduction;
	const struct profile_row *functions = reducer->stacks->functions.rows.items;
	size_t kept = 0;

	vec_for_each(total, &reduction->hidden)
		if (total->function < nr_old_functions &&
		    functions[total->function].key.kind == PROFILE_BY_FUNCTION &&
		    reducer->function_worths[total->function] >= reducer->least)
			reduction->hidden.items[kept++] = *total;
	reduction->hidden.count = kept;
}

static void stacks_reduce(struct reducer *reducer)
{
	struct page_content *content = reducer->content;
	size_t nr_functions = reducer->stacks->functions.rows.count;
	CLEANUP_FREE uint32_t *leaves = NULL;
	struct call_tree tree = { 0 };

	worths_find(reducer);
	vec_for_each(total, &content->reduction.hidden)
		reducer->function_worths[total->function] +=
			sum_worth(reducer, &(struct cell_sum){ .event = total->event,
							       .amount = total->amount });
	leaves = tree_prune(reducer, &tree);
	for (size_t i = 0; content->request.has_stacks && i < TRACE_MAX_EVENTS; i++)
		if (reducer->mean_weights[i])
			hidden_note(reducer, &tree, leaves, (uint8_t)i);
	hidden_sift(reducer, nr_functions);
	content->reduction.stacks = content->request.has_stacks;
	vec_for_each(sum, &content->cells.sums)
		sum->node = leaves[sum->node];
	call_tree_free(&reducer->stacks->tree);
	reducer->stacks->tree = tree;
	free(reducer->node_worths);
	free(reducer->function_worths);
	free(reducer->line_worths);
}

/* The thread that stands for a container's rare threads in the process, or in rare processes. */
static uint32_t thread_pool(struct page_content *content, uint32_t thread, bool with_process)
{
	const struct row_key of_rare = { .name = rare_processes_name };
	uint32_t process = with_process ? row_set_find(&content->process_rows, &of_rare) :
					  content->threads.items[thread].process;
	struct row_key key = { .name = content->thread_rows.rows.items[thread].key.name,
			       .file = rare_threads_name,
			       .place = process };

	content->reduction.tasks = true;
	return page_content_thread(content, &key, process);
}

static void tasks_reduce(struct reducer *reducer)
{
	struct page_content *content = reducer->content;
	CLEANUP_FREE double *threads = xcalloc(content->threads.count, sizeof(*threads));
	CLEANUP_FREE double *processes =
		xcalloc(content->process_rows.rows.count, sizeof(*processes));

	vec_for_each(sum, &content->cells.sums) {
		threads[sum->thread] += sum_worth(reducer, sum);
		processes[content->threads.items[sum->thread].process] += sum_worth(reducer, sum);
	}
	vec_for_each(sum, &content->cells.sums) {
		uint32_t process = content->threads.items[sum->thread].process;

		if (threads[sum->thread] < reducer->least)
			sum->thread = thread_pool(content, sum->thread,
						  processes[process] < reducer->least);
	}
}

void page_reduce(struct page_content *content, uint64_t least)
{
	struct reducer reducer = { .content = content,
				   .stacks = &content->stacks,
				   .least = (double)least };

	content->reduction.least = least;
	means_find(&reducer);
	stacks_reduce(&reducer);
	if (content->threads.count > MANY_THREADS)
		tasks_reduce(&reducer);
}
