// SPDX-License-Identifier: MIT
#include "events/catalog.h"

#include <string.h>

#include "events/encode.h"

/* Of two entries with one name, the first is the one that the parser finds. */
static void entry_add(void *context, const char *name, const char *description)
{
	struct catalog *catalog = context;

	vec_for_each(entry, catalog)
		if (!strcmp(entry->name, name))
			return;
	vec_push(catalog, (struct catalog_entry){ xstrdup(name), xstrdup(description), false });
}

static int entry_compare(const void *left, const void *right)
{
	const struct catalog_entry *a = left, *b = right;

	return strcmp(a->name, b->name);
}

struct catalog catalog_load(const struct cpu_model *cpu)
{
	struct catalog catalog = { 0 };
	size_t generic_count;

	generic_visit(entry_add, &catalog);
	vec_for_each(entry, &catalog)
		entry->is_generic = true;
	generic_count = catalog.count;
	generic_visit_fixed(cpu, entry_add, &catalog);
	vendor_visit(entry_add, &catalog);
	qsort(catalog.items + generic_count, catalog.count - generic_count, sizeof(*catalog.items),
	      entry_compare);
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	vec_for_each(entry, catalog) {
		free(entry->name);
		free(entry->description);
	}
	vec_free(catalog);
}
