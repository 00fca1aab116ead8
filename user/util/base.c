// SPDX-License-Identifier: MIT
#include "util/base.h"

#include <errno.h>
#include <string.h>

#include "util/limits.h"

static void *allocated(void *memory)
{
	if (!memory) {
		fprintf(stderr, "sep: malloc: out of memory%s.\n", limit_behind(ENOMEM).text);
		abort();
	}
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return allocated(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return allocated(reallocarray(old, MAX(count, 1), MAX(size, 1)));
}

char *xstrdup(const char *text)
{
	return allocated(strdup(text));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	return allocated(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}
