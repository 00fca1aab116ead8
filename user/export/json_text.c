// SPDX-License-Identifier: MIT
#include "export/json_text.h"

#include <jansson.h>

#include "util/text.h"

static void *memory_get(size_t size)
{
	return xreallocarray(NULL, size, 1);
}

char *json_text_quote(const char *text)
{
	CLEANUP_FREE char *valid = text_utf8(text);
	CLEANUP_JSON json_t *string = NULL;

	json_set_alloc_funcs(memory_get, free);
	string = json_string(valid);
	return json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
}

void json_text_print(FILE *out, const char *text)
{
	CLEANUP_FREE char *printable = text_printable(text);
	CLEANUP_FREE char *quoted = json_text_quote(printable);

	fputs(quoted, out);
}
