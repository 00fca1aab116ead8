// SPDX-License-Identifier: MIT
#include "util/error.h"

#include <stdarg.h>
#include <string.h>

#include "util/limits.h"
#include "util/text.h"

/* Formats the variable arguments that follow the parameter named format. */
#define FORMAT_ARGUMENTS(format)                        \
	({                                              \
		va_list arguments_;                     \
		char *text_;                            \
		va_start(arguments_, format);           \
		text_ = xvasprintf(format, arguments_); \
		va_end(arguments_);                     \
		text_;                                  \
	})

static struct error *error_alloc(enum exit_status status, int number, char *cause)
{
	struct error *error = xcalloc(1, sizeof(*error));

	error->status = status;
	error->number = number;
	error->cause = cause;
	return error;
}

struct error *error_create(const char *format, ...)
{
	return error_alloc(STATUS_FAILED, 0, FORMAT_ARGUMENTS(format));
}

struct error *error_usage(const char *format, ...)
{
	return error_alloc(STATUS_USAGE, 0, FORMAT_ARGUMENTS(format));
}

struct error *error_system(int number, const char *format, ...)
{
	CLEANUP_FREE char *call = FORMAT_ARGUMENTS(format);

	return error_alloc(
		STATUS_FAILED, number,
		xasprintf("%s: %s%s", call, strerror(number), limit_behind(number).text));
}

void error_destroy(struct error *error)
{
	if (!error)
		return;
	free(error->cause);
	free(error->remedy);
	free(error);
}

struct error *error_remedy(struct error *error, const char *format, ...)
{
	char *remedy = FORMAT_ARGUMENTS(format);

	free(error->remedy);
	error->remedy = remedy;
	return error;
}

static void line_print(const char *before, const char *text, const char *after)
{
	CLEANUP_FREE char *printable = text_printable(text);

	fprintf(stderr, "%s%s%s\n", before, printable, after);
}

int error_report(struct error *error)
{
	int status;

	if (!error)
		return STATUS_OK;
	line_print("sep: ", error->cause, ".");
	if (error->remedy)
		line_print("     ", error->remedy, "");
	status = error->status;
	error_destroy(error);
	return status;
}

void notice(const char *format, ...)
{
	CLEANUP_FREE char *text = FORMAT_ARGUMENTS(format);

	line_print("sep: ", text, "");
}
