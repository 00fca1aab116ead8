// SPDX-License-Identifier: MIT
/* From an entry of an event file to a code. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "events/design.h"
#include "events/file.h"
#include "events/units.h"
#include "util/cpus.h"
#include "util/parse.h"

#define MSR_OFFCORE_0 0x1a6
#define MSR_OFFCORE_1 0x1a7
#define MSR_LOAD_LATENCY 0x3f6
#define MSR_FRONTEND 0x3f7

#define FIRST_FIXED_COUNTER 32

/* clang-format off */
static const struct {
	const char *name;
	enum sep_unit_kind kind;
} units[] = {
	{ "cpu", SEP_UNIT_CORE }, { "core", SEP_UNIT_CORE },
	{ "iMC", SEP_UNIT_IMC }, { "CHA", SEP_UNIT_CHA },
	{ "UPI", SEP_UNIT_UPI }, { "UPI LL", SEP_UNIT_UPI },
	{ "DFPMC", SEP_UNIT_DF }, { "UMCPMC", SEP_UNIT_UMC }, { "L3PMC", SEP_UNIT_L3 },
};

/* The keys that are part of the code, and the field that takes each, in the core and outside it. */
static const struct {
	const char *key, *core_field, *unit_field;
} keys[] = {
	{ "EventCode", "event", "event" },
	{ "UMask", "umask", "umask" },
	{ "CounterMask", "cmask", "thresh" },
	{ "Invert", "inv", "inv" },
	{ "EdgeDetect", "edge", "edge" },
	{ "AnyThread", "any", "" },
	{ "RdWrMask", "", "rdwrmask" },
	{ "EnAllCores", "", "enallcores" },
	{ "EnAllSlices", "", "enallslices" },
	{ "SliceId", "", "sliceid" },
	{ "ThreadMask", "", "threadmask" },
	{ "ExtSel", "", "" }, { "Equal", "", "" }, { "PortMask", "", "" }, { "FCMask", "", "" },
	{ "ConfigCode", "", "" },
};
/* clang-format on */

const char *entry_text(const json_t *entry, const char *key)
{
	char folded[32] = "";
	const char *text;

	for (size_t i = 0; key[i] && i < sizeof(folded) - 1; i++)
		folded[i] = (char)tolower((unsigned char)key[i]);
	text = json_string_value(json_object_get(entry, folded));
	if (!text || !*text || !strcasecmp(text, "na") || !strcasecmp(text, "null"))
		return NULL;
	return text;
}

enum core_type entry_core_type(const json_t *entry)
{
	return core_type_find_pmu(entry_text(entry, "Unit") ?: "");
}

/* 0 if there is none. Of two, as an offcore event has one for each register, the first. */
static struct error *entry_number(const json_t *entry, const char *key, uint64_t max,
				  uint64_t *value)
{
	CLEANUP_FREE char *text = xstrdup(entry_text(entry, key) ?: "0");

	text[strcspn(text, ",")] = '\0';
	return parse_integer(key, text, 0, max, value);
}

static struct error *code_read(const json_t *entry, const struct field *fields, bool is_core,
			       uint64_t *code)
{
	uint64_t extension = 0;
	struct error *error = entry_number(entry, "UMaskExt", UINT32_MAX, &extension);

	for (size_t i = 0; i < ARRAY_SIZE(keys) && !error; i++) {
		const struct field *field =
			field_find(fields, is_core ? keys[i].core_field : keys[i].unit_field);
		uint64_t value = 0;

		error = entry_number(entry, keys[i].key, UINT64_MAX, &value);
		if (!strcmp(keys[i].key, "UMask"))
			value |= extension << 8;
		if (error || !value)
			continue;
		if (!field)
			return error_usage("it sets %s, which sep does not program here",
					   keys[i].key);
		if (value > field_max(field))
			return error_usage("its %s, %#" PRIx64 ", is too large for this CPU",
					   keys[i].key, value);
		field_set(field, value, code);
	}
	return error;
}

