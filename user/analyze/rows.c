// SPDX-License-Identifier: MIT
#include "analyze/rows.h"

#include <inttypes.h>
#include <string.h>

_Static_assert(offsetof(struct row_key, placeless) + 1 == sizeof(struct row_key),
	       "keys are compared as bytes, so they have no padding");

const char *const profile_by_words[] = { "function", "module",	  "process",   "thread",
					 "cpu",	     "line",	  "container", "cgroup",
					 "task",     "core-type", "host",      NULL };

const char *thread_container(const struct trace_thread *thread)
{
	if (*thread->container)
		return thread->container;
	return *thread->cgroup ? "[host]" : "[unknown]";
}

/* The key's slot, or the empty one where it belongs. */
static uint32_t *slot_find(const struct row_set *set, const struct row_key *key)
{
	uint64_t hash = hash_mix((uintptr_t)key->module + key->event, key->process);

	hash = hash_mix(hash + (uintptr_t)key->name, (uintptr_t)key->file + key->line);
	for (hash = hash_mix(hash, key->place);; hash++) {
		uint32_t *slot = &set->slots[hash & (set->nr_slots - 1)];

		if (!*slot || !memcmp(&set->rows.items[*slot - 1].key, key, sizeof(*key)))
			return slot;
	}
}

static void slots_grow(struct row_set *set)
{
	free(set->slots);
	set->nr_slots = MAX(set->nr_slots * 4, 1024);
	set->slots = xcalloc(set->nr_slots, sizeof(*set->slots));
	vec_reserve(&set->rows, set->nr_slots / 2);
	table_advise(set->rows.items, set->rows.capacity * vec_item_size(&set->rows));
	for (size_t i = 0; i < set->rows.count; i++)
		*slot_find(set, &set->rows.items[i].key) = (uint32_t)i + 1;
}

uint32_t row_set_find(struct row_set *set, const struct row_key *key)
{
	uint32_t *slot;

	if (set->rows.count >= set->nr_slots / 2)
		slots_grow(set);
	slot = slot_find(set, key);
	if (!*slot) {
		vec_push(&set->rows, (struct profile_row){ .key = *key });
		*slot = (uint32_t)set->rows.count;
	}
	return *slot - 1;
}

uint32_t row_set_find_hinted(struct row_set *set, const struct row_key *key, uint32_t *hint)
{
	if (*hint >= set->rows.count || memcmp(&set->rows.items[*hint].key, key, sizeof(*key)) != 0)
		*hint = row_set_find(set, key);
	return *hint;
}

void row_set_free(struct row_set *set)
{
	vec_free(&set->rows);
	free(TAKE(set->slots));
	set->nr_slots = 0;
}

/* NULL comes last. */
static int string_compare(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) : COMPARE(!a, !b);
}

static int key_compare(const struct row_key *a, const struct row_key *b)
{
	if (a->module != b->module)
		return COMPARE(a->module ? a->module->id : 0, b->module ? b->module->id : 0);
	if (a->place != b->place)
		return COMPARE(a->place, b->place);
	if (a->process != b->process)
		return COMPARE(a->process, b->process);
	if (a->name != b->name)
		return string_compare(a->name, b->name);
	if (a->file != b->file)
		return string_compare(a->file, b->file);
	return COMPARE(a->line, b->line) ?: COMPARE(a->inlined, b->inlined);
}

int profile_row_compare(const void *left, const void *right)
{
	const struct profile_row *a = left, *b = right;
	int order = COMPARE(a->key.event, b->key.event) ?: amount_compare(a->self, b->self);

	if (!order)
		order = amount_compare(a->total, b->total);
	return order ?: key_compare(&a->key, &b->key);
}

int profile_row_compare_totals(const void *left, const void *right)
{
	const struct profile_row *a = left, *b = right;
	int order = COMPARE(a->key.event, b->key.event) ?: amount_compare(a->total, b->total);

	return order ?: profile_row_compare(a, b);
}

static char *task_label(const struct task *task, const char *name, uint32_t id)
{
	return xasprintf("%s/%u%s%s", name ?: "[unknown]", id, task->host ? "@" : "",
			 task->host ?: "");
}

char *profile_row_label(const struct profile_row *row)
{
	const struct row_key *key = &row->key;

	if (key->name && key->kind == PROFILE_BY_CPU)
		return xasprintf("CPU %" PRIu64 " of %s", key->place, key->name);
	if (key->name)
		return xstrdup(key->name);
	switch (key->kind) {
	case PROFILE_BY_PROCESS:
		return task_label(row->task, row->task->process_name, row->task->pid);
	case PROFILE_BY_THREAD:
		return task_label(row->task, row->task->name, row->task->tid);
	case PROFILE_BY_CPU:
		return xasprintf("CPU %" PRIu64, key->place);
	case PROFILE_BY_TASK:
		return xstrdup("[no task]");
	default:
		if (key->kind == PROFILE_BY_MODULE || key->module->addressless)
			return xstrdup(key->module->name);
		return xasprintf("%s+0x%" PRIx64, key->module->name, key->place);
	}
}
