/* SPDX-License-Identifier: MIT */
/* Reads a text file, in the encodings that editors save. */
#ifndef SEP_UTIL_TEXT_FILE_H
#define SEP_UTIL_TEXT_FILE_H

#include "util/error.h"

/* The file as UTF-8, without a byte order mark. what is like "event file". The caller frees it. */
struct error *text_file_read(const char *what, const char *path, int max_mib, char **text);

#endif
