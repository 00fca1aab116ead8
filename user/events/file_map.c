// SPDX-License-Identifier: MIT
/* Which event files are for this CPU, by the mapfile.csv that comes with them. */
#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <regex.h>
#include <string.h>
#include <sys/stat.h>

#include "events/file.h"

#define MAP_NAME "mapfile.csv"
#define MAP_ROWS_MAX 4096
#define PATTERN_LENGTH_MAX 128
#define PATTERN_OPERATORS_MAX 4
/* Intel's files lie two folders below their map. */
#define MAP_LEVELS_UP 3

#define CLEANUP_MAP CLEANUP(map_free)

enum column {
	PATTERN,
	VERSION,
	FILE_NAME,
	TYPE,
	CORE_TYPE,
	NATIVE_MODEL,
	CORE_ROLE,
	COLUMNS
};

struct map_row {
	char *path, *pattern;
	bool is_ours;
	enum core_type core_type;
};

struct map {
	struct map_row *items;
	size_t count, capacity;
};

static void map_free(struct map *map)
{
	vec_for_each(row, map) {
		free(row->path);
		free(row->pattern);
	}
	vec_free(map);
}

void paths_free(struct paths *paths)
{
	vec_for_each(file, paths)
		free(file->path);
	vec_free(paths);
}

static bool path_is(const char *path, mode_t type)
{
	struct stat status;

	return !stat(path, &status) && (status.st_mode & S_IFMT) == type;
}

/* As the maps spell it: the family in decimal, the model and stepping in hexadecimal. */
static char *cpu_id(const struct cpu_model *cpu)
{
	static const char *const vendors[] = {
		[CPU_VENDOR_OTHER] = "Other",
		[CPU_VENDOR_INTEL] = "GenuineIntel",
		[CPU_VENDOR_AMD] = "AuthenticAMD",
	};

	return xasprintf("%s-%u-%X-%X", vendors[cpu->vendor], cpu->family, cpu->model,
			 cpu->stepping);
}

/* Each repeat or anchor can double the time and memory that regcomp() takes. */
static size_t operators_count(const char *pattern)
{
	size_t count = 0;

	for (; (pattern = strpbrk(pattern, "+*?^$")); pattern++)
		count++;
	return count;
}

/* False if it is no pattern. Counted repeats and back references could take without bound. */
static bool pattern_try(const char *pattern, const char *id, bool *matches)
{
	CLEANUP_FREE char *whole = xasprintf("^(%s)(-[0-9A-F])?$", pattern);
	regex_t regex;

	if (strlen(pattern) > PATTERN_LENGTH_MAX || strpbrk(pattern, "{\\") ||
	    strstr(pattern, "++") || operators_count(pattern) > PATTERN_OPERATORS_MAX ||
	    regcomp(&regex, whole, REG_EXTENDED | REG_ICASE | REG_NOSUB))
		return false;
	*matches = !regexec(&regex, id, 0, NULL, 0);
	regfree(&regex);
	return true;
}

static void line_split(char *line, const char *cells[COLUMNS])
{
	for (enum column column = 0; column < COLUMNS; column++) {
		char *cell = strsep(&line, ",;\t");
		size_t length;

		cells[column] = "";
		if (!cell)
			continue;
		cell += strspn(cell, " \"");
		for (length = strlen(cell); length && strchr(" \"", cell[length - 1]);)
			cell[--length] = '\0';
		cells[column] = cell;
	}
}

/* The others hold metrics, and the bits from which offcore masks are made. */
static bool type_has_events(const char *type)
{
	return !strcasecmp(type, "core") || !strcasecmp(type, "hybridcore") ||
	       !strncasecmp(type, "uncore", strlen("uncore"));
}

/* Intel's roles are Core, Atom and LowPower_Atom. A CPU of one type has none. */
static enum core_type role_type(const char *role)
{
	if (strcasestr(role, "lowpower"))
		return CORE_TYPE_LOWPOWER;
	return strcasestr(role, "atom") ? CORE_TYPE_ATOM : CORE_TYPE_CORE;
}

