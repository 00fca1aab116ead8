// SPDX-License-Identifier: GPL-2.0-only
/*
 * What CPUID does not say of Intel's cores: the events that only some counters can count, and
 * those that an extra register defines. An unknown model has neither.
 */
#include <asm/processor.h>

#include "pmu.h"

/* For the events from first to last whose unit mask, in umask_bits, is umask. */
struct constraint {
	u8 first;
	u8 last; /* 0 for the first alone */
	u8 umask, umask_bits;
	u8 counters; /* 0 ends a list, in which the first match holds */
};

/* clang-format off */
#define EVENTS(first, last, counters) { first, last, 0, 0, counters }
#define EVENT(event, counters) { event, 0, 0, 0, counters }
#define UMASK(event, umask, counters) { event, 0, umask, 0xff, counters }

static const struct constraint core2[] = {
	EVENT(0x10, 0x1), EVENTS(0x11, 0x13, 0x2), EVENT(0x14, 0x1), EVENT(0x18, 0x1),
	EVENT(0x19, 0x2), EVENT(0xa1, 0x1), EVENT(0xc9, 0x1), EVENT(0xcb, 0x1), {}
};

static const struct constraint nehalem[] = {
	EVENTS(0x40, 0x43, 0x3), EVENT(0x48, 0x3), EVENT(0x4e, 0x3), EVENT(0x51, 0x3),
	EVENT(0x63, 0x3), {}
};

static const struct constraint westmere[] = {
	EVENT(0x51, 0x3), EVENT(0x60, 0x1), EVENT(0x63, 0x3), EVENT(0xb3, 0x1), {}
};

static const struct constraint sandy_bridge[] = {
	EVENT(0x48, 0x4), UMASK(0xa3, 0x02, 0x4), UMASK(0xa3, 0x04, 0xf), UMASK(0xa3, 0x05, 0xf),
	UMASK(0xa3, 0x06, 0x4), UMASK(0xc0, 0x01, 0x2), EVENT(0xcd, 0x8), EVENTS(0xd0, 0xd3, 0xf),
	{}
};

static const struct constraint ivy_bridge[] = {
	UMASK(0x48, 0x01, 0x4), UMASK(0x79, 0x02, 0xf), UMASK(0x9c, 0x01, 0xf),
	UMASK(0xa3, 0x02, 0xf), UMASK(0xa3, 0x04, 0xf), UMASK(0xa3, 0x05, 0xf),
	UMASK(0xa3, 0x06, 0xf), UMASK(0xa3, 0x08, 0x4), UMASK(0xa3, 0x0c, 0x4),
	UMASK(0xc0, 0x01, 0x2), EVENTS(0xd0, 0xd3, 0xf), {}
};

static const struct constraint haswell[] = {
	UMASK(0x48, 0x01, 0x4), UMASK(0xa3, 0x04, 0xf), UMASK(0xa3, 0x08, 0x4),
	UMASK(0xa3, 0x0c, 0x4), UMASK(0xc0, 0x01, 0x2), EVENT(0xcd, 0x8), EVENTS(0xd0, 0xd3, 0xf),
	{}
};

static const struct constraint broadwell[] = {
	UMASK(0x48, 0x01, 0x4), { 0xa3, 0, 0x08, 0x08, 0x4 }, EVENT(0xcd, 0xf),
	EVENTS(0xd0, 0xd2, 0xf), {}
};

static const struct constraint skylake[] = {
	UMASK(0xc0, 0x01, 0x2), EVENT(0xc6, 0xf), EVENT(0xcd, 0xf), EVENTS(0xd0, 0xd2, 0xf), {}
};

static const struct constraint ice_lake[] = {
	EVENTS(0x03, 0x0a, 0xf), EVENTS(0x1f, 0x28, 0xf), EVENT(0x32, 0xf), EVENTS(0x48, 0x56, 0xf),
	EVENTS(0x60, 0x8b, 0xf), UMASK(0xa3, 0x04, 0xff), UMASK(0xa3, 0x10, 0xff),
	UMASK(0xa3, 0x14, 0xff), EVENT(0xa3, 0xf), EVENTS(0xa8, 0xb0, 0xf), EVENTS(0xb7, 0xbd, 0xf),
	EVENTS(0xd0, 0xe6, 0xf), EVENTS(0xef, 0xf4, 0xf), {}
};

static const struct constraint golden_cove[] = {
	EVENT(0x2e, 0xff), EVENT(0x3c, 0xff), EVENTS(0x01, 0x8f, 0xf), UMASK(0xa3, 0x01, 0xf),
	UMASK(0xa3, 0x02, 0xf), UMASK(0xa3, 0x08, 0xf), UMASK(0xa4, 0x04, 0x1),
	UMASK(0xa4, 0x08, 0x1), UMASK(0xcd, 0x02, 0x1), EVENT(0xce, 0x1), EVENTS(0xd0, 0xdf, 0xf),
	{}
};

