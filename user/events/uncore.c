// SPDX-License-Identifier: MIT
#include "events/uncore.h"

#define LINE_BYTES 64

/* clang-format off */
#define OF_UNIT(event, direction) { event, direction, MEMORY_CHANNEL_OF_UNIT, LINE_BYTES }
#define OF_FABRIC(channel) { "amd_df/dram_channel_" #channel "/", MEMORY_BOTH, channel, LINE_BYTES }

static const struct memory_input xeon_memory[] = {
	OF_UNIT("uncore_imc/cas_count_read/", MEMORY_READ),
	OF_UNIT("uncore_imc/cas_count_write/", MEMORY_WRITE),
};

static const struct memory_input sub_channel_memory[] = {
	OF_UNIT("uncore_imc/cas_count_read_sch0/", MEMORY_READ),
	OF_UNIT("uncore_imc/cas_count_read_sch1/", MEMORY_READ),
	OF_UNIT("uncore_imc/cas_count_write_sch0/", MEMORY_WRITE),
	OF_UNIT("uncore_imc/cas_count_write_sch1/", MEMORY_WRITE),
};

static const struct memory_input client_memory[] = {
	OF_UNIT("uncore_imc/data_reads/", MEMORY_READ),
	OF_UNIT("uncore_imc/data_writes/", MEMORY_WRITE),
};

static const struct memory_input fabric_memory[] = {
	OF_FABRIC(0), OF_FABRIC(1), OF_FABRIC(2), OF_FABRIC(3),
	OF_FABRIC(4), OF_FABRIC(5), OF_FABRIC(6), OF_FABRIC(7),
};

static const struct memory_input umc_memory[] = {
	OF_UNIT("amd_umc/cas_count_read/", MEMORY_READ),
	OF_UNIT("amd_umc/cas_count_write/", MEMORY_WRITE),
};

#define INTEL(model) CPU_VENDOR_INTEL, 6, model, model
#define AMD(family, first_model, last_model) CPU_VENDOR_AMD, family, first_model, last_model
#define EMULATED false
#define DOCUMENTS true
#define ALL(inputs) inputs, ARRAY_SIZE(inputs)
#define CLIENT ALL(client_memory), UNCORE_INTEL_CLIENT
/* A desktop's fabric has two channels, and other parts in the places of a server's further six. */
#define TWO_CHANNELS fabric_memory, 2

