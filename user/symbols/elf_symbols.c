// SPDX-License-Identifier: MIT
#include "symbols/elf_symbols.h"

#include <string.h>
#include <xxhash.h>

#include "symbols/alias.h"
#include "symbols/mini_debug.h"

#define SYMBOL_TABLE_MAX (UINT64_C(256) << 20)
#define STRING_TABLE_MAX (UINT64_C(1) << 30)
#define INSERTION_SORT_MAX 16
#define CHUNK_SYMBOLS 1024

struct elf_symbols {
	VEC(struct elf_symbol) ranges;
	VEC(struct elf_symbol) resolvers;
	VEC(char *) string_tables;
	uint64_t table_hash; /* of the mapped file's full table and its names; 0 without one */
	bool stripped, resolvers_sorted;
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
	const struct elf_layout *layout;
	VEC(struct candidate) candidates;
	bool hashing;
	uint64_t most_globals; /* in any one table that has been read */
};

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

	if (!*name || symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS ||
	    !symbol_rank(symbol, &candidate.rank))
		return;
	if (!elf_layout_offset(loader->layout, symbol->st_value, symbol->st_size,
			       &candidate.symbol.start))
		return;
	candidate.symbol.end = candidate.symbol.start + symbol->st_size;
	candidate.symbol.name = name;
	vec_push(&loader->candidates, candidate);
	if (candidate.rank == RANK_RESOLVER)
		vec_push(&loader->symbols->resolvers, candidate.symbol);
}

static GElf_Sym symbol_widen(const Elf32_Sym *narrow)
{
	return (GElf_Sym){ narrow->st_name,  narrow->st_info,  narrow->st_other,
			   narrow->st_shndx, narrow->st_value, narrow->st_size };
}

/*
 * Hashes a table and adds its symbols, each if asked. Fresh memory costs more than the symbols do,
 * so the table passes through a small buffer.
 */
static struct error *table_walk(struct loader *loader, struct elf_image *image,
				const GElf_Shdr *header, const char *strings, size_t strings_size,
				uint64_t *hash)
{
	bool wide = gelf_getclass(image->elf) == ELFCLASS64;
	size_t size = wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	union {
		Elf64_Sym wide[CHUNK_SYMBOLS];
		Elf32_Sym narrow[CHUNK_SYMBOLS];
	} chunk;

	for (uint64_t done = 0; done < header->sh_size / size; done += CHUNK_SYMBOLS) {
		size_t count = MIN(header->sh_size / size - done, CHUNK_SYMBOLS);
		struct error *error = elf_read(&image->reader, header->sh_offset + done * size,
					       &chunk, count * size);

		if (error)
			return error;
		if (hash)
			*hash = XXH3_64bits_withSeed(&chunk, count * size, *hash);
		for (size_t i = 0; loader && i < count; i++) {
			GElf_Sym symbol = wide ? chunk.wide[i] : symbol_widen(&chunk.narrow[i]);

			if (symbol.st_size && symbol.st_name < strings_size)
				symbol_add(loader, &symbol, strings + symbol.st_name);
		}
	}
	return NULL;
}

static struct error *table_read(struct loader *loader, struct elf_image *image,
				const GElf_Shdr *header)
{
	uint64_t *hash = loader->hashing ? &loader->symbols->table_hash : NULL;
	struct error *error;
	GElf_Shdr names;
	char *strings;

	if (!gelf_getshdr(elf_getscn(image->elf, header->sh_link), &names) ||
	    names.sh_type != SHT_STRTAB || names.sh_size > image->reader.size ||
	    (names.sh_flags | header->sh_flags) & SHF_COMPRESSED)
		return elf_error_corrupt("its table of names");
	if (header->sh_size > image->reader.size)
		return elf_error_corrupt("its symbol table");
	if (header->sh_size > SYMBOL_TABLE_MAX)
		return elf_error_too_large("the symbol table", SYMBOL_TABLE_MAX);
	if (names.sh_size > STRING_TABLE_MAX)
		return elf_error_too_large("the table of names", STRING_TABLE_MAX);
	strings = xreallocarray(NULL, names.sh_size + 1, 1);
	strings[names.sh_size] = '\0';
	vec_push(&loader->symbols->string_tables, strings);
	error = elf_read(&image->reader, names.sh_offset, strings, names.sh_size);
	if (error)
		return error;
	if (hash)
		*hash = XXH3_64bits(strings, names.sh_size);
	versions_strip(strings, strings + names.sh_size);
	vec_reserve(&loader->candidates,
		    loader->candidates.count + header->sh_size / sizeof(Elf64_Sym));
	error = table_walk(loader, image, header, strings, names.sh_size, hash);
	if (!error)
		loader->most_globals = MAX(loader->most_globals, globals_count(header));
	return error;
}

