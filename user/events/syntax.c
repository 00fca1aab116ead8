// SPDX-License-Identifier: MIT
/* The syntax of one event: NAME[:MODES][/TERMS/[MODES]], where NAME may be a PMU's. */
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "events/units.h"
#include "util/parse.h"

#define EVENT_TEXT_MAX 512

/* perf's modifiers, of which only u, k and p are ours. */
#define PERF_MODIFIERS "ukpPhIGHSDWRbe"

/* One event while it is being read. */
struct reading {
	const struct cpu_model *cpu;
	const char *text; /* as typed */
	struct event event;
	const char *name; /* "cpu", or the unit's, until a term gives another */
	const char *label; /* from name= */
	const struct unit_type *unit; /* NULL for a core event */
	enum core_type only_type; /* from cpu_atom/.../ and the like, or else CORE_TYPES */
	bool is_open; /* it is like cpu/.../, and no term has named an event yet */
	struct raw_code raw;
	uint64_t latency; /* from ldlat=, or 0 */
	struct raw_code given; /* the bits that terms have set */
	char raw_terms[EVENT_TEXT_MAX + 1];
};

static struct error *modifiers_apply(struct reading *reading, const char *modifiers)
{
	unsigned int precise = 0;

	for (const char *at = modifiers; *at; at++) {
		if (*at == 'u' || *at == 'U')
			reading->event.user = true;
		else if (*at == 'k' || *at == 'K')
			reading->event.kernel = true;
		else if (*at == 'p')
			precise++;
		else if (*at != ':' && *at != ' ')
			return error_remedy(
				error_usage("the modifier ':%c' in '%s' is not supported", *at,
					    reading->text),
				"The modifiers are :u (user mode), :k (kernel mode), and :p, :pp and :ppp (precise).");
	}
	if (precise > PRECISE_EVEN)
		return error_remedy(error_usage("'%s' has more than three p's", reading->text),
				    "Write :p, :pp or :ppp.");
	reading->event.precise = MAX(reading->event.precise, precise);
	reading->event.precise_given |= precise > 0;
	return NULL;
}

/* Tells perf's modifiers from what else follows a colon: unit masks, and libpfm4's :e and :i. */
static bool is_modifier(const char *part)
{
	size_t length = strlen(part);

	if (length <= 2 && strspn(part, "ukUK") == length)
		return true;
	if (strspn(part, PERF_MODIFIERS) != length)
		return false;
	return length == 1 ? *part != 'e' : strpbrk(part, "ukp") != NULL;
}

/* Applies the modifiers at the end of name, and cuts them off. */
static struct error *modifiers_take(struct reading *reading, char *name)
{
	struct error *error = NULL;
	char *colon;

	while (!error && (colon = strrchr(name, ':')) && is_modifier(name_trim(colon + 1))) {
		error = modifiers_apply(reading, name_trim(colon + 1));
		*colon = '\0';
	}
	return error;
}

static struct error *core_type_choose(struct reading *reading)
{
	reading->is_open = true;
	if (reading->cpu->core_types & CORE_TYPE_BIT(reading->only_type))
		return NULL;
	return error_remedy(
		error_usage("the event '%s' is for a core type that this CPU lacks", reading->text),
		"%s",
		reading->cpu->core_types ? "Write cpu_core or cpu_atom." :
					   "It is not hybrid: write cpu/.../.");
}

/* What stands before the slash is a PMU, or else a core event. */
static struct error *pmu_choose(struct reading *reading)
{
	struct error *error;

	reading->only_type = core_type_find_pmu(reading->name);
	if (reading->only_type < CORE_TYPES)
		return core_type_choose(reading);
	error = unit_find(reading->name, reading->cpu, &reading->unit);
	if (!error && !reading->unit && !strncasecmp(reading->name, "uncore_", strlen("uncore_")))
		return error_remedy(error_usage("sep cannot count with the unit %s", reading->name),
				    "'sep list uncore' shows the units that it can count with.");
	reading->is_open = reading->unit || !strcasecmp(reading->name, "cpu");
	return error;
}

