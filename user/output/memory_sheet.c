// SPDX-License-Identifier: MIT
/* What sep report --memory shows, but for the contended lines. */
#include "analyze/phrases.h"
#include "output/access_table.h"
#include "output/overview_view.h"

#define ROWS_SHOWN 10
/* With fewer samples than this, a share may well be off by ten points. */
#define MIN_SAMPLES 100

/* Rows of stores alone come last, and one with this part of the stores is shown all the same. */
#define NOTABLE_STORES 0.05

static bool row_is_shown(const struct sheet_request *request, size_t rank,
			 const struct access_sum *sum, const struct access_sum *all)
{
	return rank < sheet_limit(request, ROWS_SHOWN, SIZE_MAX) ||
	       (!request->is_strict && sum->store_weight > NOTABLE_STORES * all->store_weight);
}

static void rest_add(struct access_sum *rest, const struct access_sum *sum)
{
	rest->load_cycles += sum->load_cycles;
	rest->load_weight += sum->load_weight;
	rest->store_weight += sum->store_weight;
}

static void rest_note(struct sheet_section *section, size_t count, const struct access_sum *rest,
		      const struct access_sum *all)
{
	CLEANUP_FREE char *what = NULL;

	if (all->load_cycles)
		phrase_append(&what, "", "%s of the latency",
			      text_part(rest->load_cycles, all->load_cycles).text);
	else if (all->loads)
		phrase_append(&what, "", "%s of the loads",
			      text_part(rest->load_weight, all->load_weight).text);
	if (all->stores)
		phrase_append(&what, " and ", "%s of the stores",
			      text_part(rest->store_weight, all->store_weight).text);
	sheet_section_omit(section, count - table_rows(&section->table), what);
}

/* Its module, or its process: "app/42". */
static char *owner_describe(const struct object_sum *entry)
{
	const struct data_object *object = &entry->object;
	const struct task *task = entry->task;

	if (task)
		return xasprintf("%s/%u%s%s", task->process_name ?: "[unknown]", task->pid,
				 task->host ? "@" : "", task->host ?: "");
	if (object->kind == TRACE_OBJECT_GLOBAL && object->module)
		return xstrdup(object->module->name);
	return xstrdup(object->kind == TRACE_OBJECT_FILE ? "mapped file" : "");
}

static void object_add(struct table *table, const struct accesses *accesses,
		       const struct object_sum *entry, bool wide)
{
	const struct instruction *user = &accesses->instructions.all.items[entry->instruction];
	const struct data_object *object = &entry->object;
	const struct module *module = object->module;
	const struct task *task = entry->task;
	struct cell *cell = table_add_row(table);

	*cell++ = cell_text(object->name);
	*cell++ = cell_text(data_object_word(object->kind));
	*cell++ = cell_text(module ? module->name : NULL);
	*cell++ = cell_text(module ? module->path : NULL);
	*cell++ = cell_measured(task ? task->pid : TRACE_UNKNOWN);
	*cell++ = cell_text(task ? task->process_name : NULL);
	*cell++ = cell_text(task ? task->host : NULL);
	*cell++ = cell_hex(table, object->kind == TRACE_OBJECT_ANONYMOUS && object->start ?
					  object->start :
					  TRACE_UNKNOWN);
	*cell++ = cell_nonzero(object->size);
	*cell++ = cell_function(table, user);
	*cell++ = cell_text(user->file);
	*cell++ = cell_nonzero(user->line);
	cell = access_cells_fill(table, cell, &entry->sum, &accesses->all);
	*cell++ = table_keep(table, data_object_describe(object, wide));
	*cell++ = object->size ? table_keep(table, xstrdup(text_bytes(object->size).text)) :
				 (struct cell){ 0 };
	*cell++ = table_keep(table, owner_describe(entry));
	*cell = table_keep(table, instruction_describe(user, false, wide));
}

static void objects_add(struct sheet *sheet, const struct accesses *accesses,
			const struct sheet_request *request)
{
	static const struct column fields[] = {
		{ "object", NULL, COLUMN_TEXT }, { "kind", NULL, COLUMN_TEXT },
		{ "module", NULL, COLUMN_TEXT }, { "path", NULL, COLUMN_TEXT },
		{ "pid", NULL, COLUMN_ID },	 { "process", NULL, COLUMN_TEXT },
		{ "host", NULL, COLUMN_TEXT },	 { "address", NULL, COLUMN_TEXT },
		{ "size", NULL, COLUMN_COUNT },	 { "function", NULL, COLUMN_TEXT },
		{ "file", NULL, COLUMN_TEXT },	 { "line", NULL, COLUMN_ID },
	};
	static const struct column shown[] = {
		{ NULL, "Object", COLUMN_TEXT },
		{ NULL, "Size", COLUMN_FIGURE },
		{ NULL, "In", COLUMN_TEXT },
		{ NULL, "Costliest access", COLUMN_TEXT },
	};
	struct sheet_section *section = sheet_add_section(sheet, "objects", SHEET_OBJECT);
	size_t count = accesses->objects.count;
	struct access_sum rest = { 0 };

	table_init(&section->table, fields, ARRAY_SIZE(fields));
	access_columns_add(&section->table, &accesses->all);
	table_add_columns(&section->table, shown, ARRAY_SIZE(shown));
	for (size_t i = 0; i < count; i++) {
		const struct object_sum *entry = &accesses->objects.items[i];

		if (row_is_shown(request, i, &entry->sum, &accesses->all))
			object_add(&section->table, accesses, entry, request->wide);
		else
			rest_add(&rest, &entry->sum);
	}
	rest_note(section, count, &rest, &accesses->all);
	if (count)
		section->heading = xstrdup("By data object");
}