/* A file has at most one table of each type. A full table repeats all of the dynamic one. */
static struct error *table_find_and_read(struct loader *loader, struct elf_image *image,
					 GElf_Word type)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_image_section_of_type(image, type, &header);

	if (!section || (type == SHT_DYNSYM && loader->most_globals &&
			 loader->most_globals >= globals_count(&header)))
		return NULL;
	return table_read(loader, image, &header);
}

/* It has only the functions that the dynamic table lacks. A damaged one adds nothing. */
static void mini_debug_read(struct loader *loader, struct elf_image *image)
{
	size_t size;
	CLEANUP_FREE void *bytes = mini_debug_unpack(image, &size);
	struct elf_reader reader = elf_reader_of_memory(bytes, size);
	CLEANUP_IMAGE struct elf_image inner = { 0 };

	if (!bytes)
		return;
	error_destroy(elf_image_open(&inner, &reader) ?:
			      table_find_and_read(loader, &inner, SHT_SYMTAB));
	loader->most_globals = 0;
}

/* By start; an enclosing function before those inside it; the best alias first. */
static int candidate_compare(const void *left, const void *right, void *candidates)
{
	const struct candidate *a = (struct candidate *)candidates + *(const uint32_t *)left;
	const struct candidate *b = (struct candidate *)candidates + *(const uint32_t *)right;

	if (a->symbol.start != b->symbol.start)
		return COMPARE(a->symbol.start, b->symbol.start);
	if (a->symbol.end != b->symbol.end)
		return COMPARE(b->symbol.end, a->symbol.end);
	return COMPARE(a->rank, b->rank) ?: alias_compare(a->symbol.name, b->symbol.name);
}

/* Nearly every bucket holds one function and its aliases. */
static void bucket_sort(uint32_t *order, size_t count, struct candidate *candidates)
{
	if (count > INSERTION_SORT_MAX) {
		qsort_r(order, count, sizeof(*order), candidate_compare, candidates);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		uint32_t moving = order[i];
		size_t at = i;

		for (; at && candidate_compare(&moving, &order[at - 1], candidates) < 0; at--)
			order[at] = order[at - 1];
		order[at] = moving;
	}
}

/* Their indexes in order. qsort() alone would be four fifths of loading a library. */
static uint32_t *candidates_sort(struct candidate *items, size_t count)
{
	CLEANUP_FREE uint32_t *ends = xcalloc(count + 1, sizeof(*ends));
	uint32_t *order = xreallocarray(NULL, count, sizeof(*order)), first = 0;
	unsigned int shift = 0;

	for (size_t i = 0; i < count; i++)
		while (items[i].symbol.start >> shift >= count)
			shift++;
	for (size_t i = 0; i < count; i++)
		ends[(items[i].symbol.start >> shift) + 1]++;
	for (size_t i = 0; i < count; i++)
		ends[i + 1] += ends[i];
	for (uint32_t i = 0; i < count; i++)
		order[ends[items[i].symbol.start >> shift]++] = i;
	for (size_t i = 0; i < count; first = ends[i++])
		if (ends[i] - first > 1)
			bucket_sort(order + first, ends[i] - first, items);
	return order;
}

struct nest {
	VEC(struct elf_symbol) open; /* the functions that have started, the innermost last */
	uint64_t at;
};

