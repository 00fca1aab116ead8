// SPDX-License-Identifier: MIT
/* The folder for perf's --symfs: ELF files with a build ID and symbols, and no code. */
#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "analyze/phrases.h"
#include "export/perf_layout.h"
#include "output/destination.h"
#include "trace/buffer.h"

enum {
	SECTION_TEXT = 1,
	SECTION_NOTE,
	SECTION_SYMBOLS,
	SECTION_STRINGS,
	NR_SECTIONS
};

/* The symbols follow, and then the strings. An address is the same as its offset in the real file. */
struct elf_head {
	Elf64_Ehdr file;
	Elf64_Phdr segment;
	Elf64_Shdr sections[NR_SECTIONS];
	Elf64_Nhdr note;
	char owner[sizeof(ELF_NOTE_GNU)];
	uint8_t id[PERF_BUILD_ID_SIZE + 4];
};

_Static_assert(sizeof(struct elf_head) == offsetof(struct elf_head, id) + PERF_BUILD_ID_SIZE + 4,
	       "it is written as it is, so it has no padding");

static Elf64_Word string_add(struct buffer *strings, const char *text)
{
	Elf64_Word index = (Elf64_Word)strings->count;

	buffer_put(strings, text, strlen(text) + 1);
	return index;
}

static void sections_describe(Elf64_Shdr *sections, const struct perf_table *table,
			      size_t symbols_size, struct buffer *strings)
{
	sections[SECTION_TEXT] = (Elf64_Shdr){ .sh_name = string_add(strings, ".text"),
					       .sh_type = SHT_NOBITS,
					       .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
					       .sh_size = PERF_WINDOW_SIZE };
	sections[SECTION_NOTE] = (Elf64_Shdr){
		.sh_name = string_add(strings, ".note.gnu.build-id"),
		.sh_type = SHT_NOTE,
		.sh_offset = offsetof(struct elf_head, note),
		.sh_size = sizeof(Elf64_Nhdr) + sizeof(ELF_NOTE_GNU) + table->id_size,
		.sh_addralign = 4,
	};
	sections[SECTION_SYMBOLS] = (Elf64_Shdr){ .sh_name = string_add(strings, ".symtab"),
						  .sh_type = SHT_SYMTAB,
						  .sh_offset = sizeof(struct elf_head),
						  .sh_size = symbols_size,
						  .sh_link = SECTION_STRINGS,
						  .sh_info = 1,
						  .sh_addralign = sizeof(Elf64_Addr),
						  .sh_entsize = sizeof(Elf64_Sym) };
	sections[SECTION_STRINGS] =
		(Elf64_Shdr){ .sh_name = string_add(strings, ".strtab"),
			      .sh_type = SHT_STRTAB,
			      .sh_offset = sizeof(struct elf_head) + symbols_size };
	sections[SECTION_STRINGS].sh_size = strings->count;
}

static void table_write(FILE *out, const struct perf_table *table, const struct capture *capture)
{
	struct elf_head head = {
		.file = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				       EV_CURRENT },
			  .e_type = ET_DYN,
			  .e_machine = EM_X86_64,
			  .e_version = EV_CURRENT,
			  .e_phoff = offsetof(struct elf_head, segment),
			  .e_shoff = offsetof(struct elf_head, sections),
			  .e_ehsize = sizeof(Elf64_Ehdr),
			  .e_phentsize = sizeof(Elf64_Phdr),
			  .e_phnum = 1,
			  .e_shentsize = sizeof(Elf64_Shdr),
			  .e_shnum = NR_SECTIONS,
			  .e_shstrndx = SECTION_STRINGS },
		.segment = { .p_type = PT_LOAD,
			     .p_flags = PF_R | PF_X,
			     .p_memsz = PERF_WINDOW_SIZE },
		.note = { sizeof(ELF_NOTE_GNU), table->id_size, NT_GNU_BUILD_ID },
		.owner = ELF_NOTE_GNU,
	};
	struct buffer symbols = { 0 }, strings = { 0 };

	memcpy(head.id, table->id, table->id_size);
	string_add(&strings, "");
	buffer_put(&symbols, &(Elf64_Sym){ 0 }, sizeof(Elf64_Sym));
	vec_for_each(symbol, &table->symbols) {
		CLEANUP_FREE char *label = capture_label(capture, symbol->function);
		CLEANUP_FREE char *name = text_printable(label);
		Elf64_Sym entry = { .st_name = string_add(&strings, name),
				    .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
				    .st_shndx = SECTION_TEXT,
				    .st_value = symbol->start,
				    .st_size = symbol->size };

		buffer_put(&symbols, &entry, sizeof(entry));
	}
	sections_describe(head.sections, table, symbols.count, &strings);
	fwrite(&head, sizeof(head), 1, out);
	fwrite(symbols.items, 1, symbols.count, out);
	fwrite(strings.items, 1, strings.count, out);
	vec_free(&strings);
	vec_free(&symbols);
}

/* Adds a folder to the path, and makes it unless it is there. */
static struct error *folder_enter(char **path, const char *name)
{
	struct stat status;
	int number;

	phrase_append(path, "/", "%s", name);
	if (!mkdir(*path, 0777))
		return NULL;
	number = errno;
	if (number == EEXIST && !stat(*path, &status) && S_ISDIR(status.st_mode))
		return NULL;
	return error_remedy(error_system(number, "cannot make the folder %s", *path),
			    "perf gets the trace's names from it. Give -o another name.");
}

/* Nothing but the ID's digits becomes part of the path. */
static struct error *table_save(const struct perf_table *table, const struct capture *capture,
				const char *cache)
{
	CLEANUP_FREE char *path = xstrdup(cache);
	struct destination destination;
	char first[sizeof("ff")];
	struct error *error;

	snprintf(first, sizeof(first), "%02x", table->id[0]);
	error = folder_enter(&path, first);
	if (error)
		return error;
	for (size_t i = 1; i < table->id_size; i++)
		phrase_append(&path, i == 1 ? "/" : "", "%02x", table->id[i]);
	error = destination_open(&destination, path, -1);
	if (error)
		return error;
	table_write(destination.out, table, capture);
	return destination_close(&destination);
}

struct error *perf_layout_save(const struct perf_layout *layout, const struct capture *capture,
			       const char *folder)
{
	CLEANUP_FREE char *cache = NULL;
	struct error *error = folder_enter(&cache, folder) ?: folder_enter(&cache, ".debug");

	if (!error)
		error = folder_enter(&cache, ".build-id");
	for (size_t i = PERF_KERNEL + 1; !error && i < layout->tables.count; i++)
		error = table_save(&layout->tables.items[i], capture, cache);
	return error;
}
