// SPDX-License-Identifier: MIT
/* An ELF file's functions, by file offset. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "symbols/alias.h"
#include "symbols/elf_image.h"

#define SYMBOL_TABLE_MAX (UINT64_C(256) << 20)
#define STRING_TABLE_MAX (UINT64_C(1) << 30)
#define CODE_SEGMENTS_MAX 256
#define INSERTION_SORT_MAX 16

struct elf_symbols {
	VEC(struct elf_symbol) ranges;
	VEC(char *) string_tables;
};

/* Among aliases, the lowest wins. */
enum rank {
	RANK_EXPORTED,
	RANK_LOCAL,
	RANK_UNTYPED,
	RANK_RESOLVER, /* an indirect function's symbol covers only the code that chooses it */
};

struct candidate {
	struct elf_symbol symbol;
	enum rank rank;
};

struct loader {
	struct elf_symbols *symbols;
	VEC(GElf_Phdr) code_segments; /* of the mapped file: a debug file's have no offsets */
	VEC(struct candidate) candidates;
	uint64_t most_globals; /* in any one table that has been read */
};

static struct error *code_segments_read(struct loader *loader, struct elf_image *image)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		GElf_Phdr segment;

		if (!gelf_getphdr(image->elf, (int)i, &segment))
			return elf_error_corrupt("its program headers");
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		if (segment.p_offset > image->reader->size ||
		    segment.p_filesz > image->reader->size - segment.p_offset)
			return elf_error_corrupt("its code lies beyond its end");
		if (loader->code_segments.count == CODE_SEGMENTS_MAX)
			return elf_error_corrupt("too many segments of code");
		vec_push(&loader->code_segments, segment);
	}
	return NULL;
}

static bool symbol_rank(const GElf_Sym *symbol, enum rank *rank)
{
	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
		*rank = GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? RANK_LOCAL : RANK_EXPORTED;
		return true;
	case STT_NOTYPE:
		*rank = RANK_UNTYPED;
		return true;
	case STT_GNU_IFUNC:
		*rank = RANK_RESOLVER;
		return true;
	default:
		return false;
	}
}

/*
 * memcpy@@GLIBC_2.14 is memcpy. A name that Microsoft's rules mangled keeps its at signs.
 * There is a zero at end.
 */
static void versions_strip(char *strings, const char *end)
{
	char *at;

	while (strings < end && (at = memchr(strings, '@', (size_t)(end - strings)))) {
		char *before = memrchr(strings, '\0', (size_t)(at - strings));
		char *name = before ? before + 1 : strings;

		strings = at + strlen(at);
		if (at != name && *name != '?')
			*at = '\0';
	}
}

static uint64_t globals_count(const GElf_Shdr *header)
{
	uint64_t count = header->sh_entsize ? header->sh_size / header->sh_entsize : 0;

	return count - MIN(count, header->sh_info);
}

static void symbol_add(struct loader *loader, const GElf_Sym *symbol, const char *name)
{
	struct candidate candidate;

	if (!*name || !symbol->st_size || symbol->st_shndx == SHN_UNDEF ||
	    symbol->st_shndx == SHN_ABS || !symbol_rank(symbol, &candidate.rank))
		return;
	vec_for_each(segment, &loader->code_segments) {
		uint64_t within = symbol->st_value - segment->p_vaddr;

		if (within >= segment->p_filesz || symbol->st_size > segment->p_filesz - within)
			continue;
		candidate.symbol.start = segment->p_offset + within;
		candidate.symbol.end = candidate.symbol.start + symbol->st_size;
		candidate.symbol.name = name;
		vec_push(&loader->candidates, candidate);
		return;
	}
}

