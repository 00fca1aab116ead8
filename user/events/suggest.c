// SPDX-License-Identifier: MIT
/* What an unknown name may have meant. */
#include <string.h>

#include "events/catalog.h"
#include "events/encode.h"
#include "util/nearest.h"

#define SUGGESTIONS_MAX 4

struct suggestion {
	const char *name;
	size_t distance, order;
};

/* SIZE_MAX if it is not worth showing. A name that contains the word counts as a near miss. */
static size_t name_distance(const char *word, const char *name)
{
	size_t distance = nearest_distance(word, name), length = strlen(word);

	if (length >= 3 && strcasestr(name, word))
		return MIN(distance, strncasecmp(name, word, length) ? 3 : 2);
	return distance <= MAX(length / 3, 2) ? distance : SIZE_MAX;
}

static int suggestion_compare(const void *left, const void *right)
{
	const struct suggestion *a = left, *b = right;

	return COMPARE(a->distance, b->distance) ?: COMPARE(a->order, b->order);
}

struct error *suggest_names(struct error *error, const char *name, const struct cpu_model *cpu)
{
	CLEANUP_CATALOG struct catalog catalog = catalog_load(cpu);
	CLEANUP_FREE struct suggestion *ranked = xcalloc(catalog.count, sizeof(*ranked));
	CLEANUP_FREE char *names = NULL;

	for (size_t i = 0; i < catalog.count; i++)
		ranked[i] = (struct suggestion){ catalog.items[i].name,
						 name_distance(name, catalog.items[i].name), i };
	qsort(ranked, catalog.count, sizeof(*ranked), suggestion_compare);
	for (size_t i = 0; i < MIN(catalog.count, SUGGESTIONS_MAX); i++) {
		CLEANUP_FREE char *before = NULL;

		if (ranked[i].distance == SIZE_MAX || ranked[i].distance > ranked[0].distance + 2)
			break;
		before = names;
		names = before ? xasprintf("%s, %s", before, ranked[i].name) :
				 xstrdup(ranked[i].name);
	}
	error->number = 0;
	if (!names)
		return error_remedy(error, "'sep list' shows this CPU's events.");
	return error_remedy(error, "Nearest names: %s. 'sep list' shows all.", names);
}
