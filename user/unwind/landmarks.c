// SPDX-License-Identifier: MIT
#include "unwind/landmarks.h"

#include <string.h>

#define ENTRY_SIZE_MAX 128
#define STUB_SIZE 16
#define SYMBOLS_SIZE_MAX (2U << 20)

static const char *const start_up_names[] = { "__libc_start_main", "__libc_start_call_main",
					      "start_thread" };
/* glibc exports neither of the last two, but has each just before one of these. */
static const char *const neighbour_names[] = { "__libc_start_main", "pthread_create" };

static void landmark_add(struct landmarks *landmarks, enum landmark_kind kind, uint64_t start,
			 uint64_t end)
{
	if (landmarks->count < ARRAY_SIZE(landmarks->items))
		landmarks->items[landmarks->count++] = (struct landmark){ kind, { start, end } };
}

/* The dynamic loader's first instructions have no rules, and are followed by code that has. */
static void entry_add(struct landmarks *landmarks, uint64_t entry,
		      const struct code_ranges *functions)
{
	size_t next = vec_count_upto(&functions->all, start, entry);

	if (next == functions->all.count || (next && entry < functions->all.items[next - 1].end))
		return;
	if (functions->all.items[next].start - entry <= ENTRY_SIZE_MAX)
		landmark_add(landmarks, LANDMARK_ENTRY, entry, functions->all.items[next].start);
}

static void start_up_add(struct landmarks *landmarks, struct elf_image *image, GElf_Word type,
			 const struct code_ranges *functions)
{
	uint64_t neighbours[ARRAY_SIZE(neighbour_names)] = { 0 };
	GElf_Shdr header, strings;
	Elf_Scn *section = elf_image_section_of_type(image, type, &header);
	bool is_glibc = false;
	const char *names;
	Elf_Data *data;
	GElf_Sym symbol;

	if (!section || !elf_image_bytes(image, &header, SYMBOLS_SIZE_MAX) ||
	    !gelf_getshdr(elf_getscn(image->elf, header.sh_link), &strings) || !strings.sh_size)
		return;
	names = elf_image_bytes(image, &strings, SYMBOLS_SIZE_MAX);
	data = names && !names[strings.sh_size - 1] ? elf_getdata(section, NULL) : NULL;
	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = names + MIN(symbol.st_name, strings.sh_size - 1);

		if (symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
			continue;
		is_glibc |= !strcmp(name, "gnu_get_libc_version");
		for (size_t n = 0; n < ARRAY_SIZE(start_up_names); n++)
			if (!strcmp(name, start_up_names[n]))
				landmark_add(landmarks, LANDMARK_START_UP, symbol.st_value,
					     symbol.st_value + symbol.st_size);
		for (size_t n = 0; n < ARRAY_SIZE(neighbour_names); n++)
			if (!strcmp(name, neighbour_names[n]))
				neighbours[n] = symbol.st_value;
	}
	for (size_t n = 0; is_glibc && n < ARRAY_SIZE(neighbours); n++) {
		size_t count = vec_count_upto(&functions->all, start, neighbours[n]);

		if (type == SHT_DYNSYM && count >= 2)
			landmark_add(landmarks, LANDMARK_START_UP,
				     functions->all.items[count - 2].start,
				     functions->all.items[count - 2].end);
	}
}

void landmarks_load(struct landmarks *landmarks, struct elf_image *image, uint64_t entry,
		    const struct code_ranges *functions)
{
	static const char *const tables[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GElf_Shdr header;

	entry_add(landmarks, entry, functions);
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		if (elf_image_section(image, tables[i], &header))
			landmark_add(landmarks, LANDMARK_STUB, header.sh_addr + (i ? 0 : STUB_SIZE),
				     header.sh_addr + header.sh_size);
	start_up_add(landmarks, image, SHT_DYNSYM, functions);
	start_up_add(landmarks, image, SHT_SYMTAB, functions);
}

/*
 * lld and mold give their PLTs no rules. An entry that pushes does so with an instruction at 4 or
 * 6, and goes on at 9 or 11. The first entry of .plt pushes more, and is left out.
 */
static bool stub_has_pushed(uint64_t offset)
{
	return offset % STUB_SIZE == 9 || offset % STUB_SIZE == 11;
}

enum landmark_kind landmarks_find(const struct landmarks *landmarks, uint64_t address)
{
	for (size_t i = 0; i < landmarks->count; i++) {
		const struct landmark *mark = &landmarks->items[i];

		if (address < mark->range.start || address >= mark->range.end)
			continue;
		if (mark->kind != LANDMARK_STUB || !stub_has_pushed(address - mark->range.start))
			return mark->kind;
	}
	return LANDMARK_NONE;
}
