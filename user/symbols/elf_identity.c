// SPDX-License-Identifier: MIT
/* What tells one ELF file's content from another's. */
#include <string.h>
#include <xxhash.h>

#include "symbols/elf_image.h"

#define NOTES_SIZE_MAX (1U << 20)
#define HASHED_SIZE_MAX (UINT64_C(1) << 30)

/* A shorter build ID, or one of zeros, is a placeholder that many files may share. */
#define BUILD_ID_MIN 8

static void notes_search(Elf_Data *notes, struct elf_identity *identity)
{
	static const uint8_t zeros[ELF_IDENTITY_MAX];
	const char *bytes = notes->d_buf;
	size_t at = 0, name_at, id_at;
	GElf_Nhdr note;

	while ((at = gelf_getnote(notes, at, &note, &name_at, &id_at))) {
		if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof(ELF_NOTE_GNU) ||
		    memcmp(bytes + name_at, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) != 0 ||
		    note.n_descsz < BUILD_ID_MIN || note.n_descsz > ELF_IDENTITY_MAX ||
		    !memcmp(bytes + id_at, zeros, note.n_descsz))
			continue;
		identity->kind = ELF_IDENTITY_BUILD_ID;
		identity->size = note.n_descsz;
		memcpy(identity->bytes, bytes + id_at, note.n_descsz);
		return;
	}
}

/* *budget is how many bytes of notes may still be read. */
static struct error *notes_read(struct elf_image *image, uint64_t offset, uint64_t size,
				uint64_t alignment, uint64_t *budget, struct elf_identity *identity)
{
	/* Each part is charged a page more, which bounds the number of parts too. */
	const uint64_t charge = 4096;
	struct error *error;
	Elf_Data *notes;

	if (!size || *budget < charge || size > *budget - charge)
		return NULL;
	*budget -= size + charge;
	/* GNU ld leaves out the padding after a build ID of odd length, and libelf insists on it. */
	if (offset <= image->reader.size && roundup(size, 4) <= image->reader.size - offset)
		size = roundup(size, 4);
	error = elf_image_load(image, offset, size);
	if (error)
		return error;
	notes = elf_getdata_rawchunk(image->elf, (int64_t)offset, size,
				     alignment == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
	if (notes)
		notes_search(notes, identity);
	return NULL;
}

struct error *elf_image_build_id(struct elf_image *image, struct elf_identity *identity)
{
	uint64_t budget = NOTES_SIZE_MAX;
	struct error *error = NULL;
	Elf_Scn *section = NULL;
	GElf_Phdr segment;
	GElf_Shdr header;

	*identity = (struct elf_identity){ 0 };
	for (size_t i = 0; !error && !identity->size && i < image->segment_count; i++)
		if (gelf_getphdr(image->elf, (int)i, &segment) && segment.p_type == PT_NOTE)
			error = notes_read(image, segment.p_offset, segment.p_filesz,
					   segment.p_align, &budget, identity);
	/* Go's linker, for one, leaves the note outside every note segment. */
	while (!error && !identity->size && (section = elf_nextscn(image->elf, section)))
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE)
			error = notes_read(image, header.sh_offset, header.sh_size,
					   header.sh_addralign, &budget, identity);
	return error;
}

struct error *elf_build_id(const struct elf_reader *reader, struct elf_identity *identity)
{
	CLEANUP_IMAGE struct elf_image image = { 0 };

	*identity = (struct elf_identity){ 0 };
	return elf_image_open(&image, reader) ?: elf_image_build_id(&image, identity);
}

static struct error *range_hash(const struct elf_reader *reader, uint64_t offset, uint64_t size,
				XXH128_hash_t *hash)
{
	CLEANUP_FREE char *buffer = xreallocarray(NULL, MIN(size, ELF_READ_MAX), 1);
	XXH3_state_t *state = XXH3_createState();
	struct error *error = NULL;

	if (!state)
		return error_create("no memory to hash the file");
	XXH3_128bits_reset(state);
	for (uint64_t done = 0; !error && done < size; done += ELF_READ_MAX) {
		size_t part = MIN(size - done, ELF_READ_MAX);

		error = elf_read(reader, offset + done, buffer, part);
		if (!error)
			XXH3_128bits_update(state, buffer, part);
	}
	*hash = XXH3_128bits_digest(state);
	XXH3_freeState(state);
	return error;
}

struct error *elf_image_identify(struct elf_image *image, struct elf_identity *identity)
{
	const struct elf_reader *reader = &image->reader;
	struct error *error = elf_image_build_id(image, identity);
	XXH128_canonical_t canonical;
	XXH128_hash_t hash = { 0 };

	if (error || identity->size)
		return error;
	if (reader->size > HASHED_SIZE_MAX)
		return elf_error_too_large("the file has no build ID and", HASHED_SIZE_MAX);
	error = range_hash(reader, 0, reader->size, &hash);
	if (error)
		return error;
	XXH128_canonicalFromHash(&canonical, hash);
	identity->kind = ELF_IDENTITY_HASH;
	identity->size = sizeof(canonical.digest);
	memcpy(identity->bytes, canonical.digest, sizeof(canonical.digest));
	return NULL;
}

struct error *elf_identify(const struct elf_reader *reader, struct elf_identity *identity)
{
	CLEANUP_IMAGE struct elf_image image = { 0 };

	*identity = (struct elf_identity){ 0 };
	return elf_image_open(&image, reader) ?: elf_image_identify(&image, identity);
}
