// SPDX-License-Identifier: MIT
#include "symbols/variables.h"

#include "symbols/demangle.h"
#include "symbols/elf_symbols.h"

/* No process has more. */
#define ADDRESS_MAX (UINT64_C(1) << 57)

struct variables {
	uint64_t shift; /* an address as linked, less its offset */
	struct elf_layout segments; /* by address alone, as are the symbols */
	struct elf_symbols *symbols; /* or NULL */
	const struct elf_symbol *last;
	char *last_name; /* if that one is mangled */
};

static void segments_read(struct elf_layout *layout, struct elf_image *image)
{
	GElf_Phdr header;

	for (size_t i = 0; i < image->segment_count && layout->count < ELF_SEGMENTS_MAX; i++)
		if (gelf_getphdr(image->elf, (int)i, &header) && header.p_type == PT_LOAD &&
		    header.p_vaddr < ADDRESS_MAX && header.p_memsz < ADDRESS_MAX)
			layout->segments[layout->count++] =
				(struct elf_segment){ header.p_vaddr, header.p_vaddr,
						      header.p_memsz };
}

struct variables *variables_load(const struct elf_layout *code, struct elf_image *image,
				 struct elf_image *debug)
{
	struct variables *variables = xcalloc(1, sizeof(*variables));

	if (!code->count || (!image && !debug))
		return variables;
	variables->shift = code->segments[0].address - code->segments[0].offset;
	segments_read(&variables->segments, image ?: debug);
	error_destroy(
		elf_symbols_load_data(&variables->segments, image, debug, &variables->symbols));
	return variables;
}

void variables_destroy(struct variables *variables)
{
	if (!variables)
		return;
	elf_symbols_destroy(variables->symbols);
	free(variables->last_name);
	free(variables);
}

/* Offsets before the code's may be below zero. Of a range through zero, gives the address's side. */
static struct trace_symbol range_describe(const struct variables *variables, uint64_t address,
					  uint64_t start, uint64_t end, const char *name)
{
	uint64_t zero = variables->shift;

	if (start < zero && zero <= address)
		start = zero;
	else if (address < zero && zero <= end)
		end = MAX(zero - 1, start);
	return (struct trace_symbol){ 0, start - zero, end - start, name };
}

struct variable variables_find(struct variables *variables, uint64_t offset)
{
	const struct elf_layout *layout = &variables->segments;
	uint64_t address = offset + variables->shift;
	const struct elf_symbol *symbol =
		variables->symbols ? elf_symbols_find(variables->symbols, address) : NULL;
	struct variable found = { 0 };

	for (const struct elf_segment *s = layout->segments; s < layout->segments + layout->count;
	     s++)
		if (address - s->address < s->size)
			found.segment = range_describe(variables, address, s->address,
						       s->address + s->size, "");
	if (!symbol)
		return found;
	if (symbol != variables->last) {
		free(variables->last_name);
		variables->last_name = demangle(symbol->name);
		variables->last = symbol;
	}
	found.symbol = range_describe(variables, address, symbol->start, symbol->end,
				      variables->last_name ?: symbol->name);
	return found;
}
