/* SPDX-License-Identifier: MIT */
/* A typed array that grows. All zeros is an empty one. */
#ifndef SEP_UTIL_VEC_H
#define SEP_UTIL_VEC_H

#include "util/base.h"

#define VEC(type)                       \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

static inline void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	if (items && wanted <= *capacity)
		return items;
	*capacity = MAX(MAX(wanted, *capacity * 2), 4);
	return xreallocarray(items, *capacity, item_size);
}

#define vec_item_size(vec) sizeof(typeof(*(vec)->items))

/* Makes room for wanted items in all. Pointers to items do not survive it. */
#define vec_reserve(vec, wanted) \
	((vec)->items = vec_grow((vec)->items, &(vec)->capacity, wanted, vec_item_size(vec)))

#define vec_push(vec, ...)                                   \
	do {                                                 \
		typeof(*(vec)->items) pushed_ = __VA_ARGS__; \
		vec_reserve(vec, (vec)->count + 1);          \
		(vec)->items[(vec)->count++] = pushed_;      \
	} while (0)

#define vec_for_each(item, vec)                          \
	for (typeof(&*(vec)->items) item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)

#define vec_sort(vec, compare)                                                          \
	do {                                                                            \
		if ((vec)->count)                                                       \
			qsort((vec)->items, (vec)->count, vec_item_size(vec), compare); \
	} while (0)

/*
 * In an array that is sorted by the member key, how many items have a key of at most value. So the
 * last range that starts at or before an address is the item before that index.
 */
#define array_count_upto(items, count, key, value)                  \
	({                                                          \
		size_t low_ = 0, high_ = (count);                   \
		while (low_ < high_) {                              \
			size_t middle_ = low_ + (high_ - low_) / 2; \
			if ((items)[middle_].key <= (value))        \
				low_ = middle_ + 1;                 \
			else                                        \
				high_ = middle_;                    \
		}                                                   \
		low_;                                               \
	})

#define vec_count_upto(vec, key, value) array_count_upto((vec)->items, (vec)->count, key, value)

#define vec_free(vec)                               \
	do {                                        \
		free((vec)->items);                 \
		(vec)->items = NULL;                \
		(vec)->count = (vec)->capacity = 0; \
	} while (0)

/* For comparison functions: -1, 0 or 1. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
