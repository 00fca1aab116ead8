/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_FILES_H
#define SEP_FILES_H

#include <linux/fs.h>

#include "uapi/sep.h"

/* The mapped files that a session holds, so that they can be read when their process has gone. */
struct sep_files;

struct sep_files *sep_files_create(void);
void sep_files_destroy(struct sep_files *files);

/*
 * Holds a file and returns its id, or 0. Call sep_files_reported() with the id once the record
 * that names it is visible: until then it cannot be released. Neither sleeps.
 */
u64 sep_files_hold(struct sep_files *files, struct file *file);
void sep_files_reported(struct sep_files *files, u64 id);

/* Gives a reference that the caller drops. False if there is no such id. */
bool sep_files_get_path(struct sep_files *files, u64 id, struct path *path);

long sep_files_read(struct sep_files *files, const struct sep_file_read *request);
int sep_files_release(struct sep_files *files, const struct sep_file_release *request);

#endif
