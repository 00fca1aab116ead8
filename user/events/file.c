// SPDX-License-Identifier: MIT
/* The names that event files have given. An entry is checked only when it is asked for. */
#include "events/file.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "util/install.h"

#define FOLDER_VARIABLE "SEP_EVENTS_DIR"
#define NAME_LENGTH_MAX 255
#define NAMES_MAX 100000

/* Where an entry keeps the path of its file. No key from a file has a capital. */
#define ORIGIN "Origin"

/* Objects from shelf_key() to entries. The second is NULL until it is needed. */
static json_t *shelves[2];

static void text_fold(char *text)
{
	for (; *text; text++)
		*text = (char)(*text == ':' ? '.' : tolower((unsigned char)*text));
}

/* The caller frees it. */
static char *shelf_key(enum core_type type, const char *name)
{
	char *key = xasprintf("%s/%s", core_type_name(type), name);

	text_fold(key);
	return key;
}

/* The same with the keys in small letters, or NULL if it is no object. */
static json_t *object_fold(json_t *object)
{
	json_t *folded = json_is_object(object) ? json_object() : NULL, *value;
	const char *key;

	json_object_foreach(object, key, value) {
		CLEANUP_FREE char *copy = xstrdup(key);
		char *trimmed = name_trim(copy);

		text_fold(trimmed);
		json_object_set(folded, trimmed, value);
	}
	return folded;
}

/* Any value as the string that the vendors would have written. */
static json_t *value_as_text(json_t *value)
{
	CLEANUP_FREE char *text = NULL;

	if (json_is_string(value))
		text = xstrdup(json_string_value(value));
	else if (json_is_boolean(value))
		text = xstrdup(json_is_true(value) ? "1" : "0");
	else if (json_is_real(value))
		text = xasprintf("%.15g", json_real_value(value));
	else
		text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_EMBED);
	return json_string(text ? name_trim(text) : "?");
}

/* Entries without a name, such as metrics, and with one that could not be typed, are skipped. */
static void entry_add(json_t *shelf, json_t *original, json_t *origin, enum core_type type)
{
	CLEANUP_JSON json_t *entry = object_fold(original);
	CLEANUP_FREE char *folded = NULL;
	const char *name, *key;
	json_t *value;

	json_object_foreach(entry, key, value)
		json_object_set_new(entry, key, value_as_text(value));
	name = entry_text(entry, "EventName");
	if (!name || strlen(name) > NAME_LENGTH_MAX || strpbrk(name, ",/{}"))
		return;
	folded = shelf_key(entry_core_type(entry) < CORE_TYPES ? entry_core_type(entry) : type,
			   name);
	json_object_set(entry, ORIGIN, origin);
	json_object_set(shelf, folded, entry);
}

/* Intel's newer files have a header, which names the CPU in prose only. */
static struct error *header_check(json_t *original, const char *path, const struct cpu_model *cpu,
				  char **info)
{
	CLEANUP_JSON json_t *header = object_fold(original);
	const char *text = entry_text(header, "Info");

	if (text && !*info)
		*info = xstrdup(text);
	if (!text || cpu->vendor == CPU_VENDOR_INTEL || !strstr(text, "Intel"))
		return NULL;
	return error_remedy(error_create("%s is for an Intel CPU, and this is none", path),
			    "Linux's tools/perf/pmu-events has the files for AMD's.");
}

static struct error *file_read(json_t *shelf, const struct event_file *file,
			       const struct cpu_model *cpu, char **info)
{
	const char *path = file->path;
	CLEANUP_JSON json_t *root = NULL, *parts = NULL, *origin = json_string_nocheck(path);
	CLEANUP_FREE char *text = NULL;
	struct error *error = file_text_read(path, &text);
	json_error_t syntax;
	json_t *events;

	if (error)
		return error;
	root = json_loads(text, 0, &syntax);
	if (!root)
		return error_remedy(error_create("%s is not JSON: line %d, column %d: %s", path,
						 syntax.line, syntax.column, syntax.text),
				    "Correct it, or fetch it again as a raw file.");
	parts = object_fold(root);
	events = parts ? json_object_get(parts, "events") : root;
	error = header_check(json_object_get(parts, "header"), path, cpu, info);
	for (size_t i = 0; i < json_array_size(events) && !error; i++) {
		entry_add(shelf, json_array_get(events, i), origin, file->core_type);
		if (json_object_size(shelf) > NAMES_MAX)
			error = error_create("%s makes more than %d events", path, NAMES_MAX);
	}
	return error;
}

