/* SPDX-License-Identifier: MIT */
/* Output that waits for its reader, so that the rings and the signals never do. */
#ifndef SEP_TOP_OUTBOX_H
#define SEP_TOP_OUTBOX_H

#include "util/error.h"
#include "util/vec.h"

/* Set fd, and leave the rest zero. */
struct outbox {
	int fd;
	VEC(char) bytes; /* empty once all were sent */
	size_t sent;
};

void outbox_put(struct outbox *outbox, const char *bytes, size_t size);
void outbox_put_text(struct outbox *outbox, const char *text);
/* Writes what the reader has room for. */
struct error *outbox_send(struct outbox *outbox);

static inline void outbox_clear(struct outbox *outbox)
{
	outbox->bytes.count = outbox->sent = 0;
}

#endif
