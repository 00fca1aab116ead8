// SPDX-License-Identifier: MIT
/* The names that mean the same on every CPU, with the codes that perf gives them. */
#include <ctype.h>
#include <linux/perf_event.h>

#include "driver/uapi/sep.h"
#include "events/encode.h"

/* The groups of CPUs within which the generic events have the same codes. */
enum lineage {
	INTEL,
	NEHALEM, /* and Westmere */
	SANDY_BRIDGE,
	IVY_BRIDGE,
	AMD, /* before Zen */
	ZEN,
	ZEN_2, /* and Zen 3 */
	ZEN_4, /* and newer */
	LINEAGES,
};

/* The first row that fits decides. */
static const struct {
	enum cpu_vendor vendor;
	uint32_t family, first_model, last_model;
	enum lineage lineage;
} models[] = {
	{ CPU_VENDOR_INTEL, 6, 0x1a, 0x1a, NEHALEM },
	{ CPU_VENDOR_INTEL, 6, 0x1e, 0x1f, NEHALEM },
	{ CPU_VENDOR_INTEL, 6, 0x25, 0x25, NEHALEM },
	{ CPU_VENDOR_INTEL, 6, 0x2c, 0x2c, NEHALEM },
	{ CPU_VENDOR_INTEL, 6, 0x2e, 0x2f, NEHALEM },
	{ CPU_VENDOR_INTEL, 6, 0x2a, 0x2a, SANDY_BRIDGE },
	{ CPU_VENDOR_INTEL, 6, 0x2d, 0x2d, SANDY_BRIDGE },
	{ CPU_VENDOR_INTEL, 6, 0x3a, 0x3a, IVY_BRIDGE },
	{ CPU_VENDOR_INTEL, 6, 0x3e, 0x3e, IVY_BRIDGE },
	{ CPU_VENDOR_AMD, 0x17, 0x00, 0x2f, ZEN },
	{ CPU_VENDOR_AMD, 0x17, 0x50, 0x5f, ZEN },
	{ CPU_VENDOR_AMD, 0x17, 0x00, 0xff, ZEN_2 },
	{ CPU_VENDOR_AMD, 0x18, 0x00, 0xff, ZEN },
	{ CPU_VENDOR_AMD, 0x19, 0x10, 0x1f, ZEN_4 },
	{ CPU_VENDOR_AMD, 0x19, 0x60, 0xaf, ZEN_4 },
	{ CPU_VENDOR_AMD, 0x19, 0x00, 0xff, ZEN_2 },
};

#define ALL_INTEL INTEL... IVY_BRIDGE
#define ALL_AMD AMD... ZEN_4
#define ALL_ZEN ZEN... ZEN_4

/* A code for each lineage, or 0 where it has none. */
/* clang-format off */
static const uint64_t codes[PERF_COUNT_HW_MAX][LINEAGES] = {
	[PERF_COUNT_HW_CPU_CYCLES] = { [ALL_INTEL] = 0x003c, [ALL_AMD] = 0x0076 },
	[PERF_COUNT_HW_INSTRUCTIONS] = { [ALL_INTEL] = 0x00c0, [ALL_AMD] = 0x00c0 },
	[PERF_COUNT_HW_REF_CPU_CYCLES] = { [ALL_INTEL] = SEP_CODE_INTEL_REF_CYCLES,
					   [ZEN_4] = 0x100000120 },
	[PERF_COUNT_HW_BUS_CYCLES] = { [ALL_INTEL] = 0x013c },
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = { [ALL_INTEL] = 0x00c4, [ALL_AMD] = 0x00c2 },
	[PERF_COUNT_HW_BRANCH_MISSES] = { [ALL_INTEL] = 0x00c5, [ALL_AMD] = 0x00c3 },
	[PERF_COUNT_HW_CACHE_REFERENCES] = { [ALL_INTEL] = 0x4f2e, [AMD] = 0x077d,
					     [ALL_ZEN] = 0xff60 },
	[PERF_COUNT_HW_CACHE_MISSES] = { [ALL_INTEL] = 0x412e, [AMD] = 0x077e, [ALL_ZEN] = 0x0964 },
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = { [NEHALEM ... IVY_BRIDGE] = 0x180010e,
						    [AMD] = 0x00d0, [ZEN] = 0x0287,
						    [ZEN_2 ... ZEN_4] = 0x00a9 },
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = { [NEHALEM] = 0x1803fb1,
						   [SANDY_BRIDGE] = 0x18001b1,
						   [AMD] = 0x00d1, [ZEN] = 0x0187 },
};
/* clang-format on */

