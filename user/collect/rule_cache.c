// SPDX-License-Identifier: MIT
#include "collect/rule_cache.h"

#include "collect/worker.h"

#define UNUSED_NS (30 * NS_PER_S)
#define PATIENCE_NS (10 * NS_PER_MS)

struct file_rules {
	struct job job;
	struct image *image; /* holds a reference while it is read; then NULL */
	struct elf_reader reader;
	struct cfi *cfi; /* NULL if the image has no bytes */
	uint64_t used_ns;
	bool was_awaited;
};

struct rule_cache {
	struct worker *worker;
	struct u64map files, others; /* by file id, and by kind */
	uint64_t now_ns, next_trim_ns;
	uint64_t budget_ns;
};

static void file_rules_read(struct job *job)
{
	struct file_rules *rules = container_of(job, struct file_rules, job);

	rules->cfi = cfi_load(&rules->reader, rules->image->path);
}

static void file_rules_finish(struct job *job)
{
	struct file_rules *rules = container_of(job, struct file_rules, job);

	image_put(TAKE(rules->image));
}

static void file_rules_destroy(struct file_rules *rules)
{
	cfi_destroy(rules->cfi);
	free(rules);
}

static inline struct file_rules *file_rules_find(const struct rule_cache *cache,
						 const struct image *image)
{
	return image->file_id ? u64map_pointer(&cache->files, image->file_id) :
				u64map_pointer(&cache->others, image->kind);
}

static __attribute__((noinline)) struct file_rules *file_rules_add(struct rule_cache *cache,
								   struct image *image)
{
	struct file_rules *rules = xcalloc(1, sizeof(*rules));

	if (image->file_id)
		u64map_insert(&cache->files, image->file_id)->pointer = rules;
	else
		u64map_insert(&cache->others, image->kind)->pointer = rules;
	if (image_reader(image, &rules->reader)) {
		rules->job = (struct job){ .run = file_rules_read, .finish = file_rules_finish };
		rules->image = image;
		image_get(image);
		worker_submit(cache->worker, &rules->job);
	}
	return rules;
}

static void budget_charge(struct rule_cache *cache, uint64_t start_ns)
{
	uint64_t taken_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;

	cache->budget_ns -= MIN(taken_ns, cache->budget_ns);
}

static __attribute__((noinline)) bool rule_work_out(struct rule_cache *cache, struct cfi *cfi,
						    uint64_t offset, const struct rule **rule)
{
	uint64_t start_ns;

	if (!cache->budget_ns)
		return false;
	start_ns = clock_ns(CLOCK_MONOTONIC);
	*rule = cfi_rule(cfi, offset);
	budget_charge(cache, start_ns);
	return true;
}

/*
 * Most files are read in a moment, and a stack that has to wait costs several times as much as
 * another. So each is waited for once, within the budget.
 */
static __attribute__((noinline)) bool file_rules_await(struct rule_cache *cache,
						       struct file_rules *rules)
{
	uint64_t start_ns;

	if (rules->was_awaited || !cache->budget_ns)
		return false;
	rules->was_awaited = true;
	start_ns = clock_ns(CLOCK_MONOTONIC);
	worker_collect(cache->worker, start_ns + MIN(cache->budget_ns, PATIENCE_NS));
	budget_charge(cache, start_ns);
	return !rules->image;
}

bool rule_cache_find(struct rule_cache *cache, struct image *image, uint64_t offset,
		     const struct rule **rule)
{
	struct file_rules *rules = file_rules_find(cache, image) ?: file_rules_add(cache, image);

	rules->used_ns = cache->now_ns;
	*rule = NULL;
	if (rules->image && !file_rules_await(cache, rules))
		return false;
	return !rules->cfi || cfi_rule_cached(rules->cfi, offset, rule) ||
	       rule_work_out(cache, rules->cfi, offset, rule);
}

bool rule_cache_joins(const struct rule_cache *cache, const struct image *image, uint64_t offset,
		      uint64_t other)
{
	const struct file_rules *rules = file_rules_find(cache, image);

	return rules && !rules->image && rules->cfi && cfi_joins(rules->cfi, offset, other);
}

void rule_cache_want(struct rule_cache *cache, struct image *image)
{
	if (!file_rules_find(cache, image))
		file_rules_add(cache, image)->used_ns = cache->now_ns;
}

bool rule_cache_is_reading(const struct rule_cache *cache, const struct image *image)
{
	const struct file_rules *rules = file_rules_find(cache, image);

	return rules && rules->image;
}

static void rule_cache_trim(struct rule_cache *cache)
{
	VEC(uint64_t) unused = { 0 };

	cache->next_trim_ns = cache->now_ns + NS_PER_S;
	u64map_for_each(entry, &cache->files) {
		struct file_rules *rules = entry->pointer;

		if (!rules->image && rules->used_ns + UNUSED_NS < cache->now_ns) {
			file_rules_destroy(rules);
			vec_push(&unused, entry->key);
		}
	}
	vec_for_each(key, &unused)
		u64map_remove(&cache->files, *key);
	vec_free(&unused);
}

bool rule_cache_settle(struct rule_cache *cache)
{
	cache->budget_ns = UINT64_MAX;
	return worker_settle(cache->worker);
}

void rule_cache_update(struct rule_cache *cache, uint64_t budget_ns)
{
	cache->now_ns = clock_ns(CLOCK_MONOTONIC);
	cache->budget_ns = budget_ns;
	if (cache->now_ns >= cache->next_trim_ns)
		rule_cache_trim(cache);
	worker_collect(cache->worker, 0);
}

struct rule_cache *rule_cache_create(void)
{
	struct rule_cache *cache = xcalloc(1, sizeof(*cache));

	cache->worker = worker_create("sep-rules");
	cache->now_ns = clock_ns(CLOCK_MONOTONIC);
	return cache;
}

void rule_cache_destroy(struct rule_cache *cache)
{
	worker_destroy(cache->worker);
	u64map_for_each(entry, &cache->files)
		file_rules_destroy(entry->pointer);
	u64map_for_each(entry, &cache->others)
		file_rules_destroy(entry->pointer);
	u64map_free(&cache->files);
	u64map_free(&cache->others);
	free(cache);
}
