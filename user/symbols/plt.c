// SPDX-License-Identifier: MIT
/*
 * Linkers differ in the size and order of entries, but each entry jumps through a slot of the GOT.
 * So the jump is decoded, and the slot's relocation gives the name.
 */
#include "symbols/plt.h"

#include <string.h>

#include "util/u64map.h"

#define TABLE_MAX (4U << 20)
#define RELOCATIONS_MAX (128U << 20) /* bytes, in all */
#define NAME_SIZE_MAX 8192
#define SHORT_ENTRY 8
#define LONG_ENTRY 16

#define OPCODE_PUSH 0x68

static const char *const tables[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

struct scan {
	struct plt *plt;
	struct elf_image *image;
	const struct elf_layout *layout;
	struct elf_symbols *symbols;
	bool is_i386;
	GElf_Shdr gots[2]; /* on i386: .got.plt and .got */
	uint64_t base; /* where an i386 entry's %ebx points */
	struct u64map slots; /* by address, each with an entry's start, times two, plus 1 if long */
};

/* The size of the entry at code, which has LONG_ENTRY bytes; or 0 if it is none. */
static size_t entry_decode(const struct scan *scan, const uint8_t *code, uint64_t address,
			   uint64_t *slot)
{
	/* endbr64, endbr32, and mold's index in %r11d or %ecx; then bnd. */
	size_t at = !memcmp(code, "\xf3\x0f\x1e", 3) ? 4 : 0;
	int32_t operand;

	if (code[at] == 0x41 && code[at + 1] == 0xbb)
		at += 6;
	else if (code[at] == 0xb9)
		at += 5;
	else if (code[at] == 0xf2)
		at++;
	if (code[at] != 0xff)
		return 0;
	memcpy(&operand, code + at + 2, sizeof(operand));
	if (code[at + 1] == 0x25)
		*slot = scan->is_i386 ? (uint32_t)operand : address + at + 6 + (uint64_t)operand;
	else if (code[at + 1] == 0xa3 && scan->is_i386)
		*slot = (uint32_t)(scan->base + (uint64_t)operand);
	else
		return 0;
	return at + 6 > SHORT_ENTRY || code[at + 6] == OPCODE_PUSH ? LONG_ENTRY : SHORT_ENTRY;
}

static void table_scan(struct scan *scan, const char *name)
{
	const char *bytes = NULL;
	GElf_Shdr header;

	if (elf_image_section(scan->image, name, &header))
		bytes = elf_image_bytes(scan->image, &header, TABLE_MAX);
	for (uint64_t at = 0, size; bytes && at < header.sh_size; at += MAX(size, SHORT_ENTRY)) {
		uint8_t code[LONG_ENTRY] = { 0 };
		uint64_t slot, start;

		memcpy(code, bytes + at, MIN(sizeof(code), header.sh_size - at));
		size = entry_decode(scan, code, header.sh_addr + at, &slot);
		if (size && size <= header.sh_size - at &&
		    elf_layout_offset(scan->layout, header.sh_addr + at, size, &start))
			u64map_insert(&scan->slots, slot)->value = start * 2 + (size == LONG_ENTRY);
	}
}

/* i386 has no addends: the slot itself holds the resolver's address. */
static uint64_t slot_read(const struct scan *scan, uint64_t slot)
{
	uint32_t value = 0;

	for (const GElf_Shdr *got = scan->gots; got < scan->gots + ARRAY_SIZE(scan->gots); got++)
		if (slot - got->sh_addr < got->sh_size)
			error_destroy(elf_read(&scan->image->reader,
					       slot - got->sh_addr + got->sh_offset, &value,
					       sizeof(value)));
	return value;
}

static const char *indirect_name(const struct scan *scan, const GElf_Rela *relocation)
{
	uint64_t address = (uint64_t)relocation->r_addend ?: slot_read(scan, relocation->r_offset);
	uint64_t offset;

	if (!elf_layout_offset(scan->layout, address, 1, &offset))
		return NULL;
	return elf_symbols_indirect(scan->symbols, offset);
}

static void relocation_apply(struct scan *scan, const GElf_Rela *relocation)
{
	const struct u64map_entry *slot = u64map_find(&scan->slots, relocation->r_offset);
	uint64_t type = GELF_R_TYPE(relocation->r_info);
	struct plt_entry entry = { 0 };

	if (!slot)
		return;
	/* i386 has the same numbers for the first two. */
	if (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT)
		entry.target = GELF_R_SYM(relocation->r_info);
	else if (type == (scan->is_i386 ? R_386_IRELATIVE : R_X86_64_IRELATIVE))
		entry.symbol.name = indirect_name(scan, relocation);
	if (!entry.target && !entry.symbol.name)
		return;
	entry.symbol.start = slot->value / 2;
	entry.symbol.end = entry.symbol.start + (slot->value % 2 ? LONG_ENTRY : SHORT_ENTRY);
	vec_push(&scan->plt->entries, entry);
	u64map_remove(&scan->slots, relocation->r_offset);
}

static void relocations_scan(struct scan *scan)
{
	uint64_t budget = RELOCATIONS_MAX;
	Elf_Scn *section = NULL;
	GElf_Rela with_addend;
	GElf_Shdr header;
	GElf_Rel plain;
	Elf_Data *data;

	while ((section = elf_nextscn(scan->image->elf, section))) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
		    (header.sh_type != SHT_RELA && header.sh_type != SHT_REL) ||
		    !elf_image_bytes(scan->image, &header, budget))
			continue;
		budget -= header.sh_size;
		data = elf_getdata(section, NULL);
		/* Each of these refuses the other's type of section. */
		for (int i = 0; gelf_getrela(data, i, &with_addend); i++)
			relocation_apply(scan, &with_addend);
		for (int i = 0; gelf_getrel(data, i, &plain); i++)
			relocation_apply(scan, &(GElf_Rela){ plain.r_offset, plain.r_info, 0 });
	}
}

