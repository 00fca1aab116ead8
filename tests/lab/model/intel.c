// SPDX-License-Identifier: GPL-2.0-or-later
/* The registers of Intel's architectural PMU, version 4. */
#include "lab.h"

enum {
	COUNTER0 = 0xc1,
	SELECT0 = 0x186,
	OFFCORE0 = 0x1a6,
	FIXED_COUNTER0 = 0x309,
	CAPABILITIES = 0x345,
	FIXED_CTRL = 0x38d,
	GLOBAL_STATUS = 0x38e,
	GLOBAL_CTRL = 0x38f,
	STATUS_RESET = 0x390,
	STATUS_SET = 0x391,
	GLOBAL_IN_USE = 0x392,
	FRONTEND = 0x3f7,
	WIDE_COUNTER0 = 0x4c1,
};

#define SELECT_ANY_THREAD BIT_ULL(21)
#define PREC_DIST 0x01c0
#define OFFCORE_ANY_RESPONSE BIT_ULL(16)
#define OFFCORE_L3_HITS MAKE_64BIT_MASK(18, 4)
#define OFFCORE_L3_MISSES MAKE_64BIT_MASK(22, 8)
#define OFFCORE_SNOOPS MAKE_64BIT_MASK(31, 7)
#define CAPABILITY_WIDE_WRITES BIT_ULL(13)
#define STATUS_FLAGS (MAKE_64BIT_MASK(58, 6) | BIT_ULL(55))

static const struct lab_event_code codes[] = {
	{ 0x00c0, LAB_EVENT_INSTRUCTIONS }, /* INST_RETIRED.ANY_P */
	{ 0x01c0, LAB_EVENT_INSTRUCTIONS }, /* INST_RETIRED.PREC_DIST */
	{ 0x003c, LAB_EVENT_CYCLES }, /* CPU_CLK_UNHALTED.THREAD_P */
	{ 0x013c, LAB_EVENT_REF_CYCLES }, /* CPU_CLK_UNHALTED.REF_XCLK */
	{ 0x00c4, LAB_EVENT_BRANCHES }, /* BR_INST_RETIRED.ALL_BRANCHES */
	{ 0x04c4, LAB_EVENT_BRANCHES }, /* its precise form */
	{ 0x00c5, LAB_EVENT_BRANCH_MISSES }, /* BR_MISP_RETIRED.ALL_BRANCHES */
	{ 0x04c5, LAB_EVENT_BRANCH_MISSES }, /* its precise form */
	{ 0x4f2e, LAB_EVENT_CACHE_REFS }, /* LONGEST_LAT_CACHE.REFERENCE */
	{ 0x412e, LAB_EVENT_CACHE_MISSES }, /* LONGEST_LAT_CACHE.MISS */
	{ 0x20d1, LAB_EVENT_CACHE_MISSES }, /* MEM_LOAD_RETIRED.L3_MISS */
	{ 0x02c2, LAB_EVENT_UOPS }, /* UOPS_RETIRED.RETIRE_SLOTS */
	{ 0x81d0, LAB_EVENT_LOADS }, /* MEM_INST_RETIRED.ALL_LOADS */
	{ 0x82d0, LAB_EVENT_STORES }, /* MEM_INST_RETIRED.ALL_STORES */
	{ 0x20c4, LAB_EVENT_TAKEN_BRANCHES }, /* BR_INST_RETIRED.NEAR_TAKEN */
	{ 0x08c4, LAB_EVENT_RETURNS }, /* BR_INST_RETIRED.NEAR_RETURN */
	{ 0x40c4, LAB_EVENT_FAR_BRANCHES }, /* BR_INST_RETIRED.FAR_BRANCH */
	{ 0x08d1, LAB_EVENT_L1_MISSES }, /* MEM_LOAD_RETIRED.L1_MISS */
	{ 0x0151, LAB_EVENT_L1_MISSES }, /* L1D.REPLACEMENT */
	{ 0x10d1, LAB_EVENT_L2_MISSES }, /* MEM_LOAD_RETIRED.L2_MISS */
	{ 0x11d0, LAB_EVENT_TLB_MISSES }, /* MEM_INST_RETIRED.STLB_MISS_LOADS */
};

