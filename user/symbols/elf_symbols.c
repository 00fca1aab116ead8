// SPDX-License-Identifier: MIT
#include "symbols/elf_symbols.h"

#include <string.h>
#include <xxhash.h>

#include "symbols/alias.h"
#include "symbols/mini_debug.h"
#include "symbols/ranges.h"

#define SYMBOL_TABLE_MAX (UINT64_C(256) << 20)
#define STRING_TABLE_MAX (UINT64_C(1) << 30)
#define CHUNK_SYMBOLS 1024

struct elf_symbols {
	struct ranges *ranges;
	VEC(struct elf_symbol) resolvers;
	VEC(char *) string_tables;
	uint64_t table_hash; /* of the mapped file's full table and its names; 0 without one */
	bool stripped, resolvers_sorted;
};

struct loader {
	struct elf_symbols *symbols;
	const struct elf_layout *layout;
	VEC(struct candidate) candidates;
	bool hashing, wants_data;
	uint64_t most_globals; /* in any one table that has been read */
};

static bool symbol_rank(const GElf_Sym *symbol, bool wants_data, enum rank *rank)
{
	if (wants_data != (GELF_ST_TYPE(symbol->st_info) == STT_OBJECT))
		return false;
	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_OBJECT:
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
	struct candidate candidate = { 0 };

	if (!*name || symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS ||
	    !symbol_rank(symbol, loader->wants_data, &candidate.rank))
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
		loader->symbols->ranges =
			ranges_create(TAKE(loader->candidates.items), loader->candidates.count);
	return error;
}

static struct error *symbols_load(const struct elf_layout *layout, struct elf_image *image,
				  struct elf_image *debug, bool wants_data,
				  struct elf_symbols **symbols)
{
	struct loader loader = { .symbols = xcalloc(1, sizeof(*loader.symbols)),
				 .layout = layout,
				 .wants_data = wants_data };
	struct error *error = loader_run(&loader, image, debug);

	vec_free(&loader.candidates);
	if (error)
		elf_symbols_destroy(TAKE(loader.symbols));
	*symbols = loader.symbols;
	return error;
}

struct error *elf_symbols_load(const struct elf_layout *layout, struct elf_image *image,
			       struct elf_image *debug, struct elf_symbols **symbols)
{
	return symbols_load(layout, image, debug, false, symbols);
}

struct error *elf_symbols_load_data(const struct elf_layout *layout, struct elf_image *image,
				    struct elf_image *debug, struct elf_symbols **symbols)
{
	return symbols_load(layout, image, debug, true, symbols);
}

void elf_symbols_destroy(struct elf_symbols *symbols)
{
	if (!symbols)
		return;
	vec_for_each(strings, &symbols->string_tables)
		free(*strings);
	vec_free(&symbols->string_tables);
	ranges_destroy(symbols->ranges);
	vec_free(&symbols->resolvers);
	free(symbols);
}

const struct elf_symbol *elf_symbols_find(const struct elf_symbols *symbols, uint64_t offset)
{
	return ranges_find(symbols->ranges, offset);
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