static const struct model_row {
	enum cpu_vendor vendor;
	uint32_t family, first_model, last_model;
	struct uncore_platform platform;
} models[] = {
	{ INTEL(0x55), { "Skylake-SP or Cascade Lake", EMULATED, ALL(xeon_memory), UNCORE_SKYLAKE_SP } },
	{ INTEL(0x6a), { "Ice Lake-SP", EMULATED, ALL(xeon_memory), UNCORE_ICE_LAKE_SP } },
	{ INTEL(0x6c), { "Ice Lake-D", DOCUMENTS, ALL(xeon_memory), UNCORE_ICE_LAKE_SP } },
	{ INTEL(0x8f), { "Sapphire Rapids", EMULATED, ALL(xeon_memory), UNCORE_SAPPHIRE_RAPIDS } },
	{ INTEL(0xcf), { "Emerald Rapids", DOCUMENTS, ALL(xeon_memory), UNCORE_SAPPHIRE_RAPIDS } },
	{ INTEL(0xad), { "Granite Rapids", EMULATED, ALL(sub_channel_memory), UNCORE_GRANITE_RAPIDS } },
	{ INTEL(0xae), { "Granite Rapids-D", DOCUMENTS, ALL(sub_channel_memory), UNCORE_GRANITE_RAPIDS } },

	{ INTEL(0x4e), { "Skylake (mobile)", DOCUMENTS, CLIENT } },
	{ INTEL(0x5e), { "Skylake", EMULATED, CLIENT } },
	{ INTEL(0x8e), { "Kaby Lake (mobile)", DOCUMENTS, CLIENT } },
	{ INTEL(0x9e), { "Kaby Lake or Coffee Lake", DOCUMENTS, CLIENT } },
	{ INTEL(0xa5), { "Comet Lake", DOCUMENTS, CLIENT } },
	{ INTEL(0xa6), { "Comet Lake (mobile)", DOCUMENTS, CLIENT } },
	{ INTEL(0x7d), { "Ice Lake", DOCUMENTS, CLIENT } },
	{ INTEL(0x7e), { "Ice Lake (mobile)", DOCUMENTS, CLIENT } },
	{ INTEL(0xa7), { "Rocket Lake", DOCUMENTS, CLIENT } },
	{ INTEL(0x8c), { "Tiger Lake (mobile)", DOCUMENTS, CLIENT } },
	{ INTEL(0x8d), { "Tiger Lake", DOCUMENTS, CLIENT } },
	{ INTEL(0x97), { "Alder Lake", DOCUMENTS, CLIENT } },
	{ INTEL(0x9a), { "Alder Lake (mobile)", DOCUMENTS, CLIENT } },
	{ INTEL(0xbe), { "Alder Lake-N", DOCUMENTS, CLIENT } },
	{ INTEL(0xb7), { "Raptor Lake", EMULATED, CLIENT } },
	{ INTEL(0xba), { "Raptor Lake-P", DOCUMENTS, CLIENT } },
	{ INTEL(0xbf), { "Raptor Lake-S", DOCUMENTS, CLIENT } },

	{ AMD(0x17, 0x30, 0x3f), { "Zen 2 (Rome)", EMULATED, ALL(fabric_memory), UNCORE_ZEN_2 } },
	{ AMD(0x17, 0x70, 0x7f), { "Zen 2 (Matisse)", DOCUMENTS, TWO_CHANNELS, UNCORE_ZEN_2 } },
	{ AMD(0x19, 0x00, 0x0f), { "Zen 3 (Milan)", DOCUMENTS, ALL(fabric_memory), UNCORE_ZEN_3 } },
	{ AMD(0x19, 0x20, 0x2f), { "Zen 3 (Vermeer)", DOCUMENTS, TWO_CHANNELS, UNCORE_ZEN_3 } },
	{ AMD(0x19, 0x10, 0x1f), { "Zen 4 (Genoa)", EMULATED, ALL(umc_memory), UNCORE_ZEN_4 } },
	{ AMD(0x19, 0x60, 0x6f), { "Zen 4 (Raphael)", DOCUMENTS, ALL(umc_memory), UNCORE_ZEN_4 } },
	{ AMD(0x19, 0xa0, 0xaf), { "Zen 4 (Bergamo or Siena)", DOCUMENTS, ALL(umc_memory), UNCORE_ZEN_4 } },
	{ AMD(0x1a, 0x00, 0x1f), { "Zen 5 (Turin)", DOCUMENTS, ALL(umc_memory), UNCORE_ZEN_4 } },
	{ AMD(0x1a, 0x40, 0x4f), { "Zen 5 (Granite Ridge)", DOCUMENTS, ALL(umc_memory), UNCORE_ZEN_4 } },
};
/* clang-format on */

const struct uncore_platform *uncore_platform_find(const struct cpu_model *cpu)
{
	for (const struct model_row *row = models; row < models + ARRAY_SIZE(models); row++)
		if (row->vendor == cpu->vendor && row->family == cpu->family &&
		    cpu->model >= row->first_model && cpu->model <= row->last_model)
			return &row->platform;
	return NULL;
}

enum uncore_family uncore_family_of(const struct cpu_model *cpu)
{
	const struct uncore_platform *platform = uncore_platform_find(cpu);

	return platform ? platform->family : UNCORE_UNKNOWN;
}

struct error *uncore_unknown_error(const struct cpu_model *cpu)
{
	return error_remedy(error_create("this CPU (family %#x, model %#x) has no known uncore",
					 cpu->family, cpu->model),
			    "'sep list' shows what can be counted here.");
}
