/* SPDX-License-Identifier: MIT */
/* Names that claim ranges of addresses or of time. A point that two claim has no name. */
#ifndef SEP_ANALYZE_CLAIMS_H
#define SEP_ANALYZE_CLAIMS_H

#include "util/vec.h"

struct claim {
	uint64_t start, end;
	const char *name; /* from a pool */
	/* Of this claim and those before it: which ends last, and where the runner-up ends. */
	uint64_t second_end;
	uint32_t furthest;
	uint32_t hint; /* for the user of a verdict */
};

/* Start with zeros, push the claims, then call claims_finish. */
struct claims {
	struct claim *items;
	size_t count, capacity;
};

struct verdict {
	struct claim *claim; /* the only one at the point; else NULL */
	bool contested;
	uint64_t from, until; /* the verdict is the same for from <= point < until */
};

void claims_finish(struct claims *claims);
struct verdict claims_judge(const struct claims *claims, uint64_t point);

#endif
