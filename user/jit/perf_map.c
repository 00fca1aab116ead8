// SPDX-License-Identifier: MIT
/* perf-PID.map: a line for each function, with its start and size in hexadecimal, and its name. */
#include <ctype.h>
#include <string.h>

#include "jit/parser.h"

/* A file that ends on such a boundary without a newline was cut by its writer's buffer. */
#define STDIO_BLOCK 4096

static bool is_blank(char letter)
{
	return letter == ' ' || letter == '\t' || letter == '\r';
}

static const char *blanks_skip(const char *at, const char *end)
{
	while (at < end && is_blank(*at))
		at++;
	return at;
}

/* Returns what follows the number and its blanks, or NULL. */
static const char *field_parse(const char *at, const char *end, uint64_t *number)
{
	const char *digits;

	if (end - at > 2 && at[0] == '0' && (at[1] == 'x' || at[1] == 'X'))
		at += 2;
	*number = 0;
	for (digits = at; at < end && isxdigit((unsigned char)*at); at++) {
		if (*number >> 60)
			return NULL;
		*number =
			*number << 4 | (uint64_t)(*at <= '9' ? *at - '0' : (*at | ' ') - 'a' + 10);
	}
	return at > digits && at < end && is_blank(*at) ? blanks_skip(at, end) : NULL;
}

static void line_parse(struct jit_parser *parser, const char *at, const char *end)
{
	struct jit_record record = { 0 };

	at = blanks_skip(at, end);
	while (end > at && is_blank(end[-1]))
		end--;
	if (at == end)
		return;
	at = field_parse(at, end, &record.start);
	record.name = at ? field_parse(at, end, &record.size) : NULL;
	record.name_size = record.name ? (size_t)(end - record.name) : 0;
	if (!record.name || record.name_size > JIT_MAX_NAME ||
	    memchr(record.name, 0, record.name_size) ||
	    !jit_range_is_sane(record.start, record.size))
		parser->malformed++;
	else if (record.size)
		parser->found(parser, &record);
}

void perf_map_parse(struct jit_parser *parser, const char *data, size_t size, bool last)
{
	const char *at = data, *end = data + size, *newline;

	while (at < end && (newline = memchr(at, '\n', (size_t)(end - at)))) {
		if (!parser->in_long_line)
			line_parse(parser, at, newline);
		parser->in_long_line = false;
		at = newline + 1;
	}
	parser->midway = at < end;
	if (parser->in_long_line || end - at >= JIT_MAX_RECORD) {
		parser->malformed += !parser->in_long_line;
		parser->in_long_line = true;
		at = end;
	} else if (last && at < end) {
		if ((parser->offset + size) % STDIO_BLOCK)
			line_parse(parser, at, end);
		else
			parser->malformed++;
		at = end;
	}
	parser->offset += (uint64_t)(at - data);
}
