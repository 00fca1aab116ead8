// SPDX-License-Identifier: MIT
#include "jit/code.h"

#include <string.h>

#define PAGE_BYTES 4096
#define MAX_ORIGINS 16
/* What the allocator and the tables take, beside the entries themselves. */
#define ENTRY_OVERHEAD 64
#define PAGE_OVERHEAD 128

struct jit_entry {
	uint64_t start, end;
	uint64_t earliest_ns; /* it was not written before */
	uint64_t doubt_ns; /* from then until from_ns, either it or older code was there */
	uint64_t from_ns;
	bool timed;
	char name[];
};

/* The entries that touch a page, the oldest first. */
struct page {
	VEC(const struct jit_entry *) entries;
};

#define entry_for_each_page(number, entry)                  \
	for (uint64_t number = (entry)->start / PAGE_BYTES; \
	     number <= ((entry)->end - 1) / PAGE_BYTES; number++)

void jit_code_init(struct jit_code *code, uint64_t process, const struct jit_code *parent,
		   uint64_t forked_ns)
{
	*code = (struct jit_code){ .process = process };
	vec_push(&code->origins, (struct jit_origin){ .code = code, .until_ns = UINT64_MAX });
	if (!parent)
		return;
	code->forked_ns = forked_ns;
	vec_for_each(origin, &parent->origins)
		if (code->origins.count < MAX_ORIGINS)
			vec_push(&code->origins,
				 (struct jit_origin){ origin->code,
						      MIN(origin->until_ns, forked_ns), 0, 0 });
}

void jit_code_free(struct jit_code *code)
{
	u64map_for_each(slot, &code->by_page) {
		struct page *page = slot->pointer;

		vec_free(&page->entries);
		free(page);
	}
	u64map_for_each(slot, &code->sampled)
		free(slot->pointer);
	vec_for_each(entry, &code->entries)
		free(*entry);
	vec_free(&code->origins);
	vec_free(&code->entries);
	vec_free(&code->unchecked);
	u64map_free(&code->by_page);
	u64map_free(&code->by_id);
	u64map_free(&code->sampled);
	u64map_free(&code->handed_over);
}

/* Adding */

/* The newest entry in a page that claims one of the new entry's addresses, or NULL. */
static const struct jit_entry *rival_find(const struct jit_code *code, uint64_t number,
					  const struct jit_entry *entry)
{
	vec_for_each(origin, &code->origins) {
		const struct page *page = u64map_pointer(&origin->code->by_page, number);

		for (size_t i = page ? page->entries.count : 0; i--;) {
			const struct jit_entry *rival = page->entries.items[i];

			if (rival->start < entry->end && entry->start < rival->end &&
			    rival->earliest_ns <= origin->until_ns)
				return rival;
		}
	}
	return NULL;
}

/*
 * An entry without a time holds from the start if nothing else claims its addresses. Otherwise it
 * holds from when it was seen, and the older code only until it may have been written. Returns the
 * entry that it merely repeats, or NULL.
 */
static const struct jit_entry *entry_date(const struct jit_code *code, struct jit_entry *entry,
					  uint64_t latest_ns)
{
	uint64_t doubt_ns = UINT64_MAX, from_ns = MAX(latest_ns, entry->earliest_ns);
	const struct jit_entry *same = NULL;

	entry_for_each_page(number, entry)
	{
		const struct jit_entry *rival = rival_find(code, number, entry);

		if (!rival)
			continue;
		if (rival->start == entry->start && rival->end == entry->end &&
		    !strcmp(rival->name, entry->name)) {
			same = rival;
			continue;
		}
		from_ns = MAX(from_ns, rival->from_ns + 1);
		/* Of two that were seen together, the first has no time that is surely its own. */
		if (!rival->timed && rival->earliest_ns == entry->earliest_ns)
			doubt_ns = MIN(doubt_ns, rival->doubt_ns);
		else
			doubt_ns = MIN(doubt_ns, MAX(entry->earliest_ns, rival->from_ns + 1));
	}
	if (doubt_ns == UINT64_MAX) {
		entry->doubt_ns = entry->from_ns = code->forked_ns;
		return same;
	}
	entry->doubt_ns = doubt_ns;
	entry->from_ns = from_ns;
	return NULL;
}

static void entry_index(struct jit_code *code, struct jit_entry *entry)
{
	vec_push(&code->entries, entry);
	code->bytes += sizeof(*entry) + strlen(entry->name) + ENTRY_OVERHEAD;
	entry_for_each_page(number, entry)
	{
		struct u64map_entry *slot = u64map_insert(&code->by_page, number);
		struct page *page = slot->pointer;

		if (!page) {
			slot->pointer = page = xcalloc(1, sizeof(*page));
			code->bytes += PAGE_OVERHEAD;
		}
		vec_push(&page->entries, entry);
		code->bytes += 2 * sizeof(void *);
	}
}

static const char *name_of_id(const struct jit_code *code, uint64_t id)
{
	vec_for_each(origin, &code->origins) {
		const struct jit_entry *entry = u64map_pointer(&origin->code->by_id, id);

		if (entry && entry->earliest_ns <= origin->until_ns)
			return entry->name;
	}
	return "";
}