/*
 * Linux has the value of the whole filter. Intel names a half, such as Filter1 or
 * CHAFilter0[26:17], and may have a value for it.
 */
static struct error *filter_read(const json_t *entry, bool has_register, uint64_t *filter)
{
	const char *text = entry_text(entry, "Filter");
	struct error *error = entry_number(entry, "FILTER_VALUE", UINT32_MAX, filter);

	if (error || (!*filter && (!text || !strcmp(text, "0"))))
		return error;
	if (has_register && text && !strncasecmp(text, "config1=", strlen("config1=")))
		return parse_integer("Filter", text + strlen("config1="), 0, UINT64_MAX, filter);
	if (!has_register || !text || !(strcasestr(text, "Filter0") || strcasestr(text, "Filter1")))
		return error_usage("it needs a filter register that sep does not program");
	if (strcasestr(text, "Filter1"))
		*filter <<= 32;
	return NULL;
}

/* A list of general counters, or else *is_fixed. */
static struct error *counters_read(const json_t *entry, uint64_t *counters, bool *is_fixed)
{
	const char *text = entry_text(entry, "Counter");
	const char *type = entry_text(entry, "CounterType") ?: "";
	CLEANUP_CPUS struct cpus numbers = { 0 };
	struct error *error;

	*is_fixed = strcasestr(text ?: "", "fixed") || !strcasecmp(type, "FIXED") ||
		    !strcasecmp(type, "FREERUN");
	if (!text || *is_fixed)
		return NULL;
	error = cpus_parse(text, &numbers);
	if (error || cpus_next(&numbers, 64) != CPUS_LIMIT) {
		error_destroy(error);
		return error_usage("its Counter, '%.40s', is not a list of counters", text);
	}
	*counters = numbers.words[0] & BITS(0, FIRST_FIXED_COUNTER - 1);
	*is_fixed = !*counters;
	return NULL;
}

/* Intel's files say which counters make records of it. Linux's leave out what is 0. */
static struct error *pebs_read(const json_t *entry, const struct cpu_model *cpu, uint64_t *counters)
{
	bool is_adaptive = core_design_is(cpu, DESIGNS_WITH_SLOTS | DESIGNS_SMALL);
	const char *able = entry_text(entry, is_adaptive ? "CollectPEBSRecord" : "PEBS");
	const char *text = entry_text(entry, "PEBScounters");
	CLEANUP_CPUS struct cpus numbers = { 0 };
	struct error *error;

	if (able && !strcmp(able, "0"))
		return error_usage("it cannot be sampled precisely (PEBS)");
	if (!text || !*counters)
		return NULL;
	error = cpus_parse(text, &numbers);
	if (error || !cpus_count(&numbers) || !(numbers.words[0] & *counters)) {
		error_destroy(error);
		return error_usage("its PEBScounters, '%.40s', are none of its counters", text);
	}
	*counters &= numbers.words[0];
	return NULL;
}

static struct error *extra_read(const json_t *entry, bool takes_latency, uint64_t *extra)
{
	uint64_t index = 0;
	struct error *error = entry_number(entry, "MSRIndex", UINT32_MAX, &index) ?:
				      entry_number(entry, "MSRValue", UINT64_MAX, extra);

	if (error)
		return error;
	if (index == MSR_LOAD_LATENCY && !takes_latency)
		return error_usage("it needs the PEBS of Skylake or a later core, to sample loads");
	if (index == MSR_LOAD_LATENCY) {
		*extra = MAX(*extra, SEP_LATENCY_MIN);
		return NULL;
	}
	if ((index || *extra) && index != MSR_OFFCORE_0 && index != MSR_OFFCORE_1 &&
	    index != MSR_FRONTEND)
		return error_usage("it needs the register %#" PRIx64 ", which sep does not program",
				   index);
	if (!*extra && (index || strchr(entry_text(entry, "EventCode") ?: "", ',')))
		return error_usage("it has no MSRValue, without which it counts nothing");
	return NULL;
}

