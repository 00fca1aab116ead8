/* SPDX-License-Identifier: MIT */
/* Finds, in the places that the user names, the files that have the identity of a module. */
#ifndef SEP_SEAL_FINDER_H
#define SEP_SEAL_FINDER_H

#include "seal/survey.h"
#include "symbols/elf.h"

struct found_file {
	char *path;
	struct elf_identity identity;
};

/* Start with zeros. */
struct finder {
	VEC(struct found_file) files;
};

/* place is a file, or a folder that is searched to any depth. */
struct error *finder_search(struct finder *finder, const char *place, const struct survey *survey);
void finder_free(struct finder *finder);

/* The paths of the module's files, and NULL. The caller frees the array. */
const char **finder_list(const struct finder *finder, const struct trace_module *module);

/* Opens the module's own path, or else a file that was found. -1 unless one has its identity. */
int finder_open(const struct finder *finder, const struct trace_module *module,
		struct elf_reader *reader);

/* Whether what the reader reads has the module's identity. */
bool reader_is_of_module(const struct elf_reader *reader, const struct trace_module *module);

#endif
