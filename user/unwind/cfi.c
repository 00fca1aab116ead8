// SPDX-License-Identifier: MIT
#include "unwind/cfi.h"

#include <dwarf.h>
#include <string.h>
#include <xxhash.h>

#include "symbols/debug_file.h"
#include "unwind/frame_table.h"
#include "unwind/landmarks.h"
#include "unwind/rule_reader.h"
#include "util/u64map.h"

#define SECTION_SIZE_MAX (UINT64_C(128) << 20)
#define OFFSETS_MAX (1U << 19)
#define RULES_MAX (1U << 14)

struct cfi {
	uint16_t machine;
	bool is_narrow, is_go;
	struct elf_layout layout;
	struct frame_table eh_frame, debug_frame;
	struct landmarks landmarks;
	struct code_ranges functions; /* that have rules, in order */
	struct u64map by_offset; /* to a rule or NULL */
	struct u64map by_content; /* owns the rules, of which a file has few different ones */
};

/* Loading */

struct loading {
	struct cfi *cfi;
	struct elf_image image;
	struct code_ranges functions;
};

static bool succeeds(struct error *error)
{
	error_destroy(error);
	return !error;
}

static void table_open(struct loading *loading, struct frame_table *table, const void *bytes,
		       size_t size, uint64_t address)
{
	const struct cfi *cfi = loading->cfi;
	struct frame_section section = { (uint8_t *)bytes, size, address, table == &cfi->eh_frame,
					 cfi->is_narrow };

	frame_table_open(table, &section, cfi->machine, &loading->functions);
}

static bool table_load(struct loading *loading, struct frame_table *table, struct elf_image *image,
		       const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_image_section(image, name, &header);
	const char *bytes = section ? elf_image_bytes(image, &header, SECTION_SIZE_MAX) : NULL;
	GElf_Chdr compression;
	Elf_Data *data;

	if (!bytes)
		return false;
	if (!(header.sh_flags & SHF_COMPRESSED)) {
		table_open(loading, table, bytes, header.sh_size, header.sh_addr);
		return true;
	}
	if (!gelf_getchdr(section, &compression) || compression.ch_size > SECTION_SIZE_MAX ||
	    elf_compress(section, 0, 0) < 0)
		return false;
	data = elf_getdata(section, NULL);
	if (data && data->d_buf)
		table_open(loading, table, data->d_buf, data->d_size, 0);
	return table->file;
}

static bool segment_find(const struct loading *loading, GElf_Word type, uint64_t address,
			 GElf_Phdr *segment)
{
	for (int i = 0; gelf_getphdr(loading->image.elf, i, segment); i++)
		if (segment->p_type == type &&
		    (type != PT_LOAD || address - segment->p_vaddr < segment->p_filesz))
			return true;
	return false;
}

/* Without section headers, the index says where .eh_frame starts, and it ends by itself. */
static void eh_frame_find(struct loading *loading)
{
	struct elf_image *image = &loading->image;
	struct {
		uint8_t version, encoding, table_encodings[2];
		int32_t distance;
	} index;
	uint64_t address, offset, size;
	GElf_Phdr segment;

	if (!segment_find(loading, PT_GNU_EH_FRAME, 0, &segment) ||
	    !succeeds(elf_read(&image->reader, segment.p_offset, &index, sizeof(index))) ||
	    index.encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		return;
	address = segment.p_vaddr + offsetof(typeof(index), distance) + (uint64_t)index.distance;
	if (!segment_find(loading, PT_LOAD, address, &segment))
		return;
	offset = segment.p_offset + (address - segment.p_vaddr);
	size = MIN(segment.p_filesz - (address - segment.p_vaddr), SECTION_SIZE_MAX);
	if (succeeds(elf_image_load(image, offset, size)))
		table_open(loading, &loading->cfi->eh_frame, image->memory + offset, size, address);
}

static bool most_code_has_rules(const struct loading *loading)
{
	const struct elf_layout *layout = &loading->cfi->layout;
	uint64_t code_size = 0, covered = 0;

	for (size_t i = 0; i < layout->count; i++)
		code_size += layout->segments[i].size;
	vec_for_each(function, &loading->functions.all)
		covered += function->end - function->start;
	return covered >= code_size / 2;
}

static void debug_frame_find(struct loading *loading, const char *path)
{
	struct debug_search search = { .path = path };
	CLEANUP_ELF_FILE struct elf_file file = { 0 };

	if (succeeds(elf_image_build_id(&loading->image, &search.identity)) &&
	    debug_file_find(&search, &loading->image, &file) == DEBUG_FOUND)
		table_load(loading, &loading->cfi->debug_frame, &file.image, ".debug_frame");
}

static int range_compare(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static void file_load(struct loading *loading, const char *path)
{
	struct elf_image *image = &loading->image;
	struct cfi *cfi = loading->cfi;
	GElf_Shdr section;
	GElf_Ehdr header;

	if (!gelf_getehdr(image->elf, &header) ||
	    !succeeds(elf_image_layout(image, &cfi->layout)) ||
	    (header.e_machine != EM_X86_64 && header.e_machine != EM_386))
		return;
	cfi->machine = header.e_machine;
	cfi->is_narrow = header.e_ident[EI_CLASS] == ELFCLASS32;
	cfi->is_go = elf_image_section(image, ".go.buildinfo", &section);
	if (!table_load(loading, &cfi->eh_frame, image, ".eh_frame"))
		eh_frame_find(loading);
	if (!table_load(loading, &cfi->debug_frame, image, ".debug_frame") &&
	    !most_code_has_rules(loading))
		debug_frame_find(loading, path);
	vec_sort(&loading->functions.all, range_compare);
	landmarks_load(&cfi->landmarks, image, header.e_entry, &loading->functions);
}

struct cfi *cfi_load(const struct elf_reader *reader, const char *path)
{
	struct loading loading = { .cfi = xcalloc(1, sizeof(*loading.cfi)) };

	if (succeeds(elf_image_open(&loading.image, reader)))
		file_load(&loading, path);
	elf_image_close(&loading.image);
	loading.cfi->functions = loading.functions;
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
	vec_free(&cfi->functions.all);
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

bool cfi_joins(const struct cfi *cfi, uint64_t offset, uint64_t other)
{
	uint64_t low, high;
	size_t upto;

	if (!elf_layout_address(&cfi->layout, MIN(offset, other), &low) ||
	    !elf_layout_address(&cfi->layout, MAX(offset, other), &high))
		return false;
	upto = vec_count_upto(&cfi->functions.all, start, low);
	return upto && low <= high && high < cfi->functions.all.items[upto - 1].end;
}

const struct rule *cfi_rule(struct cfi *cfi, uint64_t offset)
{
	struct rule made, *kept = NULL;
	const struct rule *cached;
	uint64_t address;

	if (cfi_rule_cached(cfi, offset, &cached))
		return cached;
	if (cfi->by_offset.count >= OFFSETS_MAX || cfi->by_content.count >= RULES_MAX)
		rules_forget(cfi);
	if (elf_layout_address(&cfi->layout, offset, &address) && rule_make(cfi, address, &made)) {
		made.is_simple = rule_is_simple(&made);
		kept = rule_keep(cfi, &made);
	}
	u64map_insert(&cfi->by_offset, offset)->pointer = kept;
	return kept;
}
