// SPDX-License-Identifier: MIT
#include "analyze/names.h"

#include <string.h>

#include "analyze/figures.h"

#define STAND_IN_ID (UINT64_C(1) << 62)

enum {
	STAND_IN_GUEST = TRACE_UNMAPPED_DENIED + 1,
	STAND_IN_JIT,
	STAND_IN_CONTESTED_JIT,
	STAND_IN_DOUBTED_JIT,
};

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
	[STAND_IN_JIT] = { .name = "[jit]" },
	[STAND_IN_CONTESTED_JIT] = {
		.name = "[jit]",
		.unnamed = { "the runtime gave the address several names, and no times to tell them apart",
			     "A jitdump file has times: have the runtime write one, if it can." },
	},
	[STAND_IN_DOUBTED_JIT] = {
		.name = "[jit]",
		.unnamed = { "the damage may have taken another name of the address", "" },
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
	const char *kept = text ? string_pool_add(&names->strings, text) : NULL;

	free(text);
	return kept;
}

static const char *string_or_null(struct names *names, const char *text)
{
	return *text ? string_pool_add(&names->strings, text) : NULL;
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
			module->per_process = module->may_be_jit = !module->addressless;
	}
	return module;
}

static struct module *module_stated(struct names *names, uint32_t id)
{
	return module_find(names, names_module_id(names, id), &undescribed);
}

static struct module *stand_in_find(struct names *names, size_t which)
{
	return module_find(names, STAND_IN_ID + which, &stand_ins[which]);
}

static const struct module *module_of(struct names *names, const struct trace_frame *frame)
{
	size_t why = frame->mapping->unmapped;

	if (frame->mode == TRACE_MODE_GUEST)
		return stand_in_find(names, STAND_IN_GUEST);
	if (frame->mapping->module)
		return module_stated(names, frame->mapping->module);
	return stand_in_find(names, why > TRACE_UNMAPPED_DENIED ? TRACE_UNMAPPED_UNKNOWN : why);
}

static bool jit_is_doubted(struct names *names, uint64_t process, uint64_t address)
{
	return names->doubts_all_jit ||
	       jit_names_judge(&names->jit_doubts, process, address, 0).claim;
}

struct site names_site(struct names *names, const struct trace_frame *frame,
		       const struct trace_sample *sample)
{
	struct site site = { .module = module_of(names, frame), .until_ns = UINT64_MAX };
	uint64_t process = names_process_id(names, sample->thread->process);
	struct verdict verdict;

	if (!site.module->addressless)
		site.offset = trace_frame_offset(frame);
	if (!site.module->may_be_jit || frame->mode != TRACE_MODE_USER)
		return site;
	verdict = jit_names_judge(&names->jit, process, frame->address, sample->time_ns);
	site.from_ns = verdict.from;
	site.until_ns = verdict.until;
	if (verdict.claim && jit_is_doubted(names, process, frame->address)) {
		site.module = stand_in_find(names, STAND_IN_DOUBTED_JIT);
		site.offset = frame->address;
	} else if (verdict.claim) {
		site.module = stand_in_find(names, STAND_IN_JIT);
		site.offset = 0;
		site.jit_name = verdict.claim->name;
	} else if (verdict.contested) {
		site.module = stand_in_find(names, STAND_IN_CONTESTED_JIT);
		site.offset = frame->address;
	}
	return site;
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
	struct module *module = module_stated(names, stated->id);
	bool has_path = stated->kind == TRACE_MODULE_FILE && *stated->path;

	module->kind = stated->kind;
	module->name = string_keep(names, short_name(stated));
	module->path = has_path ? string_keep(names, xstrdup(stated->path)) : NULL;
	module->identity = string_keep(names, identity_format(stated));
	module->unnamed = unnamed_explain(names, stated);
	module->per_process = stated->kind == TRACE_MODULE_ANONYMOUS;
	/* Some runtimes map their code from a file in memory, to write it through another view. */
	module->may_be_jit =
		module->per_process || (stated->kind == TRACE_MODULE_FILE &&
					(!module->identity || strstr(stated->path, "memfd:")));
}

static void on_symbol(void *context, const struct trace_symbol *stated)
{
	struct module *module = module_stated(context, stated->module);

	if (stated->size && *stated->name)
		vec_push(&module->symbols,
			 (struct claim){ .start = stated->start,
					 .end = figure_add(stated->start, stated->size),
					 .name = string_or_null(context, stated->name) });
}

static void on_data_symbol(void *context, const struct trace_symbol *stated)
{
	struct names *names = context;
	struct module *module = module_stated(names, stated->module);
	struct claims *claims = *stated->name ? &module->variables : &module->data_extents;

	if (stated->size)
		vec_push(claims,
			 (struct claim){ .start = stated->start,
					 .end = figure_add(stated->start, stated->size),
					 .name = string_pool_add(&names->strings, stated->name) });
}

