// SPDX-License-Identifier: MIT
#include "symbols/frames.h"

#include <string.h>

#include "symbols/debug_file.h"
#include "symbols/dwarf_copy.h"

#define RULES_SIZE_MAX (UINT64_C(256) << 20)

struct elf_frames {
	struct elf_image image;
	GElf_Ehdr header;
	struct elf_layout layout;
	Dwarf_CFI *eh_frame;
	struct dwarf_copy debug;
};

static struct error *rules_load(struct elf_image *image, uint64_t offset, uint64_t size)
{
	if (size > RULES_SIZE_MAX)
		return elf_error_too_large("the table of unwinding rules", RULES_SIZE_MAX);
	return elf_image_load(image, offset, size);
}

/* Without section headers, the rules follow their index in its segment. */
static struct error *rules_load_by_segment(struct elf_image *image)
{
	GElf_Phdr index = { 0 }, segment;

	for (size_t i = 0; i < image->segment_count; i++)
		if (gelf_getphdr(image->elf, (int)i, &segment) && segment.p_type == PT_GNU_EH_FRAME)
			index = segment;
	for (size_t i = 0; index.p_filesz && i < image->segment_count; i++)
		if (gelf_getphdr(image->elf, (int)i, &segment) && segment.p_type == PT_LOAD &&
		    index.p_offset - segment.p_offset < segment.p_filesz)
			return rules_load(image, segment.p_offset, segment.p_filesz);
	return NULL;
}

static struct error *eh_frame_load(struct elf_frames *frames)
{
	struct elf_image *image = &frames->image;
	struct error *error;
	GElf_Shdr header;

	if (elf_image_section(image, ".eh_frame", &header)) {
		error = rules_load(image, header.sh_offset, header.sh_size);
		if (!error && elf_image_section(image, ".eh_frame_hdr", &header))
			error = rules_load(image, header.sh_offset, header.sh_size);
	} else if (!elf_nextscn(image->elf, NULL)) {
		error = rules_load_by_segment(image);
	} else {
		return NULL;
	}
	if (!error)
		frames->eh_frame = dwarf_getcfi_elf(image->elf);
	return error;
}

/* False if there is none. One that is damaged or too large gives no rules. */
static bool debug_frame_load(struct elf_frames *frames, struct elf_image *image)
{
	static const char *const names[] = { "frame", NULL };
	struct error *error;
	GElf_Shdr header;

	if (!elf_image_section(image, ".debug_frame", &header) &&
	    !elf_image_section(image, ".zdebug_frame", &header))
		return false;
	error = dwarf_copy_open(&frames->debug, &image->reader, names);
	if (error)
		dwarf_copy_close(&frames->debug);
	error_destroy(error);
	return true;
}

static struct error *frames_read(struct elf_frames *frames, const struct elf_reader *reader,
				 const char *path)
{
	CLEANUP_ELF_FILE struct elf_file debug = { 0 };
	struct debug_search search = { .path = path ?: "" };
	struct elf_image *image = &frames->image;
	struct error *error = elf_image_open(image, reader);

	error = error ?: elf_image_layout(image, &frames->layout);
	error = error ?: elf_image_build_id(image, &search.identity);
	error = error ?: eh_frame_load(frames);
	if (error)
		return error;
	if (!gelf_getehdr(image->elf, &frames->header))
		return elf_error_corrupt("its header");
	if (!debug_frame_load(frames, image) &&
	    debug_file_find(&search, image, &debug) == DEBUG_FOUND)
		debug_frame_load(frames, &debug.image);
	return NULL;
}

struct error *elf_frames_load(const struct elf_reader *reader, const char *path,
			      struct elf_frames **frames)
{
	struct error *error;

	*frames = xcalloc(1, sizeof(**frames));
	error = frames_read(*frames, reader, path);
	if (error)
		elf_frames_destroy(TAKE(*frames));
	return error;
}

void elf_frames_destroy(struct elf_frames *frames)
{
	if (!frames)
		return;
	dwarf_copy_close(&frames->debug);
	dwarf_cfi_end(frames->eh_frame);
	elf_image_close(&frames->image);
	free(frames);
}

Dwarf_Frame *elf_frames_find(struct elf_frames *frames, uint64_t offset)
{
	Dwarf_Frame *frame;
	uint64_t address;

	if (!elf_layout_address(&frames->layout, offset, &address))
		return NULL;
	if (!dwarf_cfi_addrframe(frames->eh_frame, address, &frame) ||
	    !dwarf_cfi_addrframe(dwarf_getcfi(frames->debug.dwarf), address, &frame))
		return frame;
	return NULL;
}

const struct elf_layout *elf_frames_layout(const struct elf_frames *frames)
{
	return &frames->layout;
}

const GElf_Ehdr *elf_frames_header(const struct elf_frames *frames)
{
	return &frames->header;
}
