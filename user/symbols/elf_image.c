// SPDX-License-Identifier: MIT
#include "symbols/elf_image.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "util/text.h"

#define FILE_SIZE_MAX (UINT64_C(64) << 30)
#define SECTIONS_MAX (1U << 17)
#define SMALL_FILE_MAX (1U << 20) /* writable as a whole, which saves calls */
#define SECTION_NAMES_MAX (16U << 20)

/* Where the two tables of headers are, whatever the file's class. */
struct tables {
	uint64_t segments_offset, sections_offset;
	uint64_t segment_count, section_count;
	uint64_t segment_size, section_size;
};

static struct error *error_numbered(int number, struct error *error)
{
	error->number = number;
	return error;
}

struct error *elf_error_corrupt(const char *part)
{
	return error_numbered(ENOEXEC, error_create("corrupt ELF file: %s", part));
}

struct error *elf_error_too_large(const char *part, uint64_t limit_bytes)
{
	return error_numbered(
		EFBIG, error_create("%s is larger than %s", part, text_bytes(limit_bytes).text));
}

static struct error *range_check(const struct elf_reader *reader, uint64_t offset, uint64_t size)
{
	if (offset > reader->size || size > reader->size - offset)
		return elf_error_corrupt("a part lies beyond its end");
	return NULL;
}

struct error *elf_read(const struct elf_reader *reader, uint64_t offset, void *buffer,
		       uint64_t size)
{
	struct error *error = range_check(reader, offset, size);

	for (uint64_t done = 0; !error && done < size;) {
		ssize_t got = reader->read(reader->context, offset + done, (char *)buffer + done,
					   MIN(size - done, ELF_READ_MAX));

		if (got > 0)
			done += (uint64_t)got;
		else if (!got)
			error = elf_error_corrupt("it ends early");
		else if (got != -EINTR)
			error = error_system((int)-got, "cannot read the file");
	}
	return error;
}

struct error *elf_image_load(struct elf_image *image, uint64_t offset, uint64_t size)
{
	uint64_t slack = offset % (uint64_t)getpagesize();
	struct error *error;

	if (!size)
		return NULL;
	error = range_check(&image->reader, offset, size);
	if (error)
		return error;
	/* Only writable pages count against the limit on committed memory. */
	if (image->reader.size > SMALL_FILE_MAX &&
	    mprotect(image->memory + offset - slack, size + slack, PROT_READ | PROT_WRITE))
		return error_system(errno, "no memory for the file");
	return elf_read(&image->reader, offset, image->memory + offset, size);
}

