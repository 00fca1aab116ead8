// SPDX-License-Identifier: GPL-2.0-or-later
/* Intel's CPUs by model. */
#include "part.h"

#define SKYLAKE_RESIDENCIES LAB_RANGES({ 0x3f8, 0x3fa }, { 0x3fc, 0x3fe }, { 0x60d, 0x60d })
#define ICELAKE_RESIDENCIES \
	LAB_RANGES({ 0x3f9, 0x3f9 }, { 0x3fd, 0x3fd }, { 0x60d, 0x60d }, { 0x660, 0x660 })

static const struct lab_part unknown = { .core = &lab_plain_core };
static const struct lab_part core2 = { .core = &lab_penryn, .lacks_energy = true };

static const struct lab_part sandybridge = {
	.core = &lab_sandy_bridge,
	.residencies = SKYLAKE_RESIDENCIES,
};

static const struct lab_part skylake = {
	.core = &lab_skylake,
	.idle_units =
		LAB_RANGES({ 0x394, 0x396 }, { 0x3b0, 0x3b3 }, { 0x700, 0x74f }, { 0xe01, 0xe02 }),
	.residencies = SKYLAKE_RESIDENCIES,
	.dram_energy_shift = 14,
};

#define RAPTORLAKE_UNITS LAB_RANGES({ 0x396, 0x396 }, { 0x2000, 0x207f }, { 0x2fd0, 0x2ff2 })
#define RAPTORLAKE_RESIDENCIES                                                             \
	LAB_RANGES({ 0x3f8, 0x3f9 }, { 0x3fd, 0x3fe }, { 0x60d, 0x60d }, { 0x630, 0x630 }, \
		   { 0x632, 0x632 }, { 0x660, 0x660 })

static const struct lab_part alderlake = {
	.core = &lab_hybrid_golden_cove,
	.small_core = &lab_gracemont,
	.idle_units = RAPTORLAKE_UNITS,
	.residencies = RAPTORLAKE_RESIDENCIES,
};

static const struct lab_part raptorlake = {
	.core = &lab_raptor_cove,
	.idle_units = RAPTORLAKE_UNITS,
	.residencies = RAPTORLAKE_RESIDENCIES,
};

static const struct lab_part lunarlake = {
	.core = &lab_lion_cove,
	.small_core = &lab_skymont,
	.residencies = LAB_RANGES({ 0x3f9, 0x3f9 }, { 0x3fd, 0x3fe }, { 0x60d, 0x60d },
				  { 0x632, 0x632 }, { 0x660, 0x660 }),
};

static const struct lab_part skylake_server = {
	.core = &lab_skylake,
	.cha = LAB_CHA_SKYLAKE,
	.idle_units = LAB_RANGES({ 0x700, 0x71f }, { 0xa40, 0xb5f }),
	.residencies = SKYLAKE_RESIDENCIES,
	.dram_energy_shift = 16,
};

static const struct lab_part icelake_server = {
	.core = &lab_sunny_cove,
	.cha = LAB_CHA_ICELAKE,
	.idle_units = LAB_RANGES({ 0x700, 0x71f }, { 0xa40, 0xb5f }),
	.residencies = ICELAKE_RESIDENCIES,
	.dram_energy_shift = 16,
};

static const struct lab_part sapphirerapids = {
	.core = &lab_golden_cove,
	.cha = LAB_CHA_SAPPHIRE,
	.cha_count_msr = 0x2ffe,
	.idle_units = LAB_RANGES({ 0x2fc0, 0x38ff }),
	.residencies = ICELAKE_RESIDENCIES,
	.dram_energy_shift = 14,
};

static const struct lab_part graniterapids = {
	.core = &lab_redwood_cove,
	.cha = LAB_CHA_SAPPHIRE,
	.idle_units = LAB_RANGES({ 0x2900, 0x3fff }),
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
		{ 0x9e, &skylake },	   { 0x97, &alderlake },      { 0x9a, &alderlake },
		{ 0xb7, &raptorlake },	   { 0xba, &raptorlake },     { 0xbf, &raptorlake },
		{ 0x55, &skylake_server }, { 0x6a, &icelake_server }, { 0x6c, &icelake_server },
		{ 0x8f, &sapphirerapids }, { 0xcf, &sapphirerapids }, { 0xad, &graniterapids },
		{ 0xae, &graniterapids },  { 0x17, &core2 },	      { 0x2a, &sandybridge },
		{ 0xbd, &lunarlake },
	};

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		if (models[i].model == model)
			return models[i].part;
	}
	return &unknown;
}
