// SPDX-License-Identifier: GPL-2.0-only
/* Which events each Intel core samples precisely, on which counters, and what its records mean. */
#include <asm/processor.h>

#include "cores.h"

#define CODE_CYCLES 0x003c
#define CODE_INSTRUCTIONS 0x00c0
#define CODE_ANY GENMASK_ULL(63, 0)
#define CODE_EVENT GENMASK_ULL(7, 0)
#define FIRST_RETIREMENT_EVENT 0xc0
#define LAST_RETIREMENT_EVENT 0xd4
#define FIXED_0 BIT_ULL(SEP_FIRST_FIXED_SLOT)

/* Cycles in which fewer than 16 instructions retire: all of them, and each at an instruction. */
#define CYCLES_BY(instructions) (0x10800000 | (instructions))

#define SOURCE_KINDS 16
#define SOURCE_STORE_HIT_L1 BIT(0)

/* For the codes that equal code in bits. */
struct rule {
	u64 code;
	u64 bits; /* 0 ends a list, in which the first match holds */
	u64 slots; /* 0 for those of the ordinary event */
	enum sep_touch touch;
};

struct source {
	u8 level;
	u8 flags;
};

struct core {
	const struct rule *rules;
	const struct source *sources;
	u8 tlb_miss_bit;
	u8 locked_bit;
	bool splits_latency; /* the cache's part is in bits 32 to 47 */
	bool tells_store_hits;
	bool adaptive; /* else only four counters are precise, and only for some events */
};

/* clang-format off */
#define NAME(code, slots, touch) { code, SEP_CODE_NAME, slots, SEP_TOUCH_##touch }
#define EVENT(event, slots, touch) { event, CODE_EVENT, slots, SEP_TOUCH_##touch }

/* After each core's own. In event 0xd0 the unit mask's low half tells loads from stores. */
static const struct rule common_rules[] = {
	{ 0x01d0, 0x0fff, 0, SEP_TOUCH_LOAD }, { 0x02d0, 0x0fff, 0, SEP_TOUCH_STORE },
	EVENT(0xd1, 0, LOAD), EVENT(0xd2, 0, LOAD), EVENT(0xd3, 0, LOAD), EVENT(0xd4, 0, LOAD), {}
};

static const struct rule skylake_rules[] = {
	{ CYCLES_BY(0x00c0), CODE_ANY, 0xf }, { CYCLES_BY(0x01c0), CODE_ANY, 0x2 },
	NAME(0x01cd, 0xf, TIMED_LOAD), {}
};

static const struct rule ice_lake_rules[] = {
	{ 0x0100, CODE_ANY, FIXED_0 }, { 0x01c0, CODE_ANY, FIXED_0 },
	NAME(0x01cd, 0xff, TIMED_LOAD), {}
};

static const struct rule golden_cove_rules[] = {
	{ 0x0100, CODE_ANY, FIXED_0 }, { 0x00c0, CODE_ANY, 0xfe | FIXED_0 },
	EVENT(0xc0, 0xfe, NOTHING), NAME(0x01cd, 0xfe, TIMED_LOAD),
	NAME(0x02cd, 0x1, TIMED_STORE), {}
};

static const struct rule gracemont_rules[] = {
	{ 0x0100, CODE_ANY, FIXED_0 }, NAME(0x05d0, 0x3, TIMED_LOAD),
	NAME(0x06d0, 0x3f, TIMED_STORE), {}
};

#define FROM(level, flags) { SEP_LEVEL_##level, flags }
#define REMOTE SEP_ACCESS_REMOTE
#define CONTENDED SEP_ACCESS_CONTENDED
#define COMMON_SOURCES                                                                     \
	[0x1] = FROM(L1, 0), [0x2] = FROM(FILL_BUFFER, 0), [0x3] = FROM(L2, 0),            \
	[0x4] = FROM(L3, 0), [0x5] = FROM(L3, 0), [0x7] = FROM(L3, CONTENDED),             \
	[0xa] = FROM(DRAM, 0), [0xb] = FROM(DRAM, REMOTE), [0xe] = FROM(IO, 0),            \
	[0xf] = FROM(UNCACHED, 0)

/* On a client, which has no far memory, those two codes mean a fourth level of cache. */
static const struct source big_sources[SOURCE_KINDS] = {
	COMMON_SOURCES, [0x6] = FROM(L3, 0), [0x8] = FROM(FAR_MEMORY, 0),
	[0x9] = FROM(FAR_MEMORY, REMOTE), [0xc] = FROM(OTHER_CACHE, REMOTE),
	[0xd] = FROM(OTHER_CACHE, REMOTE | CONTENDED),
};

static const struct source gracemont_sources[SOURCE_KINDS] = {
	COMMON_SOURCES, [0x6] = FROM(L3, CONTENDED), [0x8] = FROM(L3, 0),
	[0x9] = FROM(OTHER_CACHE, REMOTE | CONTENDED), [0xc] = FROM(DRAM, 0),
	[0xd] = FROM(DRAM, REMOTE),
};

static const struct core skylake = {
	skylake_rules, big_sources, 4, 5, .tells_store_hits = true,
};

static const struct core ice_lake = {
	ice_lake_rules, big_sources, 4, 5, .tells_store_hits = true, .adaptive = true,
};

static const struct core golden_cove = {
	golden_cove_rules, big_sources, 4, 5, .splits_latency = true, .tells_store_hits = true,
	.adaptive = true,
};

static const struct core gracemont = {
	gracemont_rules, gracemont_sources, 5, 4, .splits_latency = true, .adaptive = true,
};