/* An event that reads an extra register, and the bits that it may have there. Others fault. */
struct filter {
	u16 code; /* 0 ends a list */
	u8 slot;
	u64 bits;
};

#define OFFCORE_0(code, bits) { code, SEP_EXTRA_OFFCORE_0, bits }
#define OFFCORE_1(code, bits) { code, SEP_EXTRA_OFFCORE_1, bits }
#define FRONT_END(code, bits) { code, SEP_EXTRA_FRONT_END, bits }
/* No value will do: the driver programs its register only for a precise event, if at all. */
#define REFUSED(code) FRONT_END(code, 0)
#define LOAD_LATENCY REFUSED(0x01cd)

/* On some models, these read an extra register. On others they are ordinary events. */
static const u16 doubtful_codes[] = { 0x01b7, 0x02b7, 0x01bb, 0x012a, 0x012b, 0x01c6, 0x01cd };

static const struct filter no_filters[] = { {} };

static const struct filter nehalem_filters[] = {
	REFUSED(0x01b7), REFUSED(0x01bb), REFUSED(0x100b), {}
};

static const struct filter bridge_client_filters[] = {
	OFFCORE_0(0x01b7, 0x3f807f8fff), OFFCORE_1(0x01bb, 0x3f807f8fff), LOAD_LATENCY, {}
};

static const struct filter bridge_server_filters[] = {
	OFFCORE_0(0x01b7, 0x3fffff8fff), OFFCORE_1(0x01bb, 0x3fffff8fff), LOAD_LATENCY, {}
};

static const struct filter skylake_filters[] = {
	OFFCORE_0(0x01b7, 0x3fffff8fff), OFFCORE_1(0x01bb, 0x3fffff8fff),
	FRONT_END(0x01c6, 0x7fff17), LOAD_LATENCY, {}
};

static const struct filter ice_lake_filters[] = {
	OFFCORE_0(0x01b7, 0x3fffffbfff), OFFCORE_1(0x01bb, 0x3fffffbfff),
	FRONT_END(0x01c6, 0x7fff17), LOAD_LATENCY, {}
};

static const struct filter golden_cove_filters[] = {
	OFFCORE_0(0x012a, 0x3fffffffff), OFFCORE_1(0x012b, 0x3fffffffff),
	FRONT_END(0x01c6, 0x7fff1f), FRONT_END(0x40ad, 0x7), FRONT_END(0x04c2, 0x8),
	LOAD_LATENCY, {}
};

static const struct filter redwood_cove_filters[] = {
	OFFCORE_0(0x012a, 0x3fffffffff), OFFCORE_1(0x012b, 0x3fffffffff), FRONT_END(0x02c6, 0x9),
	FRONT_END(0x03c6, 0x7fff1f), FRONT_END(0x40ad, 0x7), FRONT_END(0x04c2, 0x8),
	LOAD_LATENCY, {}
};

static const struct filter silvermont_filters[] = {
	OFFCORE_0(0x01b7, 0x768005ffff), OFFCORE_1(0x02b7, 0x368005ffff), {}
};

static const struct filter goldmont_filters[] = {
	OFFCORE_0(0x01b7, 0x760005ffbf), OFFCORE_1(0x02b7, 0x360005ffbf), {}
};

static const struct filter tremont_filters[] = {
	OFFCORE_0(0x01b7, 0x800ff0ffffff9fff), OFFCORE_1(0x02b7, 0xff0ffffff9fff), {}
};

static const struct filter gracemont_filters[] = {
	OFFCORE_0(0x01b7, 0x3fffffffff), OFFCORE_1(0x02b7, 0x3fffffffff), REFUSED(0x05d0), {}
};

static const struct filter crestmont_filters[] = {
	OFFCORE_0(0x01b7, 0x800ff3ffffffffff), OFFCORE_1(0x02b7, 0xff3ffffffffff),
	REFUSED(0x05d0), REFUSED(0x0127), REFUSED(0x0227), {}
};

struct core {
	u8 models[8]; /* of family 6 */
	const struct constraint *constraints;
	const struct filter *filters;

	/*
	 * Before Skylake a counter cannot be given just any rest of a period. Nehalem and Westmere
	 * also want a reset of the PMU for each new event, and from Sandy Bridge to Haswell events
	 * 0xd0 to 0xd3 leak into whatever the core's other thread has on the same counter.
	 */
	bool has_turn_errata;

	/* Of a hybrid model's small cores, any of whose counters can count any event. */
	const struct filter *small_filters;

	u8 nr_metrics; /* in the big cores' register */
};

