/* SPDX-License-Identifier: MIT */
/* Where output goes: standard output, or a file that is replaced only by a whole new one. */
#ifndef SEP_OUTPUT_DESTINATION_H
#define SEP_OUTPUT_DESTINATION_H

#include "util/error.h"

struct destination {
	FILE *out;
	const char *path; /* NULL for standard output */
	char *temporary; /* what is written, and then renamed to path; or NULL */
};

/* path is NULL or "-" for standard output. Refuses the file open as input_fd, and any trace. */
struct error *destination_open(struct destination *destination, const char *path, int input_fd);
/* For rows that are read as they come: the file is replaced at once. */
struct error *destination_open_live(struct destination *destination, const char *path);
/* Says whether everything so far arrived. */
struct error *destination_flush(struct destination *destination);
/* After a failure: an old file stays, unless it was live. Harmless after a close, and on zeros. */
void destination_abandon(struct destination *destination);
/* Says whether all of it arrived. Standard output is left open, for main() to check. */
struct error *destination_close(struct destination *destination);

#endif
