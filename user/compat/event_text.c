// SPDX-License-Identifier: MIT
#include "compat/event_text.h"

#include <string.h>

#include "events/events.h"
#include "util/parse.h"

#define SEPARATORS ", \t\r\n()\"'"

enum answer {
	ANSWER_NONE,
	ANSWER_YES,
	ANSWER_NO
};

struct modifiers {
	const char *event; /* as typed */
	char *name; /* with the parts that our own syntax is to judge */
	uint64_t period;
	enum answer user, kernel, precise, pdir, lbr;
};

/* A modifier that stands alone is a yes. */
static struct error *answer_parse(const struct modifiers *modifiers, const char *key,
				  const char *value, enum answer *answer)
{
	if (!value || !strcasecmp(value, "yes") || !strcmp(value, "1"))
		*answer = ANSWER_YES;
	else if (!strcasecmp(value, "no") || !strcmp(value, "0"))
		*answer = ANSWER_NO;
	else
		return error_remedy(
			error_usage(":%s cannot be '%s', in %s", key, value, modifiers->event),
			"Give YES or NO.");
	return NULL;
}

static void name_extend(struct modifiers *modifiers, const char *key, const char *value)
{
	CLEANUP_FREE char *before = modifiers->name;

	modifiers->name = xasprintf("%s:%s%s%s", before, key, value ? "=" : "", value ?: "");
}

static struct error *modifier_apply(struct modifiers *modifiers, char *text)
{
	const char *key = strsep(&text, "="), *value = text;

	if (!strcasecmp(key, "sa"))
		return parse_count(":sa", value ?: "", 1, INT64_MAX, &modifiers->period);
	if (!strcasecmp(key, "usr") || !strcasecmp(key, "user"))
		return answer_parse(modifiers, key, value, &modifiers->user);
	if (!strcasecmp(key, "os") || !strcasecmp(key, "sup"))
		return answer_parse(modifiers, key, value, &modifiers->kernel);
	if (!strcasecmp(key, "precise"))
		return answer_parse(modifiers, key, value, &modifiers->precise);
	if (!strcasecmp(key, "pdir"))
		return answer_parse(modifiers, key, value, &modifiers->pdir);
	if (!strcasecmp(key, "lbr"))
		return answer_parse(modifiers, key, value, &modifiers->lbr);
	/* EMON writes :c1, :e1 and :i1 for the counter mask, edge and invert. */
	if (!value && key[0] && strchr("ceiCEI", key[0]) && key[1] &&
	    !key[1 + strspn(key + 1, "0123456789")])
		name_extend(modifiers, (char[]){ (char)(key[0] | 0x20), 0 }, key + 1);
	else
		name_extend(modifiers, key, value);
	return NULL;
}

/* To ask for one mode alone is to leave the other out. */
static struct error *modes_choose(const struct modifiers *modifiers, const char **modes)
{
	bool user =
		modifiers->user ? modifiers->user == ANSWER_YES : modifiers->kernel != ANSWER_YES;
	bool kernel =
		modifiers->kernel ? modifiers->kernel == ANSWER_YES : modifiers->user != ANSWER_YES;

	if (!user && !kernel)
		return error_remedy(
			error_usage("%s counts in neither user nor kernel mode", modifiers->event),
			"Give :USR=YES or :OS=YES.");
	if (user && kernel)
		*modes = modifiers->user ? ":uk" : "";
	else
		*modes = user ? ":u" : ":k";
	return NULL;
}

static const char *precision_of(const struct modifiers *modifiers)
{
	if (modifiers->pdir == ANSWER_YES)
		return "ppp";
	return modifiers->precise == ANSWER_YES ? "pp" : "";
}

/* has_lbr is NULL for events that are to be counted. */
static struct error *event_translate(struct words *line, const char *event, bool *has_lbr)
{
	CLEANUP_FREE char *copy = xstrdup(event);
	char *rest = copy, *part;
	struct modifiers modifiers = { .event = event, .name = xstrdup(strsep(&rest, ":")) };
	struct error *error = NULL;
	const char *modes = "";

	while (!error && (part = strsep(&rest, ":")))
		error = modifier_apply(&modifiers, part);
	error = error ?: modes_choose(&modifiers, &modes);
	if (!error && modifiers.lbr == ANSWER_YES && !has_lbr)
		error = error_remedy(
			error_usage("%s asks for branch records, which only samples have", event),
			"Leave out :lbr.");
	if (!error) {
		const char *precision = precision_of(&modifiers);
		CLEANUP_FREE char *name = xasprintf("%s%s%s%s", modifiers.name, modes,
						    *precision && !*modes ? ":" : "", precision);

		words_add(line, "-e");
		if (modifiers.period)
			words_add(line, "%s/period=%llu/", name,
				  (unsigned long long)modifiers.period);
		else
			words_add(line, "%s", name);
		if (modifiers.lbr == ANSWER_YES)
			*has_lbr = true;
	}
	free(modifiers.name);
	return error;
}

/* Up to a separator that is not between the slashes of our own syntax. */
static size_t event_length(const char *text)
{
	bool is_inside = false;
	size_t length = 0;

	for (; text[length] && (is_inside || !strchr(SEPARATORS, text[length])); length++)
		is_inside ^= text[length] == '/';
	return length;
}

static struct error *list_translate(struct words *line, const char *text, size_t *count,
				    bool *has_lbr)
{
	struct error *error = NULL;

	if (strchr(text, ';'))
		return error_remedy(
			error_usage(
				"sets of events that follow each other, with ';', are not supported"),
			"Put commas between all the events: they then take turns on the counters.");
	while (!error && *(text += strspn(text, SEPARATORS))) {
		CLEANUP_FREE char *event = xasprintf("%.*s", (int)event_length(text), text);

		if (++*count > EVENT_LIST_MAX)
			return error_remedy(
				error_usage("the list has more than %d events", EVENT_LIST_MAX),
				"Divide them among several runs.");
		text += strlen(event);
		error = event_translate(line, event, has_lbr);
	}
	return error;
}

static bool ends_with_comma(const char *word)
{
	size_t length = strlen(word);

	while (length && word[length - 1] == ' ')
		length--;
	return length && word[length - 1] == ',';
}

struct error *event_text_translate(struct words *line, const char *first, char *const *rest,
				   size_t *taken)
{
	return event_text_translate_sampled(line, first, rest, taken, NULL);
}

struct error *event_text_translate_sampled(struct words *line, const char *first, char *const *rest,
					   size_t *taken, bool *has_lbr)
{
	bool is_open = false;
	size_t count = 0;

	*taken = 0;
	for (const char *word = first;; word = rest[(*taken)++]) {
		struct error *error = list_translate(line, word, &count, has_lbr);
		const char *next = rest[*taken];

		if (error)
			return error;
		is_open = (is_open || strchr(word, '(')) && !strchr(word, ')');
		if (!next || *next == '-' || !(is_open || *next == ',' || ends_with_comma(word)))
			break;
	}
	if (is_open)
		return error_remedy(error_usage("the list of events has a ( that is never closed"),
				    "End it with ).");
	return count ? NULL :
		       error_remedy(error_usage("the list of events is empty"),
				    "'sep list' shows the events.");
}
