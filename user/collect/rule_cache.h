/* SPDX-License-Identifier: MIT */
/* The unwinding rules of the files that are in stacks, which a thread of its own reads. */
#ifndef SEP_COLLECT_RULE_CACHE_H
#define SEP_COLLECT_RULE_CACHE_H

#include "collect/images.h"
#include "unwind/cfi.h"

struct rule_cache;

struct rule_cache *rule_cache_create(void);
void rule_cache_destroy(struct rule_cache *cache);

/*
 * The rule at an offset of an image, or NULL; it holds until the next call. False if that has to
 * wait: for the file to be read, or because the time for new rules is used up.
 */
bool rule_cache_find(struct rule_cache *cache, struct image *image, uint64_t offset,
		     const struct rule **rule);
/* As cfi_joins(), for an image in which a rule has just been found. */
bool rule_cache_joins(const struct rule_cache *cache, const struct image *image, uint64_t offset,
		      uint64_t other);
/* Has the file read, if it is new. */
void rule_cache_want(struct rule_cache *cache, struct image *image);
bool rule_cache_is_reading(const struct rule_cache *cache, const struct image *image);

/*
 * Takes the files that were read, and forgets those that are out of use. New rules may then take
 * budget_ns, until the next call.
 */
void rule_cache_update(struct rule_cache *cache, uint64_t budget_ns);
/*
 * Takes all that were asked for, and lifts the budget. False if a read is blocked: the cache, the
 * images and the source must then stay.
 */
bool rule_cache_settle(struct rule_cache *cache);

#endif
