/* SPDX-License-Identifier: MIT */
/*
 * A trace's way into a pipe, a socket or a device. Its reader may be slow or may have stopped, and
 * the ending signals are blocked, so no call here may wait without looking for them.
 */
#ifndef SEP_COLLECT_STREAM_H
#define SEP_COLLECT_STREAM_H

#include "collect/output.h"
#include "collect/supervisor.h"
#include "trace/buffer.h"
#include "trace/watcher.h"

struct stream {
	/* The caller sets these, and leaves the rest zero. */
	struct supervisor *supervisor;
	bool quiet;
	/*
	 * At any time: sampling has stopped. Until then a write waits only while the recording
	 * runs. Once that is over it keeps its bytes for later, so that the caller gets to stop.
	 */
	bool is_ending;

	struct trace_outlet outlet;
	char *title;
	int fd;
	bool is_socket;
	struct buffer unsent;
	size_t sent; /* the first so many of them are gone after all */
	int failure; /* an errno, and ECANCELED if we gave up */

	/* While it is ending. The times count from the first signal, once there is one. */
	uint64_t waited_ns, stalled_ns;
	bool is_interrupted, has_told;
	unsigned int interrupts_told;
};

/* For a checked output that is no regular file. Waits until a FIFO has a reader, or a signal. */
struct error *stream_open(struct stream *stream, struct output *output);
/* Leaves the output open. If the stream's failure caused the error, returns a better one for it. */
struct error *stream_close(struct stream *stream, struct error *error);

#endif
