// SPDX-License-Identifier: GPL-2.0-or-later
/* The registers of AMD's core PMU. Version 2 (PerfMonV2) adds the global ones. */
#include "lab.h"

#define GLOBAL_STATUS 0xc0000300
#define GLOBAL_CTRL 0xc0000301
#define STATUS_CLEAR 0xc0000302
#define LEGACY_SELECT0 0xc0010000 /* four selectors, then their four counters */
#define SELECT0 0xc0010200 /* selectors and counters alternate */

#define SELECT_GUEST_ONLY BIT_ULL(40)
#define SELECT_HOST_ONLY BIT_ULL(41)

static const struct lab_event_code codes[] = {
	{ 0x00c0, LAB_EVENT_INSTRUCTIONS }, /* RETIRED_INSTRUCTIONS */
	{ 0x0076, LAB_EVENT_CYCLES }, /* CYCLES_NOT_IN_HALT */
	{ 0x00c2, LAB_EVENT_BRANCHES }, /* RETIRED_BRANCH_INSTRUCTIONS */
	{ 0x00c3, LAB_EVENT_BRANCH_MISSES }, /* RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED */
	{ 0xff60, LAB_EVENT_CACHE_REFS }, /* all requests to the L2 */
	{ 0x0964, LAB_EVENT_CACHE_MISSES }, /* instruction and data misses in the L2 */
	{ 0x00c1, LAB_EVENT_UOPS }, /* RETIRED_OPS */
	{ 0x0129, LAB_EVENT_LOADS }, /* LS_DISPATCH.LD_DISPATCH */
	{ 0x0229, LAB_EVENT_STORES }, /* LS_DISPATCH.STORE_DISPATCH */
	{ 0x00c4, LAB_EVENT_TAKEN_BRANCHES }, /* RETIRED_TAKEN_BRANCH_INSTRUCTIONS */
	{ 0x00c8, LAB_EVENT_RETURNS }, /* RETIRED_NEAR_RETURNS */
	{ 0x00c6, LAB_EVENT_FAR_BRANCHES }, /* RETIRED_FAR_CONTROL_TRANSFERS */
	{ 0xc860, LAB_EVENT_L1_MISSES }, /* the data cache's requests to the L2 */
	{ 0x0864, LAB_EVENT_L2_MISSES }, /* data misses in the L2 */
	{ 0xff45, LAB_EVENT_TLB_MISSES }, /* L1_DTLB_MISS, all kinds */
};

static const struct lab_event_code zen4_codes[] = {
	{ 0x100000120, LAB_EVENT_REF_CYCLES }, /* cycles at P0 */
	{ 0x1000001a0, LAB_EVENT_STARVED_SLOTS }, /* no_ops_from_frontend */
	{ 0x1060001a0, LAB_EVENT_EMPTY_CYCLES }, /* the same, for all six slots */
	{ 0x100001ea0, LAB_EVENT_STALLED_SLOTS }, /* backend_stalls */
	{ 0x1000000c2, LAB_EVENT_HEAVY_SLOTS }, /* ex_ret_ucode_ops */
	{ 0x0f0a, LAB_EVENT_SCALAR_OPS }, /* fp_ops_retired_by_type.scalar_all */
	{ 0xf00a, LAB_EVENT_VECTOR_OPS }, /* fp_ops_retired_by_type.vector_all */
	{ 0x07aa, LAB_EVENT_DISPATCHED_UOPS }, /* de_src_op_disp.all */
	{ 0x0096, LAB_EVENT_MACHINE_CLEARS }, /* resyncs_or_nc_redirects */
	{ 0x02d6, LAB_EVENT_BACKEND_CYCLES }, /* ex_no_retire.not_complete */
	{ 0xa2d6, LAB_EVENT_MEMORY_CYCLES }, /* ex_no_retire.load_not_complete */
};

static bool is_v2(const struct lab_cpu *cpu)
{
	return cpu->knob[LAB_KNOB_VERSION] >= 2;
}

static struct lab_setting amd_setting(const struct lab_cpu *cpu, int slot)
{
	uint64_t select = cpu->select[slot];
	struct lab_setting setting;

	/* Both bits together mean the same as neither. */
	if (select & SELECT_HOST_ONLY)
		select &= ~(SELECT_HOST_ONLY | SELECT_GUEST_ONLY);
	setting = lab_select_decode(select, codes, ARRAY_SIZE(codes));
	if (setting.event == LAB_EVENT_COUNT && is_v2(cpu))
		setting = lab_select_decode(select, zen4_codes, ARRAY_SIZE(zen4_codes));
	return setting;
}

static int register_slot(const struct lab_cpu *cpu, uint32_t msr, bool *is_counter)
{
	if (lab_in_range(msr, SELECT0, 2 * cpu->knob[LAB_KNOB_COUNTERS])) {
		*is_counter = msr & 1;
		return (int)(msr - SELECT0) / 2;
	}
	if (lab_in_range(msr, LEGACY_SELECT0, 8)) {
		*is_counter = msr & 4;
		return (int)(msr & 3);
	}
	return -1;
}

static bool amd_read(struct lab_cpu *cpu, uint32_t msr, uint64_t *value)
{
	bool is_counter;
	int slot = register_slot(cpu, msr, &is_counter);

	if (slot >= 0)
		*value = is_counter ? cpu->value[slot] : cpu->select[slot];
	else if (!is_v2(cpu) || !lab_in_range(msr, GLOBAL_STATUS, 3))
		return false;
	else if (msr == GLOBAL_STATUS)
		*value = cpu->status;
	else
		*value = msr == GLOBAL_CTRL ? cpu->global_ctrl : 0;
	return true;
}

static bool amd_write(struct lab_cpu *cpu, uint32_t msr, uint64_t value)
{
	bool is_counter;
	int slot = register_slot(cpu, msr, &is_counter);

	if (slot >= 0 && is_counter) {
		lab_counter_load(cpu, slot, value);
	} else if (slot >= 0) {
		lab_firmware_note_write(cpu, slot);
		cpu->select[slot] = value;
	} else if (!is_v2(cpu) || !lab_in_range(msr, GLOBAL_STATUS, 3)) {
		return false;
	} else if (msr == GLOBAL_CTRL) {
		lab_firmware_note_global(cpu, value);
		cpu->global_ctrl = value;
	} else if (msr == STATUS_CLEAR) {
		lab_status_clear(cpu, value);
	}
	return true;
}

static int amd_rdpmc_slot(const struct lab_cpu *cpu, uint32_t ecx)
{
	return ecx < cpu->knob[LAB_KNOB_COUNTERS] ? (int)ecx : -1;
}

const struct lab_vendor lab_amd = {
	.read = amd_read,
	.write = amd_write,
	.rdpmc_slot = amd_rdpmc_slot,
	.setting = amd_setting,
	.cycles_code = 0x76,
};
