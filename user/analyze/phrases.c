// SPDX-License-Identifier: MIT
#include "analyze/phrases.h"

#include <string.h>

#define SHORT_NAME_LENGTH 100
#define MAX_LEVELS_KEPT 3

void phrase_append(char **text, const char *separator, const char *format, ...)
{
	CLEANUP_FREE char *before = *text;
	CLEANUP_FREE char *more = NULL;
	va_list arguments;

	va_start(arguments, format);
	more = xvasprintf(format, arguments);
	va_end(arguments);
	*text = before ? xasprintf("%s%s%s", before, separator, more) : TAKE(more);
}

/* The length of what has brackets here that enclose nothing; else 0. */
static size_t literal_length(const char *at)
{
	static const char *const literals[] = {
		"(anonymous namespace)",
		"operator()",
		"operator<=>",
		"operator<<",
		"operator>>",
		"operator<",
		"operator>",
		"->",
	};

	for (size_t i = 0; i < ARRAY_SIZE(literals); i++)
		if (*at == *literals[i] && !strncmp(at, literals[i], strlen(literals[i])))
			return strlen(literals[i]);
	return 0;
}

/* Drops what is deeper than levels. Marks keeps those brackets, around "...". NULL if unbalanced. */
static char *name_fold(const char *name, size_t levels, bool marks)
{
	CLEANUP_FREE char *folded = xcalloc(strlen(name) + 1, strlen("<..."));
	char *out = folded;
	size_t depth = 0;

	for (const char *at = name; *at;) {
		size_t literal = literal_length(at), length = MAX(literal, 1);
		bool opens = !literal && strchr("<(", *at), closes = !literal && strchr(">)", *at);

		if (closes && !depth--)
			return NULL;
		if (depth < levels || (depth == levels && (marks || !(opens || closes))))
			out = mempcpy(out, at, length);
		if (opens && depth++ == levels && marks && at[1] != ')' && at[1] != '>')
			out = stpcpy(out, "...");
		at += length;
	}
	return depth ? NULL : TAKE(folded);
}

char *name_shorten(const char *name)
{
	char *best = xstrdup(name);

	for (size_t levels = MAX_LEVELS_KEPT + 1; levels-- && strlen(best) > SHORT_NAME_LENGTH;) {
		CLEANUP_FREE char *folded = name_fold(name, levels, true);

		if (folded && strlen(folded) < strlen(best)) {
			free(best);
			best = TAKE(folded);
		}
	}
	return best;
}

char *name_strip(const char *name)
{
	CLEANUP_FREE char *bare = name_fold(name, 0, false);
	char *start = bare, *end;

	if (!bare || !*bare || !strcmp(bare, name))
		return xstrdup(name);
	end = strstr(bare, " const") ?: strstr(bare, " [clone");
	if (end)
		*end = 0;
	end = strstr(bare, "operator") ?: strstr(bare, "(anonymous");
	for (char *at = bare; *at && at != end; at++)
		if (*at == ' ')
			start = at + 1;
	return xstrdup(start);
}