static int entry_compare(const void *left, const void *right)
{
	const struct plt_entry *a = left, *b = right;

	return COMPARE(a->symbol.start, b->symbol.start);
}

static void entries_read(struct scan *scan, struct plt *plt, uint64_t base)
{
	scan->plt = plt;
	scan->base = base;
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		table_scan(scan, tables[i]);
	if (scan->slots.count)
		relocations_scan(scan);
	u64map_free(&scan->slots);
	vec_sort(&plt->entries, entry_compare);
}

void plt_load(struct plt *plt, struct elf_image *image, const struct elf_layout *layout,
	      struct elf_symbols *symbols)
{
	static const char *const gots[] = { ".got.plt", ".got" };
	struct scan scan = { .image = image, .layout = layout, .symbols = symbols };
	struct plt other = { 0 };
	GElf_Ehdr header;

	scan.is_i386 = gelf_getehdr(image->elf, &header) && header.e_machine == EM_386;
	for (size_t i = 0; scan.is_i386 && i < ARRAY_SIZE(gots); i++)
		if (!elf_image_section(image, gots[i], &scan.gots[i]))
			scan.gots[i] = (GElf_Shdr){ 0 };
	entries_read(&scan, plt, scan.gots[0].sh_addr);
	/* Linkers differ in which of the two %ebx points to. From the wrong one, jumps miss. */
	if (scan.gots[1].sh_size)
		entries_read(&scan, &other, scan.gots[1].sh_addr);
	if (other.entries.count > plt->entries.count) {
		plt_free(plt);
		*plt = other;
	} else {
		plt_free(&other);
	}
	if (!elf_image_section_of_type(image, SHT_DYNSYM, &plt->symbols) ||
	    !gelf_getshdr(elf_getscn(image->elf, plt->symbols.sh_link), &plt->names))
		plt->symbols = (GElf_Shdr){ 0 };
}

struct elf_symbol plt_extent(struct elf_image *image)
{
	struct elf_symbol extent = { .start = UINT64_MAX };
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(image->elf, section))) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
		    !strstr(elf_image_section_name(image, &header), "plt"))
			continue;
		extent.start = MIN(extent.start, header.sh_offset);
		extent.end = MAX(extent.end, header.sh_offset + header.sh_size);
	}
	return extent;
}

/* Few entries are ever hit, so names are read one by one. NULL if it cannot be. */
static char *target_name_read(const struct plt *plt, const struct elf_reader *reader,
			      uint32_t target)
{
	const GElf_Shdr *symbols = &plt->symbols, *names = &plt->names;
	char name[NAME_SIZE_MAX];
	struct error *error;
	uint32_t at = 0;
	size_t size;

	if (!symbols->sh_entsize || target >= symbols->sh_size / symbols->sh_entsize)
		return NULL;
	/* A symbol of either class begins with the place of its name. */
	error_destroy(elf_read(reader, symbols->sh_offset + target * symbols->sh_entsize, &at,
			       sizeof(at)));
	if (!at || at >= names->sh_size)
		return NULL;
	size = MIN(sizeof(name), names->sh_size - at);
	error = elf_read(reader, names->sh_offset + at, name, size);
	if (!error)
		return *name && memchr(name, 0, size) ? xstrdup(name) : NULL;
	error_destroy(error);
	return NULL;
}

const struct elf_symbol *plt_find(struct plt *plt, const struct elf_reader *reader, uint64_t offset)
{
	size_t after = vec_count_upto(&plt->entries, symbol.start, offset);
	struct plt_entry *entry = after ? &plt->entries.items[after - 1] : NULL;

	if (!entry || offset >= entry->symbol.end)
		return NULL;
	if (!entry->symbol.name)
		entry->symbol.name = target_name_read(plt, reader, entry->target);
	return entry->symbol.name ? &entry->symbol : NULL;
}

void plt_free(struct plt *plt)
{
	vec_for_each(entry, &plt->entries)
		if (entry->target)
			free((char *)entry->symbol.name);
	vec_free(&plt->entries);
}