struct part {
	u8 models[8]; /* of family 6 */
	const struct core *cores[SEP_PMU_TYPES];
	bool is_server;
	bool needs_companion; /* or its big cores' load latencies name the wrong sources */
};

static const struct part parts[] = {
	{ { 0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6 }, { &skylake } },
	{ { 0x55 }, { &skylake }, .is_server = true },
	{ { 0x7d, 0x7e, 0x8c, 0x8d, 0xa7 }, { &ice_lake } },
	{ { 0x6a, 0x6c }, { &ice_lake }, .is_server = true },
	{ { 0x8f, 0xcf }, { &golden_cove }, .is_server = true, .needs_companion = true },
	{ { 0xad, 0xae }, { &golden_cove }, .is_server = true },
	{ { 0x97, 0x9a, 0xb7, 0xba, 0xbf }, { &golden_cove, &gracemont }, .needs_companion = true },
	{ { 0xbe }, { &gracemont } },
};

/* clang-format on */

static const u64 companion_code[SEP_CORE_TYPES] = { 0x8203 };

static const struct part *part __ro_after_init;

void __init sep_cores_probe(void)
{
	u32 i;

	if (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL || boot_cpu_data.x86 != 6 ||
	    !boot_cpu_data.x86_model)
		return;
	for (i = 0; i < ARRAY_SIZE(parts); i++)
		if (memchr(parts[i].models, boot_cpu_data.x86_model, sizeof(parts[i].models)) &&
		    parts[i].cores[sep_pmu.nr_types - 1])
			part = &parts[i];
}

bool sep_cores_are_known(void)
{
	return part;
}

bool sep_cores_are_adaptive(void)
{
	return part->cores[SEP_TYPE_BIG]->adaptive;
}

/* The list's end, which demands nothing, if none matches. */
static const struct rule *rules_search(const struct rule *rule, u64 code)
{
	while (rule->bits && (code & rule->bits) != rule->code)
		rule++;
	return rule;
}

static const struct rule *rule_find(u32 type, u64 code)
{
	const struct rule *rule = rules_search(part->cores[type]->rules, code);

	return rule->bits ? rule : rules_search(common_rules, code);
}

enum sep_touch sep_cores_touch(u32 type, u64 code)
{
	return rule_find(type, code)->touch;
}

static void latency_demands(u32 type, const struct rule *rule, u64 threshold,
			    struct sep_demands *demands)
{
	bool is_valid = demands->code == rule->code && threshold >= SEP_LATENCY_MIN &&
			threshold <= SEP_LATENCY_MAX;

	demands->slots = is_valid ? rule->slots : 0;
	demands->extra_slots = BIT(SEP_EXTRA_LATENCY);
	demands->extra_codes[SEP_EXTRA_LATENCY] = rule->code;
	if (part->needs_companion && type == SEP_TYPE_BIG)
		demands->companion = companion_code;
}

/* On Skylake another event would count, and never make a record. */
static bool code_is_plain_retirement(u64 code)
{
	return !(code & ~SEP_CODE_NAME) && (code & CODE_EVENT) >= FIRST_RETIREMENT_EVENT &&
	       (code & CODE_EVENT) <= LAST_RETIREMENT_EVENT;
}

void sep_cores_demands(u32 type, const struct sep_core_event *event, struct sep_demands *demands)
{
	const struct core *core = part->cores[type];
	const struct rule *rule;

	if (!core->adaptive && demands->code == CODE_CYCLES)
		demands->code = CYCLES_BY(CODE_INSTRUCTIONS);
	rule = rule_find(type, demands->code);
	if (rule->touch == SEP_TOUCH_TIMED_LOAD) {
		latency_demands(type, rule, event->extra, demands);
		return;
	}

	sep_pmu.event_demands(type, rule->slots == FIXED_0 ? CODE_INSTRUCTIONS : demands->code,
			      event->extra, demands);
	if (rule->slots)
		demands->slots &= rule->slots;
	else if (!core->adaptive)
		demands->slots &= code_is_plain_retirement(demands->code) ? 0xf : 0;
	if (event->flags & SEP_EVENT_ACCESS && rule->touch == SEP_TOUCH_NOTHING)
		demands->slots = 0;
}

void sep_cores_decode(u32 type, enum sep_touch touch, u64 source, u64 latency,
		      struct sep_access *access)
{
	const struct core *core = part->cores[type];
	const struct source *known = &core->sources[source % SOURCE_KINDS];
	bool is_load = touch == SEP_TOUCH_LOAD || touch == SEP_TOUCH_TIMED_LOAD;

	access->flags = is_load ? SEP_ACCESS_LOAD : SEP_ACCESS_STORE;
	if (touch == SEP_TOUCH_STORE && core->tells_store_hits)
		access->level = source & SOURCE_STORE_HIT_L1 ? SEP_LEVEL_L1 : SEP_LEVEL_BEYOND_L1;
	if (touch == SEP_TOUCH_LOAD || touch == SEP_TOUCH_STORE)
		return;

	access->latency = core->splits_latency ? (u16)upper_32_bits(latency) : latency;
	access->level = known->level;
	if (known->level == SEP_LEVEL_FAR_MEMORY && !part->is_server)
		access->level = SEP_LEVEL_OTHER_CACHE;
	access->flags |= known->flags;
	if (source & BIT(core->tlb_miss_bit))
		access->flags |= SEP_ACCESS_TLB_MISS;
	if (source & BIT(core->locked_bit))
		access->flags |= SEP_ACCESS_LOCKED;
}