static int row_compare(const void *left, const void *right, void *rows)
{
	const struct access_sum *sums = rows;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return access_sum_compare(&sums[a], &sums[b]) ?: COMPARE(a, b);
}

static void rows_add(struct sheet *sheet, const struct accesses *accesses,
		     const struct sheet_request *request)
{
	struct sheet_section *section = sheet_add_section(sheet, "rows", SHEET_ROWS);
	CLEANUP_FREE uint32_t *indexes = xcalloc(accesses->rows.count + 1, sizeof(*indexes));
	struct table *table = &section->table;
	struct access_sum rest = { 0 };
	size_t count = 0;

	for (uint32_t i = 0; i < accesses->rows.count; i++)
		if (accesses->rows.items[i].samples)
			indexes[count++] = i;
	qsort_r(indexes, count, sizeof(*indexes), row_compare, accesses->rows.items);
	access_columns_add(table, &accesses->all);
	for (size_t i = 0; i < count; i++) {
		const struct access_sum *sum = &accesses->rows.items[indexes[i]];

		if (!row_is_shown(request, i, sum, &accesses->all)) {
			rest_add(&rest, sum);
			continue;
		}
		indexes[table_rows(table)] = indexes[i];
		access_cells_fill(table, table_add_row(table), sum, &accesses->all);
	}
	rest_note(section, count, &rest, &accesses->all);
	sheet_name_rows(table, &accesses->lens, indexes, request->wide);
	if (count)
		section->heading = xasprintf("By %s", profile_by_words[sheet->by]);
}

/* From the nearest to the furthest. */
static void levels_add(struct sheet *sheet, const struct accesses *accesses)
{
	struct sheet_section *section = sheet_add_section(sheet, "levels", SHEET_LEVEL);
	struct table *table = &section->table;
	struct column *columns;

	table_init(table, &(struct column){ "level", NULL, COLUMN_TEXT }, 1);
	columns = access_columns_add(table, &accesses->all);
	for (size_t i = ACCESS_LEVEL_SHOWN; i <= ACCESS_LEVEL_SHARE; i++)
		columns[i] = (struct column){ 0 };
	table_add_columns(table, &(struct column){ NULL, "Level", COLUMN_TEXT }, 1);
	for (size_t i = 1; i <= NR_ACCESS_LEVELS; i++) {
		enum trace_level level = i % NR_ACCESS_LEVELS;
		struct cell *cell;

		if (!accesses->levels[level].samples)
			continue;
		cell = table_add_row(table);
		*cell++ = cell_text(access_level_word(level));
		cell = access_cells_fill(table, cell, &accesses->levels[level], &accesses->all);
		*cell = cell_text(access_level_title(level));
	}
	if (table_rows(table))
		section->heading = xstrdup("By the level that served them");
}

static bool node_is_placed(const struct node_sum *entry)
{
	return entry->node != TRACE_NO_NODE && entry->cpu_node != TRACE_NO_NODE;
}

static struct cell cell_node(uint32_t node)
{
	return cell_measured(node == TRACE_NO_NODE ? TRACE_UNKNOWN : node);
}

