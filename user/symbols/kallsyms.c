// SPDX-License-Identifier: MIT
#include "symbols/kallsyms.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "symbols/alias.h"
#include "symbols/kallsyms_file.h"
#include "symbols/kernel_modules.h"
#include "util/parse.h"
#include "util/u64map.h"

#define KERNEL_PAGE_SIZE 4096
#define NAMES_CHUNK_SIZE (256U << 10)

struct kallsyms {
	/*
	 * While the file is read, every line. Those that are no function of the kernel or of a loaded
	 * module have no name, and only end the one before.
	 */
	VEC(struct kallsyms_symbol) functions;
	VEC(char *) chunks; /* of names */
	size_t chunk_left;
	struct loaded_modules modules;
	struct u64map bpf_names; /* by address */
	uint64_t text_start, text_end, entry_start, entry_end;
};

struct kallsyms_reading {
	struct kallsyms *kallsyms;
	char *proc;
	bool is_hidden;
	size_t sorted; /* how many of the first lines are in order of address */
	const struct loaded_module *last_module;
	struct kallsyms_file file;
};

static const char *name_keep(struct kallsyms *kallsyms, const struct kallsyms_line *line)
{
	size_t size = line->name_length + 1;

	if (size > kallsyms->chunk_left) {
		vec_push(&kallsyms->chunks, xreallocarray(NULL, NAMES_CHUNK_SIZE, 1));
		kallsyms->chunk_left = NAMES_CHUNK_SIZE;
	}
	kallsyms->chunk_left -= size;
	return memcpy(kallsyms->chunks.items[kallsyms->chunks.count - 1] + kallsyms->chunk_left,
		      line->name, size);
}

/* NULL unless the line marks an edge of the kernel's code. */
static uint64_t *edge_of(struct kallsyms *kallsyms, const struct kallsyms_line *line)
{
#define IS(text) (line->name_length == strlen(text) && !memcmp(line->name, text, strlen(text)))
	if (IS("__entry_text_start"))
		return &kallsyms->entry_start;
	if (IS("__entry_text_end"))
		return &kallsyms->entry_end;
	if (IS("_stext"))
		return &kallsyms->text_start;
	return IS("_etext") ? &kallsyms->text_end : NULL;
#undef IS
}

static void line_add(struct kallsyms_reading *reading, const struct kallsyms_line *line)
{
	struct kallsyms *kallsyms = reading->kallsyms;
	uint64_t *edge = line->owner ? NULL : edge_of(kallsyms, line);
	struct kallsyms_symbol symbol = { .start = line->address };
	size_t count = kallsyms->functions.count;

	if (edge)
		*edge = line->address;
	if (!line->address) {
		reading->is_hidden |= edge == &kallsyms->text_start;
		return;
	}
	if (line->owner) {
		if (!reading->last_module || strcmp(reading->last_module->name, line->owner) != 0)
			reading->last_module = loaded_modules_find(&kallsyms->modules, line->owner);
		symbol.module = reading->last_module ? reading->last_module->name : NULL;
		if (!strcmp(line->owner, "bpf") &&
		    !u64map_find(&kallsyms->bpf_names, line->address))
			u64map_insert(&kallsyms->bpf_names, line->address)->pointer =
				(void *)name_keep(kallsyms, line);
	}
	/* BPF programs and trampolines have an owner that is no module, and no known end. */
	if ((tolower(line->type) == 't' || tolower(line->type) == 'w') &&
	    (!line->owner || symbol.module))
		symbol.name = name_keep(kallsyms, line);
	if (reading->sorted == count && !line->owner &&
	    (!count || kallsyms->functions.items[count - 1].start <= symbol.start))
		reading->sorted++;
	vec_push(&kallsyms->functions, symbol);
}

/* The linker's labels for the edges of a section share an address with a real function. */
static bool is_label(const char *name)
{
	static const char *const patterns[] = { "_text",     "_[se]text", "__*_start", "__*_end",
						"__start_*", "__stop_*",  "__end_*" };

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], name, 0))
			return true;
	return false;
}

