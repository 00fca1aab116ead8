// SPDX-License-Identifier: MIT
#include "util/base.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "util/limits.h"

#define HUGE_TABLE_BYTES (16U << 20)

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

void table_advise(void *table, size_t size)
{
	size_t into_page = (uintptr_t)table % (size_t)getpagesize();

	if (size >= HUGE_TABLE_BYTES)
		madvise((char *)table - into_page, size + into_page, MADV_HUGEPAGE);
}
