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

/* 1234.5 as "1,234.50". Only nothing reads as 0.00: a small number keeps two digits. */
struct short_text text_real(double real);

/* 1536 as "1.5 KiB". */
struct short_text text_bytes(uint64_t bytes);

static inline const char *plural(uint64_t count, const char *one, const char *several)
{
	return count == 1 ? one : several;
}

/* 1250000 as "1.25 ms". */
struct short_text text_duration(uint64_t ns);

/* 12.345 as "12.3%". Only nothing reads as 0.0%, and only everything as 100.0%. */
struct short_text text_percent(double percent);
struct short_text text_share(uint64_t part, uint64_t whole);

#endif