static bool cpu_has_type(const struct cpu_model *cpu, enum core_type type)
{
	return type == CORE_TYPE_CORE || cpu->core_types & CORE_TYPE_BIT(type);
}

static struct error *map_read(const char *path, const struct cpu_model *cpu, struct map *map)
{
	CLEANUP_FREE char *text = NULL, *copy = xstrdup(path), *id = cpu_id(cpu);
	struct error *error = file_text_read(path, &text);
	const char *folder = dirname(copy), *cells[COLUMNS];
	bool is_settled = false;
	char *rest = text, *line;

	while (!error && (line = strsep(&rest, "\r\n"))) {
		struct map_row row = { 0 };

		line_split(line, cells);
		if (*cells[PATTERN] == '#' || !type_has_events(cells[TYPE]))
			continue;
		if (map->count == MAP_ROWS_MAX)
			return error_create("%s has more than %d rows", path, MAP_ROWS_MAX);
		/* Skipping it could hand this CPU to a later, wider pattern. */
		if (!pattern_try(cells[PATTERN], id, &row.is_ours))
			return error_remedy(error_create("'%.80s' in %s is not a pattern for CPUs",
							 cells[PATTERN], path),
					    "Write it like GenuineIntel-6-(8F|CF).");
		row.path =
			xasprintf("%s/%s", folder, cells[FILE_NAME] + (*cells[FILE_NAME] == '/'));
		row.pattern = xstrdup(cells[PATTERN]);
		row.core_type = role_type(cells[CORE_ROLE]);
		/* Intel has a row for each file. Linux has one for a folder, and the first decides. */
		row.is_ours &= !is_settled;
		is_settled |= row.is_ours && !strcasestr(cells[FILE_NAME], ".json");
		vec_push(map, row);
	}
	return error;
}

static int is_json(const struct dirent *entry)
{
	const char *suffix = strrchr(entry->d_name, '.');

	return entry->d_name[0] != '.' && suffix && !strcasecmp(suffix, ".json");
}

/* A file, or the JSON files of a folder. */
static struct error *files_add(const char *path, enum core_type type, struct paths *files)
{
	CLEANUP_FREE struct dirent **entries = NULL;
	int count = 0;

	if (path_is(path, S_IFDIR))
		count = scandir(path, &entries, is_json, alphasort);
	else
		vec_push(files, (struct event_file){ xstrdup(path), type });
	if (count < 0)
		return error_system(errno, "cannot read the folder %s", path);
	for (int i = 0; i < count; i++) {
		CLEANUP_FREE char *file = xasprintf("%s/%s", path, entries[i]->d_name);

		if (path_is(file, S_IFREG))
			vec_push(files, (struct event_file){ TAKE(file), type });
		free(entries[i]);
	}
	if (files->count <= EVENT_FILES_MAX)
		return NULL;
	return error_remedy(
		error_create("%s makes more than %d event files", path, EVENT_FILES_MAX),
		"Name the files for this CPU.");
}

static struct error *map_choose(const char *path, const struct cpu_model *cpu, struct paths *files)
{
	CLEANUP_MAP struct map map = { 0 };
	CLEANUP_FREE char *id = cpu_id(cpu);
	struct error *error = map_read(path, cpu, &map);
	const char *missing = NULL;

	vec_for_each(row, &map) {
		if (error || !row->is_ours || !cpu_has_type(cpu, row->core_type))
			continue;
		if (access(row->path, F_OK) && errno == ENOENT)
			missing = missing ?: row->path;
		else
			error = files_add(row->path, row->core_type, files);
	}
	if (error || files->count)
		return error;
	if (missing)
		return error_remedy(
			error_create("%s, which %s names for this CPU, is missing", missing, path),
			"Fetch it from where the map came from.");
	return error_remedy(error_create("%s has no events for this CPU (%s)", path, id),
			    "Fetch newer event files, or add a row for it.");
}

