/* SPDX-License-Identifier: MIT */
/* What a recording's files are called. The caller frees each name. */
#ifndef SEP_COLLECT_FILE_NAMES_H
#define SEP_COLLECT_FILE_NAMES_H

#include "util/error.h"

/* Replaces %h, %p, %r and %%. Any other % stands for itself. */
struct error *file_name_expand(const char *pattern, char **name);

/*
 * "run.tb" as "run.LABEL0001.tb", with the first number above *number that no file has, or with
 * reuse simply the next.
 */
char *file_name_numbered(const char *name, const char *label, unsigned int *number, bool reuse);

/* From the root, past the links among its folders. The file need not exist. */
char *file_name_absolute(const char *name);

#endif
