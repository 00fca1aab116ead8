/* SPDX-License-Identifier: MIT */
/* The binaries that were read, one for each content, however many files have it. One thread's. */
#ifndef SEP_COLLECT_CONTENTS_H
#define SEP_COLLECT_CONTENTS_H

#include <stdatomic.h>

#include "symbols/binary.h"
#include "util/vec.h"

struct content {
	struct elf_identity identity;
	uint64_t size; /* a stripped copy has the same build ID */
	char *path;
	struct binary *binary;
	atomic_size_t references;
};

/* All zeros is an empty set. */
struct contents {
	VEC(struct content *) all;
};

/* Gives a new reference. */
struct error *contents_get(struct contents *contents, struct elf_image *image, const char *path,
			   const struct elf_identity *identity, struct content **found);
void contents_free(struct contents *contents);

/* From any thread. */
static inline void content_put(struct content *content)
{
	content->references--;
}

#endif
