// SPDX-License-Identifier: MIT
/*
 * The codes, and the formulas for counting, are those of Linux 6.12 (tools/perf/pmu-events and
 * arch/x86/events). docs/topdown.md lists where they differ.
 */
#include "events/topdown_table.h"

#define CMASK(count) ((uint64_t)(count) << 24)
#define EDGE (UINT64_C(1) << 18)
#define AMD(event, umask) (((event)&0xff) | (umask) << 8 | (uint64_t)((event) >> 8) << 32)

/* clang-format off */

/* What follows from the rest, unless a design measures it. */
static const struct topdown_term remainders[] = {
	{ "bad_speculation", "max(1 - {frontend_bound} - {backend_bound} - {retiring}, 0)" },
	{ "fetch_bandwidth", "max({frontend_bound} - {fetch_latency}, 0)" },
	{ "machine_clears", "max({bad_speculation} - {branch_mispredicts}, 0)" },
	{ "core_bound", "max({backend_bound} - {memory_bound}, 0)" },
	{ "light_operations", "max({retiring} - {heavy_operations}, 0)" },
	{ 0 },
};

/* Skylake and Ice Lake share out two nodes by other events. */
#define MISPREDICTS_BY_COUNT								\
	{ "branch_mispredicts", "{bad_speculation} * ratio([BR_MISP_RETIRED.ALL_BRANCHES], "	\
	  "[BR_MISP_RETIRED.ALL_BRANCHES] + [MACHINE_CLEARS.COUNT])" }
#define MEMORY_BY_STALLS								\
	{ "memory_bound", "{backend_bound} * "						\
	  "ratio([CYCLE_ACTIVITY.STALLS_MEM_ANY] + [EXE_ACTIVITY.BOUND_ON_STORES], "		\
	  "[CYCLE_ACTIVITY.STALLS_TOTAL] + [EXE_ACTIVITY.1_PORTS_UTIL] + "			\
	  "{retiring} * [EXE_ACTIVITY.2_PORTS_UTIL] + [EXE_ACTIVITY.BOUND_ON_STORES])" }

/* Skylake. Three events a group leave a counter for cycles while the watchdog has the fixed one. */

static const struct topdown_input skylake_inputs[] = {
	{ 0, "cycles", 0 },
	{ 0, "IDQ_UOPS_NOT_DELIVERED.CORE", 0x019c },
	{ 0, "UOPS_ISSUED.ANY", 0x010e },
	{ 0, "UOPS_RETIRED.RETIRE_SLOTS", 0x02c2 },
	{ 0, "instructions", 0 },
	{ 1, "cycles", 0 },
	{ 1, "INT_MISC.RECOVERY_CYCLES", 0x010d },
	{ 1, "CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE", 0x023c },
	{ 1, "CPU_CLK_UNHALTED.REF_XCLK", 0x013c },
	{ 2, "cycles", 0 },
	{ 2, "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", 0x019c | CMASK(4) },
	{ 2, "BR_MISP_RETIRED.ALL_BRANCHES", 0x00c5 },
	{ 2, "MACHINE_CLEARS.COUNT", 0x01c3 | CMASK(1) | EDGE },
	{ 3, "cycles", 0 },
	{ 3, "CYCLE_ACTIVITY.STALLS_MEM_ANY", 0x14a3 | CMASK(20) },
	{ 3, "CYCLE_ACTIVITY.STALLS_TOTAL", 0x04a3 | CMASK(4) },
	{ 3, "EXE_ACTIVITY.BOUND_ON_STORES", 0x40a6 },
	{ 4, "cycles", 0 },
	{ 4, "EXE_ACTIVITY.1_PORTS_UTIL", 0x02a6 },
	{ 4, "EXE_ACTIVITY.2_PORTS_UTIL", 0x04a6 },
	{ 4, "UOPS_RETIRED.MACRO_FUSED", 0x04c2 },
	{ 0 },
};

