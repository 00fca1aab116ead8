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
void landmarks_add_entry(struct landmarks *landmarks, uint64_t entry,
			 const struct code_ranges *functions)
{
	size_t next = vec_count_upto(&functions->all, start, entry);

	if (next == functions->all.count || (next && entry < functions->all.items[next - 1].end))
		return;
	if (functions->all.items[next].start - entry <= ENTRY_SIZE_MAX)
		landmark_add(landmarks, LANDMARK_ENTRY, entry, functions->all.items[next].start);
}

static bool section_load(struct elf_image *image, Elf_Scn *section)
{
	struct error *error;
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header) || header.sh_size > SYMBOLS_SIZE_MAX ||
	    header.sh_flags & SHF_COMPRESSED)
		return false;
	error = elf_image_load(image, header.sh_offset, header.sh_size);
	error_destroy(error);
	return !error;
}

static void start_up_add(struct landmarks *landmarks, struct elf_image *image, Elf_Scn *section,
			 const GElf_Shdr *header, const struct code_ranges *functions)
{
	uint64_t neighbours[ARRAY_SIZE(neighbour_names)] = { 0 };
	bool is_glibc = false;
	Elf_Data *data;
	GElf_Sym symbol;

	if (!section_load(image, section) ||
	    !section_load(image, elf_getscn(image->elf, header->sh_link)))
		return;
	data = elf_getdata(section, NULL);
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(image->elf, header->sh_link, symbol.st_name);

		if (!name || symbol.st_shndx == SHN_UNDEF ||
		    GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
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

		if (header->sh_type == SHT_DYNSYM && count >= 2)
			landmark_add(landmarks, LANDMARK_START_UP,
				     functions->all.items[count - 2].start,
				     functions->all.items[count - 2].end);
	}
}

void landmarks_add_section(struct landmarks *landmarks, struct elf_image *image, Elf_Scn *section,
			   const char *name, const struct code_ranges *functions)
{
	GElf_Shdr header;
	uint64_t end;

	if (!gelf_getshdr(section, &header))
		return;
	end = header.sh_addr + header.sh_size;
	if (!strcmp(name, ".dynsym") || !strcmp(name, ".symtab"))
		start_up_add(landmarks, image, section, &header, functions);
	else if (!strcmp(name, ".plt"))
		landmark_add(landmarks, LANDMARK_STUB, header.sh_addr + STUB_SIZE, end);
	else if (!strcmp(name, ".plt.sec") || !strcmp(name, ".plt.got") || !strcmp(name, ".iplt"))
		landmark_add(landmarks, LANDMARK_STUB, header.sh_addr, end);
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
