// SPDX-License-Identifier: GPL-2.0-or-later
/* Intel's kinds of core: their own events, constraints and extra registers. */
#include "part.h"
#include "qemu/bitops.h"

#define CODES(list) .codes = (list), .code_count = ARRAY_SIZE(list)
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
#define SKYLAKE_CODES .codes = big_codes, .code_count = 14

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

const struct lab_core_kind lab_plain_core = { 0 };

const struct lab_core_kind lab_penryn = {
	CODES(penryn_codes),
	.is_narrow = true,
	.prec_dist_counters = 0x3,
};

const struct lab_core_kind lab_sandy_bridge = {
	SANDY_BRIDGE_CODES,	      .low_events = LAB_RANGES({ 0xd0, 0xd3 }),
	.prec_dist_counters = 0x2,    .offcore_codes = { 0x01b7, 0x01bb },
	.offcore_bits = 0x3f807f8fff,
};

const struct lab_core_kind lab_skylake = {
	SKYLAKE_CODES,
	.low_events = LAB_RANGES({ 0xc6, 0xc6 }, { 0xcd, 0xcd }, { 0xd0, 0xd2 }),
	.prec_dist_counters = 0x2,
	.offcore_codes = { 0x01b7, 0x01bb },
	.offcore_bits = 0x3fffff8fff,
	.frontend_code = 0x01c6,
	.frontend_bits = 0x7fff17,
};

const struct lab_core_kind lab_sunny_cove = {
	SKYLAKE_CODES,
	.low_events = LAB_RANGES({ 0x03, 0x0a }, { 0x48, 0x56 }, { 0xb7, 0xbd }, { 0xd0, 0xe6 }),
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

const struct lab_core_kind lab_golden_cove = { SKYLAKE_CODES, GOLDEN_COVE(0x01c6) };
const struct lab_core_kind lab_redwood_cove = { SKYLAKE_CODES, GOLDEN_COVE(0x03c6) };

const struct lab_core_kind lab_hybrid_golden_cove = {
	CODES(big_codes),	   GOLDEN_COVE(0x01c6), .more_slots = BIT(6) | BIT(7) | FIXED(3),
	.hybrid_id = BIG_CORE | 1, .has_metrics = true,
};

const struct lab_core_kind lab_gracemont = {
	GRACEMONT_CODES,
	.hybrid_id = SMALL_CORE | 1,
	.offcore_codes = { 0x01b7, 0x02b7 },
	.offcore_bits = 0x3fffffffff,
};

const struct lab_core_kind lab_lion_cove = {
	CODES(big_codes),
	.more_slots = BIT(8) | BIT(9) | FIXED(3),
	.hybrid_id = BIG_CORE | 3,
	.has_metrics = true,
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
