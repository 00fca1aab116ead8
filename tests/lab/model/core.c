// SPDX-License-Identifier: GPL-2.0-or-later
/* Intel's kinds of core: their own events, constraints and extra registers. */
#include "part.h"
#include "qemu/bitops.h"

#define CODES(list) .codes = (list), .code_count = ARRAY_SIZE(list)
#define SLOT_CODES(list) .slot_codes = (list), .slot_code_count = ARRAY_SIZE(list)
#define FIXED(number) BIT_ULL(LAB_FIXED0 + (number))
#define BIG_CORE 0x40000000
#define SMALL_CORE 0x20000000

static const struct lab_event_code penryn_codes[] = {
	{ 0x0fc2, LAB_EVENT_UOPS }, /* UOPS_RETIRED.ANY */
	{ 0x01c0, LAB_EVENT_LOADS }, /* INST_RETIRED.LOADS */
	{ 0x02c0, LAB_EVENT_STORES }, /* INST_RETIRED.STORES */
};

/* Each generation has the first so many. */
#define SANDY_BRIDGE_CODES .codes = big_codes, .code_count = 11
#define SKYLAKE_CODES .codes = big_codes, .code_count = 17

static const struct lab_event_code big_codes[] = {
	{ 0x01c0, LAB_EVENT_INSTRUCTIONS }, /* INST_RETIRED.PREC_DIST */
	{ 0x04c4, LAB_EVENT_BRANCHES }, /* BR_INST_RETIRED.ALL_BRANCHES, precise */
	{ 0x04c5, LAB_EVENT_BRANCH_MISSES }, /* BR_MISP_RETIRED.ALL_BRANCHES, precise */
	{ 0x02c2, LAB_EVENT_UOPS }, /* UOPS_RETIRED.RETIRE_SLOTS */
	{ 0x81d0, LAB_EVENT_LOADS }, /* MEM_INST_RETIRED.ALL_LOADS */
	{ 0x82d0, LAB_EVENT_STORES }, /* MEM_INST_RETIRED.ALL_STORES */
	{ 0x20c4, LAB_EVENT_TAKEN_BRANCHES }, /* BR_INST_RETIRED.NEAR_TAKEN */
	{ 0x08c4, LAB_EVENT_RETURNS }, /* BR_INST_RETIRED.NEAR_RETURN */
	{ 0x40c4, LAB_EVENT_FAR_BRANCHES }, /* BR_INST_RETIRED.FAR_BRANCH */
	{ 0x0151, LAB_EVENT_L1_MISSES }, /* L1D.REPLACEMENT */
	{ 0x11d0, LAB_EVENT_TLB_MISSES }, /* MEM_INST_RETIRED.STLB_MISS_LOADS */

	{ 0x08d1, LAB_EVENT_L1_MISSES }, /* MEM_LOAD_RETIRED.L1_MISS */
	{ 0x10d1, LAB_EVENT_L2_MISSES }, /* MEM_LOAD_RETIRED.L2_MISS */
	{ 0x20d1, LAB_EVENT_CACHE_MISSES }, /* MEM_LOAD_RETIRED.L3_MISS */
	{ 0x03c7, LAB_EVENT_SCALAR_OPS }, /* FP_ARITH_INST_RETIRED.SCALAR */
	{ 0xfcc7, LAB_EVENT_VECTOR_OPS }, /* FP_ARITH_INST_RETIRED.VECTOR */
	{ 0x023c, LAB_EVENT_REF_CYCLES }, /* ONE_THREAD_ACTIVE: no thread slows another here */

	{ 0x01a4, LAB_EVENT_SLOTS }, /* TOPDOWN.SLOTS_P */
};

#define GRACEMONT_CODES .codes = small_codes, .code_count = 6

