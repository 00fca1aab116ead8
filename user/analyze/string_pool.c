// SPDX-License-Identifier: MIT
#include "analyze/string_pool.h"

#include <string.h>
#include <xxhash.h>

const char *string_pool_add(struct string_pool *pool, const char *text)
{
	for (uint64_t hash = XXH64(text, strlen(text), 0);; hash++) {
		struct u64map_entry *entry = u64map_insert(&pool->by_hash, hash);

		if (!entry->pointer)
			entry->pointer = xstrdup(text);
		if (!strcmp(entry->pointer, text))
			return entry->pointer;
	}
}

void string_pool_free(struct string_pool *pool)
{
	u64map_for_each(entry, &pool->by_hash)
		free(entry->pointer);
	u64map_free(&pool->by_hash);
}
