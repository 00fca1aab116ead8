// SPDX-License-Identifier: MIT
/*
 * libdw unpacks every section that it knows, to whatever size the section claims, and opens any
 * path that the file links to. So it is shown only the wanted sections, after a check of each.
 */
#include "symbols/dwarf_copy.h"

#include <endian.h>
#include <stdatomic.h>
#include <string.h>
#include <zstd.h>

#define COPIES_SIZE_MAX (UINT64_C(2) << 30)
#define MEMORY_SHARE 8
/* Real sections shrink to a tenth at best, except small ones that repeat themselves. */
#define PACKING_RATIO_MAX 100
#define PACKING_SLACK (1U << 20)
#define PACKED_BY_ZSTD 2 /* ELFCOMPRESS_ZSTD, which libelf has only from 0.189 */

static _Atomic uint64_t copies_size;

static uint64_t copies_limit(void)
{
	return MIN(COPIES_SIZE_MAX,
		   (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize() / MEMORY_SHARE);
}

bool dwarf_copies_are_large(void)
{
	return copies_size && copies_size > copies_limit() / 2;
}

static struct error *copy_charge(struct dwarf_copy *copy, uint64_t size)
{
	uint64_t limit = copies_limit();

	if (size > limit || copies_size + size > limit)
		return elf_error_too_large("the debug information in use", limit);
	copies_size += size;
	copy->size += size;
	return NULL;
}

/* "info" for .debug_info and .zdebug_info, and "" for a section of another kind. */
static const char *name_shorten(const char *name)
{
	if (!strncmp(name, ".debug_", strlen(".debug_")))
		return name + strlen(".debug_");
	return strncmp(name, ".zdebug_", strlen(".zdebug_")) ? "" : name + strlen(".zdebug_");
}

static struct error *zstd_unpack(struct dwarf_copy *copy, Elf_Scn *section, GElf_Shdr header,
				 uint64_t size)
{
	size_t skipped = gelf_fsize(copy->image.elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *data = elf_getdata(section, NULL);
	void *buffer = xreallocarray(NULL, size, 1);

	vec_push(&copy->buffers, buffer);
	header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	if (!data || data->d_size < skipped ||
	    ZSTD_decompress(buffer, size, (char *)data->d_buf + skipped, data->d_size - skipped) !=
		    size ||
	    !gelf_update_shdr(section, &header))
		return elf_error_corrupt("a compressed section");
	data->d_buf = buffer;
	data->d_size = size;
	data->d_type = ELF_T_BYTE;
	return NULL;
}

static struct error *section_unpack(struct dwarf_copy *copy, Elf_Scn *section,
				    const GElf_Shdr *header, bool gnu_style)
{
	struct error *error;
	GElf_Chdr packed = { 0 };

	if (gnu_style && header->sh_size >= strlen("ZLIB") + sizeof(packed.ch_size)) {
		memcpy(&packed.ch_size, copy->image.memory + header->sh_offset + strlen("ZLIB"),
		       sizeof(packed.ch_size));
		packed.ch_size = be64toh(packed.ch_size);
	} else if (gnu_style || !gelf_getchdr(section, &packed)) {
		return elf_error_corrupt("a compressed section");
	}
	if (packed.ch_size > header->sh_size * PACKING_RATIO_MAX + PACKING_SLACK)
		return elf_error_corrupt("a compressed section claims too large a size");
	error = copy_charge(copy, packed.ch_size);
	if (!error && packed.ch_type == PACKED_BY_ZSTD)
		return zstd_unpack(copy, section, *header, packed.ch_size);
	if (!error &&
	    (gnu_style ? elf_compress_gnu(section, 0, 0) : elf_compress(section, 0, 0)) < 0)
		error = error_create("cannot unpack its debug information: %s", elf_errmsg(-1));
	return error;
}

static struct error *section_load(struct dwarf_copy *copy, Elf_Scn *section,
				  const GElf_Shdr *header)
{
	bool gnu_style = elf_image_section_name(&copy->image, header)[1] == 'z';
	struct error *error = copy_charge(copy, header->sh_size);

	error = error ?: elf_image_load(&copy->image, header->sh_offset, header->sh_size);
	if (error || (!gnu_style && !(header->sh_flags & SHF_COMPRESSED)))
		return error;
	error = section_unpack(copy, section, header, gnu_style);
	/* libdw would unpack a .zdebug section again if the result looked packed. */
	if (!error && gnu_style) {
		Elf_Data *data = elf_getdata(section, NULL);

		if (data && data->d_size >= 4 && !memcmp(data->d_buf, "ZLIB", 4))
			error = elf_error_corrupt("a section is compressed twice");
	}
	return error;
}

/* A section that lay over the headers would undo what is done to them here. */
static bool section_hits_headers(struct elf_image *image, const GElf_Shdr *header)
{
	size_t count, size = gelf_fsize(image->elf, ELF_T_SHDR, 1, EV_CURRENT);
	GElf_Ehdr file;

	return !gelf_getehdr(image->elf, &file) || elf_getshdrnum(image->elf, &count) ||
	       header->sh_offset < sizeof(Elf32_Ehdr) ||
	       (header->sh_offset < file.e_shoff + count * size &&
		header->sh_offset + header->sh_size > file.e_shoff);
}

static bool name_is_listed(const char *name, const char *const *names)
{
	while (*names && strcmp(*names, name) != 0)
		names++;
	return *names;
}

struct error *dwarf_copy_open(struct dwarf_copy *copy, const struct elf_reader *reader,
			      const char *const *names)
{
	struct elf_image *image = &copy->image;
	struct error *error = elf_image_open(image, reader);
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while (!error && (section = elf_nextscn(image->elf, section))) {
		const char *name;

		if (!gelf_getshdr(section, &header))
			return elf_error_corrupt("its section headers");
		name = elf_image_section_name(image, &header);
		if (!image->section_names_size ||
		    (header.sh_type == SHT_STRTAB && section_hits_headers(image, &header)))
			return elf_error_corrupt("the names of its sections");
		if (header.sh_type == SHT_PROGBITS && name_is_listed(name_shorten(name), names)) {
			error = section_hits_headers(image, &header) ?
					elf_error_corrupt("a section overlaps the headers") :
					section_load(copy, section, &header);
			continue;
		}
		/* Offset 0 of the names is the empty one. */
		header.sh_name = 0;
		if (*image->section_names || !gelf_update_shdr(section, &header))
			return elf_error_corrupt("its section headers");
	}
	if (error)
		return error;
	copy->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	return copy->dwarf ? NULL : elf_error_corrupt("its debug information");
}

Elf_Data *dwarf_copy_section(struct dwarf_copy *copy, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(copy->image.elf, section)))
		if (gelf_getshdr(section, &header) &&
		    !strcmp(name_shorten(elf_image_section_name(&copy->image, &header)), name))
			return elf_getdata(section, NULL);
	return NULL;
}

void dwarf_copy_close(struct dwarf_copy *copy)
{
	dwarf_end(copy->dwarf);
	elf_image_close(&copy->image);
	vec_for_each(buffer, &copy->buffers)
		free(*buffer);
	vec_free(&copy->buffers);
	copies_size -= copy->size;
	*copy = (struct dwarf_copy){ 0 };
}
