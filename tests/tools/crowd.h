/* SPDX-License-Identifier: MIT */
/* A large, busy machine, for the tools that imitate one. Its dice always fall the same way. */
#ifndef TOOLS_CROWD_H
#define TOOLS_CROWD_H

#include <err.h>

#include "util/parse.h"

#define CROWD_PROCESSES 5000
#define CROWD_PERIOD_NS NS_PER_MS
#define CROWD_STEP_NS (100 * NS_PER_MS) /* between two drains */

static inline uint32_t crowd_draw(uint32_t bound)
{
	static uint64_t state = 1;

	state = state * UINT64_C(6364136223846793005) + 1;
	return (uint32_t)((state >> 32) * bound >> 32);
}

/* Each power of two below the bound is as likely as any other, which is about how code is hot. */
static inline uint32_t crowd_draw_hot(uint32_t bound)
{
	return crowd_draw((bound >> crowd_draw(32 - (uint32_t)__builtin_clz(bound))) ?: 1);
}

/* As the driver varies it. */
static inline uint64_t crowd_draw_period(void)
{
	return CROWD_PERIOD_NS * 3 / 4 + crowd_draw(CROWD_PERIOD_NS / 2);
}

static inline uint64_t crowd_parse(const char *text, uint64_t max)
{
	uint64_t count;
	struct error *error = parse_count("a size", text, 1, max, &count);

	if (error)
		exit(error_report(error));
	return count;
}

#endif
