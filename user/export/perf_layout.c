// SPDX-License-Identifier: MIT
#include "export/perf_layout.h"

#include <linux/perf_event.h>
#include <string.h>
#include <xxhash.h>

#define PAGE_MASK UINT64_C(0xfff)
#define MOVED_USER (PERF_WINDOW_SIZE / 2)
#define MOVED_KERNEL UINT64_C(0xfe00000000000000) /* no kernel's address, even with five levels */
#define KERNEL_LIMIT ((uint64_t)PERF_CONTEXT_MAX) /* from here on, a call chain has its markers */
#define MAX_PATH_LENGTH 4000

/* The offsets that a frame needs to have its name, or to have none. */
struct need {
	uint64_t start, end;
	const char *name; /* or NULL */
	uint32_t table, frame, function;
	bool must_move;
};

struct planner {
	struct perf_layout *layout;
	const struct capture *capture;
	struct u64map files; /* by module */
	struct string_pool pool;
	struct u64map tables; /* by a hash of the build ID */
	struct u64map base_names; /* the table that has each, by its string in the pool */
	struct u64map regions; /* by a hash of what they map */
	VEC(struct need) needs;
};

/* As perf reads a build ID: cut, or filled up to whole words. False if there is none. */
static bool table_identify(struct perf_table *table, const char *identity)
{
	static const char prefix[] = "build-id:";
	const char *hex;

	if (!identity || strncmp(identity, prefix, strlen(prefix)) != 0)
		return false;
	hex = identity + strlen(prefix);
	if (strspn(hex, "0") >= MIN(strlen(hex), 2 * sizeof(table->id)))
		return false;
	for (; *hex && table->id_size < PERF_BUILD_ID_SIZE; hex += 2)
		table->id[table->id_size++] =
			(uint8_t)strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
	table->id_size = (uint8_t)roundup(table->id_size, 4);
	return true;
}

static uint32_t table_find(struct planner *planner, const struct module *module)
{
	struct perf_layout *layout = planner->layout;
	struct perf_table table = { 0 };

	if (table_identify(&table, module->identity)) {
		struct u64map_entry *entry =
			u64map_insert(&planner->tables, XXH64(table.id, table.id_size, 0));

		/* Sharing a table is always safe, since symbols that overlap are moved. */
		if (entry->value)
			return (uint32_t)entry->value;
		entry->value = layout->tables.count;
	}
	vec_push(&layout->tables, table);
	return (uint32_t)layout->tables.count - 1;
}