static struct error *unknown_term_error(const struct reading *reading, const char *term)
{
	const struct unit_type *unit = reading->unit;
	struct error *error =
		error_usage("unknown term '%s' in the event '%s'", term, reading->text);
	CLEANUP_FREE char *names = NULL;

	if (!unit)
		return error_remedy(
			error,
			"The terms are period, freq, name and ldlat, and for cpu/.../ event, umask, edge, inv and cmask.");
	if (!unit->fields)
		return error_remedy(error, "It takes one name: 'sep list %s/' shows them.",
				    unit->name);
	names = xstrdup("name");
	for (const struct field *field = unit->fields; field->name; field++) {
		CLEANUP_FREE char *before = names;

		names = xasprintf("%s, %s", before, field->name);
	}
	return error_remedy(error, "The terms of %s are %s and config.", unit->name, names);
}

/* NULL if the term is no part of the code. */
static const struct field *term_field(const struct reading *reading, const char *term)
{
	static const struct field whole[] = { { "config", UINT64_MAX }, { 0 } };
	const struct field *fields =
		reading->unit ? reading->unit->fields : raw_fields(reading->cpu);

	return fields ? field_find(fields, term) ?: field_find(whole, term) : NULL;
}

/* NULL if the term is no part of the event's second register. */
static const struct field *term_extra_field(const struct reading *reading, const char *term)
{
	static const struct field whole[] = { { "config1", UINT64_MAX }, { 0 } };
	const struct field *fields =
		reading->unit ? unit_filters(reading->unit, reading->cpu) : raw_extra_fields;

	return fields ? field_find(fields, term) ?: field_find(whole, term) : NULL;
}

static struct error *term_apply(struct reading *reading, char *text)
{
	const char *term = name_trim(strsep(&text, "=")), *value = text ? name_trim(text) : NULL;
	const struct field *extra = term_extra_field(reading, term);
	const struct field *field = extra ?: term_field(reading, term);
	size_t used = strlen(reading->raw_terms);
	struct error *error = NULL;
	uint64_t hz = 0;

	if (!reading->unit && !strcasecmp(term, "period")) {
		error = parse_count("period", value ?: "", 1, INT64_MAX, &reading->event.period);
	} else if (!reading->unit && !strcasecmp(term, "freq")) {
		error = parse_frequency("freq", value ?: "", 1, INT32_MAX, &hz);
		reading->event.frequency_hz = (uint32_t)hz;
	} else if (!reading->unit && !strcasecmp(term, "ldlat")) {
		error = parse_count("ldlat", value ?: "", SEP_LATENCY_MIN, SEP_LATENCY_MAX,
				    &reading->latency);
	} else if (!strcasecmp(term, "name") && value && *value) {
		reading->label = value;
	} else if (field) {
		snprintf(reading->raw_terms + used, sizeof(reading->raw_terms) - used, "%s%s%s%s",
			 used ? "," : "", term, value ? "=" : "", value ?: "");
		*(extra ? &reading->given.extra : &reading->given.select) |= field->mask;
		error = field_parse(field, value,
				    extra ? &reading->raw.extra : &reading->raw.select);
	} else if (*term && !value && reading->is_open) {
		reading->name = term;
		reading->is_open = false;
	} else if (*term || value) {
		error = unknown_term_error(reading, term);
	}
	return error;
}

/* text is what follows the first slash. */
static struct error *terms_apply(struct reading *reading, char *text)
{
	char *terms = strsep(&text, "/"), *term;
	struct error *error = NULL;

	if (!text)
		return error_remedy(
			error_usage("the event '%s' lacks its closing slash", reading->text),
			"Write it like cycles/period=100k/ or cpu/event=0xc2,umask=1/.");
	while (!error && (term = strsep(&terms, ",")))
		error = term_apply(reading, term);
	if (!error && reading->event.period && reading->event.frequency_hz)
		return error_remedy(error_usage("the event '%s' has both a period and a frequency",
						reading->text),
				    "Give one of them.");
	return error ?: modifiers_apply(reading, text);
}

