// SPDX-License-Identifier: GPL-2.0-or-later
/* What an Intel counter counts, given its controls. */
#include "lab.h"

#define PREC_DIST 0x01c0
#define OFFCORE_ANY_RESPONSE BIT_ULL(16)
#define OFFCORE_L3_HITS MAKE_64BIT_MASK(18, 4)
#define OFFCORE_L3_MISSES MAKE_64BIT_MASK(22, 8)
#define OFFCORE_SNOOPS MAKE_64BIT_MASK(31, 7)

static const struct lab_event_code architectural[] = {
	{ 0x00c0, LAB_EVENT_INSTRUCTIONS }, /* INST_RETIRED.ANY_P */
	{ 0x003c, LAB_EVENT_CYCLES }, /* CPU_CLK_UNHALTED.THREAD_P */
	{ 0x013c, LAB_EVENT_REF_CYCLES }, /* CPU_CLK_UNHALTED.REF_XCLK */
	{ 0x00c4, LAB_EVENT_BRANCHES }, /* BR_INST_RETIRED.ALL_BRANCHES */
	{ 0x00c5, LAB_EVENT_BRANCH_MISSES }, /* BR_MISP_RETIRED.ALL_BRANCHES */
	{ 0x4f2e, LAB_EVENT_CACHE_REFS }, /* LONGEST_LAT_CACHE.REFERENCE */
	{ 0x412e, LAB_EVENT_CACHE_MISSES }, /* LONGEST_LAT_CACHE.MISS */
};

/* Request bit N happens N + 1 times a step with each of four responses: three hits and a miss. */
static unsigned int offcore_weight(uint64_t mask)
{
	unsigned int requests = 0, responses = 0;

	for (unsigned int bit = 0; bit < 16; bit++)
		requests += mask & BIT(bit) ? bit + 1 : 0;
	if (mask & OFFCORE_ANY_RESPONSE)
		responses = 4;
	else if (mask & OFFCORE_SNOOPS)
		responses = (mask & OFFCORE_L3_HITS ? 3 : 0) + (mask & OFFCORE_L3_MISSES ? 1 : 0);
	return requests * responses;
}

/* The weight of an event that an extra register describes; 0 for any other. */
static unsigned int extra_weight(const struct lab_cpu *cpu, uint64_t code)
{
	const struct lab_core_kind *core = cpu->kind;

	if (code == core->offcore_codes[0])
		return offcore_weight(cpu->extra[LAB_OFFCORE0]);
	if (code == core->offcore_codes[1])
		return offcore_weight(cpu->extra[LAB_OFFCORE1]);
	return code == core->frontend_code ? cpu->extra[LAB_FRONTEND] & 0xf : 0;
}

static bool counter_can_count(const struct lab_cpu *cpu, int slot, uint16_t code)
{
	if (code == PREC_DIST)
		return cpu->kind->prec_dist_counters & BIT(slot);
	return slot < 4 || !lab_ranges_hold(cpu->kind->low_events, code & 0xff);
}

static struct lab_setting general_setting(const struct lab_cpu *cpu, int slot)
{
	uint64_t select = cpu->select[slot] & ~LAB_SELECT_ANY_THREAD;
	struct lab_setting setting =
		lab_select_decode(select, architectural, ARRAY_SIZE(architectural));

	if (setting.event == LAB_EVENT_COUNT)
		setting = lab_select_decode(select, cpu->kind->codes, cpu->kind->code_count);
	setting.any_thread = cpu->select[slot] & LAB_SELECT_ANY_THREAD;
	if (setting.event == LAB_EVENT_COUNT && select & LAB_SELECT_ENABLE) {
		setting.weight = extra_weight(cpu, select & ~LAB_SELECT_MODES);
		if (setting.weight)
			setting.event = LAB_EVENT_STEPS;
	}
	if (!counter_can_count(cpu, slot, select))
		setting.event = LAB_EVENT_COUNT;
	return setting;
}

struct lab_setting lab_intel_setting(const struct lab_cpu *cpu, int slot)
{
	static const enum lab_event fixed_events[] = {
		LAB_EVENT_INSTRUCTIONS, LAB_EVENT_CYCLES,	LAB_EVENT_REF_CYCLES,
		LAB_EVENT_SLOTS,	LAB_EVENT_WASTED_SLOTS, LAB_EVENT_STARVED_SLOTS,
		LAB_EVENT_UOPS
	};

	if (slot >= LAB_FIXED0) {
		uint64_t field = lab_fixed_field(cpu->fixed_ctrl, slot);

		return (struct lab_setting){ .event = fixed_events[slot - LAB_FIXED0],
					     .weight = 1,
					     .ring = { field & 1, field & 2 },
					     .any_thread = field & 4,
					     .interrupts = field & 8 };
	}
	return general_setting(cpu, slot);
}
