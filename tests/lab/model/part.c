// SPDX-License-Identifier: GPL-2.0-or-later
/* Intel's CPUs by model. */
#include "part.h"

#define RANGES(...) ((const struct lab_range[]){ __VA_ARGS__, { 0, 0 } })

static const struct lab_core_kind skylake_core = {
	.low_events = RANGES({ 0xc6, 0xc6 }, { 0xcd, 0xcd }, { 0xd0, 0xd2 }),
	.prec_dist_counters = 0x2,
	.offcore_codes = { 0x01b7, 0x01bb },
	.offcore_bits = 0x3fffff8fff,
	.frontend_code = 0x01c6,
	.frontend_bits = 0x7fff17,
};

static const struct lab_core_kind sunny_cove = {
	.low_events = RANGES({ 0x03, 0x0a }, { 0x48, 0x56 }, { 0xb7, 0xbd }, { 0xd0, 0xe6 }),
	.prec_dist_counters = 0xff,
	.offcore_codes = { 0x01b7, 0x01bb },
	.offcore_bits = 0x3fffffbfff,
	.frontend_code = 0x01c6,
	.frontend_bits = 0x7fff17,
};

#define GOLDEN_COVE(frontend)                                                                   \
	{                                                                                       \
		.low_events =                                                                   \
			RANGES({ 0x01, 0x2d }, { 0x2f, 0x3b }, { 0x3d, 0x8f }, { 0xd0, 0xdf }), \
		.prec_dist_counters = 0xff, .offcore_codes = { 0x012a, 0x012b },                \
		.offcore_bits = 0x3fffffffff, .frontend_code = (frontend),                      \
		.frontend_bits = 0x7fff1f,                                                      \
	}

static const struct lab_core_kind golden_cove = GOLDEN_COVE(0x01c6);
static const struct lab_core_kind redwood_cove = GOLDEN_COVE(0x03c6);

#define SKYLAKE_RESIDENCIES RANGES({ 0x3f8, 0x3fa }, { 0x3fc, 0x3fe }, { 0x60d, 0x60d })
#define ICELAKE_RESIDENCIES \
	RANGES({ 0x3f9, 0x3f9 }, { 0x3fd, 0x3fd }, { 0x60d, 0x60d }, { 0x660, 0x660 })

static const struct lab_part unknown = { .core = &skylake_core };

static const struct lab_part skylake = {
	.core = &skylake_core,
	.idle_units =
		RANGES({ 0x394, 0x396 }, { 0x3b0, 0x3b3 }, { 0x700, 0x74f }, { 0xe01, 0xe02 }),
	.residencies = SKYLAKE_RESIDENCIES,
	.dram_energy_shift = 14,
};

static const struct lab_part raptorlake = {
	.core = &golden_cove,
	.idle_units = RANGES({ 0x396, 0x396 }, { 0x2000, 0x207f }, { 0x2fd0, 0x2ff2 }),
	.residencies = RANGES({ 0x3f8, 0x3f9 }, { 0x3fd, 0x3fe }, { 0x60d, 0x60d },
			      { 0x630, 0x630 }, { 0x632, 0x632 }, { 0x660, 0x660 }),
};

static const struct lab_part skylake_server = {
	.core = &skylake_core,
	.cha = LAB_CHA_SKYLAKE,
	.idle_units = RANGES({ 0x700, 0x71f }, { 0xa40, 0xb5f }),
	.residencies = SKYLAKE_RESIDENCIES,
	.dram_energy_shift = 16,
};

static const struct lab_part icelake_server = {
	.core = &sunny_cove,
	.cha = LAB_CHA_ICELAKE,
	.idle_units = RANGES({ 0x700, 0x71f }, { 0xa40, 0xb5f }),
	.residencies = ICELAKE_RESIDENCIES,
	.dram_energy_shift = 16,
};

static const struct lab_part sapphirerapids = {
	.core = &golden_cove,
	.cha = LAB_CHA_SAPPHIRE,
	.cha_count_msr = 0x2ffe,
	.idle_units = RANGES({ 0x2fc0, 0x38ff }),
	.residencies = ICELAKE_RESIDENCIES,
	.dram_energy_shift = 14,
};

static const struct lab_part graniterapids = {
	.core = &redwood_cove,
	.cha = LAB_CHA_SAPPHIRE,
	.idle_units = RANGES({ 0x2900, 0x3fff }),
	.residencies = ICELAKE_RESIDENCIES,
	.dram_energy_shift = 14,
};

const struct lab_part *lab_part_find(unsigned int model)
{
	static const struct {
		uint8_t model;
		const struct lab_part *part;
	} models[] = {
		{ 0x4e, &skylake },	   { 0x5e, &skylake },	      { 0x8e, &skylake },
		{ 0x9e, &skylake },	   { 0x97, &raptorlake },     { 0x9a, &raptorlake },
		{ 0xb7, &raptorlake },	   { 0xba, &raptorlake },     { 0xbf, &raptorlake },
		{ 0x55, &skylake_server }, { 0x6a, &icelake_server }, { 0x6c, &icelake_server },
		{ 0x8f, &sapphirerapids }, { 0xcf, &sapphirerapids }, { 0xad, &graniterapids },
		{ 0xae, &graniterapids },
	};

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		if (models[i].model == model)
			return models[i].part;
	}
	return &unknown;
}
