/* SPDX-License-Identifier: MIT */
/* The lines of /proc/kallsyms. There are over 100,000, and a short recording waits for them. */
#ifndef SEP_SYMBOLS_KALLSYMS_FILE_H
#define SEP_SYMBOLS_KALLSYMS_FILE_H

#include "util/base.h"

/* Its strings last until the next one is read. */
struct kallsyms_line {
	uint64_t address; /* 0 if it is hidden */
	char type;
	const char *name;
	size_t name_length;
	const char *owner; /* a module, "bpf" or the like; NULL for the kernel itself */
};

/* Set fd, and leave the rest zero. */
struct kallsyms_file {
	int fd;
	int read_errno;
	size_t start, end;
	char bytes[1 << 14];
};

/* False at the end, and after a failure. */
bool kallsyms_file_next(struct kallsyms_file *file, struct kallsyms_line *line);

#endif
