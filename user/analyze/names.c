// SPDX-License-Identifier: MIT
#include "analyze/names.h"

#include <string.h>

#include "analyze/figures.h"

#define STAND_IN_ID (UINT64_C(1) << 32)
#define STAND_IN_GUEST (TRACE_UNMAPPED_DENIED + 1)

/* What stands in for the module of an address that has none. */
static const struct module stand_ins[] = {
	[TRACE_UNMAPPED_UNKNOWN] = {
		.name = "[unknown]",
		.unnamed = { "no mapping is known at the address", "" },
	},
	[TRACE_UNMAPPED_GAP] = {
		.name = "[unknown]",
		.unnamed = { "records of mappings were lost just before",
			     "Record with a larger --ring-size." },
	},
	[TRACE_UNMAPPED_HIDDEN] = {
		.name = "[unknown]",
		.unnamed = { "the source gave no address", "" },
		.addressless = true,
	},
	[TRACE_UNMAPPED_DENIED] = {
		.name = "[unknown]",
		.unnamed = { "the process's mappings could not be read",
			     "Record through the driver, or as root." },
	},
	[STAND_IN_GUEST] = {
		.name = "[guest]",
		.unnamed = { "the CPU was running a virtual machine",
			     "Record inside that machine to see its code." },
		.addressless = true,
	},
};

static const struct module undescribed = {
	.name = "[unknown]",
	.unnamed = { "the trace lacks the description of the module", "Record again." },
	.per_process = true,
};

static const struct unnamed contested = { "several symbols claim the address", "" };

static const char *string_keep(struct names *names, char *text)
{
	vec_push(&names->strings, text);
	return text;
}

static struct module *module_find(struct names *names, uint64_t id, const struct module *blank)
{
	struct u64map_entry *entry = u64map_insert(&names->modules, id);
	struct module *module = entry->pointer;

	if (!module) {
		module = entry->pointer = xcalloc(1, sizeof(*module));
		*module = *blank;
		module->id = id;
		module->canonical = module;
		if (id >= STAND_IN_ID)
			module->per_process = !module->addressless;
	}
	return module;
}

const struct module *names_module(struct names *names, const struct trace_sample *sample)
{
	size_t why = sample->mapping->unmapped;

	if (sample->mode == TRACE_MODE_GUEST)
		why = STAND_IN_GUEST;
	else if (sample->mapping->module)
		return module_find(names, sample->mapping->module, &undescribed);
	else if (why > TRACE_UNMAPPED_DENIED)
		why = TRACE_UNMAPPED_UNKNOWN;
	return module_find(names, STAND_IN_ID + why, &stand_ins[why]);
}

static char *short_name(const struct trace_module *module)
{
	const char *path = module->path, *slash = strrchr(path, '/');

	switch (module->kind) {
	case TRACE_MODULE_KERNEL:
		return xstrdup("[kernel]");
	case TRACE_MODULE_VDSO:
		return xstrdup("[vdso]");
	case TRACE_MODULE_ANONYMOUS:
		return xstrdup(path[0] == '[' ? path : "[anonymous]");
	case TRACE_MODULE_KERNEL_MODULE:
	case TRACE_MODULE_KERNEL_DYNAMIC:
		return path[0] == '[' ? xstrdup(path) : xasprintf("[%s]", *path ? path : "unknown");
	default:
		if (slash && slash[1])
			return xstrdup(slash + 1);
		return xstrdup(*path ? path : "[unknown]");
	}
}

static char *identity_format(const struct trace_module *module)
{
	char hex[2 * TRACE_MAX_IDENTITY + 1] = "";

	if (module->identity_kind == TRACE_IDENTITY_NONE || !module->identity_size)
		return NULL;
	for (size_t i = 0; i < module->identity_size; i++)
		snprintf(&hex[2 * i], sizeof("ff"), "%02x", module->identity[i]);
	return xasprintf("%s:%s",
			 module->identity_kind == TRACE_IDENTITY_BUILD_ID ? "build-id" : "hash",
			 hex);
}

static struct unnamed unnamed_explain(struct names *names, const struct trace_module *module)
{
	struct unnamed why = { "no recorded symbol covers the address", "" };

	if (module->kind == TRACE_MODULE_ANONYMOUS)
		why.reason = "the code is in no file, as a JIT compiler's is";
	else if (module->kind == TRACE_MODULE_FILE)
		why.remedy = "Names come from the file's symbol table: record a build that has "
			     "one, and that you may read.";
	if (*module->why_unnamed)
		why.reason = string_keep(names, xstrdup(module->why_unnamed));
	return why;
}

