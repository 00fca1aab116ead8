/* SPDX-License-Identifier: MIT */
/*
 * Between the collector library, in a profiled process, and the collector.
 *
 * The library makes a ring in a sealed memfd and sends it, with a secret from its environment, to
 * the collector's abstract socket. That tells the collector its pid. From then on it makes no
 * system call and never waits: what does not fit in the ring is counted and dropped.
 */
#ifndef SEP_JIT_ITT_CHANNEL_H
#define SEP_JIT_ITT_CHANNEL_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Its value is the socket's name and then the secret. A new layout takes a new name. */
#define ITT_VARIABLE "SEP_ITT_CHANNEL"
#define ITT_WORD_SIZE 32

/*
 * In a container, the socket's pid need not be the one that samples have. So there the library also
 * maps its memfd as code for a moment, which every source reports. It has this name, and the ring's id.
 */
#define ITT_MEMFD_NAME "sep-itt-"

#define ITT_RING_BYTES (4U << 20)
#define ITT_MAX_NAME 4096

struct itt_address {
	char socket[ITT_WORD_SIZE], secret[ITT_WORD_SIZE];
};

enum itt_kind {
	ITT_CODE = 1, /* without a name, it has that of the last with its id */
	ITT_CODE_GONE,
	ITT_TASK_BEGIN,
	ITT_TASK_END,
	ITT_PAUSE,
	ITT_RESUME,
};

#define ITT_AFTER_LOSS (1U << 0) /* a task record of this thread was dropped before it */

/* The name follows, unterminated. Records start at multiples of 8, and wrap around the ring. */
struct itt_record {
	uint32_t size; /* with the name. Stored last; the reader zeroes what it has read */
	uint16_t kind, flags;
	uint64_t time_ns;
	uint32_t tid; /* in the process's own pid namespace */
	uint32_t number; /* the code's id, or how many tasks are open around the task */
	uint64_t start, code_size;
};

struct itt_ring {
	uint64_t head; /* bytes that writers have claimed */
	uint64_t lost_tasks, lost_code;
	uint64_t id, made_ns;
	uint32_t pid; /* as the process sees it */
	uint64_t tail __attribute__((aligned(64))); /* bytes that the reader is done with */
	uint32_t closed; /* nobody reads */
	char data[ITT_RING_BYTES] __attribute__((aligned(64)));
};

/* Room for the one descriptor that comes with the secret. */
union itt_control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

static inline uint32_t itt_record_span(uint32_t size)
{
	return (size + 7) & ~7U;
}

static inline uint32_t *itt_ring_size_at(struct itt_ring *ring, uint64_t place)
{
	return (uint32_t *)(void *)&ring->data[place % ITT_RING_BYTES];
}

/* How much of size bytes lies before the ring wraps. */
static inline size_t itt_ring_part(uint64_t place, size_t size)
{
	size_t room = ITT_RING_BYTES - place % ITT_RING_BYTES;

	return size < room ? size : room;
}

static inline socklen_t itt_socket_name(const struct itt_address *address, struct sockaddr_un *name)
{
	static const char prefix[] = "\0sep-itt-";

	*name = (struct sockaddr_un){ .sun_family = AF_UNIX };
	memcpy(name->sun_path, prefix, sizeof(prefix) - 1);
	memcpy(name->sun_path + sizeof(prefix) - 1, address->socket, ITT_WORD_SIZE);
	return offsetof(struct sockaddr_un, sun_path) + sizeof(prefix) - 1 + ITT_WORD_SIZE;
}

#endif
