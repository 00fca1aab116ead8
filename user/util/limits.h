/* SPDX-License-Identifier: MIT */
/* The limits that this process runs under, in words for the error that one of them caused. */
#ifndef SEP_UTIL_LIMITS_H
#define SEP_UTIL_LIMITS_H

#include "util/error.h"

struct limit_text {
	char text[192];
};

/*
 * For EMFILE, ENFILE and ENOMEM, such as " (the limit is 64 descriptors: ulimit -n)". Empty for
 * another errno, or if there is no limit. It allocates nothing and opens nothing.
 */
struct limit_text limit_behind(int number);

/* Which limits on tasks there are, such as "the cgroup's pids.max is 8". */
struct limit_text limit_on_tasks(void);

/* Adds a remedy with those limits, if they can be why a fork or a thread failed. */
struct error *error_task_limit(struct error *error);

/*
 * As error_system(), for a call in which the kernel allocates on our account. ENOMEM then names the
 * cgroup's limit on memory, and not those of ulimit, which do not bind the kernel.
 */
struct error *error_kernel(int number, const char *call);

#endif
