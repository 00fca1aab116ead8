// SPDX-License-Identifier: MIT
#include "collect/stream.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "util/vec.h"

/* Nothing wakes us when a FIFO gets its reader, or when that takes only a little. */
#define POLL_NS (50 * NS_PER_MS)
/* Also keeps a signal that comes twice, as timeout(1) sends it, from counting as a second one. */
#define TELL_AFTER_NS NS_PER_S
#define PATIENCE_S 10

/*
 * As write(), but EAGAIN in place of a wait. O_NONBLOCK would also change the descriptors of those
 * from whom we inherited this one. A pipe that is writable has room for PIPE_BUF bytes.
 */
static ssize_t stream_try(const struct stream *stream, const void *bytes, size_t size)
{
	struct pollfd room = { .fd = stream->fd, .events = POLLOUT };
	int ready;

	if (stream->is_socket)
		return send(stream->fd, bytes, size, MSG_DONTWAIT);
	ready = poll(&room, 1, 0);
	if (!ready)
		errno = EAGAIN;
	return ready > 0 ? write(stream->fd, bytes, MIN(size, PIPE_BUF)) : -1;
}

/* What the kernel holds for the reader, or 0 if it does not say. */
static int stream_queued(const struct stream *stream)
{
	int bytes;

	return ioctl(stream->fd, stream->is_socket ? TIOCOUTQ : FIONREAD, &bytes) ? 0 : bytes;
}

static void stream_tell(struct stream *stream)
{
	stream->has_told = true;
	stream->interrupts_told = stream->supervisor->interrupts;
	if (stream->is_interrupted)
		notice("sampling has stopped, and the rest of the trace waits for the reader of %s. Another signal gives it up, as do %d s in which nothing is read.",
		       stream->title, PATIENCE_S);
	else if (!stream->quiet)
		notice("sampling has stopped, and the rest of the trace waits for the reader of %s.",
		       stream->title);
}

static bool stream_is_dismissed(const struct stream *stream)
{
	return stream->is_interrupted && stream->has_told &&
	       stream->supervisor->interrupts > stream->interrupts_told;
}

/* One short wait, once sampling has stopped. False if it is time to give up. */
static bool stream_linger(struct stream *stream)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC), waited_ns;
	int queued = stream_queued(stream);

	if (stream->supervisor->interrupts && !stream->is_interrupted) {
		stream->is_interrupted = true;
		stream->has_told = false;
		stream->waited_ns = stream->stalled_ns = 0;
	}
	if (!stream->has_told && stream->waited_ns >= TELL_AFTER_NS)
		stream_tell(stream);
	supervisor_wait_writable(stream->supervisor, stream->fd, start_ns + POLL_NS);
	/* The clock also runs while we are stopped, and then the reader may be too. */
	waited_ns = MIN(clock_ns(CLOCK_MONOTONIC) - start_ns, POLL_NS);
	stream->waited_ns += waited_ns;
	stream->stalled_ns = stream_queued(stream) < queued ? 0 : stream->stalled_ns + waited_ns;
	return !stream_is_dismissed(stream) &&
	       !(stream->is_interrupted && stream->stalled_ns >= PATIENCE_S * NS_PER_S);
}

static int stream_write(struct trace_outlet *outlet, const void *bytes, size_t size)
{
	struct stream *stream = container_of(outlet, struct stream, outlet);
	struct supervisor *supervisor = stream->supervisor;

	buffer_put(&stream->unsent, bytes, size);
	while (!stream->failure && stream->sent < stream->unsent.count) {
		ssize_t result = stream_try(stream, stream->unsent.items + stream->sent,
					    stream->unsent.count - stream->sent);

		if (result > 0) {
			stream->sent += (size_t)result;
			stream->stalled_ns = 0;
		} else if (!result || (errno != EAGAIN && errno != EINTR)) {
			stream->failure = result ? errno : EIO;
		} else if (stream->is_ending) {
			stream->failure = stream_linger(stream) ? 0 : ECANCELED;
		} else if (!supervisor->start_ns || supervisor_is_over(supervisor)) {
			return 0;
		} else {
			supervisor_wait_writable(supervisor, stream->fd,
						 clock_ns(CLOCK_MONOTONIC) + POLL_NS);
		}
	}
	stream->unsent.count = stream->sent = 0;
	return stream->failure;
}

static struct error *reader_await(struct stream *stream, struct output *output)
{
	struct error *error = NULL;

	if (output->fd < 0 && !stream->quiet)
		notice("waiting for a reader of %s.", output->name);
	while (!error && output->fd < 0) {
		supervisor_wait_writable(stream->supervisor, -1,
					 clock_ns(CLOCK_MONOTONIC) + POLL_NS);
		if (stream->supervisor->interrupts)
			return error_remedy(
				error_create("interrupted before %s had a reader", output->name),
				"Start one, or give -o a file.");
		error = output_connect(output);
	}
	return error;
}

struct error *stream_open(struct stream *stream, struct output *output)
{
	struct error *error = reader_await(stream, output);
	struct stat status;

	if (error)
		return error;
	stream->outlet.write = stream_write;
	stream->title = xstrdup(output_title(output));
	stream->fd = output->fd;
	stream->is_socket = !fstat(output->fd, &status) && S_ISSOCK(status.st_mode);
	return NULL;
}

static struct error *stream_explain(const struct stream *stream)
{
	struct error *error;

	if (stream->failure != ECANCELED)
		return error_remedy(error_system(stream->failure, "cannot write %s", stream->title),
				    "Its reader has gone. What that read can be reported.");
	if (stream_is_dismissed(stream))
		error = error_create("cannot write %s: interrupted while waiting for its reader",
				     stream->title);
	else
		error = error_create(
			"cannot write %s: after the signal, its reader took nothing for %d s",
			stream->title, PATIENCE_S);
	return error_remedy(error, "The trace is cut short. What was written can be reported.");
}

struct error *stream_close(struct stream *stream, struct error *error)
{
	int failure = stream->failure;

	if (error && error->number == failure &&
	    (failure == ECANCELED || failure == EPIPE || failure == ECONNRESET)) {
		error_destroy(error);
		error = stream_explain(stream);
	}
	vec_free(&stream->unsent);
	free(TAKE(stream->title));
	return error;
}
