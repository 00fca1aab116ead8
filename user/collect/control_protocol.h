/* SPDX-License-Identifier: MIT */
/*
 * Between sep ctl and a recording: one request and one reply on a SOCK_SEQPACKET connection.
 *
 * The socket is abstract, so it goes with its process and needs no folder that all shells agree on.
 * Anyone can connect to such a socket or take its name: each side asks the kernel who the other is.
 */
#ifndef SEP_COLLECT_CONTROL_PROTOCOL_H
#define SEP_COLLECT_CONTROL_PROTOCOL_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#define CONTROL_VERSION 1
/* Then come the members of a control_name, each after a slash. */
#define CONTROL_PREFIX "sep-ctl"
#define CONTROL_TEXT_SIZE 1024

enum control_verb {
	CONTROL_STATUS,
	CONTROL_PAUSE,
	CONTROL_RESUME,
	CONTROL_MARK,
	CONTROL_SNAPSHOT,
	CONTROL_STOP,
	CONTROL_VERBS,
};

struct control_request {
	uint32_t version, verb;
	char text[CONTROL_TEXT_SIZE];
};

struct control_reply {
	uint32_t version;
	uint32_t failed;
	char cause[PATH_MAX], remedy[CONTROL_TEXT_SIZE]; /* of a failure */
	char file[PATH_MAX]; /* the snapshot, or else the one that is written */
	uint32_t paused, is_driver;
	uint64_t elapsed_ns, samples, lost, marks, bytes;
};

/* SEP's -stop and emon's reach only what the same kind of command line began. */
enum control_origin {
	CONTROL_BY_RECORD,
	CONTROL_BY_START, /* a recording too */
	CONTROL_BY_COUNT,
	CONTROL_BY_EMON,
};

struct control_name {
	uint32_t uid, pid;
	uint64_t output; /* so that a recording is found without asking the others */
	uint64_t secret; /* so that nobody can take the name first */
	uint64_t origin; /* enum control_origin */
};

static inline bool control_is_recording(const struct control_name *name)
{
	return name->origin == CONTROL_BY_RECORD || name->origin == CONTROL_BY_START;
}

/* For a control_name, from what -o was given. */
uint64_t control_output_hash(const char *output);
/* Returns the address's size. */
socklen_t control_address(const struct control_name *name, struct sockaddr_un *address);
/* Who is at the other end. False if the kernel cannot tell us. */
bool control_peer(int fd, uid_t *uid);

#endif