static const struct topdown_term skylake[] = {
	{ "slots", "4" },
	{ "issued", "([UOPS_ISSUED.ANY] + 4 * [INT_MISC.RECOVERY_CYCLES]) / {slots}" },
	{ "frontend_bound", "[IDQ_UOPS_NOT_DELIVERED.CORE] / {slots}" },
	{ "bad_speculation", "max({issued} - {retiring}, 0)" },
	{ "backend_bound", "max(1 - {frontend_bound} - {issued}, 0)" },
	{ "retiring", "[UOPS_RETIRED.RETIRE_SLOTS] / {slots}" },
	{ "fetch_latency", "4 * [IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE] / {slots}" },
	MISPREDICTS_BY_COUNT,
	MEMORY_BY_STALLS,
	{ "heavy_operations", "max([UOPS_RETIRED.RETIRE_SLOTS] + [UOPS_RETIRED.MACRO_FUSED] - "
	  "[instructions], 0) / {slots}" },
	{ 0 },
};

/* A thread has half of the slots while the other one runs. */
static const struct topdown_term skylake_smt[] = {
	{ "slots", "2 + 2 * [CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE] / [CPU_CLK_UNHALTED.REF_XCLK]" },
	{ 0 },
};

/* Ice Lake. From here on the clock is slots, so an event stands for a part of them. */

#define SLOTS_P(group) { group, "TOPDOWN.SLOTS_P", 0x01a4 }
#define REGISTER_LEVEL_1								\
	{ 0, "slots", CODE_SLOTS },							\
	{ 0, "topdown-retiring", CODE_FRACTION(0) },					\
	{ 0, "topdown-bad-spec", CODE_FRACTION(1) },					\
	{ 0, "topdown-fe-bound", CODE_FRACTION(2) },					\
	{ 0, "topdown-be-bound", CODE_FRACTION(3) }
#define REGISTER_LEVEL_2								\
	{ 0, "topdown-heavy-ops", CODE_FRACTION(4) },					\
	{ 0, "topdown-br-mispredict", CODE_FRACTION(5) },				\
	{ 0, "topdown-fetch-lat", CODE_FRACTION(6) },					\
	{ 0, "topdown-mem-bound", CODE_FRACTION(7) }
#define GENERAL_LEVEL_1									\
	SLOTS_P(0),									\
	{ 0, "IDQ_UOPS_NOT_DELIVERED.CORE", 0x019c },					\
	{ 0, "TOPDOWN.BACKEND_BOUND_SLOTS", 0x02a4 },					\
	{ 0, "UOPS_RETIRED.SLOTS", 0x02c2 }

/* The fields of the metrics register are rounded, so they are taken as parts of their sum. */
static const struct topdown_term by_register[] = {
	{ "all", "[topdown-retiring] + [topdown-bad-spec] + [topdown-fe-bound] + [topdown-be-bound]" },
	{ "starved", "[topdown-fe-bound] / {all}" },
	{ "stalled", "[topdown-be-bound] / {all}" },
	{ "retiring", "[topdown-retiring] / {all}" },
	{ "starved_wholly", "[topdown-fetch-lat] / {all}" },
	{ "branch_mispredicts", "[topdown-br-mispredict] / {all}" },
	{ "memory_bound", "[topdown-mem-bound] / {all}" },
	{ "heavy_operations", "[topdown-heavy-ops] / {all}" },
	{ 0 },
};

static const struct topdown_term by_general_counters[] = {
	{ "starved", "[IDQ_UOPS_NOT_DELIVERED.CORE]" },
	{ "stalled", "[TOPDOWN.BACKEND_BOUND_SLOTS]" },
	{ "retiring", "[UOPS_RETIRED.SLOTS]" },
	{ "starved_wholly", "6 * [IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE]" },
	{ "branch_mispredicts", "[TOPDOWN.BR_MISPREDICT_SLOTS]" },
	{ "memory_bound", "[TOPDOWN.MEMORY_BOUND_SLOTS]" },
	{ "heavy_operations", "[UOPS_RETIRED.HEAVY]" },
	{ 0 },
};