static int address_compare(const void *left, const void *right)
{
	const struct kallsyms_symbol *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

/* The kernel's own lines come in order, and its modules lie above it. */
static void lines_sort(struct kallsyms_symbol *lines, size_t count, size_t sorted)
{
	if (sorted == count)
		return;
	qsort(lines + sorted, count - sorted, sizeof(*lines), address_compare);
	if (sorted && lines[sorted].start < lines[sorted - 1].start)
		qsort(lines, count, sizeof(*lines), address_compare);
}

/* Of two lines at one address. */
static bool line_is_better(const struct kallsyms_symbol *line, const struct kallsyms_symbol *than)
{
	if (!line->name || !than->name)
		return line->name;
	return (COMPARE(is_label(line->name), is_label(than->name)) ?:
			alias_compare(line->name, than->name)) < 0;
}

/* The file has no sizes. Returns no more than the function's address if it is not live code. */
static uint64_t function_end(const struct kallsyms *kallsyms, const struct kallsyms_symbol *line,
			     const struct kallsyms_symbol *next)
{
	uint64_t end = next ? next->start : UINT64_MAX;
	const struct loaded_module *module;

	if (!line->module)
		return line->start < kallsyms->text_start ? 0 : MIN(end, kallsyms->text_end);
	module = container_of(line->module, struct loaded_module, name);
	if (line->start < module->start)
		return 0;
	/* Other code may follow a module's last function: only the rest of its page is certain. */
	if (!next || !next->name || next->module != line->module)
		end = MIN(end, (line->start | (KERNEL_PAGE_SIZE - 1)) + 1);
	return MIN(end, module->start + module->size);
}

static void functions_build(struct kallsyms *kallsyms, size_t sorted)
{
	struct kallsyms_symbol *lines = kallsyms->functions.items;
	size_t count = 1, kept = 0;

	lines_sort(lines, kallsyms->functions.count, sorted);
	for (size_t i = 1; i < kallsyms->functions.count; i++) {
		if (lines[i].start != lines[count - 1].start)
			lines[count++] = lines[i];
		else if (line_is_better(&lines[i], &lines[count - 1]))
			lines[count - 1] = lines[i];
	}
	for (size_t i = 0; i < count; i++) {
		lines[i].end =
			function_end(kallsyms, &lines[i], i + 1 < count ? &lines[i + 1] : NULL);
		if (lines[i].name && lines[i].end > lines[i].start)
			lines[kept++] = lines[i];
	}
	kallsyms->functions.count = kept;
}

static struct error *error_hidden(const char *proc)
{
	CLEANUP_FREE char *kptr = xasprintf("%s/sys/kernel/kptr_restrict", proc);
	CLEANUP_FREE char *paranoid = xasprintf("%s/sys/kernel/perf_event_paranoid", proc);
	int64_t restriction = read_number(kptr, 0);
	struct error *error = error_create(
		"%s/kallsyms hides the kernel's addresses (kernel.kptr_restrict is %" PRId64
		", kernel.perf_event_paranoid is %" PRId64 ")",
		proc, restriction, read_number(paranoid, 2));

	error->number = EPERM;
	if (restriction >= 2)
		return error_remedy(
			error,
			"Load the driver, or set kernel.kptr_restrict to 1 and run as root.");
	return error_remedy(
		error,
		"Load the driver, run as root, or set kernel.kptr_restrict to 0 and kernel.perf_event_paranoid to 1.");
}

struct kallsyms_reading *kallsyms_begin(const char *proc)
{
	struct kallsyms_reading *reading = xcalloc(1, sizeof(*reading));
	CLEANUP_FREE char *path = xasprintf("%s/kallsyms", proc);
	struct kallsyms_line line;

	reading->kallsyms = xcalloc(1, sizeof(*reading->kallsyms));
	reading->proc = xstrdup(proc);
	reading->file.fd = open(path, O_RDONLY | O_CLOEXEC);
	reading->file.read_errno = reading->file.fd < 0 ? errno : 0;
	while (!reading->is_hidden && !reading->kallsyms->text_end &&
	       kallsyms_file_next(&reading->file, &line))
		line_add(reading, &line);
	return reading;
}

void kallsyms_abandon(struct kallsyms_reading *reading)
{
	if (!reading)
		return;
	close_pointer(&reading->file.fd);
	kallsyms_destroy(reading->kallsyms);
	free(reading->proc);
	free(reading);
}

struct error *kallsyms_finish(struct kallsyms_reading *reading, struct kallsyms **kallsyms)
{
	struct kallsyms_line line;
	struct error *error = NULL;

	reading->kallsyms->modules = loaded_modules_read(reading->proc);
	while (!reading->is_hidden && kallsyms_file_next(&reading->file, &line))
		line_add(reading, &line);
	/* With a part missing, a function would seem to reach over those that follow it. */
	if (reading->file.read_errno)
		error = error_system(reading->file.read_errno, "cannot %s %s/kallsyms",
				     reading->file.fd < 0 ? "open" : "read", reading->proc);
	else if (reading->is_hidden || !reading->kallsyms->functions.count)
		error = error_hidden(reading->proc);
	else
		functions_build(reading->kallsyms, reading->sorted);
	*kallsyms = error ? NULL : TAKE(reading->kallsyms);
	kallsyms_abandon(reading);
	return error;
}

struct error *kallsyms_load(const char *proc, struct kallsyms **kallsyms)
{
	return kallsyms_finish(kallsyms_begin(proc), kallsyms);
}

void kallsyms_destroy(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	vec_for_each(chunk, &kallsyms->chunks)
		free(*chunk);
	vec_free(&kallsyms->chunks);
	vec_free(&kallsyms->functions);
	vec_free(&kallsyms->modules);
	u64map_free(&kallsyms->bpf_names);
	free(kallsyms);
}

static int function_compare(const void *key, const void *item)
{
	const struct kallsyms_symbol *function = item;
	uint64_t address = *(const uint64_t *)key;

	return address < function->start ? -1 : address >= function->end;
}

const struct kallsyms_symbol *kallsyms_find(const struct kallsyms *kallsyms, uint64_t address)
{
	if (!kallsyms->functions.count)
		return NULL;
	return bsearch(&address, kallsyms->functions.items, kallsyms->functions.count,
		       sizeof(*kallsyms->functions.items), function_compare);
}

const char *kallsyms_bpf_name(const struct kallsyms *kallsyms, uint64_t start)
{
	return u64map_pointer(&kallsyms->bpf_names, start);
}

bool kallsyms_may_be_entry(const struct kallsyms *kallsyms, uint64_t address)
{
	const struct kallsyms_symbol *function;

	if (!kallsyms->entry_end ||
	    (kallsyms->entry_start <= address && address < kallsyms->entry_end))
		return true;
	function = kallsyms_find(kallsyms, address);
	return function && !function->module &&
	       (strstr(function->name, "ret_from_fork") || strstr(function->name, "startup_64"));
}
