// SPDX-License-Identifier: MIT
#include "collect/naming.h"

#include <errno.h>
#include <string.h>

#include "symbols/elf.h"

/* Tables kept for programs that have ended, since a build runs the same few over and over. */
#define UNUSED_CONTENTS_MAX 32

/* The functions of one content, however many files have it. */
struct content {
	struct elf_identity identity;
	uint64_t size; /* a stripped copy has the same build ID */
	struct elf_symbols *symbols;
	size_t references;
};

struct held_file {
	struct source *source;
	uint64_t id;
};

static ssize_t held_file_read(void *context, uint64_t offset, void *buffer, size_t size)
{
	const struct held_file *file = context;

	return file->source->ops->read_file(file->source, file->id, buffer, size, offset);
}

static void content_destroy(struct content *content)
{
	elf_symbols_destroy(content->symbols);
	free(content);
}

static void contents_trim(struct naming *naming)
{
	size_t unused = 0, kept = 0;

	vec_for_each(content, &naming->contents)
		unused += !(*content)->references;
	vec_for_each(content, &naming->contents) {
		if (!(*content)->references && unused > UNUSED_CONTENTS_MAX) {
			content_destroy(*content);
			unused--;
		} else {
			naming->contents.items[kept++] = *content;
		}
	}
	naming->contents.count = kept;
}

static struct error *content_get(struct naming *naming, const struct elf_reader *reader,
				 const struct elf_identity *identity, struct content **found)
{
	struct elf_symbols *symbols;
	struct error *error;

	vec_for_each(content, &naming->contents) {
		if ((*content)->size == reader->size &&
		    !memcmp(&(*content)->identity, identity, sizeof(*identity))) {
			*found = *content;
			(*found)->references++;
			return NULL;
		}
	}
	error = elf_symbols_load(reader, ELF_DEBUG_ROOT, &symbols);
	if (error)
		return error;
	contents_trim(naming);
	*found = xcalloc(1, sizeof(**found));
	**found = (struct content){ *identity, reader->size, symbols, 1 };
	vec_push(&naming->contents, *found);
	return NULL;
}

static void image_forget(struct image *image)
{
	if (image->content)
		image->content->references--;
}

static struct trace_module image_describe(const struct image *image)
{
	struct trace_module module = { .id = image->module, .path = image->path };

	switch (image->kind) {
	case IMAGE_FILE:
		module.kind = TRACE_MODULE_FILE;
		if (!image->file_id)
			module.why_unnamed = "the file that was mapped could not be opened";
		break;
	case IMAGE_ANONYMOUS:
		module.kind = TRACE_MODULE_ANONYMOUS;
		module.why_unnamed = "the code was made at run time";
		break;
	case IMAGE_VDSO:
		module.kind = TRACE_MODULE_VDSO;
		break;
	case IMAGE_VDSO_32:
		module.kind = TRACE_MODULE_VDSO;
		module.why_unnamed = "it belongs to a 32-bit process";
		break;
	}
	return module;
}

static const char *failure_describe(const struct error *error)
{
	if (error->number == ESTALE)
		return "the file was changed after it was mapped";
	if (error->number == EACCES)
		return "the user who recorded may not read the file";
	return error->cause;
}

/* Loads the image's functions, and states its module again with what that showed. */
static void image_examine(struct naming *naming, struct image *image)
{
	struct held_file file = { naming->source, image->file_id };
	struct elf_reader reader = { held_file_read, &file, image->file_size };
	struct trace_module module = image_describe(image);
	struct elf_identity identity = { 0 };
	struct error *error;

	image->examined = true;
	if (image->kind == IMAGE_VDSO && !elf_reader_of_vdso(&reader))
		error = error_create("the collector has no vDSO to compare it with");
	else
		error = elf_identify(&reader, &identity);
	if (!error) {
		module.identity_kind = identity.kind == ELF_IDENTITY_BUILD_ID ?
					       TRACE_IDENTITY_BUILD_ID :
					       TRACE_IDENTITY_HASH;
		module.identity_size = identity.size;
		memcpy(module.identity, identity.bytes, identity.size);
		error = content_get(naming, &reader, &identity, &image->content);
	}
	if (error)
		module.why_unnamed = failure_describe(error);
	else if (!elf_symbols_count(image->content->symbols))
		module.why_unnamed = "the file is stripped";
	trace_write_module(naming->writer, &module);
	error_destroy(error);
}

static void image_name_offset(struct naming *naming, struct image *image, uint64_t offset)
{
	const struct elf_symbol *symbol = elf_symbols_find(image->content->symbols, offset);

	if (!symbol || u64map_find(&image->named, symbol->start))
		return;
	u64map_insert(&image->named, symbol->start);
	trace_write_symbol(naming->writer, &(struct trace_symbol){
						   .module = image->module,
						   .start = symbol->start,
						   .size = symbol->end - symbol->start,
						   .name = symbol->name,
					   });
}

bool naming_run(struct naming *naming, uint64_t deadline_ns)
{
	size_t left = 0;

	vec_for_each(waiting, &naming->waiting) {
		struct image *image = *waiting;

		if (!image->examined && clock_ns(CLOCK_MONOTONIC) > deadline_ns) {
			naming->waiting.items[left++] = image;
			continue;
		}
		if (!image->examined)
			image_examine(naming, image);
		for (size_t i = 0; image->content && i < image->unnamed.count; i++)
			image_name_offset(naming, image, image->unnamed.items[i]);
		vec_free(&image->unnamed);
		image_put(image);
	}
	naming->waiting.count = left;
	return left;
}

uint32_t naming_new_module(struct naming *naming)
{
	return ++naming->last_module;
}

uint32_t naming_module(struct naming *naming, struct image *image)
{
	struct trace_module module;

	if (image->module)
		return image->module;
	image->module = naming_new_module(naming);
	module = image_describe(image);
	image->examined = module.why_unnamed;
	if (!image->examined)
		module.why_unnamed = "the recording ended before the file was read";
	trace_write_module(naming->writer, &module);
	return image->module;
}

void naming_want(struct naming *naming, struct image *image, uint64_t offset)
{
	if (image->examined && !image->content)
		return;
	if (!image->unnamed.count) {
		image_get(image);
		vec_push(&naming->waiting, image);
	}
	vec_push(&image->unnamed, offset);
}

void naming_want_frame(struct naming *naming, struct image *image, uint64_t offset)
{
	image->in_stacks = true;
	naming_want(naming, image, offset);
}

void naming_count(struct naming *naming, const struct trace_sample *samples, size_t count)
{
	size_t stride = MIN(naming->all_samples / 256, 126) | 1, i;

	for (i = naming->uncounted; i < count; i += stride)
		if (samples[i].thread->pid != naming->own_pid)
			u64map_insert(&naming->samples, samples[i].mapping->module)->value +=
				stride;
	naming->uncounted = i - count;
	naming->all_samples += count;
}

void naming_init(struct naming *naming, struct images *images, struct source *source,
		 struct trace_writer *writer)
{
	*naming = (struct naming){ .source = source,
				   .writer = writer,
				   .own_pid = (uint32_t)getpid() };
	images->source = source;
	images->forget = image_forget;
}

void naming_free(struct naming *naming)
{
	vec_for_each(content, &naming->contents)
		content_destroy(*content);
	vec_free(&naming->contents);
	vec_free(&naming->waiting);
	u64map_free(&naming->samples);
}
