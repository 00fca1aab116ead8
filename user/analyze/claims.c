// SPDX-License-Identifier: MIT
#include "analyze/claims.h"

#include <string.h>

static int claim_compare(const void *left, const void *right)
{
	const struct claim *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : strcmp(a->name, b->name);
}

static void claims_deduplicate(struct claims *claims)
{
	struct claim *items = claims->items;
	size_t kept = 0;

	for (size_t i = 0; i < claims->count; i++) {
		if (kept && !claim_compare(&items[kept - 1], &items[i]))
			items[kept - 1].end = MAX(items[kept - 1].end, items[i].end);
		else
			items[kept++] = items[i];
	}
	claims->count = kept;
}

void claims_finish(struct claims *claims)
{
	struct claim *items = claims->items;
	uint64_t second_end = 0;
	size_t furthest = 0;

	vec_sort(claims, claim_compare);
	claims_deduplicate(claims);
	for (size_t i = 1; i < claims->count; i++) {
		second_end = MAX(second_end, MIN(items[i].end, items[furthest].end));
		if (items[i].end > items[furthest].end)
			furthest = i;
		items[i].furthest = (uint32_t)furthest;
		items[i].second_end = second_end;
	}
}

struct verdict claims_judge(const struct claims *claims, uint64_t point)
{
	size_t begun = vec_count_upto(claims, start, point);
	struct verdict verdict = { .until = UINT64_MAX };
	struct claim *last, *furthest;

	if (begun < claims->count)
		verdict.until = claims->items[begun].start;
	if (!begun)
		return verdict;
	last = &claims->items[begun - 1];
	furthest = &claims->items[last->furthest];
	verdict.from = last->start;
	if (last->second_end > point) {
		verdict.contested = true;
		verdict.until = MIN(verdict.until, last->second_end);
	} else if (furthest->end > point) {
		verdict.claim = furthest;
		verdict.from = MAX(verdict.from, last->second_end);
		verdict.until = MIN(verdict.until, furthest->end);
	} else {
		verdict.from = MAX(verdict.from, furthest->end);
	}
	return verdict;
}
