// SPDX-License-Identifier: MIT
#include "collect/contents.h"

#include <string.h>

#include "symbols/dwarf_copy.h"

/* Kept for programs that have ended, since a build runs the same few over and over. */
#define UNUSED_MAX 32

static void content_destroy(struct content *content)
{
	binary_destroy(content->binary);
	free(content->path);
	free(content);
}

static void contents_trim(struct contents *contents)
{
	size_t unused = 0, kept = 0;

	vec_for_each(content, &contents->all)
		unused += !(*content)->references;
	vec_for_each(content, &contents->all) {
		if (!(*content)->references && unused &&
		    (unused > UNUSED_MAX || dwarf_copies_are_large())) {
			content_destroy(*content);
			unused--;
		} else {
			contents->all.items[kept++] = *content;
		}
	}
	contents->all.count = kept;
}

static bool content_serves(const struct content *content, uint64_t size, const char *path,
			   const struct elf_identity *identity)
{
	if (content->size != size || memcmp(&content->identity, identity, sizeof(*identity)) != 0)
		return false;
	/* A copy in another folder may have its debug file beside it. */
	return !binary_why_unnamed(content->binary) || !strcmp(content->path, path);
}

struct error *contents_get(struct contents *contents, struct elf_image *image, const char *path,
			   const struct elf_identity *identity, struct content **found)
{
	struct binary *binary;
	struct error *error;

	vec_for_each(content, &contents->all) {
		if (content_serves(*content, image->reader.size, path, identity) &&
		    binary_has_names_of((*content)->binary, image)) {
			*found = *content;
			(*found)->references++;
			return NULL;
		}
	}
	contents_trim(contents);
	error = binary_open(image, path, identity, NULL, &binary);
	if (error)
		return error;
	*found = xcalloc(1, sizeof(**found));
	**found = (struct content){ *identity, image->reader.size, xstrdup(path), binary, 1 };
	vec_push(&contents->all, *found);
	return NULL;
}

void contents_free(struct contents *contents)
{
	vec_for_each(content, &contents->all)
		content_destroy(*content);
	vec_free(&contents->all);
}
