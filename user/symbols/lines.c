// SPDX-License-Identifier: MIT
#include "symbols/lines.h"

#include <dwarf.h>
#include <string.h>

#include "symbols/demangle.h"
#include "symbols/dwarf_index.h"
#include "util/u64map.h"

#define TEXT_MAX 8192

struct lines {
	struct dwarf_copy copy, shared;
	struct dwarf_index index;
	struct u64map functions, files; /* finished strings, by the address of libdw's */
};

/* libdw does not check that a section of strings ends in a zero. */
static bool strings_are_closed(struct dwarf_copy *copy)
{
	static const char *const names[] = { "str", "line_str" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const Elf_Data *data = dwarf_copy_section(copy, names[i]);

		if (data && data->d_size && ((const char *)data->d_buf)[data->d_size - 1])
			return false;
	}
	return true;
}

static struct error *sections_copy(struct dwarf_copy *copy, const struct elf_reader *reader)
{
	static const char *const names[] = { "info", "abbrev",	 "str",	   "str_offsets", "addr",
					     "line", "line_str", "ranges", "rnglists",	  NULL };
	struct error *error = dwarf_copy_open(copy, reader, names);

	if (!error && !strings_are_closed(copy))
		error = elf_error_corrupt("the strings of its debug information");
	return error;
}

struct error *lines_load(const struct elf_layout *layout, const struct elf_reader *reader,
			 const struct elf_reader *shared, struct lines **loaded)
{
	struct lines *lines = xcalloc(1, sizeof(*lines));
	struct error *error = sections_copy(&lines->copy, reader);

	if (error) {
		lines_destroy(lines);
		return error;
	}
	/* Without the shared file there are still lines, though some inlined functions are lost. */
	if (shared) {
		error = sections_copy(&lines->shared, shared);
		if (!error)
			dwarf_setalt(lines->copy.dwarf, lines->shared.dwarf);
		error_destroy(error);
	}
	dwarf_index_init(&lines->index, &lines->copy, layout);
	*loaded = lines;
	return NULL;
}

static void strings_free(struct u64map *strings)
{
	u64map_for_each(entry, strings)
		free(entry->pointer);
	u64map_free(strings);
}

void lines_destroy(struct lines *lines)
{
	if (!lines)
		return;
	strings_free(&lines->functions);
	strings_free(&lines->files);
	dwarf_index_free(&lines->index);
	dwarf_copy_close(&lines->copy);
	dwarf_copy_close(&lines->shared);
	free(lines);
}

static const char *attribute_text(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool attribute_number(Dwarf_Die *die, unsigned int name, Dwarf_Word *value)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr(die, name, &attribute), value);
}

/* The name that the function's symbol would give, where that is known. NULL if it has none. */
static const char *function_name(struct lines *lines, Dwarf_Die *die)
{
	const char *linked = attribute_text(die, DW_AT_linkage_name) ?:
				     attribute_text(die, DW_AT_MIPS_linkage_name);
	const char *plain = attribute_text(die, DW_AT_name) ?: linked;
	struct u64map_entry *entry;

	if (!plain || !*plain)
		return NULL;
	entry = u64map_insert(&lines->functions, (uintptr_t)(linked ?: plain));
	if (!entry->pointer && linked)
		entry->pointer = demangle(linked);
	if (!entry->pointer)
		entry->pointer = xasprintf("%.*s", TEXT_MAX, plain);
	return entry->pointer;
}

static const char *file_name(struct lines *lines, struct dwarf_unit *unit, const char *path)
{
	struct u64map_entry *entry;
	const char *folder;

	if (!path)
		return "";
	entry = u64map_insert(&lines->files, (uintptr_t)path);
	if (entry->pointer)
		return entry->pointer;
	folder = attribute_text(&unit->die, DW_AT_comp_dir);
	if (path[0] != '/' && folder && folder[0] == '/')
		entry->pointer = xasprintf("%.*s/%.*s", TEXT_MAX, folder, TEXT_MAX, path);
	else
		entry->pointer = xasprintf("%.*s", TEXT_MAX, path);
	return entry->pointer;
}

static struct trace_line call_site(struct lines *lines, struct dwarf_unit *unit, Dwarf_Die *call)
{
	struct trace_line site = { "", "", 0 };
	Dwarf_Files *files;
	Dwarf_Word value;

	if (attribute_number(call, DW_AT_call_file, &value) &&
	    !dwarf_getsrcfiles(&unit->die, &files, NULL))
		site.file = file_name(lines, unit, dwarf_filesrc(files, value, NULL, NULL));
	if (attribute_number(call, DW_AT_call_line, &value) && value <= UINT32_MAX)
		site.line = (uint32_t)value;
	return site;
}

uint32_t lines_find(struct lines *lines, uint64_t offset,
		    struct trace_line found[TRACE_MAX_INLINED])
{
	struct dwarf_scope *scope;
	struct dwarf_unit *unit;
	uint32_t count = 0;
	uint64_t address;
	Dwarf_Line *row;
	int line = 0;

	if (!elf_layout_address(lines->index.layout, offset, &address))
		return 0;
	unit = dwarf_index_find(&lines->index, address, &scope);
	if (!unit)
		return 0;
	row = dwarf_getsrc_die(&unit->die, address);
	dwarf_lineno(row, &line);
	found[0] = (struct trace_line){ "", file_name(lines, unit, dwarf_linesrc(row, NULL, NULL)),
					(uint32_t)MAX(line, 0) };
	for (; scope && scope->caller; scope = &unit->scopes.items[scope->caller - 1]) {
		const char *name = function_name(lines, &scope->die);

		/* What cannot be told in full counts as the line that called it. */
		if (!name) {
			count = 0;
		} else {
			found[count++].function = name;
			if (count == TRACE_MAX_INLINED)
				memmove(found, found + 1, --count * sizeof(*found));
		}
		found[count] = call_site(lines, unit, &scope->die);
	}
	return count || found[0].line ? count + 1 : 0;
}

bool lines_are_exhausted(const struct lines *lines)
{
	return lines->index.exhausted;
}
