// SPDX-License-Identifier: MIT
#include "collect/space.h"

#include <string.h>

/*
 * The index of the first live mapping that ends after address. No branch depends on the address,
 * which suits a short array. Large tables of symbols are slower so, and use vec_count_upto().
 */
static inline size_t space_search(const struct space *space, uint64_t address)
{
	const struct mapping *first = space->live.items;

	if (!space->live.count)
		return 0;
	for (size_t count = space->live.count; count > 1; count -= count / 2)
		first += count / 2 & -(size_t)(first[count / 2 - 1].end <= address);
	return (size_t)(first - space->live.items) + (first->end <= address);
}

/* A part of a mapping, with a reference of its own. */
static struct mapping mapping_part(const struct mapping *whole, uint64_t start, uint64_t end)
{
	struct mapping part = *whole;

	part.start = start;
	part.end = end;
	part.file_offset += start - whole->start;
	part.traced = (struct trace_mapping){ 0 };
	image_get(part.image);
	return part;
}

void space_map(struct space *space, const struct mapping *mapping)
{
	size_t first = space_search(space, mapping->start), after = first, count = 0;
	struct mapping parts[3], *live = space->live.items;

	while (after < space->live.count && live[after].start < mapping->end)
		after++;
	if (after > first && live[first].start < mapping->start)
		parts[count++] = mapping_part(&live[first], live[first].start, mapping->start);
	parts[count++] = *mapping;
	if (after > first && live[after - 1].end > mapping->end)
		parts[count++] = mapping_part(&live[after - 1], mapping->end, live[after - 1].end);

	for (size_t i = first; i < after; i++) {
		live[i].until_ns = mapping->from_ns;
		vec_push(&space->replaced, live[i]);
	}
	live = vec_reserve(&space->live, space->live.count + count);
	memmove(live + first + count, live + after, (space->live.count - after) * sizeof(*live));
	memcpy(live + first, parts, count * sizeof(*live));
	space->live.count = space->live.count + count - (after - first);
}

void space_copy(struct space *space, const struct space *parent)
{
	vec_reserve(&space->live, parent->live.count);
	for (size_t i = 0; i < parent->live.count; i++) {
		vec_push(&space->live, parent->live.items[i]);
		image_get(parent->live.items[i].image);
	}
}

void space_copy_with_past(struct space *space, const struct space *original)
{
	space_copy(space, original);
	vec_for_each(mapping, &original->replaced) {
		vec_push(&space->replaced, *mapping);
		image_get(mapping->image);
	}
}

static bool mapping_has(const struct mapping *mapping, uint64_t address, uint64_t time_ns)
{
	return mapping->start <= address && address < mapping->end && mapping->from_ns <= time_ns &&
	       time_ns < mapping->until_ns;
}

const struct mapping *space_find(const struct space *space, uint64_t address, uint64_t time_ns)
{
	size_t index = space_search(space, address);

	/* Nothing is ever unmapped, so an address that is free now has always been. */
	if (index == space->live.count || space->live.items[index].start > address)
		return NULL;
	if (mapping_has(&space->live.items[index], address, time_ns))
		return &space->live.items[index];
	for (size_t i = space->replaced.count; i--;)
		if (mapping_has(&space->replaced.items[i], address, time_ns))
			return &space->replaced.items[i];
	return NULL;
}

void space_prune(struct space *space, uint64_t before_ns)
{
	size_t kept = 0;

	vec_for_each(mapping, &space->replaced) {
		if (mapping->until_ns < before_ns)
			image_put(mapping->image);
		else
			space->replaced.items[kept++] = *mapping;
	}
	space->replaced.count = kept;
}

void space_free(struct space *space)
{
	vec_for_each(mapping, &space->live)
		image_put(mapping->image);
	vec_for_each(mapping, &space->replaced)
		image_put(mapping->image);
	vec_free(&space->live);
	vec_free(&space->replaced);
}
