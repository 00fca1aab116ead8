/* SPDX-License-Identifier: MIT */
/* Shows libelf a file of which only some parts were read: the others are zeros that cost nothing. */
#ifndef SEP_SYMBOLS_ELF_IMAGE_H
#define SEP_SYMBOLS_ELF_IMAGE_H

#include <gelf.h>

#include "symbols/elf.h"

struct elf_image {
	struct elf_reader reader;
	char *memory;
	Elf *elf;
	size_t segment_count;
	const char *section_names; /* once a section was sought by name */
	size_t section_names_size;
};

#define CLEANUP_IMAGE CLEANUP(elf_image_close)

/* Reads the file, program and section headers. Close the image after a failure too. */
struct error *elf_image_open(struct elf_image *image, const struct elf_reader *reader);
void elf_image_close(struct elf_image *image);

/* Reads another part, before libelf is asked for it. */
struct error *elf_image_load(struct elf_image *image, uint64_t offset, uint64_t size);

/* "" if it has none. */
const char *elf_image_section_name(struct elf_image *image, const GElf_Shdr *header);
/* The first section of this name that has bytes in the file, or NULL. */
Elf_Scn *elf_image_section(struct elf_image *image, const char *name, GElf_Shdr *header);
/* The first section of this type that is not empty, or NULL. */
Elf_Scn *elf_image_section_of_type(struct elf_image *image, GElf_Word type, GElf_Shdr *header);
/* Reads a section. NULL if it cannot be read, or is larger than size_max. */
const char *elf_image_bytes(struct elf_image *image, const GElf_Shdr *header, uint64_t size_max);

struct error *elf_image_layout(struct elf_image *image, struct elf_layout *layout);
struct error *elf_image_identify(struct elf_image *image, struct elf_identity *identity);
struct error *elf_image_build_id(struct elf_image *image, struct elf_identity *identity);

/* Reads exactly size bytes. */
struct error *elf_read(const struct elf_reader *reader, uint64_t offset, void *buffer,
		       uint64_t size);

struct error *elf_error_corrupt(const char *part);
struct error *elf_error_too_large(const char *part, uint64_t limit_bytes);

#endif
