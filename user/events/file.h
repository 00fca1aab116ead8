/* SPDX-License-Identifier: MIT */
/* Event files: Intel's perfmon JSON and Linux's pmu-events JSON. */
#ifndef SEP_EVENTS_FILE_H
#define SEP_EVENTS_FILE_H

#include <jansson.h>

#include "events/encode.h"
#include "util/text_file.h"

#define EVENT_FILE_SIZE_MAX (16 << 20)
#define EVENT_FILES_MAX 256 /* in a folder, or for one CPU in a map */

#define CLEANUP_PATHS CLEANUP(paths_free)

struct event_file {
	char *path;
	enum core_type core_type; /* of the entries that name none themselves */
};

struct paths {
	struct event_file *items;
	size_t count, capacity;
};

static inline struct error *file_text_read(const char *path, char **text)
{
	return text_file_read("event file", path, EVENT_FILE_SIZE_MAX >> 20, text);
}

/* file_map.c */

/*
 * The JSON files for this CPU in or at path. *is_vouched tells whether a mapfile.csv says that they
 * are for it. Those that one gives to another CPU are an error.
 */
struct error *file_map_choose(const char *path, const struct cpu_model *cpu, struct paths *files,
			      bool *is_vouched);
void paths_free(struct paths *paths);

/* file_entry.c. An entry is an event's object, with its keys in small letters. */

/* The text of a key, or NULL if it has none. */
const char *entry_text(const json_t *entry, const char *key);
/* CORE_TYPES if it names none. */
enum core_type entry_core_type(const json_t *entry);
/* The event must have its name already. settings is like ":c=2:i", or empty. */
struct error *entry_encode(const json_t *entry, const char *settings, const struct cpu_model *cpu,
			   struct event *event);

#endif