/* For these perf would read this machine's vDSO, or the perf map of whoever has the pid now. */
static bool path_is_special(const char *path)
{
	static const char *const starts[] = { "//anon", "/dev/zero",  "/anon_hugepage",
					      "/SYSV",	"[stack",     "[heap]",
					      "[vdso",	"/tmp/perf-", "[kernel" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (!strncmp(path, starts[i], strlen(starts[i])))
			return true;
	return false;
}

/* perf report adds up functions with one offset in files of one base name, under the first name. */
static char *path_make(struct planner *planner, const struct module *module, uint32_t table)
{
	CLEANUP_FREE char *text = text_printable(module->path ?: module->name);
	const char *path = text + strlen(text) - MIN(strlen(text), MAX_PATH_LENGTH);
	const char *base = string_pool_add(&planner->pool, basename(path));
	const char *before = path_is_special(path) ? "/./" : "";
	struct u64map_entry *owner = u64map_insert(&planner->base_names, (uintptr_t)base);

	if (!owner->value)
		owner->value = table;
	if (owner->value == table)
		return xasprintf("%s%s", before, path);
	return xasprintf("%s%s#%u", before, path, table);
}

static uint32_t file_find(struct planner *planner, const struct module *module)
{
	struct perf_layout *layout = planner->layout;
	/* Modules without symbols that are no files differ in nothing but their names. */
	bool is_bare = !module->path && !module->identity && !module->symbols.count;
	const void *key = is_bare ? (const void *)string_pool_add(&planner->pool, module->name) :
				    (const void *)module;
	struct u64map_entry *entry = u64map_insert(&planner->files, (uintptr_t)key);
	uint32_t index = (uint32_t)layout->files.count, table;
	uint64_t window = PERF_FIRST_WINDOW + index * PERF_WINDOW_SIZE;

	if (entry->value)
		return (uint32_t)entry->value;
	entry->value = index;
	table = table_find(planner, module);
	vec_push(&layout->files, (struct perf_file){ path_make(planner, module, table), table,
						     (uint32_t)layout->regions.count });
	vec_push(&layout->regions,
		 (struct perf_region){ window, window + PERF_WINDOW_SIZE, 0, index });
	return index;
}

static int busy_compare(const void *left, const void *right)
{
	const struct u64map_entry *a = left, *b = right;
	const struct module *x = (const void *)(uintptr_t)a->key,
			    *y = (const void *)(uintptr_t)b->key;

	return COMPARE(b->value, a->value) ?: COMPARE(x->id, y->id);
}

/* The busiest first, since the first with a base name keeps its real path. */
static void files_add(struct planner *planner)
{
	const struct capture *capture = planner->capture;
	CLEANUP(u64map_free) struct u64map samples = { 0 };
	VEC(struct u64map_entry) modules = { 0 };

	vec_for_each(sample, &capture->samples) {
		uint32_t frame = capture->stacks.nodes.items[sample->stack].frame;
		const struct capture_place *place = &capture->frames.items[frame].place;

		if (place->mode != TRACE_MODE_KERNEL)
			u64map_insert(&samples, (uintptr_t)place->module->canonical)->value++;
	}
	u64map_for_each(entry, &samples)
		vec_push(&modules, *entry);
	vec_sort(&modules, busy_compare);
	vec_for_each(module, &modules)
		file_find(planner, (const void *)(uintptr_t)module->key);
	vec_free(&modules);
}

static void need_add(struct planner *planner, uint32_t index)
{
	static const struct module marks = { .name = "[sep]" };
	const struct capture *capture = planner->capture;
	const struct capture_frame *captured = &capture->frames.items[index];
	const struct capture_place *place = &captured->place;
	struct perf_frame *frame = &planner->layout->frames[index];
	struct need need = { place->offset, figure_add(place->offset, 1), .frame = index };
	bool in_kernel = place->mode == TRACE_MODE_KERNEL;
	bool addressless = place->module && place->module->addressless;

	*frame = (struct perf_frame){ place->address, place->offset, PERF_KERNEL, PERF_NO_REGION };
	if (!in_kernel)
		frame->file = file_find(planner, place->module ? place->module->canonical : &marks);
	need.table = planner->layout->files.items[frame->file].table;
	need.function =
		capture->lines.items[captured->first_line + captured->nr_lines - 1].function;
	need.name = addressless ? place->module->name :
				  capture->functions.rows.items[need.function].key.name;
	if (captured->symbol_end > captured->symbol_start) {
		need.start = captured->symbol_start;
		need.end = captured->symbol_end;
	} else if (!in_kernel && !need.name && need.start > MOVED_USER + capture->frames.count) {
		return; /* no symbol can be there */
	}
	need.must_move = place->name || addressless ||
			 (in_kernel ? need.end > KERNEL_LIMIT : need.end > MOVED_USER);
	vec_push(&planner->needs, need);
}

/* Equal for frames that can share a symbol. JIT code and marks are known by their function. */
static int need_compare(const void *left, const void *right)
{
	const struct need *a = left, *b = right;
	int order = COMPARE(a->table, b->table) ?: COMPARE(a->must_move, b->must_move);

	order = order ?: COMPARE(a->start, b->start) ?: COMPARE(a->end, b->end);
	if (order || a->must_move)
		return order ?: COMPARE(a->function, b->function);
	return a->name && b->name ? strcmp(a->name, b->name) : COMPARE(!a->name, !b->name);
}

/* Needs come in order of their starts, and the first to want an offset keeps it. */
static bool need_fits(const struct need *need, uint64_t taken_until)
{
	if (need->must_move || need->start < taken_until || need->end - need->start > UINT32_MAX)
		return false;
	return need->end <= MOVED_KERNEL || need->start > MOVED_KERNEL + UINT32_MAX;
}

static void symbols_place(struct planner *planner)
{
	struct perf_layout *layout = planner->layout;
	struct perf_symbol symbol = { 0 };
	const struct need *last = NULL;
	uint64_t taken_until = 0;
	bool fits = true;

	vec_sort(&planner->needs, need_compare);
	vec_for_each(need, &planner->needs) {
		struct perf_table *table = &layout->tables.items[need->table];
		uint64_t moved = need->table == PERF_KERNEL ? MOVED_KERNEL : MOVED_USER;

		if (last && last->table != need->table)
			taken_until = 0;
		if (!last || need_compare(last, need)) {
			fits = need_fits(need, taken_until);
			symbol.start = fits ? need->start : moved + table->moved_size++;
			symbol.size = fits ? need->end - need->start : 1;
			symbol.function = need->function;
			if (fits)
				taken_until = need->end;
			if (need->name)
				vec_push(&table->symbols, symbol);
		}
		if (!fits) {
			layout->frames[need->frame].offset = symbol.start;
			layout->frames[need->frame].address = 0;
		}
		last = need;
	}
}

/* A mapping reaches as far as its frames do. Where offsets are addresses, a page is all that is sure. */
static uint32_t region_find(struct planner *planner, const struct capture_place *place,
			    const struct perf_frame *frame)
{
	struct perf_layout *layout = planner->layout;
	uint64_t start = place->mapping_start;
	struct perf_region region = { .end = (frame->address | PAGE_MASK) + 1,
				      .file = frame->file };

	if (!start || start > frame->address)
		start = frame->address - MIN(frame->address & PAGE_MASK, frame->offset);
	region.start = start;
	region.offset = frame->offset - (frame->address - start);
	for (uint64_t hash = hash_mix(hash_mix(start, region.offset), region.file);; hash++) {
		struct u64map_entry *entry = u64map_insert(&planner->regions, hash);
		struct perf_region *known;

		if (!entry->value) {
			vec_push(&layout->regions, region);
			entry->value = layout->regions.count;
		}
		known = &layout->regions.items[entry->value - 1];
		if (known->start == start && known->offset == region.offset &&
		    known->file == region.file) {
			known->end = MAX(known->end, region.end);
			return (uint32_t)entry->value - 1;
		}
	}
}

static void frame_place(struct planner *planner, uint32_t index)
{
	struct perf_layout *layout = planner->layout;
	struct perf_frame *frame = &layout->frames[index];

	if (frame->file == PERF_KERNEL) {
		frame->address = frame->offset;
		layout->kernel_start = MIN(layout->kernel_start, frame->address);
		layout->kernel_end = MAX(layout->kernel_end, frame->address + 1);
	} else if (frame->address && frame->address < PERF_FIRST_WINDOW) {
		frame->region =
			region_find(planner, &planner->capture->frames.items[index].place, frame);
	} else {
		frame->region = layout->files.items[frame->file].window;
		frame->address = perf_layout_window(layout, frame);
	}
}

/* No file has this ID, so perf trusts none; and a folder from another export does not have it. */
static void id_invent(struct perf_table *table, const struct capture *capture, uint64_t seed)
{
	vec_for_each(symbol, &table->symbols) {
		CLEANUP_FREE char *name = capture_label(capture, symbol->function);

		seed = XXH64(name, strlen(name),
			     hash_mix(hash_mix(seed, symbol->start), symbol->size));
	}
	for (table->id_size = 0; table->id_size < PERF_BUILD_ID_SIZE; table->id_size++)
		table->id[table->id_size] = (uint8_t)XXH64(&table->id_size, 1, seed);
}

uint64_t perf_layout_window(const struct perf_layout *layout, const struct perf_frame *frame)
{
	return layout->regions.items[layout->files.items[frame->file].window].start +
	       MIN(frame->offset, PERF_WINDOW_SIZE - 1);
}

void perf_layout_make(struct perf_layout *layout, const struct capture *capture)
{
	struct planner planner = { .layout = layout, .capture = capture };

	*layout = (struct perf_layout){ .kernel_start = UINT64_MAX };
	layout->frames = xcalloc(capture->frames.count + 1, sizeof(*layout->frames));
	vec_push(&layout->tables, (struct perf_table){ 0 });
	vec_push(&layout->files,
		 (struct perf_file){ xstrdup("[kernel.kallsyms]"), PERF_KERNEL, PERF_NO_REGION });
	files_add(&planner);
	for (uint32_t i = 0; i < capture->frames.count; i++)
		need_add(&planner, i);
	symbols_place(&planner);
	for (uint32_t i = 0; i < capture->frames.count; i++)
		frame_place(&planner, i);
	layout->kernel_start = MIN(layout->kernel_start, layout->kernel_end);
	for (size_t i = 0; i < layout->tables.count; i++)
		if (!layout->tables.items[i].id_size)
			id_invent(&layout->tables.items[i], capture, i);
	vec_free(&planner.needs);
	u64map_free(&planner.regions);
	u64map_free(&planner.base_names);
	u64map_free(&planner.tables);
	string_pool_free(&planner.pool);
	u64map_free(&planner.files);
}

void perf_layout_free(struct perf_layout *layout)
{
	free(TAKE(layout->frames));
	vec_free(&layout->regions);
	vec_for_each(file, &layout->files)
		free(file->path);
	vec_free(&layout->files);
	vec_for_each(table, &layout->tables)
		vec_free(&table->symbols);
	vec_free(&layout->tables);
}