/* Event 0 with the counter's number from 1 as its mask. Older files give no such code. */
static struct error *fixed_translate(const json_t *entry, uint64_t *select)
{
	if (!name_compare(entry_text(entry, "EventName"), "CPU_CLK_UNHALTED.REF"))
		*select = SEP_CODE_INTEL_REF_CYCLES;
	if (*select & BITS(0, 7) || !(*select & BITS(8, 15)))
		return error_usage("it needs a fixed counter that sep does not know");
	return NULL;
}

/* :c=2, :i and :e, or as Intel's tools spell them, :c2, :i1 and :e1. */
static struct error *settings_apply(const char *settings, const struct field *fields, bool is_core,
				    uint64_t *code)
{
	CLEANUP_FREE char *copy = xstrdup(settings);
	struct error *error = NULL;
	char *rest = NULL;

	for (char *setting = strtok_r(copy, ":", &rest); setting && !error;
	     setting = strtok_r(NULL, ":", &rest)) {
		int letter = tolower((unsigned char)*setting);
		const char *counter_mask = is_core ? "cmask" : "thresh";
		const char *value = setting + 1 + (setting[1] == '=');
		const struct field *field = field_find(fields, letter == 'c' ? counter_mask :
							       letter == 'i' ? "inv" :
									       "edge");

		if (!field)
			return error_usage("it does not take ':%s'", setting);
		error = field_parse(field, *value ? value : NULL, code);
	}
	return error;
}

static struct error *core_encode(const json_t *entry, const char *settings,
				 const struct cpu_model *cpu, struct event *event)
{
	struct raw_code raw = { 0 };
	bool is_fixed = false;
	struct error *error = code_read(entry, raw_fields(cpu), true, &raw.select);

	error = error ?: counters_read(entry, &event->counters, &is_fixed);
	error = error ?: filter_read(entry, false, &raw.extra);
	error = error ?: extra_read(entry, code_takes_latency(raw.select, cpu), &raw.extra);
	if (!error && event->precise && !is_fixed)
		error = pebs_read(entry, cpu, &event->counters);
	if (!error && is_fixed)
		error = cpu->vendor == CPU_VENDOR_INTEL ?
				fixed_translate(entry, &raw.select) :
				error_usage("it needs a fixed counter, which this CPU lacks");
	else if (!error && !entry_text(entry, "EventCode"))
		error = error_usage("it has no EventCode");
	error = error ?: settings_apply(settings, raw_fields(cpu), true, &raw.select);
	return error ?: raw_encode(raw, cpu, event);
}

static struct error *uncore_encode(const json_t *entry, const char *settings,
				   const struct unit_type *type, const struct cpu_model *cpu,
				   struct event *event)
{
	bool is_fixed = false;
	struct raw_code raw = { 0 };
	struct error *error = counters_read(entry, &event->counters, &is_fixed);

	if (!error && is_fixed)
		return error_usage("it needs a fixed counter that sep does not read");
	error = error ?: code_read(entry, type->fields, false, &raw.select);
	error = error ?: settings_apply(settings, type->fields, false, &raw.select);
	error = error ?: filter_read(entry, unit_filters(type, cpu), &raw.extra);
	return error ?: unit_encode(type, raw, cpu, event);
}

struct error *entry_encode(const json_t *entry, const char *settings, const struct cpu_model *cpu,
			   struct event *event)
{
	const char *unit = entry_text(entry, "Unit") ?: "core";

	if (entry_core_type(entry) == cpu->core_type)
		return core_encode(entry, settings, cpu, event);
	if (entry_core_type(entry) < CORE_TYPES)
		return error_usage("it is for efficiency cores, and this CPU shows none");
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		const struct unit_type *type;

		if (strcasecmp(units[i].name, unit) != 0)
			continue;
		if (units[i].kind == SEP_UNIT_CORE)
			return core_encode(entry, settings, cpu, event);
		type = unit_of_kind(units[i].kind, cpu);
		if (type)
			return uncore_encode(entry, settings, type, cpu, event);
	}
	return error_usage("sep cannot count with its unit, %.40s, on this CPU", unit);
}
