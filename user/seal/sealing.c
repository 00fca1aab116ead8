// SPDX-License-Identifier: MIT
#include "seal/sealing.h"

#include <string.h>

#include "symbols/binary.h"
#include "unwind/recover.h"

struct stack_recovery {
	struct sealing *sealing;
	int fd; /* of the module that was opened last */
};

static bool on_is_pending(void *context, uint64_t ticket)
{
	const struct stack_recovery *recovery = context;

	return survey_is_pending(recovery->sealing->survey, ticket);
}

static bool on_module_open(void *context, uint32_t id, struct elf_reader *reader)
{
	struct stack_recovery *recovery = context;
	const struct surveyed_module *module =
		u64map_pointer(&recovery->sealing->survey->modules, id);

	if (!module || !module->stated.identity_size)
		return false;
	if (module->stated.kind == TRACE_MODULE_VDSO)
		return elf_reader_of_vdso(reader) && reader_is_of_module(reader, &module->stated);
	close_pointer(&recovery->fd);
	recovery->fd = finder_open(recovery->sealing->finder, &module->stated, reader);
	return recovery->fd >= 0;
}

static void on_stack(void *context, uint64_t ticket, const struct trace_stack *stack)
{
	struct sealing *sealing = ((struct stack_recovery *)context)->sealing;

	trace_write_later_stack(sealing->writer, ticket, stack);
	survey_add_frames(sealing->survey, stack);
	sealing->new_stacks++;
}

struct error *sealing_finish_stacks(struct sealing *sealing, const char *trace_path)
{
	struct stack_recovery context = { sealing, -1 };
	const struct recovery recovery = { .context = &context,
					   .is_pending = on_is_pending,
					   .module_open = on_module_open,
					   .stack = on_stack };
	struct error *error = NULL;

	if (sealing->survey->pending.count)
		error = spool_recover(trace_path, sealing->survey->start_ns, &recovery);
	close_pointer(&context.fd);
	return error;
}

/* One content of code on its way through. Its files are looked for only if they are needed. */
struct lookup {
	struct sealing *sealing;
	struct sealed_code code;
	const char **found; /* outlives the binary */
	struct binary *binary;
	bool searched;
};

static void lookup_search(struct lookup *lookup)
{
	const struct trace_module *module = lookup->code.module;
	const char *why = module->why_unnamed;
	struct error *error = NULL;

	if (module->kind != TRACE_MODULE_FILE && module->kind != TRACE_MODULE_VDSO) {
		why = *why ? why : "the kernel's code is named only while it is recorded";
		lookup->code.why_unnamed = xstrdup(why);
	} else if (!module->identity_size) {
		lookup->code.why_unnamed =
			xasprintf("%s%sthe trace has no identity to check a file against", why,
				  *why ? ", and " : "");
	} else {
		lookup->found = finder_list(lookup->sealing->finder, module);
		error = binary_of_module(module, lookup->found, &lookup->binary);
		why = error ? error->cause : binary_why_unnamed(lookup->binary);
		lookup->code.why_unnamed = xstrdup(why ?: "no symbol covers them");
	}
	error_destroy(error);
	lookup->searched = true;
}

static struct binary *lookup_binary(struct lookup *lookup)
{
	if (!lookup->searched)
		lookup_search(lookup);
	return lookup->binary;
}

/* Only within the gap: an offset that two symbols claim would lose the name that it has. */
static bool function_add(struct lookup *lookup, uint32_t module, uint64_t offset,
			 struct surveyed_range gap, uint64_t *named_until)
{
	struct binary *binary = lookup_binary(lookup);
	const struct elf_symbol *function = binary ? binary_function(binary, offset) : NULL;
	struct trace_symbol symbol = { .module = module };

	if (!function || !*function->name)
		return false;
	symbol.start = MAX(function->start, MAX(gap.start, *named_until));
	*named_until = MIN(function->end, gap.end);
	symbol.size = *named_until - symbol.start;
	symbol.name = function->name;
	trace_write_symbol(lookup->sealing->writer, &symbol);
	lookup->code.new_functions++;
	return true;
}

static void location_add(struct lookup *lookup, uint32_t module, uint64_t offset)
{
	struct trace_line lines[TRACE_MAX_INLINED];
	struct trace_location location = { .module = module, .offset = offset, .lines = lines };
	struct binary *binary = lookup_binary(lookup);

	location.count = binary ? binary_lines(binary, offset, lines) : 0;
	if (location.count && trace_write_location(lookup->sealing->writer, &location))
		lookup->code.new_lines++;
}

