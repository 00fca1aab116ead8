// SPDX-License-Identifier: MIT
#include "analyze/instructions.h"

#include <string.h>

#define CACHE_BITS 14

/* Code in a file or the kernel, which is the same in any process and at any time. */
struct known_instruction {
	uint64_t offset, module; /* the module is 0 in an empty entry */
	uint32_t number;
};

static struct instruction instruction_name(const struct site *site, const struct row_key *key)
{
	struct instruction new = { key->module, key->place, key->process, site->jit_name,
				   .function_start = TRACE_UNKNOWN };
	const struct location *location;
	const struct claim *symbol;

	if (site->jit_name)
		return new;
	symbol = claims_judge(&site->module->symbols, site->offset).claim;
	location = u64map_pointer(&site->module->locations, site->offset);
	if (symbol) {
		new.function = symbol->name;
		new.function_start = symbol->start;
	}
	if (location && location->lines->file && location->lines->line) {
		new.file = location->lines->file;
		new.line = location->lines->line;
	}
	return new;
}

uint32_t instructions_find(struct instructions *instructions, struct names *names,
			   const struct trace_frame *frame, const struct trace_sample *sample)
{
	uint64_t module = names_module_id(names, frame->mapping->module);
	uint64_t offset = trace_frame_offset(frame);
	struct known_instruction *known;
	struct row_key key = { 0 };
	struct site site;
	uint32_t number;

	if (!instructions->cache)
		instructions->cache = xcalloc(1U << CACHE_BITS, sizeof(*instructions->cache));
	known = &instructions->cache[hash_mix(module << 32, offset) % (1U << CACHE_BITS)];
	if (known->module == module && known->offset == offset && frame->mapping->module &&
	    frame->mode != TRACE_MODE_GUEST)
		return known->number;

	site = names_site(names, frame, sample);
	/* Each boot has the kernel at other addresses. */
	key.module = site.module->goes_by_name ? site.module : site.module->canonical;
	key.name = site.jit_name;
	key.place = site.jit_name ? frame->address : site.offset;
	if (site.module->per_process)
		key.process = names_process_id(names, sample->thread->process);
	number = row_set_find(&instructions->keys, &key);
	if (number == instructions->all.count)
		vec_push(&instructions->all, instruction_name(&site, &key));
	if (site.module->id == module && !site.module->per_process && !site.module->may_be_jit)
		*known = (struct known_instruction){ offset, module, number };
	return number;
}

void instructions_free(struct instructions *instructions)
{
	vec_free(&instructions->all);
	row_set_free(&instructions->keys);
	free(TAKE(instructions->cache));
}

int instruction_compare(const struct instruction *a, const struct instruction *b)
{
	if (a->module != b->module)
		return COMPARE(a->module->id, b->module->id);
	if (a->process != b->process)
		return COMPARE(a->process, b->process);
	/* A runtime may have put other code at the same address later. */
	if (a->function_start == TRACE_UNKNOWN && b->function_start == TRACE_UNKNOWN &&
	    a->offset == b->offset)
		return strcmp(a->function ?: "", b->function ?: "");
	return COMPARE(a->offset, b->offset);
}
