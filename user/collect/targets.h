/* SPDX-License-Identifier: MIT */
/* The processes that -p names, and whether they still run. One descriptor serves any number. */
#ifndef SEP_COLLECT_TARGETS_H
#define SEP_COLLECT_TARGETS_H

#include <sys/types.h>

#include "util/error.h"
#include "util/vec.h"

#define TARGETS_MAX 1024

/* All zeros is an empty set. */
struct targets {
	VEC(pid_t) pids;
	size_t ended; /* so many at the start of pids have ended */
	bool watching; /* pidfd is open, for the first of the others */
	int pidfd;
};

/* Adds ids that commas or blanks separate, each of a running process. */
struct error *targets_parse(struct targets *targets, const char *text);
void targets_free(struct targets *targets);

/* As "12,345". The caller frees it. */
char *targets_format(const struct targets *targets);

/* Reorders pids. Afterwards targets_fd() is readable when it is worth asking again, or is -1. */
bool targets_have_ended(struct targets *targets);
int targets_fd(const struct targets *targets);

#endif
