/* SPDX-License-Identifier: MIT */
/*
 * A hash table from 64-bit keys to indexes or pointers, with a lookup that inlines into the loops
 * that run once a sample. All zeros is an empty one.
 */
#ifndef SEP_UTIL_U64MAP_H
#define SEP_UTIL_U64MAP_H

#include "util/base.h"

struct u64map_entry {
	uint64_t key;
	union {
		uint64_t value;
		void *pointer;
	};
	bool used;
};

struct u64map {
	struct u64map_entry *entries;
	size_t count, capacity;
};

static inline size_t u64map_home(const struct u64map *map, uint64_t key)
{
	return (size_t)((key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32) &
	       (map->capacity - 1);
}

/* The key's entry, or NULL. It stays valid until the next insertion or removal. */
static inline struct u64map_entry *u64map_find(const struct u64map *map, uint64_t key)
{
	if (!map->count)
		return NULL;
	for (size_t i = u64map_home(map, key); map->entries[i].used;
	     i = (i + 1) & (map->capacity - 1))
		if (map->entries[i].key == key)
			return &map->entries[i];
	return NULL;
}

/* The key's pointer, or NULL. */
static inline void *u64map_pointer(const struct u64map *map, uint64_t key)
{
	const struct u64map_entry *entry = u64map_find(map, key);

	return entry ? entry->pointer : NULL;
}

/* An entry with a value of zero, for a key that has none. */
struct u64map_entry *u64map_add(struct u64map *map, uint64_t key) __attribute__((returns_nonnull));

/* The key's entry, added if there was none. */
static inline struct u64map_entry *u64map_insert(struct u64map *map, uint64_t key)
{
	return u64map_find(map, key) ?: u64map_add(map, key);
}

void u64map_remove(struct u64map *map, uint64_t key);
void u64map_clear(struct u64map *map);
void u64map_free(struct u64map *map);

/* The entry after previous (the first for NULL), in no order. */
struct u64map_entry *u64map_next(const struct u64map *map, struct u64map_entry *previous);

/* The body must not insert or remove. */
#define u64map_for_each(entry, map)                                      \
	for (struct u64map_entry *entry = u64map_next(map, NULL); entry; \
	     entry = u64map_next(map, entry))

#endif
