// SPDX-License-Identifier: MIT
#include "events/units.h"

#include <inttypes.h>
#include <string.h>

#define CHA_QUEUE_OCCUPANCY 0x11
#define CHA_CACHE_LOOKUP 0x34
#define CHA_REQUEST_OCCUPANCY 0x36

static bool unit_is_on(const struct unit_type *type, const struct cpu_model *cpu)
{
	/* AMD has no counters of the time in idle states. */
	if (cpu->vendor == CPU_VENDOR_AMD && !strncmp(type->name, "cstate", strlen("cstate")))
		return false;
	return type->families & 1U << uncore_family_of(cpu);
}

/* What follows the type's name in name, with or without "uncore_", or NULL. */
static const char *name_rest(const struct unit_type *type, const char *name)
{
	const char *own = type->name;

	if (!strncmp(own, "uncore_", strlen("uncore_")) &&
	    strncasecmp(name, own, strlen("uncore_")))
		own += strlen("uncore_");
	return strncasecmp(name, own, strlen(own)) ? NULL : name + strlen(own);
}

static bool is_unit_number(const char *rest)
{
	return rest[0] == '_' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")];
}

struct error *unit_find(const char *name, const struct cpu_model *cpu,
			const struct unit_type **type)
{
	const struct unit_type *elsewhere = NULL;

	for (*type = unit_types; (*type)->name; ++*type) {
		const char *rest = name_rest(*type, name);

		if (rest && is_unit_number(rest))
			return error_remedy(error_usage("'%s' names a single unit", name),
					    "Write %s, which counts on all of them.",
					    (*type)->name);
		if (!rest || *rest)
			continue;
		if (unit_is_on(*type, cpu))
			return NULL;
		elsewhere = *type;
	}
	*type = NULL;
	if (!elsewhere)
		return NULL;
	if (elsewhere->kind <= SEP_UNIT_CLIENT_IMC && !uncore_platform_find(cpu))
		return uncore_unknown_error(cpu);
	return error_remedy(error_usage("this CPU has no %s that sep can count with", name),
			    "'sep list uncore' shows the units that it has.");
}

const struct unit_type *unit_of_kind(enum sep_unit_kind kind, const struct cpu_model *cpu)
{
	for (const struct unit_type *type = unit_types; type->name; type++)
		if (type->kind == kind && unit_is_on(type, cpu))
			return type;
	return NULL;
}

const struct unit_alias *unit_alias_find(const struct unit_type *type, const char *name)
{
	for (const struct unit_alias *alias = type->aliases; alias->name; alias++)
		if (!name_compare(alias->name, name))
			return alias;
	return NULL;
}

/* An L3 event that selects no slice or thread means all of them, as in perf. */
static uint64_t l3_complete(const struct unit_type *type, uint64_t code)
{
	const struct field *slices = field_find(type->fields, "slicemask");
	uint64_t threads = field_find(type->fields, "threadmask")->mask;

	if (slices && !(code & slices->mask))
		code |= slices->mask;
	if (code & threads)
		return code;
	if (slices)
		return code | threads;
	return (code & BITS(0, 15)) | threads | field_find(type->fields, "enallslices")->mask |
	       field_find(type->fields, "enallcores")->mask;
}

const struct field *unit_filters(const struct unit_type *type, const struct cpu_model *cpu)
{
	if (type->kind == SEP_UNIT_CHA && uncore_family_of(cpu) == UNCORE_SKYLAKE_SP)
		return skx_cha_filters;
	return NULL;
}

struct error *unit_check_filter(const struct event *event, const struct cpu_model *cpu)
{
	uint8_t select = (uint8_t)event->code;
	bool is_lookup = select == CHA_CACHE_LOOKUP;
	bool needs_one = event->unit == SEP_UNIT_CHA &&
			 uncore_family_of(cpu) == UNCORE_SKYLAKE_SP && select >= CHA_CACHE_LOOKUP &&
			 select <= CHA_REQUEST_OCCUPANCY;

	if (!needs_one && event->extra)
		return error_remedy(error_usage("no filter acts on the event %s", event->name),
				    "Leave the filter out.");
	if (!needs_one || event->extra & (is_lookup ? BITS(0, 31) : BITS(32, 63)))
		return NULL;
	return error_remedy(
		error_usage("the event %s counts nothing without a filter", event->name),
		"To count all, write uncore_cha/EVENT,%s/.",
		is_lookup ? "filter_state=0xf1" : "config1=0x3b00000000");
}

static struct error *bits_check(const struct unit_type *type, const struct field *fields,
				const char *what, uint64_t bits, const struct event *event)
{
	for (; fields && fields->name; fields++)
		bits &= ~fields->mask;
	if (!bits)
		return NULL;
	return error_remedy(error_usage("the event %s sets the bits %#" PRIx64
					", which are not %s fields of %s on this CPU",
					event->name, bits, what, type->name),
			    "Check that the code is meant for this CPU.");
}

struct error *unit_encode(const struct unit_type *type, struct raw_code raw,
			  const struct cpu_model *cpu, struct event *event)
{
	uint8_t select = (uint8_t)raw.select;

	event->unit = type->kind;
	event->code = type->kind == SEP_UNIT_L3 ? l3_complete(type, raw.select) : raw.select;
	event->extra = raw.extra;
	if (type->kind == SEP_UNIT_CHA &&
	    (select == CHA_QUEUE_OCCUPANCY || select == CHA_REQUEST_OCCUPANCY))
		event->counters = 1;
	if (!type->fields)
		return NULL;
	return bits_check(type, type->fields, "event", raw.select, event) ?:
		       bits_check(type, unit_filters(type, cpu), "filter", raw.extra, event);
}

void unit_visit(const struct cpu_model *cpu, event_visitor *visit, void *context)
{
	for (const struct unit_type *type = unit_types; type->name; type++) {
		if (!unit_is_on(type, cpu))
			continue;
		for (const struct unit_alias *alias = type->aliases; alias->name; alias++) {
			CLEANUP_FREE char *name = xasprintf("%s/%s/", type->name, alias->name);

			visit(context, name, alias->description);
		}
	}
}
