// SPDX-License-Identifier: MIT
#include "symbols/kallsyms_file.h"

#include <errno.h>
#include <string.h>

#define ADDRESS_DIGITS 16

/* The next whole line, with a zero in place of its end; or NULL. */
static char *text_next(struct kallsyms_file *file, char **end)
{
	for (;;) {
		char *text = file->bytes + file->start;
		size_t held = file->end - file->start;
		ssize_t got;

		*end = memchr(text, '\n', held);
		if (*end) {
			**end = '\0';
			file->start += (size_t)(*end - text) + 1;
			return text;
		}
		memmove(file->bytes, text, held);
		got = TEMP_FAILURE_RETRY(
			read(file->fd, file->bytes + held, sizeof(file->bytes) - held));
		if (got < 0 || held == sizeof(file->bytes))
			file->read_errno = got < 0 ? errno : EOVERFLOW;
		file->start = 0;
		file->end = held + (size_t)MAX(got, 0);
		if (got <= 0)
			return NULL;
	}
}

/* "ADDRESS TYPE NAME", and maybe a tab and "[OWNER]". */
static bool line_parse(char *text, char *end, struct kallsyms_line *line)
{
	char *name = text + ADDRESS_DIGITS + strlen(" T "), *tab;
	uint64_t address = 0;

	if (end - text <= ADDRESS_DIGITS + (ptrdiff_t)strlen(" T ") || text[ADDRESS_DIGITS] != ' ')
		return false;
	/* A letter has bit 6, and in its low bits 9 less than its value. */
	for (size_t i = 0; i < ADDRESS_DIGITS; i++)
		address = address << 4 | (uint64_t)((text[i] & 0xf) + 9 * (text[i] >> 6 & 1));
	*line = (struct kallsyms_line){ address, text[ADDRESS_DIGITS + 1], name,
					(size_t)(end - name), NULL };
	tab = end[-1] == ']' ? memchr(name, '\t', line->name_length) : NULL;
	if (tab && tab[1] == '[') {
		*tab = end[-1] = '\0';
		line->name_length = (size_t)(tab - name);
		line->owner = tab + strlen("\t[");
	}
	return true;
}

bool kallsyms_file_next(struct kallsyms_file *file, struct kallsyms_line *line)
{
	char *text, *end;

	while (!file->read_errno && (text = text_next(file, &end)))
		if (line_parse(text, end, line))
			return true;
	return false;
}
