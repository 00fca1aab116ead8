/* SPDX-License-Identifier: MIT */
/* Runs this program again, as a user would, and keeps what it printed in memory. */
#ifndef SEP_CHECK_CHILD_H
#define SEP_CHECK_CHILD_H

#include "compat/words.h"

#define CLEANUP_CHILD CLEANUP(child_free)

struct child {
	int output; /* a file, or 0 */
	char *messages; /* standard error */
	int status; /* as a shell gives it */
	bool timed_out;
};

/* arguments come after the program's name. input is a file to read from its start, or 0 for none. */
struct error *child_run(struct child *child, const struct words *arguments, int input);
void child_free(struct child *child);

/* The caller frees it. */
char *child_output(const struct child *child);
/* Its last message, with the remedy if it gave one; or NULL if it printed none. */
struct error *child_complaint(const struct child *child);

#endif
