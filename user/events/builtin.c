// SPDX-License-Identifier: MIT
/* The names that mean the same wherever they exist, but have a code of their own on each design. */
#include "events/design.h"
#include "events/encode.h"

#define ANY_AMD (1U << DESIGNS)
#define WITH_VECTORS (DESIGNS_BIG & ~DESIGN(LION_COVE))
#define BEFORE_COVE (DESIGN(SKYLAKE) | DESIGN(ICE_LAKE))

struct builtin {
	const char *name, *description;
	const char *needs; /* follows "which needs" */
	enum event_access access;
	struct {
		uint32_t designs;
		uint64_t code;
	} codes[4];
};

#define NEEDS_SLOTS "the top-down counters of Ice Lake or a later Intel core"
#define NEEDS_LEVEL_2 "the metrics register of Sapphire Rapids or a later performance core"
#define NEEDS_PEBS "the memory sampling (PEBS) of Skylake, Gracemont or a later Intel core"
#define NEEDS_VECTORS "the floating-point events of Skylake to Granite Rapids, or of Zen 4 or 5"

/* clang-format off */
static const struct builtin builtins[] = {
	{ "slots", "Places for a micro-operation to enter the back end", NEEDS_SLOTS,
	  .codes = { { DESIGNS_WITH_SLOTS, CODE_SLOTS } } },
	{ "topdown-retiring", "Slots whose micro-operation retired", NEEDS_SLOTS,
	  .codes = { { DESIGNS_WITH_SLOTS, CODE_FRACTION(0) }, { DESIGN(GRACEMONT), 0x00c2 },
		     { DESIGN(CRESTMONT), 0x0072 }, { DESIGN(SKYMONT), 0x02c2 } } },
	{ "topdown-bad-spec", "Slots lost to work that was thrown away", NEEDS_SLOTS,
	  .codes = { { DESIGNS_WITH_SLOTS, CODE_FRACTION(1) }, { DESIGNS_SMALL, 0x0073 } } },
	{ "topdown-fe-bound", "Slots for which the front end had nothing", NEEDS_SLOTS,
	  .codes = { { DESIGNS_WITH_SLOTS, CODE_FRACTION(2) }, { DESIGN(SKYMONT), 0x019c },
		     { DESIGNS_SMALL, 0x0071 } } },
	{ "topdown-be-bound", "Slots in which the back end could take nothing", NEEDS_SLOTS,
	  .codes = { { DESIGNS_WITH_SLOTS, CODE_FRACTION(3) }, { DESIGN(SKYMONT), 0x02a4 },
		     { DESIGNS_SMALL, 0x0074 } } },
	{ "topdown-heavy-ops", "Retiring slots of instructions of several micro-operations",
	  NEEDS_LEVEL_2, .codes = { { DESIGNS_COVE, CODE_FRACTION(4) } } },
	{ "topdown-br-mispredict", "Slots lost to mispredicted branches",
	  NEEDS_LEVEL_2, .codes = { { DESIGNS_COVE, CODE_FRACTION(5) } } },
	{ "topdown-fetch-lat", "Slots in cycles in which the front end had nothing at all",
	  NEEDS_LEVEL_2, .codes = { { DESIGNS_COVE, CODE_FRACTION(6) } } },
	{ "topdown-mem-bound", "Slots in which the back end waited for loads or stores",
	  NEEDS_LEVEL_2, .codes = { { DESIGNS_COVE, CODE_FRACTION(7) } } },

	{ "mem-loads", "Loads, with their address, latency and source; only sampled", NEEDS_PEBS,
	  EVENT_LOADS, { { DESIGNS_BIG, 0x01cd }, { DESIGNS_SMALL, 0x05d0 } } },
	{ "mem-stores", "Stores, with their address; only sampled", NEEDS_PEBS,
	  EVENT_STORES, { { BEFORE_COVE, 0x82d0 }, { DESIGNS_COVE, 0x02cd },
			  { DESIGNS_SMALL, 0x06d0 } } },
	{ "mem-accesses", "Micro-operations, with the data of those that load or store; only sampled",
	  "AMD's instruction-based sampling (IBS)",
	  EVENT_LOADS_AND_STORES, { { ANY_AMD, 0x00c1 } } },

	{ "fp-scalar", "Retired floating-point operations on one number", NEEDS_VECTORS,
	  .codes = { { WITH_VECTORS, 0x03c7 }, { DESIGNS_ZEN, 0x0f0a } } },
	{ "fp-vector", "Retired floating-point operations on a vector", NEEDS_VECTORS,
	  .codes = { { WITH_VECTORS, 0xfcc7 }, { DESIGNS_ZEN, 0xf00a } } },
};
/* clang-format on */

/* 0 if it has none. The first that fits decides. */
static uint64_t builtin_code(const struct builtin *builtin, const struct cpu_model *cpu)
{
	uint32_t own = 1U << core_design_of(cpu) | (cpu->vendor == CPU_VENDOR_AMD ? ANY_AMD : 0);

	for (size_t i = 0; i < ARRAY_SIZE(builtin->codes); i++)
		if (builtin->codes[i].designs & own)
			return builtin->codes[i].code;
	return 0;
}

bool builtin_encode(const char *name, const struct cpu_model *cpu, struct event *event,
		    struct error **error)
{
	const struct builtin *builtin = builtins;
	struct raw_code raw = { 0 };

	while (name_compare(name, builtin->name))
		if (++builtin == builtins + ARRAY_SIZE(builtins))
			return false;
	raw.select = builtin_code(builtin, cpu);
	if (!raw.select) {
		*error = error_remedy(error_usage("this CPU has no event for %s, which needs %s",
						  builtin->name, builtin->needs),
				      "'sep list' shows the events that it has.");
		return true;
	}
	if (builtin->access == EVENT_LOADS)
		raw.extra = SEP_LATENCY_MIN;
	event->name = xstrdup(builtin->name);
	event->access = builtin->access;
	*error = raw_encode(raw, cpu, event);
	return true;
}

void builtin_visit(const struct cpu_model *cpu, event_visitor *visit, void *context)
{
	uint32_t types = cpu->core_types ?: CORE_TYPE_BIT(CORE_TYPE_CORE);
	struct cpu_model one = *cpu;

	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++) {
		bool is_here = false;

		for (one.core_type = 0; one.core_type < CORE_TYPES; one.core_type++)
			is_here |= types & CORE_TYPE_BIT(one.core_type) &&
				   builtin_code(&builtins[i], &one);
		if (is_here)
			visit(context, builtins[i].name, builtins[i].description);
	}
}
