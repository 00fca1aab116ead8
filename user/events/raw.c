// SPDX-License-Identifier: MIT
/* Events given by their codes, and which codes the driver takes. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>

#include "driver/uapi/sep.h"
#include "events/design.h"
#include "events/encode.h"

/* Event, unit mask, edge, invert and counter mask. */
#define FIELDS_COMMON UINT64_C(0xff84ffff)
#define FIELDS_AMD (FIELDS_COMMON | UINT64_C(0xf) << 32)
/* Any thread, the two transaction filters, and the second unit mask. */
#define FIELDS_INTEL_PERF (UINT64_C(1) << 21 | UINT64_C(3) << 32 | UINT64_C(0xff) << 40)

#define INTEL_PSEUDO_CYCLES 0x0200
#define INTEL_CYCLES 0x003c
/* It can rise by more in a cycle than one counter can add. */
#define ZEN_FLOPS 0x003

/* clang-format off */
#define COMMON_FIELDS							\
	{ "edge", BITS(18, 18) }, { "any", BITS(21, 21) },		\
	{ "inv", BITS(23, 23) }, { "cmask", BITS(24, 31) }

static const struct field intel_fields[] = {
	{ "event", BITS(0, 7) }, { "umask", BITS(8, 15) | BITS(40, 47) }, COMMON_FIELDS, { 0 },
};

static const struct field amd_fields[] = {
	{ "event", BITS(0, 7) | BITS(32, 35) }, { "umask", BITS(8, 15) }, COMMON_FIELDS, { 0 },
};

const struct field raw_extra_fields[] = {
	{ "offcore_rsp", BITS(0, 63) }, { "frontend", BITS(0, 23) },
	{ 0 },
};
/* clang-format on */

const struct field *raw_fields(const struct cpu_model *cpu)
{
	return cpu->vendor == CPU_VENDOR_AMD ? amd_fields : intel_fields;
}

bool raw_scan(const char *name, struct raw_code *raw)
{
	size_t digits;

	if (*name != 'r' && *name != 'R')
		return false;
	name += strncasecmp(name + 1, "0x", 2) ? 1 : 3;
	digits = strspn(name, "0123456789abcdefABCDEF");
	if (!digits || digits > 16 || name[digits])
		return false;
	raw->select = strtoull(name, NULL, 16);
	return true;
}

static const char *intel_perf_only(struct raw_code raw, const struct cpu_model *cpu)
{
	if (raw.select & FIELDS_INTEL_PERF)
		return "needs a field that the driver does not program";
	if (!(raw.select & 0xff) && raw.select != SEP_CODE_INTEL_REF_CYCLES &&
	    !core_design_has_slots_code(cpu, raw.select))
		return "needs a fixed counter that the driver does not program";
	return NULL;
}

static const char *perf_only(struct raw_code raw, const struct cpu_model *cpu)
{
	if (cpu->vendor == CPU_VENDOR_INTEL)
		return intel_perf_only(raw, cpu);
	if (cpu->vendor == CPU_VENDOR_OTHER)
		return "is for a CPU that the driver does not know";
	if (cpu->family >= 0x17 && (raw.select & UINT64_C(0xf000000ff)) == ZEN_FLOPS)
		return "needs a pair of counters";
	return NULL;
}

struct error *raw_encode(struct raw_code raw, const struct cpu_model *cpu, struct event *event)
{
	bool is_amd = cpu->vendor == CPU_VENDOR_AMD;
	uint64_t known = is_amd ? FIELDS_AMD : FIELDS_COMMON | FIELDS_INTEL_PERF;

	/* Tools print codes with these set; perf ignores them too. */
	raw.select &= ~SELECT_CONTROL;
	if (raw.select & ~known)
		return error_remedy(error_usage("the event %s sets the bits %#" PRIx64
						", which are not event fields on this CPU",
						event->name, raw.select & ~known),
				    "The fields are event, umask, edge, inv and cmask.");
	if (raw.extra && is_amd)
		return error_remedy(
			error_usage("the event %s sets an extra register, which this CPU lacks",
				    event->name),
			"The fields are event, umask, edge, inv and cmask.");
	if (cpu->vendor == CPU_VENDOR_INTEL && (raw.select & BITS(0, 15)) == INTEL_PSEUDO_CYCLES)
		raw.select ^= INTEL_PSEUDO_CYCLES ^ INTEL_CYCLES;
	event->code = raw.select;
	event->extra = raw.extra;
	if (raw.extra && code_takes_latency(raw.select, cpu))
		event->access = EVENT_LOADS;
	event->is_of_slots = core_design_has_slots_code(cpu, raw.select);
	event->perf_only = perf_only(raw, cpu);
	event->perf_type = PERF_TYPE_RAW;
	event->perf_config = raw.select;
	event->perf_config1 = raw.extra;
	return NULL;
}