/* Fields, or a name, or a name and the fields that differ from it. */
static struct error *reading_encode_unit(struct reading *reading)
{
	const struct unit_type *unit = reading->unit;
	const struct unit_alias *alias = unit_alias_find(unit, reading->name);
	const char *name = reading->is_open ? "" : alias ? alias->name : reading->name;
	struct event *event = &reading->event;
	CLEANUP_FREE char *full =
		xasprintf("%s/%s%s%s/", unit->name, name, *name && *reading->raw_terms ? "," : "",
			  reading->raw_terms);
	struct raw_code raw = { .select = alias ? alias->code : 0 };

	if (!*name && !*reading->raw_terms)
		return error_remedy(error_usage("the event '%s' names only a unit", reading->text),
				    "'sep list %s/' shows its events.", unit->name);
	if (*name && !alias) {
		struct error *error = name_encode(name, reading->cpu, event);

		if (error && error->number != ENOENT)
			return error;
		if (error || event->unit != unit->kind) {
			error_destroy(error);
			return suggest_names(error_usage("unknown event '%s'", full), full,
					     reading->cpu);
		}
		raw = (struct raw_code){ event->code, event->extra };
		free(event->name);
	}
	event->name = TAKE(full);
	raw.select = (raw.select & ~reading->given.select) | reading->raw.select;
	raw.extra = (raw.extra & ~reading->given.extra) | reading->raw.extra;
	return unit_encode(unit, raw, reading->cpu, event);
}

/* Generic events and raw codes are the same on every core type. */
static struct error *reading_encode_core(struct reading *reading, const char *pmu, uint32_t types)
{
	const struct generic_event *generic = generic_find(reading->name, reading->cpu);
	struct event *event = &reading->event;
	struct cpu_model first = *reading->cpu;
	struct error *error;

	first.core_type = types ? (enum core_type)__builtin_ctz(types) : CORE_TYPE_CORE;
	if (reading->is_open && *reading->raw_terms) {
		event->name = xasprintf("%s/%s/", pmu, reading->raw_terms);
		return raw_encode(reading->raw, &first, event);
	}
	if (*reading->raw_terms)
		return error_remedy(
			error_usage("the event '%s' has fields, which only cpu/.../ takes",
				    reading->text),
			"Write it like cpu/event=0xc2,umask=1,cmask=2/, or EVENT.UMASK:c=2.");
	if (generic)
		return generic_encode(generic, reading->cpu, event);
	if (raw_scan(reading->name, &reading->raw)) {
		event->name = xstrdup(reading->name);
		for (char *at = event->name; *at; at++)
			*at = (char)tolower((unsigned char)*at);
		return raw_encode(reading->raw, &first, event);
	}
	error = hybrid_name_encode(reading->name, reading->cpu, types, event);
	if (!error || error->number != ENOENT)
		return error;
	if (types == reading->cpu->core_types)
		return suggest_names(error, reading->name, reading->cpu);
	error_destroy(error);
	return error_remedy(error_usage("%s has no event '%s'", pmu, reading->name),
			    "'sep list' shows each event's core types.");
}

static struct error *reading_encode(struct reading *reading)
{
	bool is_of_one = reading->only_type < CORE_TYPES;
	uint32_t types = is_of_one ? CORE_TYPE_BIT(reading->only_type) : reading->cpu->core_types;
	CLEANUP_FREE char *pmu = is_of_one ?
					 xasprintf("cpu_%s", core_type_name(reading->only_type)) :
					 xstrdup("cpu");
	struct event *event = &reading->event;
	CLEANUP_FREE char *bare = NULL;
	struct error *error;

