/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What differs between Intel's CPUs, and CPUID tells only by the model's number. */
#ifndef LAB_PART_H
#define LAB_PART_H

#include "qemu/osdep.h"

/* Lists of these end with one whose last is 0. */
struct lab_range {
	uint32_t first, last;
};

struct lab_core_kind {
	const struct lab_range *low_events; /* those that only counters 0 to 3 count */
	uint8_t prec_dist_counters; /* the counters that count 0x01c0 */
	uint16_t offcore_codes[2], frontend_code;
	uint64_t offcore_bits, frontend_bits; /* those that are not reserved */
};

enum lab_cha_kind {
	LAB_CHA_NONE,
	LAB_CHA_SKYLAKE,
	LAB_CHA_ICELAKE,
	LAB_CHA_SAPPHIRE
};

struct lab_part {
	const struct lab_core_kind *core;
	enum lab_cha_kind cha;
	uint32_t cha_count_msr; /* 0 if it has none */
	const struct lab_range
		*idle_units; /* uncore registers that exist, but count nothing here */
	const struct lab_range *residencies;
	unsigned int dram_energy_shift; /* a unit is 2^-shift J; 0 if the register stays zero */
};

/* An unknown model has Skylake's core and nothing else. */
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
