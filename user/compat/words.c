// SPDX-License-Identifier: MIT
#include "compat/words.h"

#include <string.h>

#include "util/text_file.h"

#define BLANKS " \t\r\n\f\v"
#define FILE_MAX_MIB 1

void words_add(struct words *words, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vec_push(words, xvasprintf(format, arguments));
	va_end(arguments);
	vec_push(words, NULL);
	words->count--;
}

void words_add_all(struct words *words, char *const *more, size_t count)
{
	for (size_t i = 0; i < count; i++)
		words_add(words, "%s", more[i]);
}

void words_free(struct words *words)
{
	vec_for_each(word, words)
		free(*word);
	vec_free(words);
}

/* Copies the word at *text without its quotes, and moves past it. Returns a quote left open, or 0. */
static char word_take(const char **text, char *word, bool has_comments)
{
	const char *at = *text;
	char quote = 0;

	for (; *at && (quote || !(strchr(BLANKS, *at) || (has_comments && *at == '#'))); at++) {
		if (*at == quote)
			quote = 0;
		else if (!quote && (*at == '"' || *at == '\''))
			quote = *at;
		else if (*at != '\\' || !at[1] || quote == '\'' ||
			 (quote && !strchr("\"\\", at[1])))
			*word++ = *at;
		else if (at[1] != '\r' && at[1] != '\n')
			*word++ = *++at;
	}
	*word = 0;
	*text = at;
	return quote;
}

static struct error *text_split(struct words *words, const char *what, const char *text,
				bool has_comments)
{
	CLEANUP_FREE char *word = xstrdup(text);

	while (*(text += strspn(text, BLANKS))) {
		const char *start = text;
		char quote;

		if (has_comments && *text == '#') {
			text += strcspn(text, "\r\n");
			continue;
		}
		quote = word_take(&text, word, has_comments);
		if (quote)
			return error_remedy(
				error_usage("%s has a %c that is never closed: %.*s", what, quote,
					    (int)MIN(strcspn(start, "\r\n"), 40), start),
				"Close it, or put a backslash before it.");
		/* A backslash that continues the line is no word. */
		if (*word || *start != '\\')
			words_add(words, "%s", word);
	}
	return NULL;
}

struct error *words_split(struct words *words, const char *what, const char *text)
{
	return text_split(words, what, text, false);
}

struct error *words_read(struct words *words, const char *path)
{
	CLEANUP_FREE char *text = NULL;
	struct error *error = text_file_read("option file", path, FILE_MAX_MIB, &text);

	if (error)
		return error->remedy ? error :
				       error_remedy(error, "Check the path that -i is given.");
	return text_split(words, path, text, true);
}