static void on_location(void *context, const struct trace_location *stated)
{
	struct names *names = context;
	struct module *module = module_stated(names, stated->module);
	struct u64map_entry *entry = u64map_insert(&module->locations, stated->offset);
	struct location *location =
		xcalloc(1, sizeof(*location) + stated->count * sizeof(*location->lines));

	location->number = names->nr_locations++;
	location->count = stated->count;
	for (uint32_t i = 0; i < stated->count; i++)
		location->lines[i] = (struct trace_line){
			.function = string_or_null(context, stated->lines[i].function),
			.file = string_or_null(context, stated->lines[i].file),
			.line = stated->lines[i].line,
		};
	free(entry->pointer);
	entry->pointer = location;
}

static void on_jit_code(void *context, const struct trace_jit_code *stated)
{
	struct names *names = context;
	struct trace_jit_code code = *stated;

	code.process = names_process_id(names, stated->process);
	code.name = string_pool_add(&names->strings, stated->name);
	jit_names_add(&names->jit, &code);
}

static void on_jit_doubt(void *context, const struct trace_jit_doubt *doubt)
{
	struct names *names = context;

	if (doubt)
		jit_names_add(&names->jit_doubts,
			      &(struct trace_jit_code){ names_process_id(names, doubt->process),
							doubt->start, doubt->size, 0, TRACE_UNKNOWN,
							"?" });
	else
		names->doubts_all_jit = true;
}

static void on_task(void *context, const struct trace_task *stated)
{
	struct names *names = context;
	struct trace_task task = *stated;

	task.name = string_pool_add(&names->strings, stated->name);
	while (names->tasks.count <= names->trace)
		vec_push(&names->tasks, (struct task_spans){ 0 });
	task_spans_add(&names->tasks.items[names->trace], &task);
}

struct trace_visitor names_visitor(struct names *names)
{
	return (struct trace_visitor){
		.context = names,
		.module = on_module,
		.symbol = on_symbol,
		.data_symbol = on_data_symbol,
		.location = on_location,
		.jit_code = on_jit_code,
		.jit_doubt = on_jit_doubt,
		.task = on_task,
	};
}

static int content_compare(const struct module *a, const struct module *b)
{
	int order = strcmp(a->identity ?: "", b->identity ?: "");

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

		claims_finish(&module->symbols);
		claims_finish(&module->variables);
		claims_finish(&module->data_extents);
		if (module->symbols.count)
			module->may_be_jit = false;
		module->goes_by_name = names->trace && (module->kind == TRACE_MODULE_KERNEL ||
							module->kind == TRACE_MODULE_KERNEL_MODULE);
		if (module->identity || module->goes_by_name)
			vec_push(&identified, module);
	}
	vec_sort(&identified, module_compare);
	for (size_t i = 1; i < identified.count; i++) {
		struct module *before = identified.items[i - 1], *module = identified.items[i];

		if (!content_compare(before, module))
			module->canonical = before->canonical;
	}
	vec_free(&identified);
	for (size_t i = STAND_IN_CONTESTED_JIT; i <= STAND_IN_DOUBTED_JIT; i++)
		stand_in_find(names, i)->canonical = stand_in_find(names, STAND_IN_JIT);
	vec_for_each(tasks, &names->tasks)
		task_spans_finish(tasks);
}

const struct module *names_module(struct names *names, uint32_t id)
{
	return module_stated(names, id);
}

struct claim *names_resolve(const struct module *module, uint64_t offset,
			    const struct unnamed **why)
{
	struct verdict verdict = claims_judge(&module->symbols, offset);

	if (verdict.claim)
		*why = NULL;
	else
		*why = verdict.contested ? &contested : &module->unnamed;
	return verdict.claim;
}

const char *names_task(const struct names *names, const struct trace_sample *sample)
{
	return names->trace < names->tasks.count ?
		       task_spans_find(&names->tasks.items[names->trace], sample) :
		       NULL;
}

bool module_is_called(const struct module *module, const char *text)
{
	const char *colon = strchr(text, ':');
	size_t length = strlen(text);

	if (!strcmp(module->name, text) || (module->path && !strcmp(module->path, text)))
		return true;
	if (module->name[0] == '[' && !strncmp(module->name + 1, text, length) &&
	    !strcmp(module->name + 1 + length, "]"))
		return true;
	return module->identity && colon && colon[1] && !strncmp(module->identity, text, length);
}

static void module_destroy(struct module *module)
{
	u64map_for_each(entry, &module->locations)
		free(entry->pointer);
	u64map_free(&module->locations);
	vec_free(&module->symbols);
	vec_free(&module->variables);
	vec_free(&module->data_extents);
	free(module);
}

void names_free(struct names *names)
{
	u64map_for_each(entry, &names->modules)
		module_destroy(entry->pointer);
	u64map_free(&names->modules);
	jit_names_free(&names->jit);
	jit_names_free(&names->jit_doubts);
	vec_for_each(tasks, &names->tasks)
		vec_free(tasks);
	vec_free(&names->tasks);
	string_pool_free(&names->strings);
}