/* The map in a folder above the file, or NULL. The caller frees it. */
static char *map_find_above(const char *real_path)
{
	CLEANUP_FREE char *copy = xstrdup(real_path);
	char *folder = copy;

	for (int level = 0; level < MAP_LEVELS_UP; level++) {
		CLEANUP_FREE char *path = NULL;

		folder = dirname(folder);
		path = xasprintf("%s/" MAP_NAME, folder);
		if (path_is(path, S_IFREG))
			return TAKE(path);
	}
	return NULL;
}

static bool row_covers(const struct map_row *row, const char *real_path)
{
	CLEANUP_FREE char *own = realpath(row->path, NULL);
	size_t length = own ? strlen(own) : 0;

	return own && !strncmp(own, real_path, length) &&
	       (!real_path[length] || real_path[length] == '/');
}

/* What a map says of one file. */
struct verdict {
	uint32_t core_types; /* of this CPU's model, that it is for */
	char *other_cpu;
};

static struct error *file_judge(const char *path, const struct cpu_model *cpu,
				struct verdict *verdict)
{
	CLEANUP_FREE char *real_path = realpath(path, NULL);
	CLEANUP_FREE char *map_path = real_path ? map_find_above(real_path) : NULL;
	CLEANUP_MAP struct map map = { 0 };
	struct error *error = map_path ? map_read(map_path, cpu, &map) : NULL;

	vec_for_each(row, &map) {
		if (!real_path || !row_covers(row, real_path))
			continue;
		if (row->is_ours)
			verdict->core_types |= CORE_TYPE_BIT(row->core_type);
		if (!verdict->other_cpu)
			verdict->other_cpu = xstrdup(row->pattern);
	}
	return error;
}

/* Keeps those of the candidates that no map gives to another CPU, or to cores that it lacks. */
static struct error *files_vet(const struct paths *candidates, const struct cpu_model *cpu,
			       struct paths *files, bool *is_vouched)
{
	CLEANUP_FREE char *id = cpu_id(cpu);

	vec_for_each(candidate, candidates) {
		const char *path = candidate->path;
		size_t count_before = files->count;
		struct verdict verdict = { 0 };
		struct error *error = file_judge(path, cpu, &verdict);
		CLEANUP_FREE char *other_cpu = verdict.other_cpu;

		if (error)
			return error;
		for (enum core_type type = 0; type < CORE_TYPES; type++)
			if (verdict.core_types & CORE_TYPE_BIT(type) && cpu_has_type(cpu, type))
				vec_push(files, (struct event_file){ xstrdup(path), type });
		if (!other_cpu) {
			vec_push(files, (struct event_file){ xstrdup(path), CORE_TYPE_CORE });
			*is_vouched = false;
		} else if (!verdict.core_types) {
			return error_remedy(
				error_create("%s is for another CPU: %s, and this is %s", path,
					     other_cpu, id),
				"Name the folder that holds " MAP_NAME
				", and sep chooses the files.");
		} else if (files->count == count_before && candidates->count == 1) {
			return error_remedy(
				error_create("%s is for efficiency cores, and this CPU shows none",
					     path),
				"Name the folder that holds " MAP_NAME ".");
		}
	}
	return NULL;
}

struct error *file_map_choose(const char *path, const struct cpu_model *cpu, struct paths *files,
			      bool *is_vouched)
{
	/* Linux's tree has its map in pmu-events/arch/x86. */
	static const char *const places[] = { "", "x86/", "arch/x86/" };
	CLEANUP_PATHS struct paths candidates = { 0 };
	const char *suffix = strrchr(path, '.');

	*is_vouched = true;
	if (suffix && !strcasecmp(suffix, ".csv"))
		return map_choose(path, cpu, files);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		CLEANUP_FREE char *map_path = xasprintf("%s/%s" MAP_NAME, path, places[i]);

		if (path_is(map_path, S_IFREG))
			return map_choose(map_path, cpu, files);
	}
	return files_add(path, CORE_TYPE_CORE, &candidates) ?:
		       files_vet(&candidates, cpu, files, is_vouched);
}
