// SPDX-License-Identifier: MIT
#include "events/catalog.h"

#include <search.h>
#include <string.h>

#include "events/units.h"

struct gathering {
	struct catalog catalog;
	enum catalog_kind kind;
	void *seen; /* a tree of the names */
};

static int seen_compare(const void *left, const void *right)
{
	return strcasecmp(left, right);
}

/* Of two entries with one name, the first is the one that the parser finds. */
static void entry_add(void *context, const char *name, const char *description)
{
	struct gathering *gathering = context;

	if (tfind(name, &gathering->seen, seen_compare))
		return;
	tsearch(xstrdup(name), &gathering->seen, seen_compare);
	vec_push(&gathering->catalog,
		 (struct catalog_entry){ xstrdup(name), xstrdup(description), gathering->kind });
}

static int entry_compare(const void *left, const void *right)
{
	const struct catalog_entry *a = left, *b = right;

	return COMPARE(a->kind, b->kind) ?: strcmp(a->name, b->name);
}

struct catalog catalog_load(const struct cpu_model *cpu)
{
	struct gathering gathering = { .kind = CATALOG_GENERIC };
	struct catalog *catalog = &gathering.catalog;
	size_t unsorted;

	generic_visit(entry_add, &gathering);
	builtin_visit(cpu, entry_add, &gathering);
	gathering.kind = CATALOG_UNCORE;
	unit_visit(cpu, entry_add, &gathering);
	unsorted = catalog->count;
	gathering.kind = CATALOG_VENDOR;
	generic_visit_fixed(cpu, entry_add, &gathering);
	gathering.kind = CATALOG_FILE;
	file_visit(FILES_GIVEN, cpu, entry_add, &gathering);
	gathering.kind = CATALOG_VENDOR;
	vendor_visit(cpu, entry_add, &gathering);
	gathering.kind = CATALOG_FILE;
	file_visit(FILES_INSTALLED, cpu, entry_add, &gathering);
	qsort(catalog->items + unsorted, catalog->count - unsorted, sizeof(*catalog->items),
	      entry_compare);
	tdestroy(gathering.seen, free);
	return *catalog;
}

void catalog_free(struct catalog *catalog)
{
	vec_for_each(entry, catalog) {
		free(entry->name);
		free(entry->description);
	}
	vec_free(catalog);
}
