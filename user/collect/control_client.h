/* SPDX-License-Identifier: MIT */
/* Finds the recordings that are running, and asks things of them. */
#ifndef SEP_COLLECT_CONTROL_CLIENT_H
#define SEP_COLLECT_CONTROL_CLIENT_H

#include "collect/control_protocol.h"
#include "util/error.h"

/* Everyone's, by pid, as their sockets claim. The caller frees the array. */
struct error *control_list(struct control_name **names, size_t *count);

/*
 * A snapshot and a stop are awaited for as long as they take. The error's number is ESRCH if there
 * is no such recording after all: it has ended, or another user had only taken its name.
 */
struct error *control_ask(const struct control_name *name, const struct control_request *request,
			  struct control_reply *reply);

#endif
