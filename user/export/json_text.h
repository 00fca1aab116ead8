/* SPDX-License-Identifier: MIT */
/* The pieces of JSON that is too large to build in memory. */
#ifndef SEP_EXPORT_JSON_TEXT_H
#define SEP_EXPORT_JSON_TEXT_H

#include "util/base.h"

/* A JSON string in ASCII, with \xNN for bytes that are not UTF-8. The caller frees it. */
char *json_text_quote(const char *text);

/* A string for another tool to show, so control characters become \xNN too. */
void json_text_print(FILE *out, const char *text);

/* What comes before the item of this index. */
static inline const char *json_text_comma(size_t index)
{
	return index ? "," : "";
}

#endif