static const struct lab_event_code small_codes[] = {
	{ 0x00c2, LAB_EVENT_UOPS }, /* UOPS_RETIRED.ALL */
	{ 0x81d0, LAB_EVENT_LOADS }, /* MEM_UOPS_RETIRED.ALL_LOADS */
	{ 0x82d0, LAB_EVENT_STORES }, /* MEM_UOPS_RETIRED.ALL_STORES */
	{ 0xc0c4, LAB_EVENT_TAKEN_BRANCHES }, /* BR_INST_RETIRED.NEAR_TAKEN */
	{ 0xf7c4, LAB_EVENT_RETURNS }, /* BR_INST_RETIRED.NEAR_RETURN */
	{ 0xbfc4, LAB_EVENT_FAR_BRANCHES }, /* BR_INST_RETIRED.FAR_BRANCH */

	{ 0x0073, LAB_EVENT_WASTED_SLOTS }, /* TOPDOWN_BAD_SPECULATION.ALL */
	{ 0x019c, LAB_EVENT_STARVED_SLOTS }, /* TOPDOWN_FE_BOUND.ALL */
	{ 0x02c2, LAB_EVENT_UOPS }, /* TOPDOWN_RETIRING.ALL */
};

static const struct lab_event_code skylake_slot_codes[] = {
	{ 0x019c, LAB_EVENT_STARVED_SLOTS }, /* IDQ_UOPS_NOT_DELIVERED.CORE */
	{ 0x400019c, LAB_EVENT_EMPTY_CYCLES }, /* the same, for every slot */
	{ 0x0479, LAB_EVENT_DECODED_UOPS }, /* IDQ.MITE_UOPS */
	{ 0x10401c3, LAB_EVENT_MACHINE_CLEARS }, /* MACHINE_CLEARS.COUNT */
	{ 0x40004a3, LAB_EVENT_STALL_CYCLES }, /* CYCLE_ACTIVITY.STALLS_TOTAL */
	{ 0x02a6, LAB_EVENT_ONE_PORT_CYCLES }, /* EXE_ACTIVITY.1_PORTS_UTIL */
	{ 0x04a6, LAB_EVENT_TWO_PORT_CYCLES }, /* EXE_ACTIVITY.2_PORTS_UTIL */
	{ 0x40a6, LAB_EVENT_STORE_CYCLES }, /* EXE_ACTIVITY.BOUND_ON_STORES */
	{ 0x010e, LAB_EVENT_ISSUED_UOPS }, /* UOPS_ISSUED.ANY */
	{ 0x3079, LAB_EVENT_MICROCODE_UOPS }, /* IDQ.MS_UOPS */
	{ 0x010d, LAB_EVENT_RECOVERY_CYCLES }, /* INT_MISC.RECOVERY_CYCLES */
	{ 0x100030d, LAB_EVENT_RECOVERY_CYCLES }, /* INT_MISC.ALL_RECOVERY_CYCLES */
	{ 0x140014a3, LAB_EVENT_LOAD_CYCLES }, /* CYCLE_ACTIVITY.STALLS_MEM_ANY */
	{ 0x04c2, LAB_EVENT_FUSED_UOPS }, /* UOPS_RETIRED.MACRO_FUSED */
	{ 0x108000c0, LAB_EVENT_CYCLES }, /* cycles in which fewer than 16 instructions retired */
	{ 0x108001c0, LAB_EVENT_CYCLES }, /* the same, with PREC_DIST */
	{ 0x108002c2, LAB_EVENT_CYCLES }, /* UOPS_RETIRED.TOTAL_CYCLES */
};

