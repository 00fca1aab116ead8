/* SPDX-License-Identifier: MIT */
/* Takes the rings that collector libraries send. Anybody can connect, so nothing here waits. */
#ifndef SEP_JIT_ITT_LISTENER_H
#define SEP_JIT_ITT_LISTENER_H

#include "jit/itt_channel.h"
#include "util/error.h"
#include "util/vec.h"

struct itt_listener {
	int socket;
	struct itt_address address;
	VEC(int) silent; /* connections that have sent nothing yet, the oldest first */
	size_t tried; /* of those, since the last accept */
	size_t accepts_left;
};

struct error *itt_listener_open(struct itt_listener *listener, const struct itt_address *address);
void itt_listener_close(struct itt_listener *listener);

/* Begins a round of itt_listener_next(), which is bounded. */
void itt_listener_accept(struct itt_listener *listener);
/* The next ring that came with the secret, and its sender's pid; or NULL. */
struct itt_ring *itt_listener_next(struct itt_listener *listener, uint32_t *pid);
void itt_ring_close(struct itt_ring *ring);

#endif