static uint64_t fixed_field(uint64_t fixed_ctrl, int slot)
{
	return extract64(fixed_ctrl, 4 * (slot - LAB_FIXED0), 4);
}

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
	const struct lab_core_kind *core = cpu->part->core;

	if (code == core->offcore_codes[0])
		return offcore_weight(cpu->extra[LAB_OFFCORE0]);
	if (code == core->offcore_codes[1])
		return offcore_weight(cpu->extra[LAB_OFFCORE1]);
	return code == core->frontend_code ? cpu->extra[LAB_FRONTEND] & 0xf : 0;
}

static bool counter_can_count(const struct lab_cpu *cpu, int slot, uint16_t code)
{
	if (code == PREC_DIST)
		return cpu->part->core->prec_dist_counters & BIT(slot);
	return slot < 4 || !lab_ranges_hold(cpu->part->core->low_events, code & 0xff);
}

static struct lab_setting general_setting(const struct lab_cpu *cpu, int slot)
{
	uint64_t select = cpu->select[slot] & ~SELECT_ANY_THREAD;
	struct lab_setting setting = lab_select_decode(select, codes, ARRAY_SIZE(codes));

	setting.any_thread = cpu->select[slot] & SELECT_ANY_THREAD;
	if (setting.event == LAB_EVENT_COUNT && select & LAB_SELECT_ENABLE) {
		setting.weight = extra_weight(cpu, select & ~LAB_SELECT_MODES);
		if (setting.weight)
			setting.event = LAB_EVENT_STEPS;
	}
	if (!counter_can_count(cpu, slot, select))
		setting.event = LAB_EVENT_COUNT;
	return setting;
}

static struct lab_setting intel_setting(const struct lab_cpu *cpu, int slot)
{
	static const enum lab_event fixed_events[] = { LAB_EVENT_INSTRUCTIONS, LAB_EVENT_CYCLES,
						       LAB_EVENT_REF_CYCLES };

	if (slot >= LAB_FIXED0) {
		uint64_t field = fixed_field(cpu->fixed_ctrl, slot);

		return (struct lab_setting){ .event = fixed_events[slot - LAB_FIXED0],
					     .weight = 1,
					     .ring = { field & 1, field & 2 },
					     .any_thread = field & 4,
					     .interrupts = field & 8 };
	}
	return general_setting(cpu, slot);
}

static int counter_slot(const struct lab_cpu *cpu, uint32_t msr)
{
	if (lab_in_range(msr, COUNTER0, cpu->knob[LAB_KNOB_COUNTERS]))
		return (int)(msr - COUNTER0);
	if (lab_in_range(msr, WIDE_COUNTER0, cpu->knob[LAB_KNOB_COUNTERS]))
		return (int)(msr - WIDE_COUNTER0);
	if (lab_in_range(msr, FIXED_COUNTER0, cpu->knob[LAB_KNOB_FIXED_COUNTERS]))
		return LAB_FIXED0 + (int)(msr - FIXED_COUNTER0);
	return -1;
}

static int extra_index(uint32_t msr)
{
	if (lab_in_range(msr, OFFCORE0, 2))
		return LAB_OFFCORE0 + (int)(msr - OFFCORE0);
	return msr == FRONTEND ? LAB_FRONTEND : -1;
}

static uint64_t slots_in_use(const struct lab_cpu *cpu)
{
	uint64_t in_use = 0;

	lab_for_each_slot(slot, lab_slots(cpu))
	{
		if (slot < LAB_FIXED0 ? cpu->select[slot] & 0xff :
					fixed_field(cpu->fixed_ctrl, slot) & 3)
			in_use |= BIT_ULL(slot);
		if (intel_setting(cpu, slot).interrupts)
			in_use |= BIT_ULL(63);
	}
	return in_use;
}

