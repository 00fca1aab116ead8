/* SPDX-License-Identifier: MIT */
/*
 * Numbers as people type them. what names the value in the usage error ("--ring-size"). Blanks
 * around the text and before its unit are ignored, as is the unit's letter case. A value outside
 * min..max is refused, and *value is written only on success.
 */
#ifndef SEP_UTIL_PARSE_H
#define SEP_UTIL_PARSE_H

#include "util/error.h"

/* A plain decimal number, such as a process id. */
struct error *parse_integer(const char *what, const char *text, uint64_t min, uint64_t max,
			    uint64_t *value);

/* 10000, 10,000, 10_000, 0x2710, 1e4, 10k, 2.5M or 1G, in powers of 1000. */
struct error *parse_count(const char *what, const char *text, uint64_t min, uint64_t max,
			  uint64_t *value);

/* As a count, or with a unit: 997Hz, 10kHz. */
struct error *parse_frequency(const char *what, const char *text, uint64_t min_hz, uint64_t max_hz,
			      uint64_t *hz);

/* 4096, 64k, 4M, 4MB, 4MiB or 1.5G, all in powers of 1024. */
struct error *parse_size(const char *what, const char *text, uint64_t min_bytes, uint64_t max_bytes,
			 uint64_t *bytes);

/* 1.5 (seconds), 2s, 500ms, 100us, 10ns, 5m, 5min or 1h. */
struct error *parse_duration(const char *what, const char *text, uint64_t min_ns, uint64_t max_ns,
			     uint64_t *ns);

/* The first line of a small file in /proc or /sys, or NULL with errno set. The caller frees it. */
char *read_first_line(const char *path);

/* The decimal number in such a file, or fallback if there is none. */
int64_t read_number(const char *path, int64_t fallback);

#endif
