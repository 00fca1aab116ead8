// SPDX-License-Identifier: MIT
#include "unwind/cfi.h"

#include <dwarf.h>
#include <string.h>
#include <xxhash.h>

#include "unwind/frame_table.h"
#include "unwind/landmarks.h"
#include "unwind/rule_reader.h"
#include "util/u64map.h"

#define SECTION_SIZE_MAX (UINT64_C(128) << 20)
#define NAMES_SIZE_MAX (UINT64_C(16) << 20)
#define SECTIONS_MAX 256 /* that are looked at: a linked file has a few dozen */
#define OFFSETS_MAX (1U << 19)
#define RULES_MAX (1U << 14)

struct cfi {
	uint16_t machine;
	bool is_narrow, is_go;
	VEC(GElf_Phdr) code; /* the executable segments */
	struct frame_table eh_frame, debug_frame;
	struct landmarks landmarks;
	struct u64map by_offset; /* to a rule or NULL */
	struct u64map by_content; /* owns the rules, of which a file has few different ones */
};

/* Loading */

struct loading {
	struct cfi *cfi;
	struct elf_image image;
	struct code_ranges functions;
	size_t names; /* the section that has the sections' names, or 0 */
};

static bool part_load(struct loading *loading, uint64_t offset, uint64_t size, uint64_t size_max)
{
	struct error *error;

	if (!size || size > size_max)
		return false;
	error = elf_image_load(&loading->image, offset, size);
	error_destroy(error);
	return !error;
}

static void table_open(struct loading *loading, struct frame_table *table, void *bytes, size_t size,
		       uint64_t address)
{
	const struct cfi *cfi = loading->cfi;
	struct frame_section section = { bytes, size, address, table == &cfi->eh_frame,
					 cfi->is_narrow };

	frame_table_open(table, &section, cfi->machine, &loading->functions);
}

static void table_load(struct loading *loading, struct frame_table *table, Elf_Scn *section)
{
	GElf_Chdr compression;
	GElf_Shdr header;
	Elf_Data *data;

	if (table->file || !gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS ||
	    !part_load(loading, header.sh_offset, header.sh_size, SECTION_SIZE_MAX))
		return;
	if (!(header.sh_flags & SHF_COMPRESSED)) {
		table_open(loading, table, loading->image.memory + header.sh_offset, header.sh_size,
			   header.sh_addr);
		return;
	}
	if (!gelf_getchdr(section, &compression) || compression.ch_size > SECTION_SIZE_MAX ||
	    elf_compress(section, 0, 0) < 0)
		return;
	data = elf_getdata(section, NULL);
	if (data && data->d_buf)
		table_open(loading, table, data->d_buf, data->d_size, 0);
}

/* The next section after *section, or NULL. */
static const char *section_next(const struct loading *loading, Elf_Scn **section)
{
	GElf_Shdr header;

	*section = elf_nextscn(loading->image.elf, *section);
	if (!loading->names || !*section || elf_ndxscn(*section) > SECTIONS_MAX ||
	    !gelf_getshdr(*section, &header))
		return NULL;
	return elf_strptr(loading->image.elf, loading->names, header.sh_name) ?: "";
}

static void sections_load(struct loading *loading)
{
	Elf *elf = loading->image.elf;
	Elf_Scn *section = NULL;
	const char *name;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) || !gelf_getshdr(elf_getscn(elf, names), &header) ||
	    header.sh_flags & SHF_COMPRESSED ||
	    !part_load(loading, header.sh_offset, header.sh_size, NAMES_SIZE_MAX))
		return;
	loading->names = names;
	while ((name = section_next(loading, &section))) {
		if (!strcmp(name, ".eh_frame"))
			table_load(loading, &loading->cfi->eh_frame, section);
		else if (!strcmp(name, ".debug_frame"))
			table_load(loading, &loading->cfi->debug_frame, section);
		else if (!strcmp(name, ".go.buildinfo"))
			loading->cfi->is_go = true;
	}
}

