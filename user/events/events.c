// SPDX-License-Identifier: MIT
/* The syntax of an event list: NAME[:MODES][/TERMS/[MODES]], with commas between. */
#include "events/events.h"

#include <ctype.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>

#include "events/encode.h"
#include "util/parse.h"

#define EVENT_TEXT_MAX 512

/* perf's modifiers, of which only u and k are ours. */
#define PERF_MODIFIERS "ukpPhIGHSDWRbe"

/* One event while it is being read. */
struct reading {
	const struct cpu_model *cpu;
	const char *text; /* as typed */
	struct event event;
	const char *name; /* "cpu" until a term gives another */
	const char *label; /* from name= */
	struct raw_code raw;
	char raw_terms[EVENT_TEXT_MAX + 1];
};

static char *trim(char *text)
{
	size_t length;

	while (isspace((unsigned char)*text))
		text++;
	length = strlen(text);
	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	return text;
}

static struct error *modifiers_apply(struct reading *reading, const char *modifiers)
{
	for (const char *at = modifiers; *at; at++) {
		if (*at == 'u' || *at == 'U')
			reading->event.user = true;
		else if (*at == 'k' || *at == 'K')
			reading->event.kernel = true;
		else if (*at != ':' && *at != ' ')
			return error_remedy(
				error_usage("the modifier ':%c'%s in '%s' is not supported", *at,
					    (*at | 0x20) == 'p' ? " (precise sampling)" : "",
					    reading->text),
				"The modifiers are :u (user mode), :k (kernel mode) and :uk.");
	}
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

	while (!error && (colon = strrchr(name, ':')) && is_modifier(trim(colon + 1))) {
		error = modifiers_apply(reading, trim(colon + 1));
		*colon = '\0';
	}
	return error;
}

static bool is_core_pmu(const char *name)
{
	return !strcasecmp(name, "cpu");
}

static struct error *term_apply(struct reading *reading, char *text)
{
	const char *term = trim(strsep(&text, "=")), *value = text ? trim(text) : NULL;
	size_t used = strlen(reading->raw_terms);
	struct error *error = NULL;
	uint64_t hz = 0;

	if (!strcasecmp(term, "period")) {
		error = parse_count("period", value ?: "", 1, INT64_MAX, &reading->event.period);
	} else if (!strcasecmp(term, "freq")) {
		error = parse_frequency("freq", value ?: "", 1, INT32_MAX, &hz);
		reading->event.frequency_hz = (uint32_t)hz;
	} else if (!strcasecmp(term, "name") && value && *value) {
		reading->label = value;
	} else if (raw_is_term(term)) {
		snprintf(reading->raw_terms + used, sizeof(reading->raw_terms) - used, "%s%s%s%s",
			 used ? "," : "", term, value ? "=" : "", value ?: "");
		error = raw_apply_term(&reading->raw, term, value, reading->cpu);
	} else if (*term && !value && is_core_pmu(reading->name)) {
		reading->name = term;
	} else if (*term || value) {
		error = error_remedy(
			error_usage("unknown term '%s' in the event '%s'", term, reading->text),
			"The terms are period, freq and name, and for cpu/.../ event, umask, edge, inv and cmask.");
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

static struct error *reading_encode(struct reading *reading)
{
	const struct generic_event *generic = generic_find(reading->name, reading->cpu);
	struct event *event = &reading->event;
	struct error *error;

	if (is_core_pmu(reading->name) && *reading->raw_terms) {
		event->name = xasprintf("cpu/%s/", reading->raw_terms);
		return raw_encode(reading->raw, reading->cpu, event);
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
		return raw_encode(reading->raw, reading->cpu, event);
	}
	error = vendor_encode(reading->name, reading->cpu, event);
	if (error && error->number == ENOENT)
		return suggest_names(error, reading->name, reading->cpu);
	return error;
}

/* Takes the place of the event's name, which may be base itself. */
static void event_rename(struct event *event, const char *base)
{
	const char *modes = event->user == event->kernel ? "" : event->user ? "u" : "k";
	bool needs_colon = *modes && base[strlen(base) - 1] != '/';
	char *name = xasprintf("%s%s%s", base, needs_colon ? ":" : "", modes);

	free(event->name);
	event->name = name;
}

static struct error *event_add(struct event_list *list, const char *text,
			       const struct cpu_model *cpu)
{
	CLEANUP_FREE char *copy = xstrdup(text);
	struct reading reading = { .cpu = cpu, .text = text };
	struct event *event = &reading.event;
	char *terms = copy, *name = strsep(&terms, "/");
	struct error *error = modifiers_take(&reading, name);

	reading.name = trim(name);
	if (!error && terms)
		error = terms_apply(&reading, terms);
	error = error ?: reading_encode(&reading);
	if (error) {
		free(event->name);
		return error;
	}
	event->modes_given = event->user || event->kernel;
	if (!event->modes_given)
		event->user = event->kernel = true;
	event_rename(event, reading.label ?: event->name);
	vec_push(list, *event);
	return NULL;
}

/* Up to the first comma that is not between slashes. */
static size_t event_length(const char *text)
{
	bool in_terms = false;
	size_t length = 0;

	for (; text[length] && (in_terms || text[length] != ','); length++)
		in_terms ^= text[length] == '/';
	return length;
}

struct error *event_list_parse_for(struct event_list *list, const char *text,
				   const struct cpu_model *cpu)
{
	size_t count_before = list->count;

	if (strpbrk(text, "{}"))
		return error_remedy(error_usage("event groups in braces are not supported"),
				    "Leave the braces out: all events count at the same time.");
	while (*text) {
		size_t length = event_length(text);
		char copy[EVENT_TEXT_MAX + 1] = "";
		struct error *error;
		const char *one;

		if (length > EVENT_TEXT_MAX)
			return error_usage("the event '%.40s...' is longer than %d characters",
					   text, EVENT_TEXT_MAX);
		memcpy(copy, text, length);
		text += length + (text[length] == ',');
		one = trim(copy);
		if (!*one)
			continue;
		if (list->count == EVENTS_MAX)
			return error_remedy(
				error_usage("there are more than %d events", EVENTS_MAX),
				"Record them in several runs.");
		error = event_add(list, one, cpu);
		if (error)
			return error;
	}
	if (list->count == count_before)
		return error_remedy(error_usage("the event list is empty"),
				    "Name an event, such as cycles. 'sep list' shows them.");
	return NULL;
}

struct error *event_list_parse(struct event_list *list, const char *text)
{
	struct cpu_model cpu = cpu_model_detect();

	return event_list_parse_for(list, text, &cpu);
}

void event_list_free(struct event_list *list)
{
	vec_for_each(event, list)
		free(event->name);
	vec_free(list);
}

void event_use_clock(struct event *event)
{
	event->kind = EVENT_CLOCK;
	event->is_cycles = event->is_vendor = false;
	event->code = event->perf_config1 = 0;
	event->perf_only = NULL;
	event->perf_type = PERF_TYPE_SOFTWARE;
	event->perf_config = PERF_COUNT_SW_CPU_CLOCK;
	event_rename(event, "cpu-clock");
}

void event_use_user_mode(struct event *event)
{
	if (!event->user || !event->kernel)
		return;
	event->kernel = false;
	event_rename(event, event->name);
}
