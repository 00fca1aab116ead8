/* SPDX-License-Identifier: MIT */
/* Text for people: lists, and long names made short. */
#ifndef SEP_ANALYZE_PHRASES_H
#define SEP_ANALYZE_PHRASES_H

#include "util/base.h"

/* Adds to *text, which starts as NULL, with the separator if it is not the first. */
void phrase_append(char **text, const char *separator, const char *format, ...) PRINTF_LIKE(3, 4);

/*
 * A function's name that fits a line: in a long one, "..." replaces what is nested in <> and (),
 * the innermost first. The caller frees it.
 */
char *name_shorten(const char *name);

/* The name without what is in <> and (), and without a return type. The caller frees it. */
char *name_strip(const char *name);

#endif
