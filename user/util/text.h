/* SPDX-License-Identifier: MIT */
/* Text that came from elsewhere, and numbers for people to read. */
#ifndef SEP_UTIL_TEXT_H
#define SEP_UTIL_TEXT_H

#include "util/base.h"

/* A short string by value, for use as an argument: printf("%s", text_count(n).text). */
struct short_text {
	char text[32];
};

/* A copy that is valid UTF-8: each byte that is not becomes \xNN. The caller frees it. */
char *text_utf8(const char *text);

/* The same, and control characters too, so that it is one harmless line on a terminal. */
char *text_printable(const char *text);

/* 1234567 as "1,234,567". */
struct short_text text_count(uint64_t count);

/* 1536 as "1.5 KiB". */
struct short_text text_bytes(uint64_t bytes);

#endif
