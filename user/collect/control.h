/* SPDX-License-Identifier: MIT */
/* A recording's end of sep ctl. It never waits, and does a bounded amount in each call. */
#ifndef SEP_COLLECT_CONTROL_H
#define SEP_COLLECT_CONTROL_H

#include "collect/control_protocol.h"
#include "util/error.h"

#define CONTROL_CLIENTS 8

struct control_client {
	int fd; /* 0 for a free place */
	uint64_t since_ns;
	bool has_asked;
	enum control_verb verb;
	uint64_t snapshot; /* the caller's number for the one that it awaits */
};

/* All zeros is one that is off. Standard input must be open. */
struct control {
	int listener, epoll;
	uint64_t deaf_until_ns;
	struct control_client clients[CONTROL_CLIENTS];
};

typedef void control_handler(struct control *control, struct control_client *client,
			     const char *text);

struct error *control_open(struct control *control, const char *output, enum control_origin origin);
/* From now on sep ctl does not find the recording. */
void control_stop_listening(struct control *control);
/* The clients that are left see the end of their connection. */
void control_close(struct control *control);

/* Readable when there is something to serve; or -1. */
int control_fd(const struct control *control);
/* Hands over the new requests. Each is to be answered, at once or later. */
void control_serve(struct control *control, control_handler *handler);
/* error may be NULL. */
void control_reply_fail(struct control_reply *reply, const struct error *error);
/* Frees the client's place. */
void control_answer(struct control_client *client, struct control_reply *reply);

#endif
