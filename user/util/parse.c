// SPDX-License-Identifier: MIT
#include "util/parse.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "util/text.h"

#define TEXT_MAX 64

typedef unsigned __int128 wide_t;

/* Arithmetic stops here, far above any value that is accepted. */
#define WIDE_MAX ((wide_t)1 << 120)

struct unit {
	const char *name;
	uint64_t factor;
};

struct quantity {
	const char *noun, *examples;
	const struct unit *units; /* ends with a NULL name */
	bool rounds; /* else a fraction is refused */
	struct short_text (*show)(uint64_t value);
};

/* digits times ten to the exponent. */
struct decimal {
	wide_t digits;
	int exponent;
};

static wide_t wide_multiply(wide_t value, uint64_t factor)
{
	return value > WIDE_MAX / factor ? WIDE_MAX : value * factor;
}

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* "1,5" is not fifteen: a comma stands only before exactly three digits. */
static bool is_separator(const char *at)
{
	return (*at == '_' && is_digit(at[1])) || (*at == ',' && strspn(at + 1, "0123456789") == 3);
}

static const char *hex_scan(const char *at, struct decimal *number)
{
	for (; isxdigit((unsigned char)*at); at++)
		number->digits = wide_multiply(number->digits, 16) +
				 (is_digit(*at) ? *at - '0' : (*at | 0x20) - 'a' + 10);
	return at;
}

static const char *exponent_scan(const char *at, struct decimal *number)
{
	char *end;
	long exponent;

	if ((*at | 0x20) != 'e' || !is_digit(at[at[1] == '+' || at[1] == '-' ? 2 : 1]))
		return at;
	exponent = strtol(at + 1, &end, 10);
	number->exponent += (int)MAX(MIN(exponent, 200), -200);
	return end;
}

/* Returns what follows the number, or NULL if there is none. */
static const char *decimal_scan(const char *at, struct decimal *number)
{
	if (at[0] == '0' && (at[1] | 0x20) == 'x' && isxdigit((unsigned char)at[2]))
		return hex_scan(at + 2, number);
	if (!is_digit(at[*at == '.']))
		return NULL;
	for (; is_digit(*at) || (number->digits && is_separator(at)); at++)
		if (is_digit(*at))
			number->digits = wide_multiply(number->digits, 10) + (*at - '0');
	if (*at == '.') {
		for (at++; is_digit(*at); at++) {
			if (number->digits > UINT64_MAX)
				continue;
			number->digits = number->digits * 10 + (*at - '0');
			number->exponent--;
		}
	}
	return exponent_scan(at, number);
}

static const struct unit *unit_find(const struct unit *units, const char *text)
{
	size_t length;

	text += strspn(text, " \t");
	length = strlen(text);
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	for (; units->name; units++)
		if (strlen(units->name) == length && !strncasecmp(units->name, text, length))
			return units;
	return NULL;
}

static bool quantity_scan(const struct quantity *quantity, const char *text, wide_t *value)
{
	struct decimal number = { 0 };
	const struct unit *unit;

	if (strnlen(text, TEXT_MAX + 1) > TEXT_MAX)
		return false;
	text += strspn(text, " \t");
	text = decimal_scan(text + (*text == '+'), &number);
	unit = text ? unit_find(quantity->units, text) : NULL;
	if (!unit)
		return false;
	*value = wide_multiply(number.digits, unit->factor);
	for (; number.exponent > 0; number.exponent--)
		*value = wide_multiply(*value, 10);
	for (; number.exponent < 0 && *value < WIDE_MAX; number.exponent++) {
		if (*value % 10 && !quantity->rounds)
			return false;
		*value /= 10;
	}
	return true;
}

static struct error *quantity_parse(const struct quantity *quantity, const char *what,
				    const char *text, uint64_t min, uint64_t max, uint64_t *value)
{
	wide_t wide;

	if (!quantity_scan(quantity, text, &wide))
		return error_remedy(
			error_usage("%s: '%.*s' is not %s", what, TEXT_MAX, text, quantity->noun),
			"Write it like %s.", quantity->examples);
	if (wide < min)
		return error_remedy(error_usage("%s: '%s' is too small", what, text),
				    "The least is %s.", quantity->show(min).text);
	if (wide > max)
		return error_remedy(error_usage("%s: '%s' is too large", what, text),
				    "The most is %s.", quantity->show(max).text);
	*value = (uint64_t)wide;
	return NULL;
}

