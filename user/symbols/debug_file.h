/* SPDX-License-Identifier: MIT */
/* Finds the files that hold a build's debug information, and makes sure that they are its own. */
#ifndef SEP_SYMBOLS_DEBUG_FILE_H
#define SEP_SYMBOLS_DEBUG_FILE_H

#include "symbols/elf_image.h"

/* An ELF file that was opened by its path. All zeros is a closed one. */
struct elf_file {
	char *path; /* NULL if it is closed */
	int fd;
	struct elf_image image;
};

#define CLEANUP_ELF_FILE CLEANUP(elf_file_close)

/* Opens nothing but a regular file. */
struct error *elf_file_open(struct elf_file *file, const char *path);
void elf_file_close(struct elf_file *file);

/* What debuginfod gave: paths in its cache, or NULL. */
struct fetched {
	char *debug, *shared;
};

struct debug_search {
	const char *path; /* of the mapped file */
	struct elf_identity identity; /* only a build ID is used */
	const char *const *roots; /* to try before ELF_DEBUG_ROOT; NULL, or ending in NULL */
	struct fetched fetched;
};

/* What came of a search. A later one says more than an earlier. */
enum debug_result {
	DEBUG_ABSENT,
	DEBUG_UNREADABLE,
	DEBUG_OTHER_BUILD,
	DEBUG_FOUND,
};

/* image is the mapped file, or NULL if that is gone. */
enum debug_result debug_file_find(const struct debug_search *search, struct elf_image *image,
				  struct elf_file *file);

/* The build ID of the file into which dwz moved what this one shares. Returns its path, or NULL. */
const char *debug_shared_link(struct elf_image *image, struct elf_identity *identity);
/* path is that of image. */
bool debug_shared_find(const struct debug_search *search, struct elf_image *image, const char *path,
		       struct elf_file *file);

/* The size in the file of its .debug_info; 0 if it has none. */
uint64_t debug_info_size(struct elf_image *image);

#endif