static struct error *table_read(struct loader *loader, struct elf_image *image, Elf_Scn *section,
				const GElf_Shdr *header)
{
	struct error *error;
	GElf_Shdr names;
	GElf_Sym symbol;
	Elf_Data *table;
	char *strings;

	if (!gelf_getshdr(elf_getscn(image->elf, header->sh_link), &names) ||
	    names.sh_type != SHT_STRTAB || names.sh_size > image->reader->size ||
	    (names.sh_flags | header->sh_flags) & SHF_COMPRESSED)
		return elf_error_corrupt("its table of names");
	if (header->sh_size > image->reader->size)
		return elf_error_corrupt("its symbol table");
	if (header->sh_size > SYMBOL_TABLE_MAX)
		return elf_error_too_large("the symbol table", SYMBOL_TABLE_MAX);
	if (names.sh_size > STRING_TABLE_MAX)
		return elf_error_too_large("the table of names", STRING_TABLE_MAX);
	strings = xreallocarray(NULL, names.sh_size + 1, 1);
	strings[names.sh_size] = '\0';
	vec_push(&loader->symbols->string_tables, strings);
	error = elf_read(image->reader, names.sh_offset, strings, names.sh_size) ?:
			elf_image_load(image, header->sh_offset, header->sh_size);
	if (error)
		return error;
	versions_strip(strings, strings + names.sh_size);
	table = elf_getdata(section, NULL);
	if (!table)
		return elf_error_corrupt("its symbol table");
	vec_reserve(&loader->candidates,
		    loader->candidates.count + header->sh_size / sizeof(Elf64_Sym));
	for (int i = 0; gelf_getsym(table, i, &symbol); i++)
		if (symbol.st_name < names.sh_size)
			symbol_add(loader, &symbol, strings + symbol.st_name);
	loader->most_globals = MAX(loader->most_globals, globals_count(header));
	return NULL;
}

/* A file has at most one table of each type. A full table repeats all of the dynamic one. */
static struct error *table_find_and_read(struct loader *loader, struct elf_image *image,
					 GElf_Word type)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(image->elf, section))) {
		if (!gelf_getshdr(section, &header) || header.sh_type != type || !header.sh_size)
			continue;
		if (type == SHT_DYNSYM && loader->most_globals &&
		    loader->most_globals >= globals_count(&header))
			return NULL;
		return table_read(loader, image, section, &header);
	}
	return NULL;
}

static int debug_file_open(const char *debug_root, const struct elf_identity *identity)
{
	char hex[2 * ELF_IDENTITY_MAX + 1] = "";
	CLEANUP_FREE char *path = NULL;

	for (size_t i = 0; i < identity->size; i++)
		snprintf(hex + 2 * i, 3, "%02x", identity->bytes[i]);
	path = xasprintf("%s/.build-id/%.2s/%s.debug", debug_root, hex, hex + 2);
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

/* A debug file that is absent, damaged or another build's adds nothing. */
static void debug_file_read(struct loader *loader, const char *debug_root,
			    const struct elf_identity *identity)
{
	CLEANUP_CLOSE int fd = debug_file_open(debug_root, identity);
	struct elf_reader reader;
	CLEANUP_IMAGE struct elf_image image = { 0 };
	struct elf_identity found = { 0 };
	struct error *error;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode))
		return;
	reader = elf_reader_of_fd(fd, (uint64_t)status.st_size);
	error = elf_image_open(&image, &reader) ?: elf_image_build_id(&image, &found);
	if (!error && !memcmp(&found, identity, sizeof(found)))
		error = table_find_and_read(loader, &image, SHT_SYMTAB);
	error_destroy(error);
}

/* By start; an enclosing function before those inside it; the best alias first. */
static int candidate_compare(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (a->symbol.start != b->symbol.start)
		return COMPARE(a->symbol.start, b->symbol.start);
	if (a->symbol.end != b->symbol.end)
		return COMPARE(b->symbol.end, a->symbol.end);
	return COMPARE(a->rank, b->rank) ?: alias_compare(a->symbol.name, b->symbol.name);
}

/* Nearly every bucket holds one function and its aliases. */
static void bucket_sort(struct candidate *items, size_t count)
{
	if (count > INSERTION_SORT_MAX) {
		qsort(items, count, sizeof(*items), candidate_compare);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		struct candidate moving = items[i];
		size_t at = i;

		for (; at && candidate_compare(&moving, &items[at - 1]) < 0; at--)
			items[at] = items[at - 1];
		items[at] = moving;
	}
}

