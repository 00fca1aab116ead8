/* SPDX-License-Identifier: MIT */
/* The code behind mappings: one image for each file that the source holds, while it is needed. */
#ifndef SEP_COLLECT_IMAGES_H
#define SEP_COLLECT_IMAGES_H

#include "collect/source.h"
#include "symbols/elf.h"
#include "util/u64map.h"
#include "util/vec.h"

enum image_kind {
	IMAGE_FILE,
	IMAGE_ANONYMOUS,
	IMAGE_VDSO,
	IMAGE_VDSO_32,
	IMAGE_DATA_FILE, /* known only by its path */
};

struct naming;
struct subject;

struct image {
	enum image_kind kind;
	size_t references;
	uint64_t file_id, file_size;
	char *path;
	bool may_be_jit; /* anonymous, or a file in memory that is written through another view */
	struct source *source;

	/* For naming.c */
	uint32_t module; /* its id in the trace; 0 until it is sampled */
	struct subject *subject; /* if it has an id and can be read */
};

struct images;

struct image_hooks {
	/* Before an unused image's file is let go. It may take a reference. */
	void (*last_call)(struct image *image);
	/* Before an image is freed. */
	void (*forget)(struct image *image);
	/* Before all are freed. It ends every other thread's use of them. */
	void (*quiesce)(struct images *images);
};

/* All zeros is an empty set. */
struct images {
	struct u64map by_file, by_path;
	struct source *source;
	struct naming *naming;
	const struct image_hooks *hooks; /* or NULL */
};

/* False for the names that the kernel gives to anonymous memory, shared or not. */
bool mapping_path_is_file(const char *path);

/* The image of a mapping event, with a new reference. */
struct image *images_get(struct images *images, const struct task_event *event);

/* Frees the unused images and lets their files go. Every mapping before seen_until_ns was seen. */
void images_release(struct images *images, struct source *source, uint64_t seen_until_ns);
void images_free(struct images *images);

/* False if it has no bytes to read. Any thread may use the reader while the image is referenced. */
bool image_reader(struct image *image, struct elf_reader *reader);

static inline void image_get(struct image *image)
{
	image->references++;
}

static inline void image_put(struct image *image)
{
	image->references--;
}

#endif