static void on_module(void *context, const struct trace_module *stated)
{
	struct names *names = context;
	struct module *module = module_find(names, stated->id, &undescribed);
	bool has_path = stated->kind == TRACE_MODULE_FILE && *stated->path;

	module->kind = stated->kind;
	module->name = string_keep(names, short_name(stated));
	module->path = has_path ? string_keep(names, xstrdup(stated->path)) : NULL;
	module->identity = string_keep(names, identity_format(stated));
	module->unnamed = unnamed_explain(names, stated);
	module->per_process = stated->kind == TRACE_MODULE_ANONYMOUS;
}

static void on_symbol(void *context, const struct trace_symbol *stated)
{
	struct module *module = module_find(context, stated->module, &undescribed);

	if (stated->size && *stated->name)
		vec_push(&module->symbols,
			 (struct symbol){ .start = stated->start,
					  .end = figure_add(stated->start, stated->size),
					  .name = xstrdup(stated->name) });
}

struct trace_visitor names_visitor(struct names *names)
{
	return (struct trace_visitor){ .context = names, .module = on_module, .symbol = on_symbol };
}

static int symbol_compare(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : strcmp(a->name, b->name);
}

static void symbols_deduplicate(struct module *module)
{
	struct symbol *symbols = module->symbols.items;
	size_t kept = 0;

	for (size_t i = 0; i < module->symbols.count; i++) {
		if (kept && !symbol_compare(&symbols[kept - 1], &symbols[i])) {
			symbols[kept - 1].end = MAX(symbols[kept - 1].end, symbols[i].end);
			free(symbols[i].name);
		} else {
			symbols[kept++] = symbols[i];
		}
	}
	module->symbols.count = kept;
}

static void symbols_index(struct module *module)
{
	struct symbol *symbols = module->symbols.items;
	uint64_t second_end = 0;
	size_t furthest = 0;

	for (size_t i = 1; i < module->symbols.count; i++) {
		second_end = MAX(second_end, MIN(symbols[i].end, symbols[furthest].end));
		if (symbols[i].end > symbols[furthest].end)
			furthest = i;
		symbols[i].furthest = furthest;
		symbols[i].second_end = second_end;
	}
}

static int content_compare(const struct module *a, const struct module *b)
{
	int order = strcmp(a->identity, b->identity);

	if (!order)
		order = COMPARE(a->kind, b->kind);
	return order ? order : strcmp(a->path ? a->path : a->name, b->path ? b->path : b->name);
}

static int module_compare(const void *left, const void *right)
{
	const struct module *a = *(struct module *const *)left, *b = *(struct module *const *)right;
	int order = content_compare(a, b);

	return order ? order : COMPARE(a->id, b->id);
}

void names_finish(struct names *names)
{
	VEC(void *) identified = { 0 };

	u64map_for_each(entry, &names->modules) {
		struct module *module = entry->pointer;

		vec_sort(&module->symbols, symbol_compare);
		symbols_deduplicate(module);
		symbols_index(module);
		if (module->identity)
			vec_push(&identified, module);
	}
	vec_sort(&identified, module_compare);
	for (size_t i = 1; i < identified.count; i++) {
		struct module *before = identified.items[i - 1], *module = identified.items[i];

		if (!content_compare(before, module))
			module->canonical = before->canonical;
	}
	vec_free(&identified);
}

const struct symbol *names_resolve(const struct module *module, uint64_t offset,
				   const struct unnamed **why)
{
	const struct symbol *symbols = module->symbols.items;
	size_t low = 0, high = module->symbols.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols[middle].start <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || symbols[symbols[low - 1].furthest].end <= offset)
		*why = &module->unnamed;
	else
		*why = symbols[low - 1].second_end > offset ? &contested : NULL;
	return *why ? NULL : &symbols[symbols[low - 1].furthest];
}

void names_free(struct names *names)
{
	u64map_for_each(entry, &names->modules) {
		struct module *module = entry->pointer;

		vec_for_each(symbol, &module->symbols)
			free(symbol->name);
		vec_free(&module->symbols);
		free(module);
	}
	u64map_free(&names->modules);
	vec_for_each(string, &names->strings)
		free(*string);
	vec_free(&names->strings);
}
