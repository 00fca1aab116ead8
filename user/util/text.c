// SPDX-License-Identifier: MIT
#include "util/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The length of the well-formed character at bytes, or 0. */
static size_t utf8_decode(const unsigned char *bytes, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	*code = bytes[0];
	if (*code < 0x80)
		return 1;
	if (*code < 0xc0 || *code > 0xf4)
		return 0;
	*code &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

/* C0, C1, the line separators, and the marks that reorder the text around them. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static char *text_escape(const char *text, bool controls)
{
	const unsigned char *in = (const unsigned char *)text;
	char *copy = xcalloc(strlen(text) + 1, strlen("\\xNN"));
	char *out = copy;

	while (*in) {
		uint32_t code;
		size_t length = utf8_decode(in, &code);

		if (length && !(controls && is_control(code))) {
			out = mempcpy(out, in, length);
			in += length;
		} else {
			out += snprintf(out, sizeof("\\xNN"), "\\x%02x", *in++);
		}
	}
	return copy;
}

char *text_utf8(const char *text)
{
	return text_escape(text, false);
}

char *text_printable(const char *text)
{
	return text_escape(text, true);
}

struct short_text text_count(uint64_t count)
{
	struct short_text result = { "" };
	char digits[21], *out = result.text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return result;
}

struct short_text text_real(double real)
{
	double size = fabs(real);
	struct short_text result;
	uint64_t hundredths;

	if (!(size < 1e15) || (size > 0 && size < 0.01)) {
		snprintf(result.text, sizeof(result.text), "%.2g", real);
		return result;
	}
	hundredths = (uint64_t)llround(size * 100);
	snprintf(result.text, sizeof(result.text), "%s%.24s.%02u", real < 0 ? "-" : "",
		 text_count(hundredths / 100).text, (unsigned int)(hundredths % 100));
	return result;
}

struct short_text text_bytes(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	struct short_text result;
	double value = (double)bytes;
	size_t unit = 0;

	for (; value >= 1024 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1024;
	snprintf(result.text, sizeof(result.text), "%.*f %s", unit ? 1 : 0, value, units[unit]);
	return result;
}

struct short_text text_duration(uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct short_text result;
	double value = (double)ns;
	size_t unit = 0;
	int decimals = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	if (unit && value < 99.95)
		decimals = value < 9.995 ? 2 : 1;
	snprintf(result.text, sizeof(result.text), "%.*f %s", decimals, value, units[unit]);
	return result;
}

struct short_text text_percent(double percent)
{
	struct short_text result;

	if (percent > 0 && percent < 0.05)
		return (struct short_text){ "<0.1%" };
	if (percent < 100 && percent >= 99.95)
		return (struct short_text){ ">99.9%" };
	snprintf(result.text, sizeof(result.text), "%.1f%%", percent);
	return result;
}

struct short_text text_share(uint64_t part, uint64_t whole)
{
	return text_percent(whole ? 100.0 * (double)part / (double)whole : 0);
}