#define ICE_LAKE_OTHERS									\
	{ 0, "INT_MISC.UOP_DROPPING", 0x100d },						\
	{ 0, "INT_MISC.CLEARS_COUNT", 0x010d | CMASK(1) | EDGE },			\
	SLOTS_P(1),									\
	{ 1, "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", 0x019c | CMASK(5) },	\
	{ 1, "BR_MISP_RETIRED.ALL_BRANCHES", 0x00c5 },					\
	{ 1, "MACHINE_CLEARS.COUNT", 0x01c3 | CMASK(1) | EDGE },			\
	{ 1, "UOPS_RETIRED.SLOTS", 0x02c2 },						\
	{ 1, "UOPS_ISSUED.ANY", 0x010e },						\
	SLOTS_P(2),									\
	{ 2, "CYCLE_ACTIVITY.STALLS_MEM_ANY", 0x14a3 | CMASK(20) },			\
	{ 2, "CYCLE_ACTIVITY.STALLS_TOTAL", 0x04a3 | CMASK(4) },			\
	{ 2, "EXE_ACTIVITY.BOUND_ON_STORES", 0x40a6 | CMASK(2) },			\
	{ 2, "EXE_ACTIVITY.1_PORTS_UTIL", 0x02a6 },					\
	{ 2, "EXE_ACTIVITY.2_PORTS_UTIL", 0x04a6 },					\
	SLOTS_P(3),									\
	{ 3, "IDQ.MS_UOPS", 0x3079 },							\
	{ 3, "IDQ.MITE_UOPS", 0x0479 },							\
	{ 3, "UOPS_DECODED.DEC0", 0x0156 },						\
	{ 3, "UOPS_DECODED.DEC0:c=1", 0x0156 | CMASK(1) }

static const struct topdown_input ice_lake_register_inputs[] = {
	REGISTER_LEVEL_1, ICE_LAKE_OTHERS, { 0 },
};

static const struct topdown_input ice_lake_general_inputs[] = {
	GENERAL_LEVEL_1, ICE_LAKE_OTHERS, { 0 },
};

static const struct topdown_term ice_lake[] = {
	{ "frontend_bound", "max({starved} - [INT_MISC.UOP_DROPPING], 0)" },
	{ "backend_bound", "{stalled} + 5 * [INT_MISC.CLEARS_COUNT]" },
	{ "fetch_latency", "max(5 * [IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE] - "
	  "[INT_MISC.UOP_DROPPING], 0)" },
	MISPREDICTS_BY_COUNT,
	MEMORY_BY_STALLS,
	{ "heavy_operations", "ratio([UOPS_RETIRED.SLOTS], [UOPS_ISSUED.ANY]) * [IDQ.MS_UOPS] + "
	  "{retiring} * ratio(max([UOPS_DECODED.DEC0] - [UOPS_DECODED.DEC0:c=1], 0), "
	  "[IDQ.MITE_UOPS])" },
	{ 0 },
};

/* Golden Cove and Redwood Cove */

static const struct topdown_input cove_register_inputs[] = {
	REGISTER_LEVEL_1,
	REGISTER_LEVEL_2,
	{ 0, "INT_MISC.UOP_DROPPING", 0x10ad },
	{ 0 },
};

static const struct topdown_input cove_general_inputs[] = {
	GENERAL_LEVEL_1,
	{ 0, "INT_MISC.UOP_DROPPING", 0x10ad },
	{ 0, "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", 0x019c | CMASK(6) },
	SLOTS_P(1),
	{ 1, "TOPDOWN.BR_MISPREDICT_SLOTS", 0x08a4 },
	{ 1, "TOPDOWN.MEMORY_BOUND_SLOTS", 0x10a4 },
	{ 1, "UOPS_RETIRED.HEAVY", 0x01c2 },
	{ 0 },
};

static const struct topdown_term cove[] = {
	{ "frontend_bound", "max({starved} - [INT_MISC.UOP_DROPPING], 0)" },
	{ "backend_bound", "{stalled}" },
	{ "fetch_latency", "max({starved_wholly} - [INT_MISC.UOP_DROPPING], 0)" },
	{ 0 },
};

/* Lion Cove and Skymont, of which Linux has only these events. */

static const struct topdown_input lion_cove_register_inputs[] = {
	REGISTER_LEVEL_1, REGISTER_LEVEL_2, { 0 },
};

static const struct topdown_input lion_cove_general_inputs[] = { GENERAL_LEVEL_1, { 0 } };

