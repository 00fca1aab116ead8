// SPDX-License-Identifier: MIT
/* After the reading: names each distinct address once, and builds the tree of the named frames. */
#include "analyze/profile.h"

struct naming {
	struct profile *profile;
	struct row_set named;
	VEC(uint64_t) task_weights; /* for each named frame, the weight that its task gave it */
	/* An address is one frame and those inlined into it: chains[starts[i]] on, outermost first. */
	VEC(uint32_t) chains;
	size_t *starts;
};

static void chain_push(struct naming *naming, const struct profile_row *like)
{
	uint32_t frame = row_set_find(&naming->named, &like->key);
	struct profile_row *row = &naming->named.rows.items[frame];
	bool is_new = frame == naming->task_weights.count;

	if (is_new) {
		vec_push(&naming->task_weights, 0);
		row->unnamed = like->unnamed;
	}
	if (is_new || like->self.weight > naming->task_weights.items[frame]) {
		naming->task_weights.items[frame] = like->self.weight;
		row->task = like->task;
	}
	vec_push(&naming->chains, frame);
}

static void line_set(struct row_key *key, const struct trace_line *line)
{
	bool known = key->kind == PROFILE_BY_LINE && line->file && line->line;

	key->file = known ? line->file : NULL;
	key->line = known ? line->line : 0;
}

static void code_name(struct naming *naming, struct profile_row row)
{
	const struct module *module = row.key.module;
	const struct location *location = NULL;
	uint32_t count;

	if (row.key.kind != PROFILE_BY_MODULE && !row.key.placeless) {
		const struct claim *symbol = names_resolve(module, row.key.place, &row.unnamed);

		location = u64map_pointer(&module->locations, row.key.place);
		row.key.name = symbol ? symbol->name : NULL;
		row.key.place = symbol ? symbol->start : row.key.place;
	}
	if (!module->per_process) {
		row.key.process = 0;
		row.task = NULL;
	}
	row.key.module = module->canonical;
	count = location ? location->count : 0;
	if (count)
		line_set(&row.key, &location->lines[--count]);
	chain_push(naming, &row);
	if (count)
		naming->profile->events[row.key.event].inlined_samples += row.self.samples;

	row.key.place = 0;
	row.key.inlined = row.key.placeless = true;
	row.unnamed = NULL;
	while (naming->profile->request.inlined && count--) {
		row.key.name = location->lines[count].function ?: "[inlined]";
		line_set(&row.key, &location->lines[count]);
		chain_push(naming, &row);
	}
}

/* Until now it was a CPU. */
static void core_type_name_row(const struct core_map *map, struct row_key *key)
{
	key->name = core_map_find(map, key->place) ?: map->count ? "[unknown]" : "[all]";
	key->place = 0;
}

static void frame_name(struct naming *naming, struct profile_row row)
{
	struct profile_row *innermost;

	/* The others were split by process only to find their busiest. */
	if (!row.key.module && row.key.kind != PROFILE_BY_PROCESS &&
	    row.key.kind != PROFILE_BY_THREAD)
		row.key.process = 0;
	if (row.key.kind == PROFILE_BY_CORE_TYPE)
		core_type_name_row(naming->profile->request.core_types, &row.key);
	if (row.key.module)
		code_name(naming, row);
	else
		chain_push(naming, &row);
	innermost = &naming->named.rows.items[naming->chains.items[naming->chains.count - 1]];
	amount_add(&innermost->self, row.self);
	row_phases_add(&innermost->phases, &row.phases);
}

static struct call_tree tree_name(const struct naming *naming, const struct call_tree *raw)
{
	CLEANUP_FREE uint32_t *nodes = xcalloc(raw->nodes.count + 1, sizeof(*nodes));
	bool by_module = naming->profile->request.by == PROFILE_BY_MODULE;
	struct call_tree tree = { 0 };

	for (size_t i = 1; i < raw->nodes.count; i++) {
		const struct call_node *from = &raw->nodes.items[i];
		uint32_t node = nodes[from->parent];
		size_t at = naming->starts[from->frame];

		do {
			uint32_t frame = naming->chains.items[at];

			/* A call within a module is no recursion of the module. */
			if (!by_module || node == CALL_ROOT ||
			    tree.nodes.items[node].frame != frame)
				node = call_tree_child(&tree, node, frame);
		} while (++at < naming->starts[from->frame + 1]);
		amount_add(&tree.nodes.items[node].self, from->self);
		nodes[i] = node;
	}
	return tree;
}

static void totals_fill(struct profile *profile)
{
	const struct call_tree *tree = &profile->tree;
	struct rows *frames = &profile->frames.rows;
	CLEANUP_FREE uint32_t *buckets = xcalloc(tree->nodes.count + 1, sizeof(*buckets));
	CLEANUP_FREE struct call_sum *sums = NULL;

	for (size_t i = 0; i < tree->nodes.count; i++)
		buckets[i] = tree->nodes.items[i].frame;
	sums = call_tree_sum(tree, buckets, frames->count);
	for (size_t i = 0; i < frames->count; i++)
		frames->items[i].total = sums[i].total;
}

void profile_finish(struct profile *profile)
{
	const struct rows *raw = &profile->frames.rows;
	CLEANUP_FREE size_t *starts = xcalloc(raw->count + 1, sizeof(*starts));
	struct naming naming = { .profile = profile, .starts = starts };
	struct call_tree tree;

	if (!raw->count)
		return;
	for (size_t i = 0; i < raw->count; i++) {
		frame_name(&naming, raw->items[i]);
		starts[i + 1] = naming.chains.count;
	}
	row_set_free(&profile->frames);
	profile->frames = naming.named;
	tree = tree_name(&naming, &profile->tree);
	call_tree_free(&profile->tree);
	profile->tree = tree;
	vec_free(&naming.chains);
	vec_free(&naming.task_weights);

	call_tree_finish(&profile->tree, CALL_ORDER_WEIGHT);
	totals_fill(profile);
	vec_for_each(row, &profile->frames.rows)
		if (row->key.kind != PROFILE_MARK && (row->self.samples || row->total.samples))
			vec_push(&profile->rows, *row);
	vec_sort(&profile->rows, profile_row_compare);
}
