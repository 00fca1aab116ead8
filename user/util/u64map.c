// SPDX-License-Identifier: MIT
#include "util/u64map.h"

#include <string.h>

static struct u64map_entry *u64map_vacancy(const struct u64map *map, uint64_t key)
{
	size_t i = u64map_home(map, key);

	while (map->entries[i].used)
		i = (i + 1) & (map->capacity - 1);
	return &map->entries[i];
}

static void u64map_grow(struct u64map *map)
{
	struct u64map old = *map;

	map->capacity = MAX(old.capacity * 2, 16);
	map->entries = xcalloc(map->capacity, sizeof(*map->entries));
	u64map_for_each(entry, &old)
		*u64map_vacancy(map, entry->key) = *entry;
	free(old.entries);
}

struct u64map_entry *u64map_add(struct u64map *map, uint64_t key)
{
	struct u64map_entry *entry;

	if (map->count >= map->capacity / 2)
		u64map_grow(map);
	entry = u64map_vacancy(map, key);
	*entry = (struct u64map_entry){ .key = key, .used = true };
	map->count++;
	return entry;
}

void u64map_remove(struct u64map *map, uint64_t key)
{
	struct u64map_entry *entry = u64map_find(map, key);
	size_t mask = map->capacity - 1;
	size_t hole;

	if (!entry)
		return;
	/* Pull back each later entry that the hole would cut off from its home. */
	hole = (size_t)(entry - map->entries);
	for (size_t i = (hole + 1) & mask; map->entries[i].used; i = (i + 1) & mask) {
		if (((i - u64map_home(map, map->entries[i].key)) & mask) >= ((i - hole) & mask)) {
			map->entries[hole] = map->entries[i];
			hole = i;
		}
	}
	map->entries[hole].used = false;
	map->count--;
}

void u64map_clear(struct u64map *map)
{
	if (map->count)
		memset(map->entries, 0, map->capacity * sizeof(*map->entries));
	map->count = 0;
}

void u64map_free(struct u64map *map)
{
	free(map->entries);
	*map = (struct u64map){ 0 };
}

struct u64map_entry *u64map_next(const struct u64map *map, struct u64map_entry *previous)
{
	for (size_t i = previous ? (size_t)(previous - map->entries) + 1 : 0; i < map->capacity;
	     i++)
		if (map->entries[i].used)
			return &map->entries[i];
	return NULL;
}
