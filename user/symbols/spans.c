// SPDX-License-Identifier: MIT
#include "symbols/spans.h"

/* Every unit that uses a C++ template may claim the one copy of it that the linker kept. */
#define OVERLAPS_MAX 4096

static int span_compare(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(b->owner, a->owner);
}

void spans_index(struct spans *spans)
{
	struct span *items = spans->all.items;

	vec_sort(&spans->all, span_compare);
	for (uint32_t i = 0; i < spans->all.count; i++) {
		uint32_t outer = i;

		while (outer && items[outer - 1].end <= items[i].start)
			outer = items[outer - 1].outer;
		items[i].outer = outer;
	}
}

const struct span *spans_find(const struct spans *spans, uint64_t address)
{
	size_t at = vec_count_upto(&spans->all, start, address);
	const struct span *best = NULL;

	for (size_t i = 0; at && i < OVERLAPS_MAX; i++) {
		const struct span *span = &spans->all.items[at - 1];

		if (address < span->end && (!best || span->depth > best->depth))
			best = span;
		at = span->outer;
	}
	return best;
}
