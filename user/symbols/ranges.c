// SPDX-License-Identifier: MIT
/*
 * Most files have samples in only a few places. So the symbols are dealt into zones by their start,
 * and only those around a zone that is asked for are sorted, until sorting all is cheaper.
 */
#include "symbols/ranges.h"

#include "symbols/alias.h"
#include "symbols/elf_symbols.h"

#define INSERTION_SORT_MAX 16
#define SYMBOLS_PER_ZONE 8
#define ZONES_MAX 1024

struct sorted {
	VEC(struct elf_symbol) all;
	bool built;
};

struct zone {
	uint64_t reach; /* the highest end of the symbols that start in it */
	uint32_t first; /* the index + 1 of one of them, or 0 */
	struct sorted *sorted; /* right for the offsets in this zone only */
};

struct ranges {
	struct candidate *candidates; /* until the whole is built */
	size_t count, sorted_count;
	struct sorted whole;
	unsigned int shift;
	size_t zone_count;
	struct zone *zones;
};

/* By start; an enclosing function before those inside it; the best alias first. */
static int candidate_compare(const void *left, const void *right, void *candidates)
{
	const struct candidate *a = (struct candidate *)candidates + *(const uint32_t *)left;
	const struct candidate *b = (struct candidate *)candidates + *(const uint32_t *)right;

	if (a->symbol.start != b->symbol.start)
		return COMPARE(a->symbol.start, b->symbol.start);
	if (a->symbol.end != b->symbol.end)
		return COMPARE(b->symbol.end, a->symbol.end);
	return COMPARE(a->rank, b->rank) ?: alias_compare(a->symbol.name, b->symbol.name);
}

/* Nearly every bucket holds one function and its aliases. */
static void bucket_sort(uint32_t *order, size_t count, struct candidate *candidates)
{
	if (count > INSERTION_SORT_MAX) {
		qsort_r(order, count, sizeof(*order), candidate_compare, candidates);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		uint32_t moving = order[i];
		size_t at = i;

		for (; at && candidate_compare(&moving, &order[at - 1], candidates) < 0; at--)
			order[at] = order[at - 1];
		order[at] = moving;
	}
}

/* Their indexes in order. qsort() alone would be four fifths of loading a library. */
static uint32_t *candidates_sort(struct candidate *items, size_t count, uint64_t base)
{
	CLEANUP_FREE uint32_t *ends = xcalloc(count + 1, sizeof(*ends));
	uint32_t *order = xreallocarray(NULL, count, sizeof(*order)), first = 0;
	unsigned int shift = 0;

	for (size_t i = 0; i < count; i++)
		while ((items[i].symbol.start - base) >> shift >= count)
			shift++;
	for (size_t i = 0; i < count; i++)
		ends[((items[i].symbol.start - base) >> shift) + 1]++;
	for (size_t i = 0; i < count; i++)
		ends[i + 1] += ends[i];
	for (uint32_t i = 0; i < count; i++)
		order[ends[(items[i].symbol.start - base) >> shift]++] = i;
	for (size_t i = 0; i < count; first = ends[i++])
		if (ends[i] - first > 1)
			bucket_sort(order + first, ends[i] - first, items);
	return order;
}

struct nest {
	VEC(struct elf_symbol) open; /* the functions that have started, the innermost last */
	uint64_t at;
};

/* Where symbols overlap, the one that starts last has the bytes, and the outer one resumes. */
static void nest_advance(struct nest *nest, struct sorted *sorted, uint64_t until)
{
	while (nest->open.count) {
		const struct elf_symbol *top = &nest->open.items[nest->open.count - 1];

		if (top->end <= nest->at) {
			nest->open.count--;
			continue;
		}
		if (nest->at >= until)
			break;
		vec_push(&sorted->all,
			 (struct elf_symbol){ nest->at, MIN(top->end, until), top->name });
		nest->at = MIN(top->end, until);
	}
	nest->at = until;
}