static const struct lab_event_code sunny_cove_slot_codes[] = {
	{ 0x019c, LAB_EVENT_STARVED_SLOTS }, /* IDQ_UOPS_NOT_DELIVERED.CORE */
	{ 0x500019c, LAB_EVENT_EMPTY_CYCLES }, /* the same, for every slot */
	{ 0x0479, LAB_EVENT_DECODED_UOPS }, /* IDQ.MITE_UOPS */
	{ 0x10401c3, LAB_EVENT_MACHINE_CLEARS }, /* MACHINE_CLEARS.COUNT */
	{ 0x40004a3, LAB_EVENT_STALL_CYCLES }, /* CYCLE_ACTIVITY.STALLS_TOTAL */
	{ 0x02a6, LAB_EVENT_ONE_PORT_CYCLES }, /* EXE_ACTIVITY.1_PORTS_UTIL */
	{ 0x04a6, LAB_EVENT_TWO_PORT_CYCLES }, /* EXE_ACTIVITY.2_PORTS_UTIL */
	{ 0x20040a6, LAB_EVENT_STORE_CYCLES }, /* EXE_ACTIVITY.BOUND_ON_STORES */
	{ 0x010e, LAB_EVENT_ISSUED_UOPS }, /* UOPS_ISSUED.ANY */
	{ 0x3079, LAB_EVENT_MICROCODE_UOPS }, /* IDQ.MS_UOPS */
	{ 0x010d, LAB_EVENT_RECOVERY_CYCLES }, /* INT_MISC.RECOVERY_CYCLES */
	{ 0x100030d, LAB_EVENT_RECOVERY_CYCLES }, /* INT_MISC.ALL_RECOVERY_CYCLES */
	{ 0x140014a3, LAB_EVENT_LOAD_CYCLES }, /* CYCLE_ACTIVITY.STALLS_MEM_ANY */
	{ 0x02a4, LAB_EVENT_STALLED_SLOTS }, /* TOPDOWN.BACKEND_BOUND_SLOTS */
	{ 0x08a4, LAB_EVENT_MISPREDICT_SLOTS }, /* TOPDOWN.BR_MISPREDICT_SLOTS */
};

static const struct lab_event_code golden_cove_slot_codes[] = {
	{ 0x019c, LAB_EVENT_STARVED_SLOTS }, /* IDQ_UOPS_NOT_DELIVERED.CORE */
	{ 0x600019c, LAB_EVENT_EMPTY_CYCLES }, /* the same, for every slot */
	{ 0x0479, LAB_EVENT_DECODED_UOPS }, /* IDQ.MITE_UOPS */
	{ 0x10401c3, LAB_EVENT_MACHINE_CLEARS }, /* MACHINE_CLEARS.COUNT */
	{ 0x40004a3, LAB_EVENT_STALL_CYCLES }, /* CYCLE_ACTIVITY.STALLS_TOTAL */
	{ 0x02a6, LAB_EVENT_ONE_PORT_CYCLES }, /* EXE_ACTIVITY.1_PORTS_UTIL */
	{ 0x04a6, LAB_EVENT_TWO_PORT_CYCLES }, /* EXE_ACTIVITY.2_PORTS_UTIL */
	{ 0x20040a6, LAB_EVENT_STORE_CYCLES }, /* EXE_ACTIVITY.BOUND_ON_STORES */
	{ 0x02a4, LAB_EVENT_STALLED_SLOTS }, /* TOPDOWN.BACKEND_BOUND_SLOTS */
	{ 0x08a4, LAB_EVENT_MISPREDICT_SLOTS }, /* TOPDOWN.BR_MISPREDICT_SLOTS */
	{ 0x04a4, LAB_EVENT_WASTED_SLOTS }, /* TOPDOWN.BAD_SPEC_SLOTS */
	{ 0x10a4, LAB_EVENT_MEMORY_SLOTS }, /* TOPDOWN.MEMORY_BOUND_SLOTS */
	{ 0x01c2, LAB_EVENT_HEAVY_SLOTS }, /* UOPS_RETIRED.HEAVY */
	{ 0x01ae, LAB_EVENT_ISSUED_UOPS }, /* UOPS_ISSUED.ANY */
	{ 0x2079, LAB_EVENT_MICROCODE_UOPS }, /* IDQ.MS_UOPS */
	{ 0x01ad, LAB_EVENT_RECOVERY_CYCLES }, /* INT_MISC.RECOVERY_CYCLES */
	{ 0x50021a6, LAB_EVENT_LOAD_CYCLES }, /* EXE_ACTIVITY.BOUND_ON_LOADS */
};

