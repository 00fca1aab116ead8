// SPDX-License-Identifier: MIT
/* What an event becomes when its samples are to be precise: PEBS on Intel, IBS on AMD. */
#include <linux/perf_event.h>

#include "events/design.h"
#include "events/encode.h"

#define INTEL_CYCLES 0x003c
#define INTEL_INSTRUCTIONS 0x00c0
#define INTEL_BRANCHES 0x00c4
#define INTEL_BRANCH_MISSES 0x00c5
/* INST_RETIRED.PREC_DIST: an event of counter 1 on Skylake, and later fixed counter 0. */
#define PREC_DIST 0x01c0
#define PREC_DIST_FIXED 0x0100
/* Cycles in which fewer than 16 instructions retire, which is all of them. */
#define EVERY_CYCLE 0x10800000
/* Skylake's events for all branches have a unit mask of their own for PEBS. */
#define BRANCHES_PEBS 0x0400
#define FIRST_RETIREMENT_EVENT 0xc0
#define LAST_RETIREMENT_EVENT 0xd4

#define BIG_LOADS 0x01cd
#define SMALL_LOADS 0x05d0
#define SKYLAKE_STORES 0x82d0
#define COVE_STORES 0x02cd
#define SMALL_STORES 0x06d0
/* Without this on another counter, Golden Cove gets the sources of its loads wrong. */
#define COVE_LOADS_COMPANION 0x8203

#define AMD_CYCLES 0x0076
#define AMD_OPS 0x00c1

#define FIXED_0 (UINT64_C(1) << 32)
#define ANY_COUNTER UINT64_MAX

/* The counters that can write a record of an access. */
static const struct access_rule {
	uint32_t designs;
	uint16_t code;
	enum event_access access;
	uint64_t counters;
} access_rules[] = {
	{ DESIGN(SKYLAKE), BIG_LOADS, EVENT_LOADS, 0xf },
	{ DESIGN(ICE_LAKE), BIG_LOADS, EVENT_LOADS, 0xff },
	{ DESIGN(LION_COVE), BIG_LOADS, EVENT_LOADS, 0x3fc },
	{ DESIGNS_COVE, BIG_LOADS, EVENT_LOADS, 0xfe },
	{ DESIGNS_SMALL, SMALL_LOADS, EVENT_LOADS, 0x3 },
	{ DESIGN(SKYLAKE) | DESIGN(ICE_LAKE), SKYLAKE_STORES, EVENT_STORES, 0xf },
	{ DESIGN(LION_COVE), COVE_STORES, EVENT_STORES, 0x3 },
	{ DESIGNS_COVE, COVE_STORES, EVENT_STORES, 0x1 },
	{ DESIGNS_SMALL, SMALL_STORES, EVENT_STORES, 0x3f },
};

static const struct access_rule *access_rule_find(uint64_t code, const struct cpu_model *cpu)
{
	for (size_t i = 0; i < ARRAY_SIZE(access_rules); i++)
		if (access_rules[i].code == (uint16_t)code &&
		    core_design_is(cpu, access_rules[i].designs))
			return &access_rules[i];
	return NULL;
}

bool code_takes_latency(uint64_t code, const struct cpu_model *cpu)
{
	const struct access_rule *rule = access_rule_find(code, cpu);

	return rule && rule->access == EVENT_LOADS;
}

/* Skylake makes records only of events of retirement, on its first four counters. */
static uint64_t skylake_recode(struct event *event, struct event_code *code)
{
	bool is_even = event->precise == PRECISE_EVEN;
	uint64_t given = code->code;

	/* The driver and perf both find a stand-in for cycles, and perf also the even one. */
	if (given == INTEL_CYCLES && !is_even)
		return 0xf;
	if (given == INTEL_CYCLES)
		code->code = EVERY_CYCLE | PREC_DIST;
	else if (given == INTEL_INSTRUCTIONS && is_even)
		code->code = PREC_DIST;
	else if (given == INTEL_BRANCHES || given == INTEL_BRANCH_MISSES)
		code->code |= BRANCHES_PEBS;
	if (code->code != given && given != INTEL_CYCLES) {
		event->perf_type = PERF_TYPE_RAW;
		code->perf_config = code->code;
	}
	if ((uint8_t)code->code < FIRST_RETIREMENT_EVENT ||
	    (uint8_t)code->code > LAST_RETIREMENT_EVENT)
		return 0;
	/* A list of counters was for the event that has been replaced. */
	if (code->code != given)
		code->counters = 0;
	return (code->code & ~(uint64_t)EVERY_CYCLE) == PREC_DIST ? 0x2 : 0xf;
}