/* On an error the shelf stays as it was. */
static struct error *shelf_load(enum file_shelf which, const char *path,
				const struct cpu_model *cpu)
{
	CLEANUP_JSON json_t *loaded = json_object();
	CLEANUP_PATHS struct paths files = { 0 };
	CLEANUP_FREE char *info = NULL;
	bool is_vouched;
	struct error *error = file_map_choose(path, cpu, &files, &is_vouched);

	for (size_t i = 0; i < files.count && !error; i++)
		error = file_read(loaded, &files.items[i], cpu, &info);
	if (error || (which == FILES_INSTALLED && !files.count))
		return error;
	if (!json_object_size(loaded))
		return error_remedy(
			error_create("%s holds no events", path),
			"Name a perfmon or pmu-events JSON file, a folder of them, or the folder with their mapfile.csv.");
	if (!is_vouched)
		notice("no mapfile.csv says which CPU %s is for%s%.200s%s. Its names are right only if that is this one.",
		       path, info ? " (\"" : "", info ?: "", info ? "\")" : "");
	if (!shelves[which])
		shelves[which] = json_object();
	json_object_update(shelves[which], loaded);
	return NULL;
}

struct error *event_file_load_for(const char *path, const struct cpu_model *cpu)
{
	if (!*path)
		return error_usage("--event-file needs the name of a file or folder");
	return shelf_load(FILES_GIVEN, path, cpu);
}

struct error *event_file_load(const char *path)
{
	struct cpu_model cpu = cpu_model_detect();

	return event_file_load_for(path, &cpu);
}

void event_files_forget(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(shelves); i++)
		json_decref(TAKE(shelves[i]));
}

/* A fault in the installed folder costs only its names. */
static json_t *shelf_get(enum file_shelf which, const struct cpu_model *cpu)
{
	CLEANUP_FREE char *installed = NULL;
	const char *chosen, *folder;
	struct error *error;

	if (which == FILES_GIVEN || shelves[which])
		return shelves[which];
	shelves[which] = json_object();
	chosen = secure_getenv(FOLDER_VARIABLE);
	installed = install_path("share/sep/events");
	folder = chosen ?: installed;
	if (!*folder || (!chosen && access(folder, F_OK) && errno == ENOENT))
		return shelves[which];
	error = shelf_load(which, folder, cpu);
	if (error)
		notice("the installed event files are not used: %s.", error->cause);
	error_destroy(error);
	return shelves[which];
}

/* Whether the text is like c, c2 or c=2. */
static bool is_setting(const char *text)
{
	return *text && strchr("cieCIE", *text) &&
	       (!text[1] || text[1] == '=' || isdigit((unsigned char)text[1]));
}

/* *settings becomes what follows the entry's name. */
static const json_t *shelf_find(const json_t *shelf, enum core_type type, const char *name,
				const char **settings)
{
	CLEANUP_FREE char *bare = xstrdup(name);

	for (;;) {
		CLEANUP_FREE char *folded = shelf_key(type, bare);
		char *colon = strrchr(bare, ':');
		const json_t *entry;

		entry = json_object_get(shelf, folded);
		*settings = name + strlen(bare);
		if (entry || !colon || !is_setting(colon + 1))
			return entry;
		*colon = '\0';
	}
}

bool file_encode(enum file_shelf which, const char *name, const struct cpu_model *cpu,
		 struct event *event, struct error **error)
{
	const char *settings;
	const json_t *shelf = shelf_get(which, cpu);
	const json_t *entry = shelf_find(shelf, cpu->core_type, name, &settings);
	struct error *reason;

	/* An entry for a type that the CPU lacks is found only to be refused. */
	for (enum core_type type = CORE_TYPE_ATOM; !entry && type < CORE_TYPES; type++)
		if (!(cpu->core_types & CORE_TYPE_BIT(type)))
			entry = shelf_find(shelf, type, name, &settings);
	if (!entry)
		return false;
	event->name = xasprintf("%s%s", entry_text(entry, "EventName"), settings);
	reason = entry_encode(entry, settings, cpu, event);
	*error = NULL;
	if (reason)
		*error =
			error_remedy(error_usage("cannot count %s: %s", event->name, reason->cause),
				     "Its entry is in %s. 'sep list' shows the other events.",
				     json_string_value(json_object_get(entry, ORIGIN)));
	error_destroy(reason);
	return true;
}

void file_visit(enum file_shelf which, const struct cpu_model *cpu, event_visitor *visit,
		void *context)
{
	json_t *shelf = shelf_get(which, cpu), *entry;
	const char *key;

	json_object_foreach(shelf, key, entry)
		visit(context, entry_text(entry, "EventName"),
		      entry_text(entry, "BriefDescription")	     ?:
			      entry_text(entry, "PublicDescription") ?:
								       "");
}
