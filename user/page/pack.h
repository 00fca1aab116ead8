/* SPDX-License-Identifier: MIT */
/*
 * A page's data: named columns in one zlib stream, which assets/data.js reads. Each has its name's
 * length, its name, its size and its bytes. Those are numbers as in a trace, or lines of text.
 */
#ifndef SEP_PAGE_PACK_H
#define SEP_PAGE_PACK_H

#include "trace/buffer.h"

#define PACK_LINE_BYTES 57 /* 76 characters, which any mail program leaves alone */

/* Compresses the columns, whose names are given beside them, and frees them. ends gets their places. */
struct buffer pack_columns(struct buffer *columns, const char *const *names, size_t *ends,
			   size_t count);

/* Adds a line. Control characters and bytes that are not UTF-8 become \xNN, and NULL is empty. */
void pack_put_text(struct buffer *column, const char *text);

/* As base64, which holds nothing that HTML gives a meaning. */
void pack_print(FILE *out, const struct buffer *packed);

static inline size_t pack_printed_size(size_t bytes)
{
	return (bytes + 2) / 3 * 4 + bytes / PACK_LINE_BYTES + 1;
}

#endif
