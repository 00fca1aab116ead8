// SPDX-License-Identifier: GPL-2.0-or-later
/* What an Intel counter counts, given its controls. */
#include "lab.h"

#define INSTRUCTIONS 0x00c0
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
	if (code == cpu->kind->first_counter_codes[0] || code == cpu->kind->first_counter_codes[1])
		return slot == 0;
	return slot < 4 || !lab_ranges_hold(cpu->kind->low_events, code & 0xff);
}

static bool pebs_is_enabled(const struct lab_cpu *cpu, int slot)
{
	return cpu->pebs.enable & BIT_ULL(slot) && (slot < LAB_FIXED0 || lab_pebs_is_adaptive(cpu));
}

/* The events that measure latency. That of loads counts only with PEBS. */
static void latency_decode(const struct lab_cpu *cpu, int slot, uint64_t code,
			   struct lab_setting *setting)
{
	const struct lab_pebs_kind *kind = cpu->kind->pebs;
	bool measures_loads = pebs_is_enabled(cpu, slot) &&
			      (lab_pebs_is_adaptive(cpu) || cpu->pebs.enable & BIT_ULL(32 + slot));

	if (code == kind->load_code && kind->load_counters & BIT(slot) && measures_loads)
		setting->event = LAB_EVENT_LOADS;
	else if (code == kind->store_code && kind->store_counters & BIT(slot))
		setting->event = LAB_EVENT_STORES;
	else
		return;
	setting->weight = 1;
	setting->has_latency = true;
}

static void pebs_decode(const struct lab_cpu *cpu, int slot, uint16_t code,
			struct lab_setting *setting)
{
	const struct lab_pebs_kind *kind = cpu->kind->pebs;

	if (!kind || !pebs_is_enabled(cpu, slot) || setting->any_thread ||
	    (kind->events && !lab_ranges_hold(kind->events, code & 0xff)) ||
	    (kind->spares_counter_0 && slot == 0 && (code & 0xff) == INSTRUCTIONS))
		return;
	setting->writes_record = true;
	setting->is_prompt = kind->is_small || code == PREC_DIST || slot == LAB_FIXED0;
	setting->is_observed = (LAB_MEMORY_EVENTS | LAB_BRANCH_EVENTS) & BIT_ULL(setting->event);
}

static struct lab_setting general_setting(const struct lab_cpu *cpu, int slot)
{
	uint64_t select = cpu->select[slot] & ~(LAB_SELECT_ANY_THREAD | LAB_SELECT_ADAPTIVE);
	struct lab_setting setting =
		lab_select_decode(select, architectural, ARRAY_SIZE(architectural));

	if (setting.event == LAB_EVENT_COUNT)
		setting = lab_select_decode(select, cpu->kind->codes, cpu->kind->code_count);
	if (setting.event == LAB_EVENT_COUNT)
		setting = lab_select_decode(select, cpu->kind->slot_codes,
					    cpu->kind->slot_code_count);
	setting.is_adaptive = cpu->select[slot] & LAB_SELECT_ADAPTIVE;
	setting.any_thread = cpu->select[slot] & LAB_SELECT_ANY_THREAD;
	if (setting.event == LAB_EVENT_COUNT && select & LAB_SELECT_ENABLE) {
		setting.weight = extra_weight(cpu, select & ~LAB_SELECT_MODES);
		if (setting.weight)
			setting.event = LAB_EVENT_STEPS;
		else if (cpu->kind->pebs)
			latency_decode(cpu, slot, select & ~LAB_SELECT_MODES, &setting);
	}
	if (!counter_can_count(cpu, slot, select))
		setting.event = LAB_EVENT_COUNT;
	pebs_decode(cpu, slot, select, &setting);
	return setting;
}

static struct lab_setting fixed_setting(const struct lab_cpu *cpu, int slot)
{
	static const enum lab_event fixed_events[] = {
		LAB_EVENT_INSTRUCTIONS, LAB_EVENT_CYCLES,	LAB_EVENT_REF_CYCLES,
		LAB_EVENT_SLOTS,	LAB_EVENT_WASTED_SLOTS, LAB_EVENT_STARVED_SLOTS,
		LAB_EVENT_UOPS
	};
	uint64_t field = lab_fixed_field(cpu->fixed_ctrl, slot);
	struct lab_setting setting = {
		.event = fixed_events[slot - LAB_FIXED0],
		.weight = 1,
		.ring = { field & 1, field & 2 },
		.any_thread = field & 4,
		.interrupts = field & 8,
		.is_adaptive = cpu->fixed_ctrl & lab_fixed_adaptive_bit(slot),
	};

	pebs_decode(cpu, slot, 0, &setting);
	return setting;
}

struct lab_setting lab_intel_setting(const struct lab_cpu *cpu, int slot)
{
	return slot < LAB_FIXED0 ? general_setting(cpu, slot) : fixed_setting(cpu, slot);
}