/* No candidate starts below base. */
static void sorted_build(struct sorted *sorted, struct candidate *items, size_t count,
			 uint64_t base)
{
	CLEANUP_FREE uint32_t *order = candidates_sort(items, count, base);
	struct nest nest = { 0 };

	vec_reserve(&sorted->all, count);
	for (size_t i = 0; i < count;) {
		const struct elf_symbol *symbol = &items[order[i]].symbol, *next;

		do
			next = ++i < count ? &items[order[i]].symbol : NULL;
		while (next && next->start == symbol->start && next->end == symbol->end);
		nest_advance(&nest, sorted, symbol->start);
		if (nest.open.count || (next && next->start < symbol->end))
			vec_push(&nest.open, *symbol);
		else
			vec_push(&sorted->all, *symbol);
	}
	nest_advance(&nest, sorted, UINT64_MAX);
	vec_free(&nest.open);
	sorted->built = true;
}

/* Takes in each symbol that touches the zone, and each that starts inside one of those. */
static void zone_build(struct ranges *ranges, size_t index)
{
	uint64_t start = (uint64_t)index << ranges->shift, reach = start + 1;
	struct zone *zones = ranges->zones;
	VEC(struct candidate) near = { 0 };
	size_t low = 0;

	while (low < index && zones[low].reach <= start)
		low++;
	for (size_t i = low; i <= (reach - 1) >> ranges->shift; i++) {
		if (i <= index)
			reach = MAX(reach, zones[i].reach);
		for (uint32_t at = zones[i].first; at; at = ranges->candidates[at - 1].next)
			vec_push(&near, ranges->candidates[at - 1]);
	}
	zones[index].sorted = xcalloc(1, sizeof(*zones[index].sorted));
	if (near.count)
		sorted_build(zones[index].sorted, near.items, near.count,
			     (uint64_t)low << ranges->shift);
	ranges->sorted_count += near.count;
	vec_free(&near);
}

const struct elf_symbol *ranges_find(struct ranges *ranges, uint64_t offset)
{
	size_t index = offset >> ranges->shift;
	const struct sorted *sorted;

	if (index >= ranges->zone_count)
		return NULL;
	if (!ranges->zones[index].sorted && !ranges->whole.built) {
		if (ranges->sorted_count < ranges->count) {
			zone_build(ranges, index);
		} else {
			sorted_build(&ranges->whole, ranges->candidates, ranges->count, 0);
			free(TAKE(ranges->candidates));
		}
	}
	sorted = ranges->zones[index].sorted ?: &ranges->whole;
	return elf_symbol_search(sorted->all.items, sorted->all.count, offset);
}

struct ranges *ranges_create(struct candidate *candidates, size_t count)
{
	struct ranges *ranges = xcalloc(1, sizeof(*ranges));
	size_t zones_most = MIN(count / SYMBOLS_PER_ZONE + 2, ZONES_MAX);
	unsigned int shift = 0;
	struct zone *zones;
	uint64_t end = 0;

	ranges->candidates = candidates;
	ranges->count = count;
	if (!count)
		return ranges;
	for (size_t i = 0; i < count; i++)
		end = MAX(end, candidates[i].symbol.end);
	while (end >> shift >= zones_most)
		shift++;
	ranges->shift = shift;
	ranges->zone_count = (end >> shift) + 1;
	ranges->zones = zones = xcalloc(ranges->zone_count, sizeof(*zones));
	for (size_t i = 0; i < count; i++) {
		struct zone *zone = &zones[candidates[i].symbol.start >> shift];

		zone->reach = MAX(zone->reach, candidates[i].symbol.end);
		candidates[i].next = zone->first;
		zone->first = (uint32_t)i + 1;
	}
	return ranges;
}

void ranges_destroy(struct ranges *ranges)
{
	if (!ranges)
		return;
	for (size_t i = 0; i < ranges->zone_count; i++) {
		if (ranges->zones[i].sorted)
			vec_free(&ranges->zones[i].sorted->all);
		free(ranges->zones[i].sorted);
	}
	free(ranges->zones);
	vec_free(&ranges->whole.all);
	free(ranges->candidates);
	free(ranges);
}
