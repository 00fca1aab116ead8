/* SPDX-License-Identifier: MIT */
/* Command lines in the making, and text split into their words. */
#ifndef SEP_COMPAT_WORDS_H
#define SEP_COMPAT_WORDS_H

#include "util/error.h"
#include "util/vec.h"

/* All zeros is empty. It owns its words, and once it has any, a NULL follows them. */
struct words {
	char **items;
	size_t count, capacity;
};

#define CLEANUP_WORDS CLEANUP(words_free)

void words_add(struct words *words, const char *format, ...) PRINTF_LIKE(2, 3);
void words_add_all(struct words *words, char *const *more, size_t count);
void words_free(struct words *words);

/* Adds the words of text, with a shell's quotes and backslashes but none of its expansions. */
struct error *words_split(struct words *words, const char *what, const char *text);
/* The same for a file, in which # begins a comment. */
struct error *words_read(struct words *words, const char *path);

#endif
