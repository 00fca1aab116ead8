// SPDX-License-Identifier: GPL-2.0-or-later
/* The registers of Intel's architectural PMU, version 4. */
#include "lab.h"

enum {
	COUNTER0 = 0xc1,
	SELECT0 = 0x186,
	FIXED_COUNTER0 = 0x309,
	CAPABILITIES = 0x345,
	FIXED_CTRL = 0x38d,
	GLOBAL_STATUS = 0x38e,
	GLOBAL_CTRL = 0x38f,
	STATUS_RESET = 0x390,
	STATUS_SET = 0x391,
	GLOBAL_IN_USE = 0x392,
	WIDE_COUNTER0 = 0x4c1,
};

#define SELECT_ANY_THREAD BIT_ULL(21)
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
};

static uint64_t fixed_field(uint64_t fixed_ctrl, int slot)
{
	return extract64(fixed_ctrl, 4 * (slot - LAB_FIXED0), 4);
}

static struct lab_setting intel_setting(const struct lab_cpu *cpu, int slot)
{
	static const enum lab_event fixed_events[] = { LAB_EVENT_INSTRUCTIONS, LAB_EVENT_CYCLES,
						       LAB_EVENT_REF_CYCLES };
	struct lab_setting setting;

	if (slot >= LAB_FIXED0) {
		uint64_t field = fixed_field(cpu->fixed_ctrl, slot);

		return (struct lab_setting){ .event = fixed_events[slot - LAB_FIXED0],
					     .ring = { field & 1, field & 2 },
					     .any_thread = field & 4,
					     .interrupts = field & 8 };
	}
	setting =
		lab_select_decode(cpu->select[slot] & ~SELECT_ANY_THREAD, codes, ARRAY_SIZE(codes));
	setting.any_thread = cpu->select[slot] & SELECT_ANY_THREAD;
	return setting;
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
