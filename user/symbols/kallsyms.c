// SPDX-License-Identifier: MIT
#include "symbols/kallsyms.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "symbols/alias.h"
#include "symbols/kernel_modules.h"
#include "util/parse.h"
#include "util/u64map.h"

#define KERNEL_PAGE_SIZE 4096

struct kallsyms {
	VEC(struct kallsyms_symbol) functions; /* which own their names */
	struct loaded_modules modules;
	struct u64map bpf_names; /* by address */
	uint64_t entry_start, entry_end;
};

/* Any line of the file. Those that are not functions only end the one before. */
struct line {
	uint64_t address;
	char *name; /* NULL if it is no function of the kernel or of a loaded module */
	const struct loaded_module *module;
};

struct listing {
	VEC(struct line) lines;
	uint64_t text_start, text_end;
	const struct loaded_module *last_module;
};

static void line_parse(struct kallsyms *kallsyms, struct listing *listing, char *text)
{
	struct line line = { .address = strtoull(text, &text, 16) };
	const char *type = strtok_r(text, " ", &text);
	const char *name = strtok_r(NULL, " \t\n", &text);
	const char *owner = strtok_r(NULL, " \t\n[]", &text);

	if (!line.address || !name)
		return;
	if (owner) {
		if (!listing->last_module || strcmp(listing->last_module->name, owner) != 0)
			listing->last_module = loaded_modules_find(&kallsyms->modules, owner);
		line.module = listing->last_module;
		if (!strcmp(owner, "bpf") && !u64map_find(&kallsyms->bpf_names, line.address))
			u64map_insert(&kallsyms->bpf_names, line.address)->pointer = xstrdup(name);
	} else if (!strcmp(name, "__entry_text_start")) {
		kallsyms->entry_start = line.address;
	} else if (!strcmp(name, "__entry_text_end")) {
		kallsyms->entry_end = line.address;
	} else if (!strcmp(name, "_stext")) {
		listing->text_start = line.address;
	} else if (!strcmp(name, "_etext")) {
		listing->text_end = line.address;
	}
	/* BPF programs and trampolines have an owner that is no module, and no known end. */
	if (strchr("tTwW", *type) && (!owner || line.module))
		line.name = xstrdup(name);
	vec_push(&listing->lines, line);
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

static int line_compare(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	if (!a->name || !b->name)
		return COMPARE(!a->name, !b->name);
	return COMPARE(is_label(a->name), is_label(b->name)) ?: alias_compare(a->name, b->name);
}

/* The file has no sizes. Returns no more than the function's address if it is not live code. */
static uint64_t function_end(const struct listing *listing, const struct line *line,
			     const struct line *next)
{
	const struct loaded_module *module = line->module;
	uint64_t end = next ? next->address : UINT64_MAX;

	if (!module)
		return line->address < listing->text_start ? 0 : MIN(end, listing->text_end);
	if (line->address < module->start)
		return 0;
	/* Other code may follow a module's last function: only the rest of its page is certain. */
	if (!next || !next->name || next->module != module)
		end = MIN(end, (line->address | (KERNEL_PAGE_SIZE - 1)) + 1);
	return MIN(end, module->start + module->size);
}

static void functions_build(struct kallsyms *kallsyms, struct listing *listing)
{
	size_t count = listing->lines.count;

	vec_sort(&listing->lines, line_compare);
	for (size_t i = 0, next = 0; i < count; i = next) {
		struct line *line = &listing->lines.items[i];
		uint64_t end;

		while (next < count && listing->lines.items[next].address == line->address)
			next++;
		end = function_end(listing, line,
				   next < count ? &listing->lines.items[next] : NULL);
		if (line->name && end > line->address)
			vec_push(&kallsyms->functions,
				 (struct kallsyms_symbol){ line->address, end, TAKE(line->name),
							   line->module ? line->module->name :
									  NULL });
	}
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

struct error *kallsyms_load(const char *proc, struct kallsyms **kallsyms)
{
	CLEANUP_FREE char *path = xasprintf("%s/kallsyms", proc);
	CLEANUP_FCLOSE FILE *file = fopen(path, "re");
	CLEANUP_FREE char *text = NULL;
	struct listing listing = { 0 };
	struct error *error = NULL;
	size_t capacity = 0;

	*kallsyms = NULL;
	if (!file)
		return error_system(errno, "cannot open %s", path);
	*kallsyms = xcalloc(1, sizeof(**kallsyms));
	(*kallsyms)->modules = loaded_modules_read(proc);
	while (getline(&text, &capacity, file) > 0)
		line_parse(*kallsyms, &listing, text);
	/* With a part missing, a function would seem to reach over those that follow it. */
	if (ferror(file))
		error = error_system(errno, "cannot read %s", path);
	else if (!listing.lines.count)
		error = error_hidden(proc);
	else
		functions_build(*kallsyms, &listing);
	vec_for_each(line, &listing.lines)
		free(line->name);
	vec_free(&listing.lines);
	if (error)
		kallsyms_destroy(TAKE(*kallsyms));
	return error;
}

void kallsyms_destroy(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	vec_for_each(function, &kallsyms->functions)
		free((char *)function->name);
	vec_free(&kallsyms->functions);
	vec_free(&kallsyms->modules);
	u64map_for_each(entry, &kallsyms->bpf_names)
		free(entry->pointer);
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