/* Where symbols overlap, the one that starts last has the bytes, and the outer one resumes. */
static void nest_advance(struct nest *nest, struct elf_symbols *symbols, uint64_t until)
{
	while (nest->open.count) {
		const struct elf_symbol *top = &nest->open.items[nest->open.count - 1];

		if (top->end <= nest->at) {
			nest->open.count--;
			continue;
		}
		if (nest->at >= until)
			break;
		vec_push(&symbols->ranges,
			 (struct elf_symbol){ nest->at, MIN(top->end, until), top->name });
		nest->at = MIN(top->end, until);
	}
	nest->at = until;
}

static void ranges_build(struct loader *loader)
{
	const struct candidate *items = loader->candidates.items;
	size_t count = loader->candidates.count;
	CLEANUP_FREE uint32_t *order = candidates_sort(loader->candidates.items, count);
	struct elf_symbols *symbols = loader->symbols;
	struct nest nest = { 0 };

	vec_reserve(&symbols->ranges, count);
	for (size_t i = 0; i < count;) {
		const struct elf_symbol *symbol = &items[order[i]].symbol, *next;

		do
			next = ++i < count ? &items[order[i]].symbol : NULL;
		while (next && next->start == symbol->start && next->end == symbol->end);
		nest_advance(&nest, symbols, symbol->start);
		if (nest.open.count || (next && next->start < symbol->end))
			vec_push(&nest.open, *symbol);
		else
			vec_push(&symbols->ranges, *symbol);
	}
	nest_advance(&nest, symbols, UINT64_MAX);
	vec_free(&nest.open);
}

static int resolver_compare(const void *left, const void *right)
{
	const struct elf_symbol *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: alias_compare(b->name, a->name);
}

static struct error *loader_run(struct loader *loader, struct elf_image *image,
				struct elf_image *debug)
{
	struct error *error;

	loader->hashing = true;
	error = image ? table_find_and_read(loader, image, SHT_SYMTAB) : NULL;
	loader->hashing = false;
	if (error)
		return error;
	/* A damaged debug file adds nothing. */
	if (debug)
		error_destroy(table_find_and_read(loader, debug, SHT_SYMTAB));
	if (image && !loader->candidates.count)
		mini_debug_read(loader, image);
	loader->symbols->stripped = !loader->candidates.count;
	error = image ? table_find_and_read(loader, image, SHT_DYNSYM) : NULL;
	if (!error)
		ranges_build(loader);
	return error;
}

struct error *elf_symbols_load(const struct elf_layout *layout, struct elf_image *image,
			       struct elf_image *debug, struct elf_symbols **symbols)
{
	struct loader loader = { .symbols = xcalloc(1, sizeof(*loader.symbols)), .layout = layout };
	struct error *error = loader_run(&loader, image, debug);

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
	vec_free(&symbols->resolvers);
	free(symbols);
}

const struct elf_symbol *elf_symbols_find(const struct elf_symbols *symbols, uint64_t offset)
{
	return elf_symbol_search(symbols->ranges.items, symbols->ranges.count, offset);
}

const char *elf_symbols_indirect(struct elf_symbols *symbols, uint64_t offset)
{
	const struct elf_symbol *found;

	if (!symbols->resolvers_sorted)
		vec_sort(&symbols->resolvers, resolver_compare);
	symbols->resolvers_sorted = true;
	found = elf_symbol_search(symbols->resolvers.items, symbols->resolvers.count, offset);
	return found && found->start == offset ? found->name : NULL;
}

bool elf_symbols_came_from(const struct elf_symbols *symbols, struct elf_image *image)
{
	struct error *error;
	const char *strings;
	uint64_t hash;
	GElf_Shdr header, names;

	if (!elf_image_section_of_type(image, SHT_SYMTAB, &header))
		return !symbols->table_hash;
	if (!gelf_getshdr(elf_getscn(image->elf, header.sh_link), &names))
		return false;
	strings = elf_image_bytes(image, &names, STRING_TABLE_MAX);
	if (!strings || header.sh_size > SYMBOL_TABLE_MAX)
		return false;
	hash = XXH3_64bits(strings, names.sh_size);
	error = table_walk(NULL, image, &header, NULL, 0, &hash);
	if (!error)
		return hash == symbols->table_hash;
	error_destroy(error);
	return false;
}

bool elf_symbols_are_stripped(const struct elf_symbols *symbols)
{
	return symbols->stripped;
}
