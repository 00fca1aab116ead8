// SPDX-License-Identifier: MIT
/* .debug_aranges is not used: clang leaves it out, so a program may have it for only some units. */
#include "symbols/dwarf_index.h"

#include <dwarf.h>
#include <string.h>
#include <sys/resource.h>

#define CPU_MAX_NS (60 * NS_PER_S)
#define MEMORY_MAX (UINT64_C(2) << 30)
#define STEPS_BETWEEN_CHECKS 256
/* libdw takes a hundred bytes or so for each byte of a line program, all in one call. */
#define LINE_PROGRAM_MAX (8U << 20)
#define NESTING_MAX 256

/* Adds what was used since the last reading, if that was of this index's own work. */
static void index_meter(struct dwarf_index *index, bool own)
{
	struct rusage usage = { 0 };
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), memory;

	getrusage(RUSAGE_THREAD, &usage);
	memory = (uint64_t)usage.ru_maxrss << 10;
	if (own) {
		index->cpu_ns += cpu_ns - index->metered_cpu_ns;
		index->memory += memory - MIN(memory, index->metered_memory);
		index->exhausted = index->cpu_ns > CPU_MAX_NS || index->memory > MEMORY_MAX;
	}
	index->metered_cpu_ns = cpu_ns;
	index->metered_memory = memory;
}

static bool index_step(struct dwarf_index *index)
{
	if (!(++index->steps % STEPS_BETWEEN_CHECKS))
		index_meter(index, true);
	return !index->exhausted;
}

/* Adds a span for each range of an entry's code, and says whether there was any. */
static bool ranges_add(struct dwarf_index *index, struct dwarf_unit *unit, Dwarf_Die *die,
		       struct spans *spans, struct span span)
{
	size_t before = spans->all.count;
	uint64_t base, offset;

	for (ptrdiff_t at = 0; index_step(index) &&
			       (at = dwarf_ranges(die, at, &base, &span.start, &span.end)) > 0;) {
		if (span.start >= span.end)
			continue;
		/* Linkers move what they discard to address 0, from where it may reach real code. */
		if (!span.start)
			unit->discarded_end = MAX(unit->discarded_end, span.end);
		else if (elf_layout_offset(index->layout, span.start, span.end - span.start,
					   &offset))
			vec_push(&spans->all, span);
	}
	return spans->all.count > before;
}

struct level {
	Dwarf_Die die;
	uint32_t scope; /* as a scope's caller */
	bool in_function;
};

/* Notes an entry. True if its children are to be read, as *inner says. */
static bool entry_visit(struct dwarf_index *index, struct dwarf_unit *unit, struct level *level,
			uint32_t depth, struct level *inner)
{
	struct span span = { .owner = (uint32_t)unit->scopes.count, .depth = depth };
	int tag = dwarf_tag(&level->die);

	*inner = *level;
	switch (tag) {
	case DW_TAG_subprogram:
	case DW_TAG_inlined_subroutine:
		inner->in_function = true;
		inner->scope = 0;
		if (tag == DW_TAG_inlined_subroutine && !level->scope)
			return false;
		if (ranges_add(index, unit, &level->die, &unit->spans, span) ||
		    tag == DW_TAG_inlined_subroutine) {
			vec_push(&unit->scopes,
				 (struct dwarf_scope){
					 level->die, tag == DW_TAG_subprogram ? 0 : level->scope });
			inner->scope = (uint32_t)unit->scopes.count;
		}
		return true;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		/* Most entries are here. GCC, which says how to skip them, has code in local ones only. */
		return level->in_function || !dwarf_hasattr(&level->die, DW_AT_sibling);
	default:
		return true;
	}
}

static void scopes_read(struct dwarf_index *index, struct dwarf_unit *unit)
{
	struct level levels[NESTING_MAX + 1];
	uint32_t depth = 0;

	levels[0] = (struct level){ 0 };
	if (dwarf_child(&unit->die, &levels[0].die))
		return;
	while (index_step(index)) {
		if (entry_visit(index, unit, &levels[depth], depth, &levels[depth + 1]) &&
		    depth + 1 < NESTING_MAX &&
		    !dwarf_child(&levels[depth].die, &levels[depth + 1].die)) {
			depth++;
			continue;
		}
		while (dwarf_siblingof(&levels[depth].die, &levels[depth].die))
			if (!depth-- || !index_step(index))
				return;
	}
}

static bool line_program_fits(const struct dwarf_index *index, struct dwarf_unit *unit)
{
	const Elf_Data *programs = index->line_programs;
	Dwarf_Attribute attribute;
	uint32_t short_size;
	uint64_t offset, size;

	if (!programs ||
	    dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute), &offset) ||
	    offset > programs->d_size ||
	    programs->d_size - offset < sizeof(short_size) + sizeof(size))
		return false;
	memcpy(&short_size, (char *)programs->d_buf + offset, sizeof(short_size));
	memcpy(&size, (char *)programs->d_buf + offset + sizeof(short_size), sizeof(size));
	return (short_size == DWARF3_LENGTH_64_BIT ? size : short_size) <= LINE_PROGRAM_MAX;
}

static void unit_read(struct dwarf_index *index, struct dwarf_unit *unit)
{
	Dwarf_Lines *lines;
	size_t count;

	unit->read = true;
	if (index->exhausted || !line_program_fits(index, unit))
		return;
	index_meter(index, false);
	if (!dwarf_getsrclines(&unit->die, &lines, &count)) {
		scopes_read(index, unit);
		spans_index(&unit->spans);
		unit->usable = !index->exhausted;
	}
	index_meter(index, true);
}

struct dwarf_unit *dwarf_index_find(struct dwarf_index *index, uint64_t address,
				    struct dwarf_scope **scope)
{
	const struct span *span = spans_find(&index->spans, address);
	struct dwarf_unit *unit;

	if (!span)
		return NULL;
	unit = &index->units.items[span->owner];
	if (!unit->read)
		unit_read(index, unit);
	if (!unit->usable || address < unit->discarded_end)
		return NULL;
	span = spans_find(&unit->spans, address);
	*scope = span ? &unit->scopes.items[span->owner] : NULL;
	return unit;
}

void dwarf_index_init(struct dwarf_index *index, struct dwarf_copy *copy,
		      const struct elf_layout *layout)
{
	Dwarf_CU *at = NULL;
	uint8_t type;
	Dwarf_Die die;

	*index = (struct dwarf_index){ .layout = layout,
				       .line_programs = dwarf_copy_section(copy, "line") };
	index_meter(index, false);
	/* Asked for a skeleton's other half, libdw would open whatever path the file names. */
	while (index_step(index) &&
	       !dwarf_get_units(copy->dwarf, at, &at, NULL, &type, &die, NULL)) {
		struct span span = { .owner = (uint32_t)index->units.count };
		struct dwarf_unit unit = { .die = die };

		if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
		    ranges_add(index, &unit, &die, &index->spans, span))
			vec_push(&index->units, unit);
	}
	spans_index(&index->spans);
	index_meter(index, true);
}

void dwarf_index_free(struct dwarf_index *index)
{
	vec_for_each(unit, &index->units) {
		vec_free(&unit->scopes);
		vec_free(&unit->spans.all);
	}
	vec_free(&index->units);
	vec_free(&index->spans.all);
}