/* Before Sandy Bridge a core's threads share the offcore registers, so those go unused. */
static const struct core cores[] __initconst = {
	{ { 0x0f, 0x16, 0x17, 0x1d }, core2, no_filters, true },
	{ { 0x1a, 0x1e, 0x1f, 0x2e }, nehalem, nehalem_filters, true },
	{ { 0x25, 0x2c, 0x2f }, westmere, nehalem_filters, true },
	{ { 0x2a }, sandy_bridge, bridge_client_filters, true },
	{ { 0x2d }, sandy_bridge, bridge_server_filters, true },
	{ { 0x3a }, ivy_bridge, bridge_client_filters, true },
	{ { 0x3e }, ivy_bridge, bridge_server_filters, true },
	{ { 0x3c, 0x3f, 0x45, 0x46 }, haswell, bridge_server_filters, true },
	{ { 0x3d, 0x47, 0x4f, 0x56 }, broadwell, bridge_server_filters, true },
	{ { 0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6 }, skylake, skylake_filters },
	{ { 0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7 }, ice_lake, ice_lake_filters,
	  .nr_metrics = 4 },
	{ { 0x8f, 0xcf }, golden_cove, golden_cove_filters, .nr_metrics = 8 },
	{ { 0x97, 0x9a, 0xb7, 0xba, 0xbf }, golden_cove, golden_cove_filters,
	  .small_filters = gracemont_filters, .nr_metrics = 8 },
	{ { 0xaa, 0xac, 0xb5 }, golden_cove, redwood_cove_filters,
	  .small_filters = crestmont_filters, .nr_metrics = 8 },
	{ { 0xad, 0xae }, golden_cove, redwood_cove_filters, .nr_metrics = 8 },
	{ { 0x37, 0x4a, 0x4c, 0x4d, 0x5a }, NULL, silvermont_filters },
	{ { 0x5c, 0x5f, 0x7a }, NULL, goldmont_filters },
	{ { 0x86, 0x96, 0x9c }, NULL, tremont_filters },
	{ { 0xbe }, NULL, gracemont_filters },
	{ { 0xaf, 0xb6 }, NULL, crestmont_filters },
};

/* clang-format on */

static const struct constraint *constraints[SEP_PMU_TYPES] __ro_after_init;
static const struct filter *filters[SEP_PMU_TYPES] __ro_after_init;

bool __init sep_intel_model_probe(struct sep_pmu *pmu)
{
	u32 i;

	if (boot_cpu_data.x86 != 6 || !boot_cpu_data.x86_model)
		return false;
	for (i = 0; i < ARRAY_SIZE(cores); i++) {
		if (memchr(cores[i].models, boot_cpu_data.x86_model, sizeof(cores[i].models))) {
			constraints[SEP_TYPE_BIG] = cores[i].constraints;
			filters[SEP_TYPE_BIG] = cores[i].filters;
			filters[SEP_TYPE_SMALL] = cores[i].small_filters;
			pmu->has_turn_errata = cores[i].has_turn_errata;
			pmu->nr_metrics = cores[i].nr_metrics;
			return true;
		}
	}
	return false;
}

u64 sep_intel_counters_for(u32 type, u64 code)
{
	u8 event = code, umask = code >> 8;
	const struct constraint *rule;

	for (rule = constraints[type]; rule && rule->counters; rule++)
		if (event >= rule->first && event <= (rule->last ?: rule->first) &&
		    (umask & rule->umask_bits) == rule->umask)
			return rule->counters;
	return SEP_GENERAL_SLOTS;
}

u32 sep_intel_extras_read_by(u32 type, u64 code)
{
	const struct filter *filter;

	for (filter = filters[type]; filter && filter->code; filter++)
		if (filter->code == (code & SEP_CODE_NAME))
			return BIT(filter->slot);
	return 0;
}

/* A core without a table is refused every code in doubtful_codes: it could count anything. */
bool sep_intel_needs_extra(u32 type, u64 code)
{
	u32 i;

	for (i = 0; !filters[type] && i < ARRAY_SIZE(doubtful_codes); i++)
		if ((code & SEP_CODE_NAME) == doubtful_codes[i])
			return true;
	return sep_intel_extras_read_by(type, code);
}

/* The two offcore events differ only in their register, so either can stand in for the other. */
void sep_intel_extras_for(u32 type, u64 code, u64 extra, struct sep_demands *demands)
{
	bool offcore = sep_intel_extras_read_by(type, code) & ~BIT(SEP_EXTRA_FRONT_END);
	const struct filter *filter;

	for (filter = filters[type]; filter && filter->code; filter++) {
		bool serves = filter->code == (code & SEP_CODE_NAME) ||
			      (offcore && filter->slot != SEP_EXTRA_FRONT_END);

		if (serves && !(extra & ~filter->bits)) {
			demands->extra_slots |= BIT(filter->slot);
			demands->extra_codes[filter->slot] = filter->code;
		}
	}
}