static void nodes_add(struct sheet *sheet, const struct accesses *accesses,
		      const struct sheet_request *request)
{
	static const struct column fields[] = {
		{ "node", NULL, COLUMN_ID },
		{ "cpu_node", NULL, COLUMN_ID },
		{ "remote", NULL, COLUMN_FLAG },
	};
	static const struct column shown[] = {
		{ NULL, "Memory's node", COLUMN_ID },
		{ NULL, "CPU's node", COLUMN_ID },
		{ NULL, "Remote", COLUMN_FLAG },
	};
	struct sheet_section *section = sheet_add_section(sheet, "nodes", SHEET_NODE);
	size_t count = accesses->nodes.count, limit = sheet_limit(request, ROWS_SHOWN, count);
	struct table *table = &section->table;
	struct access_sum rest = { 0 }, remote = { 0 };
	bool is_numa = false;

	table_init(table, fields, ARRAY_SIZE(fields));
	access_columns_add(table, &accesses->all);
	table_add_columns(table, shown, ARRAY_SIZE(shown));
	vec_for_each(entry, &accesses->nodes) {
		struct cell *cells, *last;

		is_numa |= (entry->node && entry->node != TRACE_NO_NODE) ||
			   (entry->cpu_node && entry->cpu_node != TRACE_NO_NODE);
		if (node_is_placed(entry) && entry->node != entry->cpu_node)
			rest_add(&remote, &entry->sum);
		if (table_rows(table) == limit) {
			rest_add(&rest, &entry->sum);
			continue;
		}
		cells = table_add_row(table);
		last = access_cells_fill(table, cells + ARRAY_SIZE(fields), &entry->sum,
					 &accesses->all);
		cells[0] = last[0] = cell_node(entry->node);
		cells[1] = last[1] = cell_node(entry->cpu_node);
		if (node_is_placed(entry))
			cells[2] = last[2] = cell_number(entry->node != entry->cpu_node);
	}
	rest_note(section, count, &rest, &accesses->all);
	/* A machine of one node has nothing to show, unless that was the question. */
	if (count && (is_numa || request->topic == SHEET_NODE))
		section->heading = xstrdup("By NUMA node");
	if (remote.load_cycles)
		sheet_add_finding(
			sheet,
			"%s of the loads, with %s of the latency, are of another NUMA node's memory.",
			text_part(remote.load_weight, accesses->all.load_weight).text,
			text_part(remote.load_cycles, accesses->all.load_cycles).text);
}

static void totals_fill(struct sheet *sheet, const struct access_sum *all)
{
	static const struct column columns[] = {
		{ "loads", NULL, COLUMN_COUNT },
		{ "stores", NULL, COLUMN_COUNT },
		{ "contended", NULL, COLUMN_COUNT },
		{ "mean_latency", NULL, COLUMN_REAL },
	};
	CLEANUP_FREE char *mean = NULL;
	struct cell *cell;

	table_init(&sheet->totals, columns, ARRAY_SIZE(columns));
	cell = table_add_row(&sheet->totals);
	*cell++ = cell_number(all->loads);
	*cell++ = cell_number(all->stores);
	*cell++ = cell_number(all->contended);
	*cell = cell_real(all->load_cycles / all->timed_load_weight);
	if (cell->present)
		mean = xasprintf(" The loads%s took %.0f cycles on average.",
				 all->timed_load_weight < 0.99 * all->load_weight ?
					 " that the CPU timed" :
					 "",
				 cell->real);
	sheet_add_finding(sheet, "%s %s and %s %s were sampled.%s", text_count(all->loads).text,
			  plural(all->loads, "load", "loads"), text_count(all->stores).text,
			  plural(all->stores, "store", "stores"), mean ?: "");
}

static void object_finding_add(struct sheet *sheet, const struct accesses *accesses, bool wide)
{
	const struct object_sum *first = accesses->objects.items;
	enum trace_level level = access_sum_main_level(&first->sum);
	CLEANUP_FREE char *name = data_object_describe(&first->object, wide);
	CLEANUP_FREE char *user = instruction_describe(
		&accesses->instructions.all.items[first->instruction], false, wide);

	if (first->sum.level_cycles[level] <= first->sum.load_cycles / 2)
		level = TRACE_LEVEL_UNKNOWN;
	sheet_add_finding(sheet, "Loads of %s have %s of the latency%s%s. The costliest is in %s.",
			  name, text_part(first->sum.load_cycles, accesses->all.load_cycles).text,
			  level ? ", mostly from " : "", level ? access_level_title(level) : "",
			  user);
}

static void warnings_gather(struct sheet *sheet, const struct accesses *accesses)
{
	const struct lens_request *request = &accesses->lens.request;
	uint64_t samples = accesses->all.samples;
	uint32_t threshold = 0;

	for (size_t trace = 0; trace < request->nr_traces; trace++)
		for (uint32_t i = 0; i < request->traces[trace].preview->nr_events; i++)
			threshold =
				MAX(threshold,
				    request->traces[trace].preview->events[i].event.min_latency);
	/* Every load takes at least four. */
	if (threshold > 3 && accesses->all.loads)
		warnings_add(&sheet->warnings, "note", "",
			     "Only loads of more than %u cycles were sampled.", threshold);
	if (samples < MIN_SAMPLES)
		warnings_add(&sheet->warnings, "noisy", "Record for longer, or with a higher -F.",
			     "Only %s %s an access, so the shares are rough.",
			     text_count(samples).text,
			     plural(samples, "sample has", "samples have"));
}

void memory_sheet_fill(struct sheet *sheet, const struct accesses *accesses,
		       const struct sheet_request *request)
{
	sheet->csv_topic = request->topic ?: SHEET_OBJECT;
	totals_fill(sheet, &accesses->all);
	if (accesses->all.load_cycles)
		object_finding_add(sheet, accesses, request->wide);
	objects_add(sheet, accesses, request);
	rows_add(sheet, accesses, request);
	levels_add(sheet, accesses);
	nodes_add(sheet, accesses, request);
	cache_line_sections_add(sheet, accesses, request);
	warnings_gather(sheet, accesses);
}
