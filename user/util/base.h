/* SPDX-License-Identifier: MIT */
/* Small macros, allocation and scope cleanup. */
#ifndef SEP_UTIL_BASE_H
#define SEP_UTIL_BASE_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define PRINTF_LIKE(format_at, arguments_at) \
	__attribute__((format(printf, format_at, arguments_at)))

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* Runs function on the variable's address when it goes out of scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))
#define CLEANUP_FREE CLEANUP(free_pointer)
#define CLEANUP_CLOSE CLEANUP(close_pointer)
#define CLEANUP_FCLOSE CLEANUP(fclose_pointer)
#define CLEANUP_JSON CLEANUP(json_decrefp) /* with jansson.h */

/* Moves a pointer out of a variable that would free it. */
#define TAKE(pointer)                               \
	({                                          \
		typeof(pointer) taken_ = (pointer); \
		(pointer) = NULL;                   \
		taken_;                             \
	})

static inline void free_pointer(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_pointer(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

static inline void fclose_pointer(FILE **file)
{
	if (*file)
		fclose(*file);
}

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

/*
 * These never return NULL: without memory they say so and abort, which the driver and the trace
 * survive as they do kill -9. Check a size that comes from input against its limit first.
 */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull, malloc));
char *xvasprintf(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

/* For memory that is read at random: if it is large, asks for huge pages, which the TLB can cover. */
void table_advise(void *table, size_t size);

#endif
