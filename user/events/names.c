// SPDX-License-Identifier: MIT
/* How names are compared, and in which order their sources are asked. */
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "events/encode.h"

char *name_trim(char *text)
{
	size_t length;

	while (isspace((unsigned char)*text))
		text++;
	length = strlen(text);
	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	return text;
}

static int name_fold(char c)
{
	return c == '_' ? '-' : c == ':' ? '.' : tolower((unsigned char)c);
}

int name_compare(const char *left, const char *right)
{
	while (*left && name_fold(*left) == name_fold(*right)) {
		left++;
		right++;
	}
	return name_fold(*left) - name_fold(*right);
}

struct error *name_encode(const char *name, const struct cpu_model *cpu, struct event *event)
{
	struct error *error, *unknown;

	if (builtin_encode(name, cpu, event, &error) ||
	    file_encode(FILES_GIVEN, name, cpu, event, &error))
		return error;
	unknown = vendor_encode(name, cpu, event);
	if (!unknown || unknown->number != ENOENT ||
	    !file_encode(FILES_INSTALLED, name, cpu, event, &error))
		return unknown;
	error_destroy(unknown);
	return error;
}
