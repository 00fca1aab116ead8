// SPDX-License-Identifier: MIT
#include "collect/images.h"

#include <string.h>
#include <xxhash.h>

#include "symbols/vdso.h"

bool mapping_path_is_file(const char *path)
{
	static const char *const anonymous[] = { "//", "/dev/zero", "/anon_hugepage", "/SYSV" };

	for (size_t i = 0; i < ARRAY_SIZE(anonymous); i++)
		if (!strncmp(path, anonymous[i], strlen(anonymous[i])))
			return false;
	return *path == '/';
}

static enum image_kind image_kind_of(const struct task_event *event)
{
	const char *path = event->mapping.path;

	if (event->mapping.use != MAPPING_CODE)
		return event->mapping.kind == MAPPING_FILE && path && mapping_path_is_file(path) ?
			       IMAGE_DATA_FILE :
			       IMAGE_ANONYMOUS;
	if (event->mapping.kind == MAPPING_FILE)
		return IMAGE_FILE;
	if (event->mapping.kind == MAPPING_ANONYMOUS)
		return IMAGE_ANONYMOUS;
	/* i386 and x32 processes have vDSOs of their own, and nothing above 4 GiB. */
	return event->mapping.start > UINT32_MAX ? IMAGE_VDSO : IMAGE_VDSO_32;
}

static const char *image_path_of(enum image_kind kind, const char *path)
{
	if (kind == IMAGE_FILE || kind == IMAGE_DATA_FILE)
		return path && path[0] ? path : "[file]";
	if (kind == IMAGE_ANONYMOUS)
		return "[anonymous]";
	return kind == IMAGE_VDSO ? "[vdso]" : "[vdso32]";
}

struct image *images_get(struct images *images, const struct task_event *event)
{
	enum image_kind kind = image_kind_of(event);
	const char *path = image_path_of(kind, event->mapping.path);
	uint64_t file_id = kind == IMAGE_FILE || kind == IMAGE_VDSO_32 ? event->mapping.file_id : 0;
	struct u64map_entry *entry;
	struct image *image;

	/* A file that cannot be read gets no function names, so its path may stand for it. */
	if (file_id)
		entry = u64map_insert(&images->by_file, file_id);
	else
		entry = u64map_insert(&images->by_path,
				      XXH3_64bits_withSeed(path, strlen(path), kind));
	image = entry->pointer;
	if (!image) {
		entry->pointer = image = xcalloc(1, sizeof(*image));
		image->kind = kind;
		image->file_id = file_id;
		image->file_size = event->mapping.file_size;
		image->path = xstrdup(path);
		image->may_be_jit = kind == IMAGE_ANONYMOUS || strstr(path, "memfd:");
		image->source = images->source;
	}
	image_get(image);
	return image;
}

static ssize_t image_read(void *context, uint64_t offset, void *buffer, size_t size)
{
	const struct image *image = context;

	return image->source->ops->read_file(image->source, image->file_id, buffer, size, offset);
}

bool image_reader(struct image *image, struct elf_reader *reader)
{
	if (image->kind == IMAGE_VDSO)
		return elf_reader_of_vdso(reader);
	if (image->kind == IMAGE_VDSO_32 && !image->file_id)
		return elf_reader_of_vdso_32(reader);
	*reader = (struct elf_reader){ image_read, image, image->file_size };
	return image->file_id;
}

static void image_destroy(const struct images *images, struct image *image)
{
	if (images->hooks)
		images->hooks->forget(image);
	free(image->path);
	free(image);
}

static void table_release(const struct images *images, struct u64map *table, struct source *source,
			  uint64_t seen_until_ns)
{
	VEC(uint64_t) unused = { 0 };

	u64map_for_each(entry, table) {
		struct image *image = entry->pointer;

		if (image->kind != IMAGE_FILE && image->kind != IMAGE_DATA_FILE && !image->file_id)
			continue;
		if (!image->references && images->hooks)
			images->hooks->last_call(image);
		if (image->references)
			continue;
		if (!image->file_id ||
		    source->ops->release_file(source, image->file_id, seen_until_ns))
			vec_push(&unused, entry->key);
	}
	vec_for_each(key, &unused) {
		image_destroy(images, u64map_pointer(table, *key));
		u64map_remove(table, *key);
	}
	vec_free(&unused);
}

void images_release(struct images *images, struct source *source, uint64_t seen_until_ns)
{
	table_release(images, &images->by_file, source, seen_until_ns);
	table_release(images, &images->by_path, source, seen_until_ns);
}

void images_free(struct images *images)
{
	if (images->hooks)
		images->hooks->quiesce(images);
	u64map_for_each(entry, &images->by_file)
		image_destroy(images, entry->pointer);
	u64map_for_each(entry, &images->by_path)
		image_destroy(images, entry->pointer);
	u64map_free(&images->by_file);
	u64map_free(&images->by_path);
}