#define TABLES_OF(bits, header)                           \
	((struct tables){                                 \
		.segments_offset = (header)->e_phoff,     \
		.sections_offset = (header)->e_shoff,     \
		.segment_count = (header)->e_phnum,       \
		.section_count = (header)->e_shnum,       \
		.segment_size = sizeof(Elf##bits##_Phdr), \
		.section_size = sizeof(Elf##bits##_Shdr), \
	})

/* libelf allocates for each section as it opens a file, so their number is checked before. */
static struct error *tables_load(struct elf_image *image)
{
	bool wide = image->memory[EI_CLASS] == ELFCLASS64;
	struct tables tables = wide ? TABLES_OF(64, (const Elf64_Ehdr *)image->memory) :
				      TABLES_OF(32, (const Elf32_Ehdr *)image->memory);

	if (tables.sections_offset && !tables.section_count) {
		/* A count that does not fit the file's header is the size of section zero. */
		union {
			Elf32_Shdr narrow;
			Elf64_Shdr wide;
		} first = { 0 };
		struct error *error = elf_read(&image->reader, tables.sections_offset, &first,
					       tables.section_size);

		if (error)
			return error;
		tables.section_count = wide ? first.wide.sh_size : first.narrow.sh_size;
	}
	if (tables.section_count > SECTIONS_MAX || tables.segment_count == PN_XNUM)
		return elf_error_corrupt("too many sections or segments");
	image->segment_count = tables.segment_count;
	return elf_image_load(image, tables.segments_offset, tables.segment_count * tables.segment_size) ?:
		       elf_image_load(image, tables.sections_offset,
				      tables.section_count * tables.section_size);
}

static struct error *header_load(struct elf_image *image)
{
	struct error *error = elf_image_load(image, 0, sizeof(Elf64_Ehdr));
	const char *ident = image->memory;

	if (error)
		return error;
	if (memcmp(ident, ELFMAG, SELFMAG) != 0)
		return error_numbered(ENOEXEC, error_create("not an ELF file"));
	if (ident[EI_DATA] != ELFDATA2LSB ||
	    (ident[EI_CLASS] != ELFCLASS32 && ident[EI_CLASS] != ELFCLASS64))
		return elf_error_corrupt("a class or byte order that x86 does not have");
	return NULL;
}

/* A file that could not be opened has no size either, and only its reader knows the reason. */
static struct error *error_too_small(const struct elf_reader *reader)
{
	char bytes[sizeof(Elf64_Ehdr)];
	ssize_t got = reader->read(reader->context, 0, bytes, reader->size);

	if (got < 0)
		return error_system((int)-got, "cannot read the file");
	return error_numbered(ENOEXEC, error_create("not an ELF file"));
}

struct error *elf_image_open(struct elf_image *image, const struct elf_reader *reader)
{
	struct error *error;
	void *memory;

	*image = (struct elf_image){ .reader = *reader };
	if (reader->size < sizeof(Elf64_Ehdr))
		return error_too_small(reader);
	if (reader->size > FILE_SIZE_MAX)
		return elf_error_too_large("the file", FILE_SIZE_MAX);
	memory = mmap(NULL, reader->size,
		      PROT_READ | (reader->size > SMALL_FILE_MAX ? 0 : PROT_WRITE),
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (memory == MAP_FAILED)
		return error_system(errno, "no address space for the file");
	image->memory = memory;
	error = header_load(image) ?: tables_load(image);
	if (error)
		return error;
	elf_version(EV_CURRENT);
	image->elf = elf_memory(image->memory, reader->size);
	if (!image->elf || elf_kind(image->elf) != ELF_K_ELF)
		return elf_error_corrupt("its header");
	return NULL;
}

void elf_image_close(struct elf_image *image)
{
	elf_end(image->elf);
	if (image->memory)
		munmap(image->memory, image->reader.size);
	*image = (struct elf_image){ 0 };
}

const char *elf_image_bytes(struct elf_image *image, const GElf_Shdr *header, uint64_t size_max)
{
	struct error *error;

	if (header->sh_type == SHT_NOBITS || !header->sh_size || header->sh_size > size_max)
		return NULL;
	error = elf_image_load(image, header->sh_offset, header->sh_size);
	if (!error)
		return image->memory + header->sh_offset;
	error_destroy(error);
	return NULL;
}

static void section_names_load(struct elf_image *image)
{
	const char *names = NULL, *last = NULL;
	GElf_Shdr header;
	size_t index;

	if (!elf_getshdrstrndx(image->elf, &index) &&
	    gelf_getshdr(elf_getscn(image->elf, index), &header) &&
	    !(header.sh_flags & SHF_COMPRESSED))
		names = elf_image_bytes(image, &header, SECTION_NAMES_MAX);
	if (names)
		last = memrchr(names, 0, header.sh_size);
	image->section_names = last ? names : "";
	image->section_names_size = last ? (size_t)(last - names) : 0;
}

const char *elf_image_section_name(struct elf_image *image, const GElf_Shdr *header)
{
	if (!image->section_names)
		section_names_load(image);
	if (header->sh_name >= image->section_names_size)
		return "";
	return image->section_names + header->sh_name;
}

Elf_Scn *elf_image_section(struct elf_image *image, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(image->elf, section)))
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    header->sh_size && !strcmp(elf_image_section_name(image, header), name))
			break;
	return section;
}

Elf_Scn *elf_image_section_of_type(struct elf_image *image, GElf_Word type, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(image->elf, section)))
		if (gelf_getshdr(section, header) && header->sh_type == type && header->sh_size)
			break;
	return section;
}

struct error *elf_image_layout(struct elf_image *image, struct elf_layout *layout)
{
	layout->count = 0;
	for (size_t i = 0; i < image->segment_count; i++) {
		GElf_Phdr segment;

		if (!gelf_getphdr(image->elf, (int)i, &segment))
			return elf_error_corrupt("its program headers");
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		if (segment.p_offset > image->reader.size ||
		    segment.p_filesz > image->reader.size - segment.p_offset)
			return elf_error_corrupt("its code lies beyond its end");
		if (layout->count == ELF_SEGMENTS_MAX)
			return elf_error_corrupt("too many segments of code");
		layout->segments[layout->count++] =
			(struct elf_segment){ segment.p_offset, segment.p_vaddr, segment.p_filesz };
	}
	return NULL;
}