static void data_symbol_add(struct lookup *lookup, uint32_t module, struct u64map *known,
			    struct trace_symbol symbol)
{
	if (!symbol.size || u64map_find(known, symbol.start))
		return;
	u64map_insert(known, symbol.start);
	symbol.module = module;
	trace_write_data_symbol(lookup->sealing->writer, &symbol);
	lookup->code.new_data_symbols++;
}

/* A file that was mapped only as data has no identity. */
static void variables_add(struct lookup *lookup, struct surveyed_module *module)
{
	if (!module->data_offsets.count || !module->stated.identity_size || !lookup_binary(lookup))
		return;
	u64map_for_each(entry, &module->data_offsets) {
		struct variable found = binary_variable(lookup->binary, entry->key);

		data_symbol_add(lookup, module->stated.id, &module->segments, found.segment);
		data_symbol_add(lookup, module->stated.id, &module->variables, found.symbol);
	}
}

static int offset_compare(const void *left, const void *right)
{
	const struct u64map_entry *a = left, *b = right;

	return COMPARE(a->key, b->key);
}

static void module_complete(struct lookup *lookup, const struct surveyed_module *module)
{
	VEC(struct u64map_entry) offsets = { 0 };
	struct trace_module restated = module->stated;
	uint64_t named_until = 0;

	u64map_for_each(entry, &module->samples_by_offset)
		vec_push(&offsets, *entry);
	vec_sort(&offsets, offset_compare);
	vec_for_each(offset, &offsets) {
		struct surveyed_range gap;

		if (offset->key >= named_until && survey_find_gap(module, offset->key, &gap) &&
		    !function_add(lookup, restated.id, offset->key, gap, &named_until)) {
			lookup->code.unnamed_addresses++;
			lookup->code.unnamed_samples += offset->value;
		}
		if (!u64map_find(&module->located, offset->key))
			location_add(lookup, restated.id, offset->key);
	}
	vec_free(&offsets);
	if (named_until) {
		restated.why_unnamed = binary_why_unnamed(lookup->binary);
		trace_write_module(lookup->sealing->writer, &restated);
	}
}

static int code_compare(const struct trace_module *a, const struct trace_module *b)
{
	int order = strcmp(a->path, b->path) ?: COMPARE(a->kind, b->kind);

	if (!order)
		order = COMPARE(a->identity_kind, b->identity_kind);
	if (!order)
		order = COMPARE(a->identity_size, b->identity_size);
	return order ?: memcmp(a->identity, b->identity, a->identity_size);
}

static int module_compare(const void *left, const void *right)
{
	const struct surveyed_module *a = *(void *const *)left, *b = *(void *const *)right;

	return code_compare(&a->stated, &b->stated) ?: COMPARE(a->stated.id, b->stated.id);
}

/* Takes the first module and those after it that are the same code. Returns how many. */
static size_t code_complete(struct sealing *sealing, void *const *modules, size_t count)
{
	const struct surveyed_module *first = modules[0];
	struct lookup lookup = { .sealing = sealing, .code.module = &first->stated };
	size_t taken = 0;

	for (; taken < count; taken++) {
		struct surveyed_module *module = modules[taken];

		if (code_compare(&first->stated, &module->stated))
			break;
		module_complete(&lookup, module);
		variables_add(&lookup, module);
	}
	if (lookup.binary) {
		const char *why = binary_why_no_lines(lookup.binary);

		lookup.code.why_no_lines = why ? xstrdup(why) : NULL;
		binary_destroy(lookup.binary);
	}
	free(lookup.found);
	vec_push(&sealing->codes, lookup.code);
	return taken;
}

void sealing_add_names(struct sealing *sealing)
{
	VEC(void *) modules = { 0 };

	sealing->fileless_samples = sealing->survey->unmapped_samples;
	u64map_for_each(entry, &sealing->survey->modules) {
		const struct surveyed_module *module = entry->pointer;

		if (module->stated.kind != TRACE_MODULE_ANONYMOUS) {
			vec_push(&modules, entry->pointer);
			continue;
		}
		u64map_for_each(offset, &module->samples_by_offset)
			sealing->fileless_samples += offset->value;
	}
	vec_sort(&modules, module_compare);
	for (size_t i = 0; i < modules.count;)
		i += code_complete(sealing, modules.items + i, modules.count - i);
	vec_free(&modules);
}

void sealing_free(struct sealing *sealing)
{
	vec_for_each(code, &sealing->codes) {
		free(code->why_no_lines);
		free(code->why_unnamed);
	}
	vec_free(&sealing->codes);
}
