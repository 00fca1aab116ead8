/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What differs between Intel's CPUs, and CPUID tells only by the model's number. */
#ifndef LAB_PART_H
#define LAB_PART_H

#include "qemu/osdep.h"
#include "abi.h"

/* A counter's slot is its bit in the global control and status registers. */
#define LAB_FIXED0 32

#define LAB_RANGES(...) ((const struct lab_range[]){ __VA_ARGS__, { 0, 0 } })

/* Lists of these end with one whose last is 0. */
struct lab_range {
	uint32_t first, last;
};

struct lab_event_code {
	uint64_t code;
	enum lab_event event;
};

enum lab_lbr_kind {
	LAB_LBR_NONE,
	LAB_LBR_IDLE, /* it has the legacy registers, but records nothing here */
	LAB_LBR_LEGACY,
	LAB_LBR_ARCHITECTURAL,
	LAB_LBR_AMD
};

struct lab_pebs_kind {
	const struct lab_range *events; /* those that can write records; NULL for all */
	uint16_t load_code, load_counters; /* of loads by latency */
	uint16_t store_code, store_counters; /* of stores with their latency; 0 if absent */
	bool needs_auxiliary; /* another event beside the loads, for their source */
	bool spares_counter_0; /* it writes no record of instructions */
	bool splits_latency; /* into the access's and the instruction's */
	bool is_small;
};

struct lab_core_kind {
	const struct lab_event_code *codes; /* beside the architectural ones */
	size_t code_count;
	const struct lab_event_code *slot_codes; /* those of top-down, and cycles for PEBS */
	size_t slot_code_count;
	unsigned int width; /* slots a cycle; 0 for six */
	const struct lab_pebs_kind *pebs;
	enum lab_lbr_kind lbr;
	uint64_t more_slots; /* counters that CPUID's leaf 0xA leaves out */
	uint32_t hybrid_id; /* CPUID's leaf 0x1A */
	unsigned int metrics; /* the bytes of the top-down register */
	bool is_narrow; /* counters have 40 bits, of which a write sets 32 */
	const struct lab_range *low_events; /* those that only counters 0 to 3 count */
	uint16_t first_counter_codes[2]; /* events that only counter 0 counts */
	uint16_t prec_dist_counters; /* the counters that count 0x01c0 */
	uint16_t offcore_codes[2], frontend_code;
	uint64_t offcore_bits, frontend_bits; /* those that are not reserved; 0 if absent */
};

enum lab_cha_kind {
	LAB_CHA_NONE,
	LAB_CHA_SKYLAKE,
	LAB_CHA_ICELAKE,
	LAB_CHA_SAPPHIRE
};

struct lab_part {
	const struct lab_core_kind *core;
	const struct lab_core_kind *small_core; /* NULL unless it is hybrid */
	bool lacks_energy;
	enum lab_cha_kind cha;
	uint32_t cha_count_msr; /* 0 if it has none */
	const struct lab_range
		*idle_units; /* uncore registers that exist, but count nothing here */
	const struct lab_range *residencies;
	unsigned int dram_energy_shift; /* a unit is 2^-shift J; 0 if the register stays zero */
};

/* core.c */
extern const struct lab_core_kind lab_plain_core, lab_penryn, lab_sandy_bridge, lab_skylake,
	lab_sunny_cove, lab_golden_cove, lab_raptor_cove, lab_redwood_cove, lab_hybrid_golden_cove,
	lab_gracemont, lab_lion_cove, lab_skymont;

/* An unknown model has the architectural events and nothing else. */
const struct lab_part *lab_part_find(unsigned int model);

static inline bool lab_ranges_hold(const struct lab_range *ranges, uint32_t number)
{
	for (; ranges && ranges->last; ranges++) {
		if (number >= ranges->first && number <= ranges->last)
			return true;
	}
	return false;
}

#endif
