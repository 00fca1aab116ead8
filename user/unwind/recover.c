// SPDX-License-Identifier: MIT
#include "unwind/recover.h"

#include "unwind/cfi.h"
#include "unwind/spool.h"
#include "util/u64map.h"

struct recovered_space {
	size_t count;
	struct recovered_mapping {
		struct spool_mapping spooled;
		struct trace_mapping traced;
	} items[];
};

struct recoverer {
	struct walk_code code;
	const struct recovery *recovery;
	struct u64map spaces; /* by place */
	struct u64map rules; /* by module; NULL if its file was not found */
	struct trace_mapping skipped;

	/* The stack at hand */
	struct recovered_space *space;
	uint64_t time_ns;
	struct walk_result result;
	struct trace_frame frames[TRACE_MAX_FRAMES];
};

static void space_add(struct recoverer *recoverer, uint64_t place,
		      const struct spool_record *record)
{
	struct recovered_space *space =
		xcalloc(1, sizeof(*space) + record->mapping_count * sizeof(*space->items));

	space->count = record->mapping_count;
	for (size_t i = 0; i < space->count; i++) {
		const struct spool_mapping *spooled = &record->mappings[i];
		struct trace_mapping *traced = &space->items[i].traced;

		space->items[i].spooled = *spooled;
		traced->module = spooled->module;
		if (spooled->module && !spooled->is_anonymous) {
			traced->start = spooled->start;
			traced->file_offset = spooled->file_offset;
		}
	}
	u64map_insert(&recoverer->spaces, place)->pointer = space;
}

static struct recovered_mapping *mapping_find(const struct recoverer *recoverer, uint64_t address)
{
	for (size_t i = 0; i < recoverer->space->count; i++) {
		const struct spool_mapping *mapping = &recoverer->space->items[i].spooled;

		if (mapping->start <= address && address < mapping->end &&
		    mapping->from_ns <= recoverer->time_ns &&
		    recoverer->time_ns < mapping->until_ns)
			return &recoverer->space->items[i];
	}
	return NULL;
}

static struct cfi *rules_get(struct recoverer *recoverer, uint32_t module)
{
	const struct u64map_entry *known = u64map_find(&recoverer->rules, module);
	const struct recovery *recovery = recoverer->recovery;
	struct elf_reader reader;
	struct cfi *cfi = NULL;

	if (known)
		return known->pointer;
	if (module && recovery->module_open(recovery->context, module, &reader))
		cfi = cfi_load(&reader, "");
	u64map_insert(&recoverer->rules, module)->pointer = cfi;
	return cfi;
}

static enum code_kind code_find(struct walk_code *code, uint64_t address, const struct rule **rule)
{
	struct recoverer *recoverer = container_of(code, struct recoverer, code);
	const struct recovered_mapping *mapping = mapping_find(recoverer, address);
	struct cfi *cfi;

	if (!mapping)
		return CODE_NONE;
	if (mapping->spooled.is_anonymous)
		return CODE_ANONYMOUS;
	if (!rule)
		return CODE_FILE;
	cfi = rules_get(recoverer, mapping->spooled.module);
	if (!cfi)
		return CODE_LATER;
	*rule = cfi_rule(cfi, address - mapping->spooled.start + mapping->spooled.file_offset);
	return CODE_FILE;
}

static bool code_joins(struct walk_code *code, uint64_t address, uint64_t other)
{
	struct recoverer *recoverer = container_of(code, struct recoverer, code);
	const struct spool_mapping *mapping = &mapping_find(recoverer, address)->spooled;
	uint64_t base = mapping->start - mapping->file_offset;

	return other >= mapping->start && other < mapping->end &&
	       cfi_joins(rules_get(recoverer, mapping->module), address - base, other - base);
}

/* A stack that needs a file which is not found ends there. */
static void stack_recover(struct recoverer *recoverer, const struct spool_stack *spooled)
{
	const struct recovery *recovery = recoverer->recovery;
	const struct walk_result *result = &recoverer->result;
	struct trace_stack stack = { .frames = recoverer->frames };

	recoverer->space = u64map_pointer(&recoverer->spaces, spooled->space);
	recoverer->time_ns = spooled->time_ns;
	if (!recoverer->space || !recovery->is_pending(recovery->context, spooled->ticket))
		return;
	walk_run(&spooled->input, &recoverer->code, &recoverer->result);
	stack.end = result->end == TRACE_STACK_PENDING ? TRACE_STACK_NO_RULE : result->end;
	for (uint32_t i = spooled->written; i < result->count; i++) {
		struct recovered_mapping *mapping = mapping_find(recoverer, result->addresses[i]);

		recoverer->frames[stack.count++] = (struct trace_frame){
			.address = result->addresses[i],
			.mapping = mapping ? &mapping->traced : &recoverer->skipped,
		};
	}
	recovery->stack(recovery->context, spooled->ticket, &stack);
}

struct error *spool_recover(const char *trace_path, uint64_t start_ns,
			    const struct recovery *recovery)
{
	CLEANUP_FREE struct recoverer *recoverer = xcalloc(1, sizeof(*recoverer));
	struct spool_record record = { 0 };
	struct spool *spool;
	struct error *error = spool_open(trace_path, start_ns, &spool);

	if (!spool)
		return error;
	recoverer->code = (struct walk_code){ code_find, code_joins };
	recoverer->recovery = recovery;
	recoverer->skipped.unmapped = TRACE_UNMAPPED_HIDDEN;
	for (uint64_t place = SPOOL_START; spool_read(spool, place, &record); place = record.next) {
		if (record.stack)
			stack_recover(recoverer, record.stack);
		else
			space_add(recoverer, place, &record);
	}
	u64map_for_each(entry, &recoverer->spaces)
		free(entry->pointer);
	u64map_for_each(entry, &recoverer->rules)
		cfi_destroy(entry->pointer);
	u64map_free(&recoverer->spaces);
	u64map_free(&recoverer->rules);
	vec_free(&record.bytes);
	spool_close(spool);
	return NULL;
}

void spool_remove(const char *trace_path, uint64_t start_ns)
{
	struct spool *spool;

	error_destroy(spool_open(trace_path, start_ns, &spool));
	if (spool)
		spool_unlink(spool);
	spool_close(spool);
}