/* Without section headers, the index says where .eh_frame starts, and it ends by itself. */
static void eh_frame_find(struct loading *loading, const GElf_Phdr *index)
{
	struct {
		uint8_t version, encoding, table_encodings[2];
		int32_t distance;
	} start;
	uint64_t address;
	GElf_Phdr segment;

	if (!part_load(loading, index->p_offset, sizeof(start), sizeof(start)))
		return;
	memcpy(&start, loading->image.memory + index->p_offset, sizeof(start));
	if (start.encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		return;
	address = index->p_vaddr + offsetof(typeof(start), distance) + (uint64_t)start.distance;
	for (int i = 0; gelf_getphdr(loading->image.elf, i, &segment); i++) {
		uint64_t skipped = address - segment.p_vaddr, size = segment.p_filesz - skipped;

		if (segment.p_type != PT_LOAD || skipped >= segment.p_filesz)
			continue;
		if (part_load(loading, segment.p_offset + skipped, size, SECTION_SIZE_MAX))
			table_open(loading, &loading->cfi->eh_frame,
				   loading->image.memory + segment.p_offset + skipped, size,
				   address);
		return;
	}
}

static void segments_load(struct loading *loading)
{
	GElf_Phdr segment, index = { 0 };

	for (int i = 0; gelf_getphdr(loading->image.elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			vec_push(&loading->cfi->code, segment);
		else if (segment.p_type == PT_GNU_EH_FRAME)
			index = segment;
	}
	if (index.p_type && !loading->cfi->eh_frame.file)
		eh_frame_find(loading, &index);
}

static int range_compare(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static void file_load(struct loading *loading)
{
	struct cfi *cfi = loading->cfi;
	Elf_Scn *section = NULL;
	const char *name;
	GElf_Ehdr header;

	if (!gelf_getehdr(loading->image.elf, &header) ||
	    (header.e_machine != EM_X86_64 && header.e_machine != EM_386))
		return;
	cfi->machine = header.e_machine;
	cfi->is_narrow = header.e_ident[EI_CLASS] == ELFCLASS32;
	sections_load(loading);
	segments_load(loading);
	vec_sort(&loading->functions.all, range_compare);
	landmarks_add_entry(&cfi->landmarks, header.e_entry, &loading->functions);
	while ((name = section_next(loading, &section)))
		landmarks_add_section(&cfi->landmarks, &loading->image, section, name,
				      &loading->functions);
}

struct cfi *cfi_load(const struct elf_reader *reader)
{
	struct loading loading = { .cfi = xcalloc(1, sizeof(*loading.cfi)) };
	struct error *error = elf_image_open(&loading.image, reader);

	if (!error)
		file_load(&loading);
	error_destroy(error);
	elf_image_close(&loading.image);
	vec_free(&loading.functions.all);
	return loading.cfi;
}

static void rules_forget(struct cfi *cfi)
{
	u64map_for_each(entry, &cfi->by_content)
		free(entry->pointer);
	u64map_free(&cfi->by_content);
	u64map_free(&cfi->by_offset);
}

void cfi_destroy(struct cfi *cfi)
{
	if (!cfi)
		return;
	rules_forget(cfi);
	frame_table_close(&cfi->eh_frame);
	frame_table_close(&cfi->debug_frame);
	vec_free(&cfi->code);
	free(cfi);
}

/* Rules */

static void rule_set_saved(struct rule *rule, enum source_register number, int32_t offset)
{
	rule->values[number] = (struct value_rule){ .kind = VALUE_AT_CFA, .offset = offset };
	rule->changed |= REGISTER_BIT(number);
}

static bool rule_make(const struct cfi *cfi, uint64_t address, struct rule *rule)
{
	enum landmark_kind landmark = landmarks_find(&cfi->landmarks, address);
	bool is_i386 = cfi->machine == EM_386;
	int32_t word_size = is_i386 ? sizeof(uint32_t) : sizeof(uint64_t);

	if (rule_read(cfi->eh_frame.rules, is_i386, address, rule)) {
		rule->is_start_up = landmark == LANDMARK_START_UP;
		return true;
	}
	if (rule_read(cfi->debug_frame.rules, is_i386, address, rule)) {
		/* Go's rules do not mention the frame pointer that it keeps in every frame. */
		if (cfi->is_go && !is_i386 && rule->cfa.offset > word_size) {
			rule_set_saved(rule, SOURCE_BP, -2 * word_size);
			rule->is_framed = true;
		}
		return true;
	}
	memset(rule, 0, sizeof(*rule));
	rule->is_first = landmark == LANDMARK_ENTRY;
	rule->cfa = (struct value_rule){ VALUE_REGISTER, SOURCE_SP, .offset = word_size };
	rule_set_saved(rule, SOURCE_IP, -word_size);
	return landmark == LANDMARK_ENTRY || landmark == LANDMARK_STUB;
}

static struct rule *rule_keep(struct cfi *cfi, const struct rule *rule)
{
	size_t size = rule_size(rule);
	struct u64map_entry *entry = u64map_insert(&cfi->by_content, XXH3_64bits(rule, size));

	if (!entry->pointer)
		entry->pointer = memcpy(xcalloc(1, size), rule, size);
	return entry->pointer;
}

bool cfi_rule_cached(const struct cfi *cfi, uint64_t offset, const struct rule **rule)
{
	const struct u64map_entry *entry = u64map_find(&cfi->by_offset, offset);

	*rule = entry ? entry->pointer : NULL;
	return entry;
}

const struct rule *cfi_rule(struct cfi *cfi, uint64_t offset)
{
	struct rule made, *kept = NULL;
	const struct rule *cached;

	if (cfi_rule_cached(cfi, offset, &cached))
		return cached;
	if (cfi->by_offset.count >= OFFSETS_MAX || cfi->by_content.count >= RULES_MAX)
		rules_forget(cfi);
	vec_for_each(segment, &cfi->code) {
		if (offset - segment->p_offset >= segment->p_filesz)
			continue;
		if (rule_make(cfi, offset - segment->p_offset + segment->p_vaddr, &made))
			kept = rule_keep(cfi, &made);
		break;
	}
	u64map_insert(&cfi->by_offset, offset)->pointer = kept;
	return kept;
}
