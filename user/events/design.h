/* SPDX-License-Identifier: MIT */
/* The designs of core whose precise events and pipeline slots are known. */
#ifndef SEP_EVENTS_DESIGN_H
#define SEP_EVENTS_DESIGN_H

#include "events/events.h"

enum core_design {
	DESIGN_OTHER,
	DESIGN_SKYLAKE, /* to Cascade Lake and Comet Lake */
	DESIGN_ICE_LAKE, /* Tiger Lake and Rocket Lake too */
	DESIGN_GOLDEN_COVE, /* Sapphire Rapids, and the big cores of Alder and Raptor Lake */
	DESIGN_REDWOOD_COVE, /* Granite Rapids, and those of Meteor Lake */
	DESIGN_LION_COVE,
	DESIGN_GRACEMONT,
	DESIGN_CRESTMONT,
	DESIGN_SKYMONT,
	DESIGN_ZEN_4,
	DESIGN_ZEN_5,
	DESIGNS,
};

/* A set of designs has a bit for each. */
#define DESIGN(name) (1U << DESIGN_##name)
#define DESIGNS_COVE (DESIGN(GOLDEN_COVE) | DESIGN(REDWOOD_COVE) | DESIGN(LION_COVE))
#define DESIGNS_WITH_SLOTS (DESIGN(ICE_LAKE) | DESIGNS_COVE)
#define DESIGNS_BIG (DESIGN(SKYLAKE) | DESIGNS_WITH_SLOTS)
#define DESIGNS_SMALL (DESIGN(GRACEMONT) | DESIGN(CRESTMONT) | DESIGN(SKYMONT))
#define DESIGNS_ZEN (DESIGN(ZEN_4) | DESIGN(ZEN_5))

/* On a hybrid CPU, that of cpu->core_type. */
enum core_design core_design_of(const struct cpu_model *cpu);

static inline bool core_design_is(const struct cpu_model *cpu, uint32_t designs)
{
	return designs >> core_design_of(cpu) & 1;
}

/* perf's codes for the fixed counter of slots, and for the fields of the metrics register. */
#define CODE_SLOTS SEP_CODE_INTEL_SLOTS
#define CODE_FRACTION(field) SEP_CODE_INTEL_METRIC(field)
#define FRACTIONS_MAX 8

static inline bool code_is_fraction(uint64_t code)
{
	return !(code & 0xff) && code >= CODE_FRACTION(0) && code < CODE_FRACTION(FRACTIONS_MAX);
}

/* Whether the design has the counter or the field that such a code names. */
bool core_design_has_slots_code(const struct cpu_model *cpu, uint64_t code);

#endif
