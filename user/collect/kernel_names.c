// SPDX-License-Identifier: MIT
#include "collect/kernel_names.h"

#include <errno.h>
#include <string.h>
#include <xxhash.h>

#define HINTS 4096
#define HINT_SHIFT 5

/* The kernel itself, one load of one module, one BPF program, or one kind of other dynamic code. */
struct kernel_module {
	enum kernel_code_owner owner;
	uint64_t loaded_ns;
	char *name;
	struct trace_mapping mapping;
	struct u64map named; /* the starts of the functions that are in the trace */
};

struct kernel_names {
	struct naming *naming;
	VEC(struct kernel_module *) modules;
	struct u64map programs; /* their modules, by a hash of name and address */
	VEC(struct kernel_range) ranges; /* by address, without overlap */
	uint32_t hints[HINTS]; /* where in ranges an address was last found */
};

static const char *module_name(const struct kernel_code *code)
{
	return code->owner == KERNEL_CODE_IMAGE ? "[kernel]" : code->module;
}

static struct kernel_module *module_create(struct kernel_names *names,
					   const struct kernel_code *code, const char *why_unnamed)
{
	static const enum trace_module_kind kinds[] = {
		[KERNEL_CODE_IMAGE] = TRACE_MODULE_KERNEL,
		[KERNEL_CODE_MODULE] = TRACE_MODULE_KERNEL_MODULE,
		[KERNEL_CODE_DYNAMIC] = TRACE_MODULE_KERNEL_DYNAMIC,
	};
	struct kernel_module *module = xcalloc(1, sizeof(*module));

	module->owner = code->owner;
	module->loaded_ns = code->loaded_ns;
	module->name = xstrdup(module_name(code));
	module->mapping.module = naming_new_module(names->naming);
	trace_write_module(names->naming->writer, &(struct trace_module){
							  .id = module->mapping.module,
							  .kind = kinds[code->owner],
							  .path = module->name,
							  .why_unnamed = why_unnamed,
						  });
	return module;
}

static void module_destroy(struct kernel_module *module)
{
	u64map_free(&module->named);
	free(module->name);
	free(module);
}

static struct kernel_module *module_get(struct kernel_names *names, const struct kernel_code *code,
					const char *why_unnamed)
{
	struct kernel_module *module;

	vec_for_each(known, &names->modules)
		if ((*known)->owner == code->owner && !strcmp((*known)->name, module_name(code)) &&
		    (code->owner != KERNEL_CODE_MODULE || (*known)->loaded_ns == code->loaded_ns))
			return *known;
	module = module_create(names, code, why_unnamed);
	vec_push(&names->modules, module);
	return module;
}

static struct kernel_module *program_get(struct kernel_names *names, const struct kernel_code *code)
{
	uint64_t key = XXH3_64bits_withSeed(code->name, strlen(code->name), code->start);
	struct u64map_entry *entry = u64map_insert(&names->programs, key);

	if (!entry->pointer)
		entry->pointer = module_create(names, code, NULL);
	return entry->pointer;
}

static struct trace_mapping *function_state(struct kernel_names *names,
					    const struct kernel_code *code)
{
	bool dynamic = code->owner == KERNEL_CODE_DYNAMIC;
	struct kernel_module *module;

	if (dynamic && !code->loaded_ns)
		return &module_get(names, code, "such code comes and goes unreported")->mapping;
	module = dynamic ? program_get(names, code) : module_get(names, code, NULL);
	if (!u64map_find(&module->named, code->start)) {
		u64map_insert(&module->named, code->start);
		trace_write_symbol(names->naming->writer, &(struct trace_symbol){
								  .module = module->mapping.module,
								  .start = code->start,
								  .size = code->size,
								  .name = code->name,
							  });
	}
	return &module->mapping;
}

static struct kernel_range range_ask(struct kernel_names *names, uint64_t address)
{
	struct source *source = names->naming->source;
	struct kernel_range range = { .start = address, .end = address + 1 };
	struct kernel_code code = { 0 };
	int failure = source->ops->kernel_code(source, address, &code);

	if (!failure && address - code.start < code.size) {
		range.start = code.start;
		range.end = code.start + code.size;
		range.loaded_ns = code.loaded_ns;
		range.mapping = function_state(names, &code);
		range.permanent = code.owner == KERNEL_CODE_IMAGE;
	} else if (failure && failure != ENOENT) {
		static const struct kernel_code image = { .owner = KERNEL_CODE_IMAGE };
		const char *why = "the kernel hides its symbols from the user who recorded";

		range.mapping = &module_get(names, &image, why)->mapping;
	}
	return range;
}

/* The index of the first range that ends after address. */
static size_t ranges_search(const struct kernel_names *names, uint64_t address)
{
	size_t low = 0, high = names->ranges.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (names->ranges.items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void ranges_insert(struct kernel_names *names, size_t index, struct kernel_range range)
{
	struct kernel_range *ranges = vec_reserve(&names->ranges, names->ranges.count + 1);

	if (index)
		range.start = MAX(range.start, ranges[index - 1].end);
	if (index < names->ranges.count)
		range.end = MIN(range.end, ranges[index].start);
	memmove(ranges + index + 1, ranges + index,
		(names->ranges.count++ - index) * sizeof(*ranges));
	ranges[index] = range;
}

static bool ranges_have(const struct kernel_names *names, size_t index, uint64_t address)
{
	return index < names->ranges.count && names->ranges.items[index].start <= address &&
	       address < names->ranges.items[index].end;
}

const struct kernel_range *kernel_names_find(struct kernel_names *names, uint64_t address)
{
	static const struct kernel_range nothing;
	uint32_t *hint = &names->hints[(address >> HINT_SHIFT) % HINTS];

	if (address == UINT64_MAX)
		return &nothing;
	if (!ranges_have(names, *hint, address)) {
		*hint = (uint32_t)ranges_search(names, address);
		if (!ranges_have(names, *hint, address))
			ranges_insert(names, *hint, range_ask(names, address));
	}
	return &names->ranges.items[*hint];
}

void kernel_names_expire(struct kernel_names *names)
{
	size_t kept = 0;

	vec_for_each(range, &names->ranges)
		if (range->permanent)
			names->ranges.items[kept++] = *range;
	names->ranges.count = kept;
}

struct kernel_names *kernel_names_create(struct naming *naming)
{
	struct kernel_names *names = xcalloc(1, sizeof(*names));

	names->naming = naming;
	return names;
}

void kernel_names_destroy(struct kernel_names *names)
{
	vec_for_each(module, &names->modules)
		module_destroy(*module);
	u64map_for_each(entry, &names->programs)
		module_destroy(entry->pointer);
	u64map_free(&names->programs);
	vec_free(&names->modules);
	vec_free(&names->ranges);
	free(names);
}