/* From Ice Lake on every counter makes records, but only some spread them evenly. */
static uint64_t adaptive_recode(struct event *event, struct event_code *code,
				const struct cpu_model *cpu)
{
	bool is_even = event->precise == PRECISE_EVEN;

	if (code->code == PREC_DIST_FIXED ||
	    (code->code == PREC_DIST && core_design_is(cpu, DESIGN(ICE_LAKE))) ||
	    (code->code == INTEL_INSTRUCTIONS && is_even)) {
		if (code->code == PREC_DIST_FIXED)
			event->perf_only = NULL;
		code->code = INTEL_INSTRUCTIONS;
		code->counters = 0;
		return FIXED_0;
	}
	if (is_even && core_design_is(cpu, DESIGN(CRESTMONT) | DESIGN(SKYMONT)))
		return 0x3;
	if (is_even && !core_design_is(cpu, DESIGN(ICE_LAKE)))
		return 0x1;
	if ((uint8_t)code->code == INTEL_INSTRUCTIONS &&
	    core_design_is(cpu, DESIGN(GOLDEN_COVE) | DESIGN(REDWOOD_COVE)))
		return 0xfe | (code->code == INTEL_INSTRUCTIONS ? FIXED_0 : 0);
	return ANY_COUNTER;
}

static struct error *pebs_apply(struct event *event, struct event_code *code,
				const struct cpu_model *cpu)
{
	const struct access_rule *rule = access_rule_find(code->code, cpu);
	uint64_t counters;

	if (core_design_of(cpu) == DESIGN_OTHER) {
		event->perf_only = "needs a kind of PEBS that the driver does not know";
		return NULL;
	}
	/* With 1, perf would give the instruction after the one that the record names. */
	event->perf_precise = MAX(event->precise, PRECISE_EXACT);
	if (code_is_fraction(code->code))
		return error_usage("%s cannot be sampled, precisely or not", event->name);
	counters = core_design_is(cpu, DESIGN(SKYLAKE)) ? skylake_recode(event, code) :
							  adaptive_recode(event, code, cpu);
	if (!counters)
		return error_remedy(
			error_usage("this CPU has no precise sampling (PEBS) of %s", event->name),
			"It has that for cycles, and for the events of retired instructions. Leave out :p.");
	if (rule) {
		event->access = rule->access;
		counters &= rule->counters;
	}
	if (rule && rule->access == EVENT_LOADS) {
		if (code->extra > SEP_LATENCY_MAX)
			return error_usage("the latency of %s is above %d cycles", event->name,
					   SEP_LATENCY_MAX);
		code->extra = code->perf_config1 = MAX(code->extra, SEP_LATENCY_MIN);
		if (core_design_is(cpu, DESIGN(GOLDEN_COVE)))
			code->companion = COVE_LOADS_COMPANION;
	}
	if (counters == ANY_COUNTER)
		return NULL;
	code->counters = counters & (code->counters ?: ANY_COUNTER);
	if (code->counters)
		return NULL;
	return error_remedy(
		error_usage("no counter of this CPU samples %s that precisely", event->name),
		"Write :pp.");
}

static struct error *ibs_apply(struct event *event)
{
	if (event->code != AMD_CYCLES && event->code != AMD_OPS)
		return error_remedy(
			error_usage(
				"this CPU cannot sample %s precisely: AMD's IBS counts only cycles or micro-operations",
				event->name),
			"Sample cycles:p or r00c1:p, or leave out :p.");
	event->is_ibs = true;
	/* IBS has one kind of precision, and perf refuses a third level. */
	event->perf_precise = PRECISE_EXACT;
	return NULL;
}

static struct error *types_apply(struct event *event, const struct cpu_model *cpu)
{
	struct cpu_model one = *cpu;
	bool is_first = true;

	for (one.core_type = 0; one.core_type < CORE_TYPES; one.core_type++) {
		struct event_code *code = &event->codes[one.core_type];
		struct error *error;

		if (!(event->core_types & CORE_TYPE_BIT(one.core_type)))
			continue;
		error = pebs_apply(event, code, &one);
		if (error)
			return error;
		if (is_first)
			event_code_set(event, code);
		is_first = false;
	}
	return NULL;
}

struct error *precise_apply(struct event *event, const struct cpu_model *cpu)
{
	struct event_code code = event_code_on(event, CORE_TYPES);
	struct error *error;

	if (event->access && !event->precise)
		event->precise = PRECISE_EXACT;
	if (!event->precise)
		return NULL;
	if (event->kind != EVENT_HARDWARE || event->unit != SEP_UNIT_CORE)
		return error_remedy(
			error_usage("%s cannot be sampled precisely: only a core's counters can",
				    event->name),
			"Leave out :p.");
	if (cpu->vendor == CPU_VENDOR_OTHER)
		return error_remedy(
			error_usage(
				"this CPU has neither Intel's PEBS nor AMD's IBS, which precise sampling needs"),
			"Leave out :p.");
	event->is_cycles = false;
	event->perf_precise = event->precise;
	if (cpu->vendor == CPU_VENDOR_AMD)
		return ibs_apply(event);
	if (event->core_types)
		return types_apply(event, cpu);
	error = pebs_apply(event, &code, cpu);
	event_code_set(event, &code);
	return error;
}