static bool intel_read(struct lab_cpu *cpu, uint32_t msr, uint64_t *value)
{
	int slot = counter_slot(cpu, msr);

	if (slot >= 0)
		*value = cpu->value[slot];
	else if (lab_in_range(msr, SELECT0, cpu->knob[LAB_KNOB_COUNTERS]))
		*value = cpu->select[msr - SELECT0];
	else if (extra_index(msr) >= 0)
		*value = cpu->extra[extra_index(msr)];
	else if (msr == CAPABILITIES)
		*value = CAPABILITY_WIDE_WRITES;
	else if (msr == FIXED_CTRL)
		*value = cpu->fixed_ctrl;
	else if (msr == GLOBAL_STATUS)
		*value = cpu->status;
	else if (msr == GLOBAL_CTRL)
		*value = cpu->global_ctrl;
	else if (msr == STATUS_RESET || msr == STATUS_SET)
		*value = 0;
	else if (msr == GLOBAL_IN_USE)
		*value = slots_in_use(cpu);
	else
		return false;
	return true;
}

/* The bits that a write may set; none where the register is absent or read-only. */
static uint64_t writable_bits(const struct lab_cpu *cpu, uint32_t msr)
{
	if (counter_slot(cpu, msr) >= 0)
		return msr < FIXED_COUNTER0 ? UINT64_MAX : LAB_COUNTER_MASK;
	if (lab_in_range(msr, SELECT0, cpu->knob[LAB_KNOB_COUNTERS]))
		return UINT32_MAX;
	switch (msr) {
	case OFFCORE0:
	case OFFCORE0 + 1:
		return cpu->part->core->offcore_bits;
	case FRONTEND:
		return cpu->part->core->frontend_bits;
	case FIXED_CTRL:
		return BIT_ULL(4 * cpu->knob[LAB_KNOB_FIXED_COUNTERS]) - 1;
	case GLOBAL_CTRL:
		return lab_slots(cpu);
	case STATUS_RESET:
		return lab_slots(cpu) | STATUS_FLAGS;
	case STATUS_SET:
		return lab_slots(cpu) | (STATUS_FLAGS & ~BIT_ULL(63));
	default:
		return 0;
	}
}

static void fixed_ctrl_write(struct lab_cpu *cpu, uint64_t value)
{
	lab_for_each_slot(slot, lab_slots(cpu) >> LAB_FIXED0 << LAB_FIXED0)
	{
		if (fixed_field(cpu->fixed_ctrl ^ value, slot))
			lab_firmware_note_write(cpu, slot);
	}
	cpu->fixed_ctrl = value;
}

static bool intel_write(struct lab_cpu *cpu, uint32_t msr, uint64_t value)
{
	uint64_t writable = writable_bits(cpu, msr);
	int slot = counter_slot(cpu, msr);

	if (!writable || value & ~writable)
		return false;
	if (slot >= 0) {
		/* The legacy address takes 32 bits and extends their sign. */
		lab_counter_load(cpu, slot,
				 msr < FIXED_COUNTER0 ? sextract64(value, 0, 32) : value);
	} else if (extra_index(msr) >= 0) {
		cpu->extra[extra_index(msr)] = value;
	} else if (msr == FIXED_CTRL) {
		fixed_ctrl_write(cpu, value);
	} else if (msr == GLOBAL_CTRL) {
		lab_firmware_note_global(cpu, value);
		cpu->global_ctrl = value;
	} else if (msr == STATUS_RESET) {
		lab_status_clear(cpu, value);
	} else if (msr == STATUS_SET) {
		cpu->status |= value;
	} else {
		lab_firmware_note_write(cpu, (int)(msr - SELECT0));
		cpu->select[msr - SELECT0] = value;
	}
	return true;
}

static int intel_rdpmc_slot(const struct lab_cpu *cpu, uint32_t ecx)
{
	if (lab_in_range(ecx, BIT(30), cpu->knob[LAB_KNOB_FIXED_COUNTERS]))
		return LAB_FIXED0 + (int)(ecx - BIT(30));
	return ecx < cpu->knob[LAB_KNOB_COUNTERS] ? (int)ecx : -1;
}

const struct lab_vendor lab_intel = {
	.read = intel_read,
	.write = intel_write,
	.rdpmc_slot = intel_rdpmc_slot,
	.setting = intel_setting,
	.cycles_code = 0x3c,
	.masks_on_delivery = true,
};