struct generic_event {
	const char *name;
	uint32_t type, id;
	const char *description;
};

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

static const struct generic_event generics[] = {
	{ "cycles", HARDWARE(CPU_CYCLES), "Core cycles outside of halt" },
	{ "cpu-cycles", HARDWARE(CPU_CYCLES), "The same as cycles" },
	{ "instructions", HARDWARE(INSTRUCTIONS), "Retired instructions" },
	{ "ref-cycles", HARDWARE(REF_CPU_CYCLES), "Cycles outside of halt, at a constant rate" },
	{ "bus-cycles", HARDWARE(BUS_CYCLES), "Ticks of the bus or crystal clock outside of halt" },
	{ "branches", HARDWARE(BRANCH_INSTRUCTIONS), "Retired branches" },
	{ "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "The same as branches" },
	{ "branch-misses", HARDWARE(BRANCH_MISSES), "Retired branches that were mispredicted" },
	{ "cache-references", HARDWARE(CACHE_REFERENCES),
	  "Requests to the last-level cache (Intel) or to L2 (AMD)" },
	{ "cache-misses", HARDWARE(CACHE_MISSES),
	  "Misses in the last-level cache (Intel) or in L2 (AMD)" },
	{ "stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
	  "Cycles in which the front end delivers nothing" },
	{ "stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
	  "Cycles in which the back end is stalled" },
	{ "cpu-clock", SOFTWARE(CPU_CLOCK), "Nanoseconds, from a timer on each CPU" },
	{ "task-clock", SOFTWARE(TASK_CLOCK), "Nanoseconds for which a task runs, from a timer" },
};

/* libpfm4 lacks these on some models, and on others gives them codes that no counter takes. */
static const struct generic_event intel_fixed[] = {
	{ "INST_RETIRED.ANY", HARDWARE(INSTRUCTIONS), "The same as instructions" },
	{ "CPU_CLK_UNHALTED.THREAD", HARDWARE(CPU_CYCLES), "The same as cycles" },
	{ "CPU_CLK_UNHALTED.CORE", HARDWARE(CPU_CYCLES), "The same as cycles" },
	{ "CPU_CLK_UNHALTED.REF_TSC", HARDWARE(REF_CPU_CYCLES), "The same as ref-cycles" },
};

static enum lineage lineage_of(const struct cpu_model *cpu)
{
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		if (models[i].vendor == cpu->vendor && models[i].family == cpu->family &&
		    cpu->model >= models[i].first_model && cpu->model <= models[i].last_model)
			return models[i].lineage;
	if (cpu->vendor == CPU_VENDOR_AMD)
		return cpu->family > 0x19 ? ZEN_4 : AMD;
	return INTEL;
}

static const struct generic_event *table_find(const struct generic_event *table, size_t count,
					      const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (!name_compare(name, table[i].name))
			return &table[i];
	return NULL;
}

const struct generic_event *generic_find(const char *name, const struct cpu_model *cpu)
{
	const struct generic_event *generic = table_find(generics, ARRAY_SIZE(generics), name);

	if (generic || cpu->vendor != CPU_VENDOR_INTEL)
		return generic;
	return table_find(intel_fixed, ARRAY_SIZE(intel_fixed), name);
}

struct error *generic_encode(const struct generic_event *generic, const struct cpu_model *cpu,
			     struct event *event)
{
	event->name = xstrdup(generic->name);
	event->perf_type = generic->type;
	event->perf_config = generic->id;
	if (generic->type == PERF_TYPE_SOFTWARE) {
		event->kind = EVENT_CLOCK;
		return NULL;
	}
	event->is_cycles = generic->id == PERF_COUNT_HW_CPU_CYCLES && islower(generic->name[0]);
	if (cpu->vendor == CPU_VENDOR_OTHER) {
		event->perf_only = "has no known code on this vendor's CPUs";
		return NULL;
	}
	event->code = codes[generic->id][lineage_of(cpu)];
	if (event->code)
		return NULL;
	return error_remedy(error_usage("this CPU has no event for %s", generic->name),
			    "'sep list' shows the events that it has.");
}

void generic_visit(event_visitor *visit, void *context)
{
	for (size_t i = 0; i < ARRAY_SIZE(generics); i++)
		visit(context, generics[i].name, generics[i].description);
}

void generic_visit_fixed(const struct cpu_model *cpu, event_visitor *visit, void *context)
{
	for (size_t i = 0; cpu->vendor == CPU_VENDOR_INTEL && i < ARRAY_SIZE(intel_fixed); i++)
		visit(context, intel_fixed[i].name, intel_fixed[i].description);
}
