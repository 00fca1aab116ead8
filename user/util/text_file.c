// SPDX-License-Identifier: MIT
#include "util/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <jansson.h>
#include <string.h>

#include "util/vec.h"

#define UTF8_BOM "\xef\xbb\xbf"
#define CHUNK_SIZE 65536

/* NULL for UTF-8. The text begins with a byte order mark or an ASCII character. */
static const char *encoding_of(const char *bytes, size_t size)
{
	CLEANUP(json_decrefp) json_t *valid = NULL;

	if (size >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || (bytes[0] && !bytes[1])))
		return "UTF-16LE";
	if (size >= 2 && (!memcmp(bytes, "\xfe\xff", 2) || (!bytes[0] && bytes[1])))
		return "UTF-16BE";
	valid = json_stringn(bytes, size);
	return valid ? NULL : "WINDOWS-1252";
}

/* NULL if the bytes are not in that encoding. */
static char *text_convert(const char *encoding, char *bytes, size_t *size)
{
	iconv_t converter = iconv_open("UTF-8", encoding);
	size_t room = 3 * *size, result;
	CLEANUP_FREE char *text = xcalloc(room + 1, 1);
	char *end = text;

	if ((intptr_t)converter == -1)
		return NULL;
	result = iconv(converter, &bytes, size, &end, &room);
	iconv_close(converter);
	*size = (size_t)(end - text);
	return result == SIZE_MAX ? NULL : TAKE(text);
}

struct error *text_file_read(const char *what, const char *path, int max_mib, char **text)
{
	CLEANUP_FCLOSE FILE *file = fopen(path, "re");
	CLEANUP_FREE char *bytes = NULL;
	size_t size = 0, capacity = 0;
	const char *encoding;

	if (!file)
		return error_system(errno, "cannot open the %s %s", what, path);
	do {
		bytes = vec_grow(bytes, &capacity, size + CHUNK_SIZE + 1, 1);
		size += fread(bytes + size, 1, CHUNK_SIZE, file);
		if (ferror(file))
			return error_system(errno, "cannot read the %s %s", what, path);
		if (size > (size_t)max_mib << 20)
			return error_remedy(error_create("the %s %s is larger than %d MiB", what,
							 path, max_mib),
					    "Check that it is the right file, or divide it.");
	} while (!feof(file));
	bytes[size] = '\0';
	encoding = encoding_of(bytes, size);
	if (encoding) {
		CLEANUP_FREE char *original = bytes;

		bytes = text_convert(encoding, original, &size);
	}
	if (!bytes || strlen(bytes) != size)
		return error_remedy(error_create("the %s %s is not text", what, path),
				    "Unpack it if it is an archive, or save it as UTF-8.");
	*text = xstrdup(bytes + (strncmp(bytes, UTF8_BOM, 3) ? 0 : 3));
	return NULL;
}