void jit_code_add(struct jit_code *code, const struct jit_record *record, uint64_t earliest_ns,
		  uint64_t latest_ns)
{
	const char *name = record->name ?: name_of_id(code, record->id);
	size_t name_size = record->name ? record->name_size : strlen(name);
	struct jit_entry *entry = xcalloc(1, sizeof(*entry) + name_size + 1);
	const struct jit_entry *same = NULL;

	memcpy(entry->name, name, name_size);
	entry->start = record->start;
	entry->end = record->start + record->size;
	entry->timed = record->time_ns;
	if (entry->timed) {
		entry->earliest_ns = entry->doubt_ns = entry->from_ns = record->time_ns;
	} else {
		entry->earliest_ns = MAX(earliest_ns, code->forked_ns);
		same = entry_date(code, entry, latest_ns);
	}
	if (!same && !code->reuses_addresses)
		code->reuses_addresses = rival_find(code, entry->start / PAGE_BYTES, entry);
	if (record->id && (record->name || name_size))
		u64map_insert(&code->by_id, record->id)->pointer = (void *)(same ?: entry);
	if (same)
		free(entry);
	else
		entry_index(code, entry);
}

void jit_code_miss(struct jit_code *code, uint64_t time_ns)
{
	if (!code->reuses_addresses || code->entries.count == code->entries_at_miss)
		return;
	code->missed_ns = MAX(time_ns, code->entries.items[code->entries.count - 1]->from_ns + 1);
	code->entries_at_miss = code->entries.count;
}

/* Matching with samples */

void jit_code_sample(struct jit_code *code, uint64_t address)
{
	uint64_t *bits = u64map_pointer(&code->sampled, address / PAGE_BYTES);
	uint64_t bit = UINT64_C(1) << address % 64;

	if (!bits) {
		bits = xcalloc(PAGE_BYTES / 64, sizeof(*bits));
		u64map_insert(&code->sampled, address / PAGE_BYTES)->pointer = bits;
	}
	bits += address % PAGE_BYTES / 64;
	if (*bits & bit)
		return;
	*bits |= bit;
	code->sampled_count++;
	vec_push(&code->unchecked, address);
}

static bool entry_was_sampled(const struct jit_code *code, const struct jit_entry *entry)
{
	entry_for_each_page(number, entry)
	{
		const uint64_t *bits = u64map_pointer(&code->sampled, number);
		uint64_t base = number * PAGE_BYTES, at = MAX(entry->start, base) - base;

		for (; bits && at < MIN(entry->end - base, PAGE_BYTES); at++)
			if (bits[at / 64] >> at % 64 & 1)
				return true;
	}
	return false;
}

static void entry_hand_over(struct jit_code *code, const struct jit_origin *origin,
			    const struct jit_entry *entry, jit_code_store *store, void *context)
{
	struct trace_jit_code out = {
		.process = code->process,
		.start = entry->start,
		.size = entry->end - entry->start,
		.from_ns = MIN(entry->doubt_ns, origin->until_ns),
		.until_ns = TRACE_UNKNOWN,
		.name = "",
	};

	if (entry->earliest_ns > origin->until_ns ||
	    u64map_insert(&code->handed_over, (uintptr_t)entry)->value++)
		return;
	/* A doubt that was open at a fork stays so in the child. */
	if (entry->from_ns > origin->until_ns) {
		store(context, &out);
		return;
	}
	if (entry->doubt_ns < entry->from_ns) {
		out.until_ns = entry->from_ns;
		store(context, &out);
	}
	out.from_ns = entry->from_ns;
	out.until_ns = TRACE_UNKNOWN;
	out.name = entry->name;
	store(context, &out);
}

void jit_code_flush(struct jit_code *code, jit_code_store *store, void *context)
{
	vec_for_each(origin, &code->origins) {
		const struct jit_code *table = origin->code;

		vec_for_each(address, &code->unchecked) {
			const struct page *page =
				u64map_pointer(&table->by_page, *address / PAGE_BYTES);

			if (!page)
				continue;
			vec_for_each(entry, &page->entries)
				if ((*entry)->start <= *address && *address < (*entry)->end)
					entry_hand_over(code, origin, *entry, store, context);
		}
		if (origin->missed_ns != table->missed_ns && table->missed_ns <= origin->until_ns)
			store(context,
			      &(struct trace_jit_code){ code->process, 0, UINT64_MAX,
							table->missed_ns, TRACE_UNKNOWN, "" });
		origin->missed_ns = table->missed_ns;
		/* At the first samples, the search above has covered every entry. */
		if (code->unchecked.count == code->sampled_count)
			origin->checked = table->entries.count;
		for (; origin->checked < table->entries.count; origin->checked++) {
			const struct jit_entry *entry = table->entries.items[origin->checked];

			if (entry_was_sampled(code, entry))
				entry_hand_over(code, origin, entry, store, context);
		}
	}
	code->unchecked.count = 0;
}
