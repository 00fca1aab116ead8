// SPDX-License-Identifier: MIT
#include "top/outbox.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>

void outbox_put(struct outbox *outbox, const char *bytes, size_t size)
{
	vec_reserve(&outbox->bytes, outbox->bytes.count + size);
	memcpy(outbox->bytes.items + outbox->bytes.count, bytes, size);
	outbox->bytes.count += size;
}

void outbox_put_text(struct outbox *outbox, const char *text)
{
	outbox_put(outbox, text, strlen(text));
}

/* Standard output's flags are shared with other programs. A writable pipe takes PIPE_BUF at once. */
struct error *outbox_send(struct outbox *outbox)
{
	struct pollfd room = { .fd = outbox->fd, .events = POLLOUT };

	while (outbox->sent < outbox->bytes.count) {
		ssize_t size;

		if (poll(&room, 1, 0) <= 0)
			return NULL;
		size = write(outbox->fd, outbox->bytes.items + outbox->sent,
			     MIN(outbox->bytes.count - outbox->sent, PIPE_BUF));
		if (size < 0 && (errno == EAGAIN || errno == EINTR))
			return NULL;
		if (size < 0)
			return error_system(errno, "cannot write to standard output");
		outbox->sent += (size_t)size;
	}
	outbox_clear(outbox);
	return NULL;
}
