/* SPDX-License-Identifier: MIT */
/* Every event that has a name on a CPU. */
#ifndef SEP_EVENTS_CATALOG_H
#define SEP_EVENTS_CATALOG_H

#include "events/events.h"

enum catalog_kind {
	CATALOG_GENERIC,
	CATALOG_UNCORE,
	CATALOG_VENDOR,
	CATALOG_FILE,
};

struct catalog_entry {
	char *name, *description;
	enum catalog_kind kind;
};

/* By kind. The vendor's and the files' are in order of name. */
struct catalog {
	struct catalog_entry *items;
	size_t count, capacity;
};

#define CLEANUP_CATALOG CLEANUP(catalog_free)

struct catalog catalog_load(const struct cpu_model *cpu);
void catalog_free(struct catalog *catalog);

#endif
