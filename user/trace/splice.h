/* SPDX-License-Identifier: MIT */
/*
 * Adds blocks to a trace that exists. The trace is never written to: a copy with the new blocks at
 * its seam is checked, made durable, and then takes its place.
 */
#ifndef SEP_TRACE_SPLICE_H
#define SEP_TRACE_SPLICE_H

#include <sys/stat.h>

#include "trace/reader.h"
#include "trace/writer.h"

/* Start with SPLICE_CLOSED. */
struct splice {
	const char *name; /* for messages */
	char *path; /* without symbolic links */
	int fd, additions_fd;
	struct stat status;
	struct trace_extent extent;
	struct splice_tally {
		uint64_t samples, ends, damage;
		bool harmed; /* by more than a cut */
	} tally;
	struct trace_writer *writer; /* takes the additions */
};

#define SPLICE_CLOSED                        \
	{                                    \
		.fd = -1, .additions_fd = -1 \
	}

/* Locks the trace, and shows it to the visitor. One that is still being written is refused. */
struct error *splice_open(struct splice *splice, const char *name,
			  const struct trace_visitor *visitor);
/* Does nothing if the writer was given nothing. After an error the trace is as it was. */
struct error *splice_commit(struct splice *splice);
void splice_close(struct splice *splice);

#endif