static const struct topdown_input skymont_inputs[] = {
	{ 0, "cycles", 0 },
	{ 0, "topdown-retiring", 0x02c2 },
	{ 0, "topdown-bad-spec", 0x0073 },
	{ 0, "topdown-fe-bound", 0x019c },
	{ 0, "topdown-be-bound", 0x02a4 },
	{ 0 },
};

static const struct topdown_term uncorrected[] = {
	{ "frontend_bound", "{starved}" },
	{ "backend_bound", "{stalled}" },
	{ "fetch_latency", "{starved_wholly}" },
	{ 0 },
};

/* Gracemont and Crestmont */

#define MONT_OTHERS									\
	{ 0, "TOPDOWN_FE_BOUND.ALL", 0x0071 },						\
	{ 0, "TOPDOWN_BE_BOUND.ALL", 0x0074 },						\
	{ 0, "TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS", 0x0174 },				\
	{ 1, "cycles", 0 },								\
	{ 1, "TOPDOWN_FE_BOUND.FRONTEND_LATENCY", 0x7271 },				\
	{ 1, "TOPDOWN_FE_BOUND.FRONTEND_BANDWIDTH", 0x8d71 },				\
	{ 1, "TOPDOWN_BAD_SPECULATION.MISPREDICT", 0x0473 },				\
	{ 1, "TOPDOWN_BAD_SPECULATION.MACHINE_CLEARS", 0x0373 }

static const struct topdown_input gracemont_inputs[] = {
	{ 0, "cycles", 0 },
	{ 0, "TOPDOWN_RETIRING.ALL", 0x00c2 },
	MONT_OTHERS,
	{ 0 },
};

static const struct topdown_input crestmont_inputs[] = {
	{ 0, "cycles", 0 },
	{ 0, "TOPDOWN_RETIRING.ALL", 0x0072 },
	{ 0, "TOPDOWN_BAD_SPECULATION.ALL", 0x0073 },
	MONT_OTHERS,
	{ 0 },
};

static const struct topdown_term mont[] = {
	{ "frontend_bound", "[TOPDOWN_FE_BOUND.ALL] / {slots}" },
	{ "backend_bound", "[TOPDOWN_BE_BOUND.ALL] / {slots}" },
	{ "retiring", "[TOPDOWN_RETIRING.ALL] / {slots}" },
	{ "fetch_latency", "[TOPDOWN_FE_BOUND.FRONTEND_LATENCY] / {slots}" },
	{ "fetch_bandwidth", "[TOPDOWN_FE_BOUND.FRONTEND_BANDWIDTH] / {slots}" },
	{ "branch_mispredicts", "[TOPDOWN_BAD_SPECULATION.MISPREDICT] / {slots}" },
	{ "machine_clears", "[TOPDOWN_BAD_SPECULATION.MACHINE_CLEARS] / {slots}" },
	{ "core_bound", "[TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS] / {slots}" },
	{ "resource_bound", "max({backend_bound} - {core_bound}, 0)" },
	{ 0 },
};

static const struct topdown_term gracemont[] = { { "slots", "5" }, { 0 } };

static const struct topdown_term crestmont[] = {
	{ "slots", "6" },
	{ "bad_speculation", "[TOPDOWN_BAD_SPECULATION.ALL] / {slots}" },
	{ 0 },
};

/* Zen 4 and 5. One counter of six stays free for the watchdog. */

#define ZEN_INPUTS(width, restarts)							\
	{ 0, "cycles", 0 },								\
	{ 0, "de_no_dispatch_per_slot.no_ops_from_frontend", AMD(0x1a0, 0x01) },	\
	{ 0, "de_no_dispatch_per_slot.backend_stalls", AMD(0x1a0, 0x1e) },		\
	{ 0, "de_src_op_disp.all", AMD(0xaa, 0x07) },					\
	{ 0, "ex_ret_ops", AMD(0xc1, 0) },						\
	{ 1, "cycles", 0 },								\
	{ 1, "de_no_dispatch_per_slot.smt_contention", AMD(0x1a0, 0x60) },		\
	{ 1, "cycles_without_ops_from_frontend", AMD(0x1a0, 0x01) | CMASK(width) },	\
	{ 1, "ex_ret_brn_misp", AMD(0xc3, 0) },						\
	{ 1, "resyncs", restarts },							\
	{ 2, "cycles", 0 },								\
	{ 2, "ex_no_retire.load_not_complete", AMD(0xd6, 0xa2) },			\
	{ 2, "ex_no_retire.not_complete", AMD(0xd6, 0x02) },				\
	{ 2, "ex_ret_ucode_ops", AMD(0x1c2, 0) }

