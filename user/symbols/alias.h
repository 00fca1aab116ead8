/* SPDX-License-Identifier: MIT */
/* The choice among several names for one function. */
#ifndef SEP_SYMBOLS_ALIAS_H
#define SEP_SYMBOLS_ALIAS_H

#include <string.h>

#include "util/vec.h"

#define ALIAS_COMPARED_MAX 1024

/* Negative if a is what a programmer would call it: malloc before __libc_malloc, free before cfree. */
static inline int alias_compare(const char *a, const char *b)
{
	size_t a_length = strnlen(a, ALIAS_COMPARED_MAX), b_length = strnlen(b, ALIAS_COMPARED_MAX);
	int a_marks = a[0] == '_' ? 1 + (a[1] == '_') : 0;
	int b_marks = b[0] == '_' ? 1 + (b[1] == '_') : 0;

	return COMPARE(a_marks, b_marks) ?: COMPARE(a_length, b_length) ?: strncmp(a, b, a_length);
}

#endif