static const struct lab_event_code gracemont_slot_codes[] = {
	{ 0x0071, LAB_EVENT_STARVED_SLOTS }, /* TOPDOWN_FE_BOUND.ALL */
	{ 0x7271, LAB_EVENT_LATENCY_SLOTS }, /* TOPDOWN_FE_BOUND.FRONTEND_LATENCY */
	{ 0x8d71, LAB_EVENT_BANDWIDTH_SLOTS }, /* TOPDOWN_FE_BOUND.FRONTEND_BANDWIDTH */
	{ 0x0073, LAB_EVENT_WASTED_SLOTS }, /* TOPDOWN_BAD_SPECULATION.ALL */
	{ 0x0473, LAB_EVENT_MISPREDICT_SLOTS }, /* TOPDOWN_BAD_SPECULATION.MISPREDICT */
	{ 0x0373, LAB_EVENT_CLEAR_SLOTS }, /* TOPDOWN_BAD_SPECULATION.MACHINE_CLEARS */
	{ 0x0074, LAB_EVENT_STALLED_SLOTS }, /* TOPDOWN_BE_BOUND.ALL */
	{ 0x0174, LAB_EVENT_CORE_SLOTS }, /* TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS */
	{ 0x0274, LAB_EVENT_MEMORY_SLOTS }, /* TOPDOWN_BE_BOUND.MEM_SCHEDULER */
	{ 0x01c2, LAB_EVENT_HEAVY_SLOTS }, /* UOPS_RETIRED.MS */
};

static const struct lab_pebs_kind skylake_pebs = {
	.events = LAB_RANGES({ 0xc0, 0xc0 }, { 0xc2, 0xc2 }, { 0xc4, 0xc6 }, { 0xcd, 0xcd },
			     { 0xd0, 0xd3 }),
	.load_code = 0x01cd,
	.load_counters = 0x0f,
};

static const struct lab_pebs_kind sunny_cove_pebs = { .load_code = 0x01cd, .load_counters = 0xff };

static const struct lab_pebs_kind golden_cove_pebs = {
	.load_code = 0x01cd,
	.load_counters = 0xfe,
	.store_code = 0x02cd,
	.store_counters = 0x01,
	.needs_auxiliary = true,
	.spares_counter_0 = true,
	.splits_latency = true,
};

static const struct lab_pebs_kind gracemont_pebs = {
	.load_code = 0x05d0,
	.load_counters = 0x03,
	.store_code = 0x06d0,
	.store_counters = 0x3f,
	.splits_latency = true,
	.is_small = true,
};

const struct lab_core_kind lab_plain_core = { 0 };

const struct lab_core_kind lab_penryn = {
	CODES(penryn_codes),
	.is_narrow = true,
	.lbr = LAB_LBR_IDLE,
	.prec_dist_counters = 0x3,
};

const struct lab_core_kind lab_sandy_bridge = {
	SANDY_BRIDGE_CODES,	      .low_events = LAB_RANGES({ 0xd0, 0xd3 }),
	.prec_dist_counters = 0x2,    .offcore_codes = { 0x01b7, 0x01bb },
	.offcore_bits = 0x3f807f8fff, .lbr = LAB_LBR_IDLE,
};

const struct lab_core_kind lab_skylake = {
	SKYLAKE_CODES,
	SLOT_CODES(skylake_slot_codes),
	.width = 4,
	.pebs = &skylake_pebs,
	.lbr = LAB_LBR_LEGACY,
	.low_events = LAB_RANGES({ 0xc6, 0xc6 }, { 0xcd, 0xcd }, { 0xd0, 0xd2 }),
	.prec_dist_counters = 0x2,
	.offcore_codes = { 0x01b7, 0x01bb },
	.offcore_bits = 0x3fffff8fff,
	.frontend_code = 0x01c6,
	.frontend_bits = 0x7fff17,
};