static const struct topdown_input zen_4_inputs[] = { ZEN_INPUTS(6, AMD(0x96, 0)), { 0 } };
static const struct topdown_input zen_5_inputs[] = { ZEN_INPUTS(8, AMD(0x9f, 0x01)), { 0 } };

static const struct topdown_term zen[] = {
	{ "frontend_bound", "[de_no_dispatch_per_slot.no_ops_from_frontend] / {slots}" },
	{ "bad_speculation", "max([de_src_op_disp.all] - [ex_ret_ops], 0) / {slots}" },
	{ "backend_bound", "[de_no_dispatch_per_slot.backend_stalls] / {slots}" },
	{ "retiring", "[ex_ret_ops] / {slots}" },
	{ "smt_contention", "[de_no_dispatch_per_slot.smt_contention] / {slots}" },
	{ "fetch_latency", "[cycles_without_ops_from_frontend]" },
	{ "branch_mispredicts", "{bad_speculation} * "
	  "ratio([ex_ret_brn_misp], [ex_ret_brn_misp] + [resyncs])" },
	{ "memory_bound", "{backend_bound} * "
	  "ratio([ex_no_retire.load_not_complete], [ex_no_retire.not_complete])" },
	{ "heavy_operations", "[ex_ret_ucode_ops] / {slots}" },
	{ 0 },
};

static const struct topdown_term zen_4[] = { { "slots", "6" }, { 0 } };
static const struct topdown_term zen_5[] = { { "slots", "8" }, { 0 } };

#define COVE (DESIGN(GOLDEN_COVE) | DESIGN(REDWOOD_COVE))

const struct topdown_scheme topdown_schemes[] = {
	{ DESIGN(SKYLAKE), TOPDOWN_WITH_SMT, skylake_inputs, { skylake_smt, skylake, remainders } },
	{ DESIGN(SKYLAKE), TOPDOWN_ALWAYS, skylake_inputs, { skylake, remainders } },
	{ DESIGN(ICE_LAKE), TOPDOWN_WITH_REGISTER, ice_lake_register_inputs,
	  { ice_lake, by_register, remainders } },
	{ DESIGN(ICE_LAKE), TOPDOWN_ALWAYS, ice_lake_general_inputs,
	  { ice_lake, by_general_counters, remainders } },
	{ COVE, TOPDOWN_WITH_REGISTER, cove_register_inputs, { cove, by_register, remainders } },
	{ COVE, TOPDOWN_ALWAYS, cove_general_inputs, { cove, by_general_counters, remainders } },
	{ DESIGN(LION_COVE), TOPDOWN_WITH_REGISTER, lion_cove_register_inputs,
	  { uncorrected, by_register, remainders } },
	{ DESIGN(LION_COVE), TOPDOWN_ALWAYS, lion_cove_general_inputs,
	  { uncorrected, by_general_counters, remainders } },
	{ DESIGN(GRACEMONT), TOPDOWN_ALWAYS, gracemont_inputs, { gracemont, mont, remainders } },
	{ DESIGN(CRESTMONT), TOPDOWN_ALWAYS, crestmont_inputs, { crestmont, mont, remainders } },
	{ DESIGN(SKYMONT), TOPDOWN_ALWAYS, skymont_inputs, { uncorrected, by_register, remainders } },
	{ DESIGN(ZEN_4), TOPDOWN_ALWAYS, zen_4_inputs, { zen_4, zen, remainders } },
	{ DESIGN(ZEN_5), TOPDOWN_ALWAYS, zen_5_inputs, { zen_5, zen, remainders } },
	{ 0 },
};
/* clang-format on */
