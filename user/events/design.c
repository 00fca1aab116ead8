// SPDX-License-Identifier: MIT
#include "events/design.h"

#include <string.h>

/* A model with two designs is hybrid, and has only its first while the others are switched off. */
/* clang-format off */
static const struct {
	uint8_t models[8]; /* of family 6 */
	enum core_design designs[CORE_TYPES];
} intel_parts[] = {
	{ { 0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6 }, { DESIGN_SKYLAKE } },
	{ { 0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7 }, { DESIGN_ICE_LAKE } },
	{ { 0x8f, 0xcf }, { DESIGN_GOLDEN_COVE } },
	{ { 0xad, 0xae }, { DESIGN_REDWOOD_COVE } },
	{ { 0x97, 0x9a, 0xb7, 0xba, 0xbf }, { DESIGN_GOLDEN_COVE, DESIGN_GRACEMONT } },
	{ { 0xaa, 0xac, 0xb5 }, { DESIGN_REDWOOD_COVE, DESIGN_CRESTMONT } },
	{ { 0xbd, 0xc5, 0xc6 }, { DESIGN_LION_COVE, DESIGN_SKYMONT, DESIGN_CRESTMONT } },
	{ { 0xbe }, { DESIGN_GRACEMONT } },
	{ { 0xaf, 0xb6 }, { DESIGN_CRESTMONT } },
};
/* clang-format on */

static const struct {
	uint32_t family, first_model, last_model;
	enum core_design design;
} amd_parts[] = {
	{ 0x19, 0x10, 0x1f, DESIGN_ZEN_4 },
	{ 0x19, 0x60, 0xaf, DESIGN_ZEN_4 },
	{ 0x1a, 0x00, 0x4f, DESIGN_ZEN_5 },
	{ 0x1a, 0x60, 0x7f, DESIGN_ZEN_5 },
};

enum core_design core_design_of(const struct cpu_model *cpu)
{
	if (cpu->vendor == CPU_VENDOR_AMD) {
		for (size_t i = 0; i < ARRAY_SIZE(amd_parts); i++)
			if (cpu->family == amd_parts[i].family &&
			    cpu->model >= amd_parts[i].first_model &&
			    cpu->model <= amd_parts[i].last_model)
				return amd_parts[i].design;
	}
	if (cpu->vendor != CPU_VENDOR_INTEL || cpu->family != 6 || !cpu->model ||
	    cpu->core_type >= CORE_TYPES)
		return DESIGN_OTHER;
	for (size_t i = 0; i < ARRAY_SIZE(intel_parts); i++)
		if (memchr(intel_parts[i].models, (int)cpu->model, sizeof(intel_parts[i].models)))
			return intel_parts[i].designs[cpu->core_type];
	return DESIGN_OTHER;
}

bool core_design_has_slots_code(const struct cpu_model *cpu, uint64_t code)
{
	if (code_is_fraction(code) && code >= CODE_FRACTION(FRACTIONS_MAX / 2))
		return core_design_is(cpu, DESIGNS_COVE);
	return (code == CODE_SLOTS || code_is_fraction(code)) &&
	       core_design_is(cpu, DESIGNS_WITH_SLOTS);
}