const struct lab_core_kind lab_sunny_cove = {
	CODES(big_codes),
	SLOT_CODES(sunny_cove_slot_codes),
	.width = 5,
	.metrics = 4,
	.pebs = &sunny_cove_pebs,
	.lbr = LAB_LBR_LEGACY,
	.low_events = LAB_RANGES({ 0x03, 0x0a }, { 0x1f, 0x28 }, { 0x32, 0x32 }, { 0x48, 0x56 },
				 { 0x60, 0x8b }, { 0xa8, 0xb0 }, { 0xb7, 0xbd }, { 0xd0, 0xe6 }),
	.prec_dist_counters = 0xff,
	.offcore_codes = { 0x01b7, 0x01bb },
	.offcore_bits = 0x3fffffbfff,
	.frontend_code = 0x01c6,
	.frontend_bits = 0x7fff17,
};

#define GOLDEN_COVE(frontend)                                                                     \
	.low_events = LAB_RANGES({ 0x01, 0x2d }, { 0x2f, 0x3b }, { 0x3d, 0x8f }, { 0xd0, 0xdf }), \
	.prec_dist_counters = 0xff, .offcore_codes = { 0x012a, 0x012b },                          \
	.offcore_bits = 0x3fffffffff, .frontend_code = (frontend), .frontend_bits = 0x7fff1f

#define WHOLE_GOLDEN_COVE                                                          \
	CODES(big_codes), SLOT_CODES(golden_cove_slot_codes), GOLDEN_COVE(0x01c6), \
		.metrics = 8, .first_counter_codes = { 0x04a4, 0x08a4 },           \
		.pebs = &golden_cove_pebs, .lbr = LAB_LBR_ARCHITECTURAL

const struct lab_core_kind lab_golden_cove = { WHOLE_GOLDEN_COVE };

/* These two are here for their uncore, and have Skylake's counters. */
const struct lab_core_kind lab_raptor_cove = { SKYLAKE_CODES, GOLDEN_COVE(0x01c6) };
const struct lab_core_kind lab_redwood_cove = { SKYLAKE_CODES, GOLDEN_COVE(0x03c6) };

const struct lab_core_kind lab_hybrid_golden_cove = {
	WHOLE_GOLDEN_COVE,
	.more_slots = BIT(6) | BIT(7) | FIXED(3),
	.hybrid_id = BIG_CORE | 1,
};

const struct lab_core_kind lab_gracemont = {
	GRACEMONT_CODES,
	SLOT_CODES(gracemont_slot_codes),
	.width = 5,
	.pebs = &gracemont_pebs,
	.lbr = LAB_LBR_ARCHITECTURAL,
	.hybrid_id = SMALL_CORE | 1,
	.offcore_codes = { 0x01b7, 0x02b7 },
	.offcore_bits = 0x3fffffffff,
};

const struct lab_core_kind lab_lion_cove = {
	CODES(big_codes),
	.more_slots = BIT(8) | BIT(9) | FIXED(3),
	.hybrid_id = BIG_CORE | 3,
	.metrics = 8,
	.low_events = LAB_RANGES({ 0x20, 0x20 }, { 0x2a, 0x2b }, { 0xd0, 0xdf }),
	.prec_dist_counters = 0x3ff,
	.offcore_codes = { 0x012a, 0x012b },
	.offcore_bits = 0xfffffffffff,
	.frontend_code = 0x03c6,
	.frontend_bits = 0x7fff1f,
};

const struct lab_core_kind lab_skymont = {
	CODES(small_codes),
	.more_slots = FIXED(4) | FIXED(5) | FIXED(6),
	.hybrid_id = SMALL_CORE | 3,
	.offcore_codes = { 0x01b7, 0x02b7 },
	.offcore_bits = 0xff3ffffffffff,
};
