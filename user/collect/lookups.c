// SPDX-License-Identifier: MIT
#include "collect/lookups.h"

#include <errno.h>
#include <string.h>

#include "symbols/debuginfod.h"

#define LINES_SLICE_NS (200 * NS_PER_MS)
#define OFFSETS_BETWEEN_CLOCKS 16

static const char *failure_describe(const struct error *error)
{
	switch (error->number) {
	case ESTALE:
		return "the file was changed after it was mapped";
	case EACCES:
		return "the user who recorded may not read the file";
	case ESRCH:
		return "the process ended before its file could be opened";
	case EPERM:
		return "the file was deleted or replaced, and only root may open it through its mapping";
	case EMFILE:
		return "too many mapped files were held at once";
	case ETIMEDOUT:
		return "its file system stopped answering";
	default:
		return error->cause;
	}
}

static struct error *lookup_examine(struct lookup *lookup, struct contents *contents)
{
	struct trace_module *module = &lookup->module;
	struct elf_identity *identity = &lookup->identity;
	CLEANUP_IMAGE struct elf_image image = { 0 };
	struct error *error =
		elf_image_open(&image, &lookup->reader) ?: elf_image_identify(&image, identity);

	if (error)
		return error;
	module->identity_kind = identity->kind == ELF_IDENTITY_BUILD_ID ? TRACE_IDENTITY_BUILD_ID :
									  TRACE_IDENTITY_HASH;
	module->identity_size = identity->size;
	memcpy(module->identity, identity->bytes, identity->size);
	error = contents_get(contents, &image, module->path, identity, &lookup->content);
	if (!error)
		binary_describe(lookup->content->binary, module);
	return error;
}

static void function_find(struct lookup *lookup, struct binary *binary, uint64_t offset)
{
	const struct elf_symbol *symbol = binary_symbol(binary, offset);

	if (!symbol || u64map_find(&lookup->named, symbol->start))
		return;
	u64map_insert(&lookup->named, symbol->start);
	symbol = binary_function(binary, offset);
	vec_push(&lookup->functions,
		 (struct elf_symbol){ symbol->start, symbol->end,
				      xasprintf("%.*s", TRACE_MAX_STRING + 1, symbol->name) });
}

static void variable_add(struct lookup *lookup, struct u64map *named, struct trace_symbol symbol)
{
	if (!symbol.size || u64map_insert(named, symbol.start)->value++)
		return;
	symbol.module = lookup->module.id;
	symbol.name = xasprintf("%.*s", TRACE_MAX_STRING + 1, symbol.name);
	vec_push(&lookup->variables, symbol);
}

void lookup_functions(struct lookup *lookup, struct contents *contents)
{
	struct binary *binary;

	if (!lookup->content) {
		lookup->module_changed = true;
		lookup->error = lookup_examine(lookup, contents);
	}
	if (lookup->error) {
		lookup->module.why_unnamed = failure_describe(lookup->error);
		return;
	}
	binary = lookup->content->binary;
	binary_set_reader(binary, &lookup->reader);
	binary_add_fetched(binary, &lookup->fetched);
	if (lookup->module.why_unnamed != binary_why_unnamed(binary))
		lookup->module_changed = true;
	lookup->module.why_unnamed = binary_why_unnamed(binary);
	lookup->has_dwarf = binary_has_dwarf(binary);
	lookup->lines_are_dear = binary_lines_are_dear(binary);
	vec_for_each(offset, &lookup->offsets.all)
		function_find(lookup, binary, *offset);
	vec_for_each(offset, &lookup->data_offsets.all) {
		struct variable found = binary_variable(binary, *offset);

		variable_add(lookup, &lookup->segments_named, found.segment);
		variable_add(lookup, &lookup->variables_named, found.symbol);
	}
}

static void location_find(struct lookup *lookup, struct binary *binary, uint64_t offset)
{
	struct found_location location = { offset, lookup->lines.count, 0 };

	if (u64map_insert(&lookup->located, offset)->value++)
		return;
	vec_reserve(&lookup->lines, lookup->lines.count + TRACE_MAX_INLINED);
	location.count = binary_lines(binary, offset, lookup->lines.items + location.first_line);
	lookup->lines.count += location.count;
	if (location.count)
		vec_push(&lookup->locations, location);
}

static int offset_compare_falling(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

void lookup_lines(struct lookup *lookup)
{
	uint64_t until_ns = clock_ns(CLOCK_MONOTONIC) + LINES_SLICE_NS;
	struct binary *binary = lookup->content->binary;
	struct offsets *offsets = &lookup->offsets;

	binary_set_reader(binary, &lookup->reader);
	/* The trace stores rising offsets best. */
	vec_sort(&offsets->all, offset_compare_falling);
	while (offsets->all.count) {
		location_find(lookup, binary, offsets->all.items[--offsets->all.count]);
		if (!(offsets->all.count % OFFSETS_BETWEEN_CLOCKS) &&
		    clock_ns(CLOCK_MONOTONIC) > until_ns)
			break;
	}
	lookup->lines_are_dear = false;
	lookup->why_no_lines = binary_why_no_lines(binary);
}

void lookup_clear_answers(struct lookup *lookup)
{
	vec_for_each(function, &lookup->functions)
		free((char *)function->name);
	vec_free(&lookup->functions);
	vec_for_each(variable, &lookup->variables)
		free((char *)variable->name);
	vec_free(&lookup->variables);
	vec_free(&lookup->data_offsets.all);
	vec_free(&lookup->locations);
	vec_free(&lookup->lines);
	lookup->module_changed = false;
}

void lookup_free(struct lookup *lookup)
{
	lookup_clear_answers(lookup);
	vec_free(&lookup->offsets.all);
	u64map_free(&lookup->named);
	u64map_free(&lookup->located);
	u64map_free(&lookup->variables_named);
	u64map_free(&lookup->segments_named);
	fetched_free(&lookup->fetched);
	error_destroy(lookup->error);
	if (lookup->content)
		content_put(lookup->content);
}
