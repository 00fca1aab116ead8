// SPDX-License-Identifier: MIT
#include "analyze/figures.h"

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
