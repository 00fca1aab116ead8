/* SPDX-License-Identifier: MIT */
/* What the programs that check the driver's ABI share. */
#ifndef CHECK_H
#define CHECK_H

#include <stdbool.h>
#include <string.h>

#include "workload.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define ADDRESS(pointer) ((uintptr_t)(pointer))
#define CODE_INSTRUCTIONS 0xc0

#define CHECK(condition) check(condition, __LINE__, #condition)
#define CHECK_ERRNO(call, number) check((call) == -1 && errno == (number), __LINE__, #call)

/* For a program that has a config, and a configure() that passes it. */
#define CHECK_REFUSED(field, value, number, why)  \
	do {                                      \
		typeof(field) good = (field);     \
		(field) = (value);                \
		CHECK_ERRNO(configure(), number); \
		CHECK(config.refusal == (why));   \
		(field) = good;                   \
	} while (0)

/* User, kernel, pin control, interrupt, any thread, enable, and AMD's guest and host. */
#define CONTROL_BITS 16, 17, 19, 20, 21, 22, 40, 41, 63

struct check_case {
	const char *name;
	void (*run)(void);
};

static inline void check(bool holds, int line, const char *text)
{
	if (!holds)
		err(1, "line %d: %s; the last errno", line, text);
}

/* Runs the case that the command line names. */
static inline int check_main(const struct check_case *cases, size_t count, int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < count; i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			return 0;
		}
	}
	errx(2, "give the name of one case");
}

#endif