struct error *parse_integer(const char *what, const char *text, uint64_t min, uint64_t max,
			    uint64_t *value)
{
	static const struct unit units[] = { { "", 1 }, { 0 } };
	static const struct quantity integer = { "a whole number", "1234", units, false,
						 text_count };

	return quantity_parse(&integer, what, text, min, max, value);
}

struct error *parse_count(const char *what, const char *text, uint64_t min, uint64_t max,
			  uint64_t *value)
{
	static const struct unit units[] = {
		{ "", 1 }, { "k", 1000 }, { "M", 1000000 }, { "G", 1000000000 }, { 0 },
	};
	static const struct quantity count = { "a whole number", "10000, 10k or 2.5M", units, false,
					       text_count };

	return quantity_parse(&count, what, text, min, max, value);
}

struct error *parse_frequency(const char *what, const char *text, uint64_t min_hz, uint64_t max_hz,
			      uint64_t *hz)
{
	static const struct unit units[] = {
		{ "", 1 },	  { "Hz", 1 },	      { "k", 1000 }, { "kHz", 1000 },
		{ "M", 1000000 }, { "MHz", 1000000 }, { 0 },
	};
	static const struct quantity frequency = { "a whole number of hertz", "997, 10k or 10kHz",
						   units, false, text_count };

	return quantity_parse(&frequency, what, text, min_hz, max_hz, hz);
}

struct error *parse_size(const char *what, const char *text, uint64_t min_bytes, uint64_t max_bytes,
			 uint64_t *bytes)
{
	static const struct unit units[] = {
		{ "", 1 },	     { "B", 1 },	 { "k", 1U << 10 },   { "kB", 1U << 10 },
		{ "KiB", 1U << 10 }, { "M", 1U << 20 },	 { "MB", 1U << 20 },  { "MiB", 1U << 20 },
		{ "G", 1U << 30 },   { "GB", 1U << 30 }, { "GiB", 1U << 30 }, { 0 },
	};
	static const struct quantity size = { "a size", "4096, 64k or 4M", units, true,
					      text_bytes };

	return quantity_parse(&size, what, text, min_bytes, max_bytes, bytes);
}

static struct short_text duration_show(uint64_t ns)
{
	uint64_t unit_ns = ns % NS_PER_MS ? 1 : ns % NS_PER_S ? NS_PER_MS : NS_PER_S;
	struct short_text shown;

	snprintf(shown.text, sizeof(shown.text), "%" PRIu64 "%s", ns / unit_ns,
		 unit_ns == 1	      ? "ns" :
		 unit_ns == NS_PER_MS ? "ms" :
					"s");
	return shown;
}

struct error *parse_duration(const char *what, const char *text, uint64_t min_ns, uint64_t max_ns,
			     uint64_t *ns)
{
	static const struct unit units[] = {
		{ "", NS_PER_S },
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "\u00b5s", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_S },
		{ "sec", NS_PER_S },
		{ "m", 60 * NS_PER_S },
		{ "min", 60 * NS_PER_S },
		{ "h", 3600 * NS_PER_S },
		{ 0 },
	};
	static const struct quantity duration = { "a length of time", "10, 1.5s, 500ms or 2min",
						  units, true, duration_show };

	return quantity_parse(&duration, what, text, min_ns, max_ns, ns);
}

char *read_first_line(const char *path)
{
	CLEANUP_FCLOSE FILE *file = fopen(path, "re");
	CLEANUP_FREE char *line = NULL;
	size_t size = 0;

	if (!file)
		return NULL;
	if (getline(&line, &size, file) < 0)
		return ferror(file) ? NULL : xstrdup("");
	line[strcspn(line, "\n")] = '\0';
	return TAKE(line);
}

int64_t read_number(const char *path, int64_t fallback)
{
	CLEANUP_FREE char *line = read_first_line(path);
	char *end;
	int64_t number;

	if (!line)
		return fallback;
	errno = 0;
	number = strtoll(line, &end, 10);
	return end == line || errno ? fallback : number;
}