	if (reading->unit)
		return reading_encode_unit(reading);
	error = reading_encode_core(reading, pmu, types);
	if (error)
		return error;
	if (event->unit == SEP_UNIT_CORE && !event->core_types)
		hybrid_spread(event, types);
	event->is_partial = event->core_types && event->core_types != reading->cpu->core_types;
	if (!is_of_one || reading->is_open)
		return NULL;
	if (!event->core_types)
		return error_remedy(error_usage("%s belongs to no core type", event->name),
				    "Leave out %s/.../, and choose CPUs with -C.", pmu);
	bare = event->name;
	event->name = xasprintf("%s/%s/", pmu, bare);
	event->is_cycles = false;
	return NULL;
}

/* Gives a load-latency event its threshold, on each core type and in its name. */
static struct error *latency_apply(struct reading *reading)
{
	struct event *event = &reading->event;
	int length = (int)strlen(event->name);
	bool has_terms = event->name[length - 1] == '/';
	struct cpu_model one = *reading->cpu;
	bool is_taken = event->core_types || code_takes_latency(event->code, &one);
	CLEANUP_FREE char *before = NULL;

	for (one.core_type = 0; one.core_type < CORE_TYPES; one.core_type++) {
		struct event_code *code = &event->codes[one.core_type];

		if (!(event->core_types & CORE_TYPE_BIT(one.core_type)))
			continue;
		is_taken &= code_takes_latency(code->code, &one);
		code->extra = code->perf_config1 = reading->latency;
	}
	if (!is_taken || event->unit != SEP_UNIT_CORE)
		return error_remedy(error_usage("%s has no latency to choose by", event->name),
				    "On Intel's cores from Skylake on, write mem-loads/ldlat=N/.");
	event->extra = event->perf_config1 = reading->latency;
	event->access = EVENT_LOADS;
	before = event->name;
	event->name = xasprintf("%.*s%cldlat=%u/", length - has_terms, before,
				has_terms ? ',' : '/', (unsigned int)reading->latency);
	return NULL;
}

void event_rename(struct event *event, const char *base)
{
	const char *modes = event->user == event->kernel ? "" : event->user ? "u" : "k";
	int precise = event->precise_given ? (int)event->precise : 0;
	bool needs_colon = (*modes || precise) && base[strlen(base) - 1] != '/';
	char *name = xasprintf("%s%s%s%.*s", base, needs_colon ? ":" : "", modes, precise, "ppp");

	free(event->name);
	event->name = name;
}

static struct error *reading_run(struct reading *reading, char *text, const char *modifiers)
{
	const struct event *event = &reading->event;
	char *name = strsep(&text, "/");
	struct error *error = modifiers_take(reading, name);

	reading->name = name_trim(name);
	if (!error && text)
		error = pmu_choose(reading) ?: terms_apply(reading, text);
	error = error ?: modifiers_apply(reading, modifiers);
	error = error ?: reading_encode(reading);
	if (!error && reading->latency)
		error = latency_apply(reading);
	error = error ?: precise_apply(&reading->event, reading->cpu);
	if (error || event->unit == SEP_UNIT_CORE)
		return error;
	if (event->user || event->kernel)
		return error_remedy(
			error_usage("the event %s cannot tell user from kernel mode", event->name),
			"Leave out :u and :k.");
	return unit_check_filter(event, reading->cpu);
}

struct error *event_parse(const char *text, const char *modifiers, const struct cpu_model *cpu,
			  struct event *event)
{
	CLEANUP_FREE char *copy = xstrdup(text);
	struct reading reading = { .cpu = cpu, .text = text, .only_type = CORE_TYPES };
	struct error *error;

	if (strlen(text) > EVENT_TEXT_MAX)
		return error_usage("the event '%.40s...' is longer than %d characters", text,
				   EVENT_TEXT_MAX);
	error = reading_run(&reading, copy, modifiers);
	if (error) {
		free(reading.event.name);
		return error;
	}
	*event = reading.event;
	event->modes_given = event->user || event->kernel;
	if (!event->modes_given)
		event->user = event->kernel = true;
	event_rename(event, reading.label ?: event->name);
	return NULL;
}
