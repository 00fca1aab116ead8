/* SPDX-License-Identifier: MIT */
/* Ranges of addresses that may nest, for finding the deepest one at an address. */
#ifndef SEP_SYMBOLS_SPANS_H
#define SEP_SYMBOLS_SPANS_H

#include "util/vec.h"

struct span {
	uint64_t start, end;
	uint32_t owner, depth; /* the caller's */
	uint32_t
		outer; /* one more than the index of the last earlier span that reaches its start */
};

/* All zeros is an empty set. Push to it, and then index it once. */
struct spans {
	VEC(struct span) all;
};

void spans_index(struct spans *spans);
/* NULL if none has the address. */
const struct span *spans_find(const struct spans *spans, uint64_t address);

#endif
