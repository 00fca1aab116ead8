// SPDX-License-Identifier: MIT
#include "analyze/data_objects.h"

static const struct {
	const char *word, *name;
} kinds[] = {
	[TRACE_OBJECT_UNKNOWN] = { "unknown", "[unknown]" },
	[TRACE_OBJECT_GLOBAL] = { "global", "[globals]" },
	[TRACE_OBJECT_HEAP] = { "heap", "[heap]" },
	[TRACE_OBJECT_STACK] = { "stack", "[stack]" },
	[TRACE_OBJECT_ANONYMOUS] = { "anonymous", "[anonymous]" },
	[TRACE_OBJECT_FILE] = { "file", "[file]" },
	[TRACE_OBJECT_KERNEL] = { "kernel", "[kernel]" },
};

static const struct {
	const char *word, *title;
} levels[NR_ACCESS_LEVELS] = {
	[TRACE_LEVEL_UNKNOWN] = { "unknown", "unknown" },
	[TRACE_LEVEL_L1] = { "l1", "L1" },
	[TRACE_LEVEL_FILL_BUFFER] = { "fill-buffer", "fill buffer" },
	[TRACE_LEVEL_L2] = { "l2", "L2" },
	[TRACE_LEVEL_L3] = { "l3", "L3" },
	[TRACE_LEVEL_REMOTE_CACHE] = { "remote-cache", "remote cache" },
	[TRACE_LEVEL_DRAM] = { "dram", "DRAM" },
	[TRACE_LEVEL_REMOTE_DRAM] = { "remote-dram", "remote DRAM" },
	[TRACE_LEVEL_IO] = { "io", "I/O" },
	[TRACE_LEVEL_PAST_L1] = { "past-l1", "past L1" },
};

static enum trace_object kind_known(enum trace_object kind)
{
	return kind < ARRAY_SIZE(kinds) ? kind : TRACE_OBJECT_UNKNOWN;
}

static struct data_object object_of_kind(enum trace_object kind, const struct module *module)
{
	return (struct data_object){ kind, kinds[kind].name, module, .offset = TRACE_UNKNOWN };
}

/* False if the offset is not known to be among the module's globals. */
static bool global_find(const struct module *module, uint64_t offset, struct data_object *object)
{
	struct verdict named = claims_judge(&module->variables, offset);
	struct verdict extent = claims_judge(&module->data_extents, offset);

	*object = object_of_kind(TRACE_OBJECT_GLOBAL, module->canonical);
	if (named.claim) {
		object->name = named.claim->name;
		object->start = module->goes_by_name ? 0 : named.claim->start;
		object->size = named.claim->end - named.claim->start;
		object->offset = offset - named.claim->start;
	}
	return named.claim || named.contested || extent.claim || extent.contested;
}

struct data_object data_object_of(struct names *names, const struct trace_access *access)
{
	const struct module *module = access->module ? names_module(names, access->module) : NULL;
	enum trace_object kind = kind_known(access->object);
	struct data_object object;

	if (access->object == TRACE_OBJECT_HIDDEN)
		return object_of_kind(TRACE_OBJECT_UNKNOWN, NULL);
	if (module && (global_find(module, access->offset, &object) || kind == TRACE_OBJECT_GLOBAL))
		return object;
	object = object_of_kind(kind, NULL);
	if (module && kind == TRACE_OBJECT_FILE) {
		object.name = module->name;
		object.module = module;
		object.offset = access->offset;
		return object;
	}
	object.per_process = kind != TRACE_OBJECT_KERNEL && kind != TRACE_OBJECT_UNKNOWN;
	if (kind == TRACE_OBJECT_ANONYMOUS && !module && access->offset != access->address) {
		object.start = access->address - access->offset;
		object.offset = access->offset;
	}
	return object;
}

const char *data_object_word(enum trace_object kind)
{
	return kinds[kind_known(kind)].word;
}

const char *access_kind_word(enum trace_access_kind kind)
{
	if (kind == TRACE_ACCESS_LOAD)
		return "load";
	return kind == TRACE_ACCESS_STORE ? "store" : "unknown";
}

const char *access_level_word(enum trace_level level)
{
	return levels[level < NR_ACCESS_LEVELS ? level : TRACE_LEVEL_UNKNOWN].word;
}

const char *access_level_title(enum trace_level level)
{
	return levels[level < NR_ACCESS_LEVELS ? level : TRACE_LEVEL_UNKNOWN].title;
}
