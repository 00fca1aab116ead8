/* SPDX-License-Identifier: MIT */
/* Keeps each text once, so that equal texts are equal pointers. */
#ifndef SEP_ANALYZE_STRING_POOL_H
#define SEP_ANALYZE_STRING_POOL_H

#include "util/u64map.h"

/* All zeros is an empty one. */
struct string_pool {
	struct u64map by_hash;
};

const char *string_pool_add(struct string_pool *pool, const char *text);
void string_pool_free(struct string_pool *pool);

#endif
