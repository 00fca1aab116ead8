/* SPDX-License-Identifier: MIT */
/* Errors as values: a function that can fail returns NULL, or what happened and what to try. */
#ifndef SEP_UTIL_ERROR_H
#define SEP_UTIL_ERROR_H

#include "util/base.h"

enum exit_status {
	STATUS_OK = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_INCOMPLETE = 3,
};

struct error {
	enum exit_status status;
	int number; /* the errno, or 0 */
	char *cause; /* without a full stop */
	char *remedy; /* whole sentences, or NULL */
};

struct error *error_create(const char *format, ...) PRINTF_LIKE(1, 2)
	__attribute__((returns_nonnull));
/* The command line is wrong. */
struct error *error_usage(const char *format, ...) PRINTF_LIKE(1, 2)
	__attribute__((returns_nonnull));
/* The cause ends with the text of the errno, and any limit on descriptors or memory behind it. */
struct error *error_system(int number, const char *format, ...) PRINTF_LIKE(2, 3)
	__attribute__((returns_nonnull));
void error_destroy(struct error *error);

/* Sets the remedy, and returns the same error. */
struct error *error_remedy(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3)
	__attribute__((returns_nonnull));

/* Prints the error on standard error, destroys it and returns its exit status. NULL gives 0. */
int error_report(struct error *error);

/* Prints one line on standard error, with the program's name before it. */
void notice(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