/* The rings wait meanwhile, and qsort() alone would be four fifths of loading a library. */
static void candidates_sort(struct loader *loader)
{
	size_t count = loader->candidates.count, first = 0;
	CLEANUP_FREE struct candidate *unsorted = loader->candidates.items;
	CLEANUP_FREE uint32_t *ends = xcalloc(count + 1, sizeof(*ends));
	struct candidate *sorted = xreallocarray(NULL, count, sizeof(*sorted));
	unsigned int shift = 0;

	for (size_t i = 0; i < count; i++)
		while (unsorted[i].symbol.start >> shift >= count)
			shift++;
	for (size_t i = 0; i < count; i++)
		ends[(unsorted[i].symbol.start >> shift) + 1]++;
	for (size_t i = 0; i < count; i++)
		ends[i + 1] += ends[i];
	for (size_t i = 0; i < count; i++)
		sorted[ends[unsorted[i].symbol.start >> shift]++] = unsorted[i];
	for (size_t i = 0; i < count; first = ends[i++])
		bucket_sort(sorted + first, ends[i] - first);
	loader->candidates.items = sorted;
	loader->candidates.capacity = count;
}

/* Where symbols overlap, the one that starts last has the bytes, and the outer one resumes. */
static void ranges_build(struct loader *loader)
{
	VEC(struct elf_symbol) open = { 0 };
	size_t count = loader->candidates.count;
	uint64_t at = 0;

	candidates_sort(loader);
	vec_reserve(&loader->symbols->ranges, count);
	for (size_t i = 0; i <= count; i++) {
		const struct elf_symbol *next =
			i < count ? &loader->candidates.items[i].symbol : NULL;
		const struct elf_symbol *top = open.count ? &open.items[open.count - 1] : NULL;
		uint64_t until = next ? next->start : UINT64_MAX;

		if (next && top && next->start == top->start && next->end == top->end)
			continue;
		while (open.count && at < until) {
			top = &open.items[open.count - 1];
			if (top->end <= at) {
				open.count--;
				continue;
			}
			vec_push(&loader->symbols->ranges,
				 (struct elf_symbol){ at, MIN(top->end, until), top->name });
			at = MIN(top->end, until);
		}
		at = until;
		if (next)
			vec_push(&open, *next);
	}
	vec_free(&open);
}

static struct error *loader_run(struct loader *loader, const struct elf_reader *reader,
				const char *debug_root)
{
	CLEANUP_IMAGE struct elf_image image = { 0 };
	struct elf_identity identity = { 0 };
	struct error *error = elf_image_open(&image, reader);

	error = error ?: code_segments_read(loader, &image);
	error = error ?: elf_image_build_id(&image, &identity);
	error = error ?: table_find_and_read(loader, &image, SHT_SYMTAB);
	if (!error && debug_root && identity.size)
		debug_file_read(loader, debug_root, &identity);
	error = error ?: table_find_and_read(loader, &image, SHT_DYNSYM);
	if (!error)
		ranges_build(loader);
	return error;
}

struct error *elf_symbols_load(const struct elf_reader *reader, const char *debug_root,
			       struct elf_symbols **symbols)
{
	struct loader loader = { .symbols = xcalloc(1, sizeof(*loader.symbols)) };
	struct error *error = loader_run(&loader, reader, debug_root);

	vec_free(&loader.code_segments);
	vec_free(&loader.candidates);
	if (error)
		elf_symbols_destroy(TAKE(loader.symbols));
	*symbols = loader.symbols;
	return error;
}

void elf_symbols_destroy(struct elf_symbols *symbols)
{
	if (!symbols)
		return;
	vec_for_each(strings, &symbols->string_tables)
		free(*strings);
	vec_free(&symbols->string_tables);
	vec_free(&symbols->ranges);
	free(symbols);
}

static int range_compare(const void *key, const void *item)
{
	const struct elf_symbol *range = item;
	uint64_t offset = *(const uint64_t *)key;

	return offset < range->start ? -1 : offset >= range->end;
}

const struct elf_symbol *elf_symbols_find(const struct elf_symbols *symbols, uint64_t offset)
{
	if (!symbols->ranges.count)
		return NULL;
	return bsearch(&offset, symbols->ranges.items, symbols->ranges.count,
		       sizeof(*symbols->ranges.items), range_compare);
}

size_t elf_symbols_count(const struct elf_symbols *symbols)
{
	return symbols->ranges.count;
}
