// SPDX-License-Identifier: MIT
#include "jit/itt_listener.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define MAX_SILENT 64
#define BACKLOG 4096

struct error *itt_listener_open(struct itt_listener *listener, const struct itt_address *address)
{
	CLEANUP_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	struct sockaddr_un name;
	socklen_t size = itt_socket_name(address, &name);

	if (fd < 0 || bind(fd, (struct sockaddr *)&name, size) || listen(fd, BACKLOG))
		return error_remedy(
			error_system(errno, "cannot listen for the command's ITT calls"),
			"To record without, set INTEL_JIT_PROFILER64 and INTEL_LIBITTNOTIFY64 to nothing.");
	*listener = (struct itt_listener){ .socket = fd, .address = *address };
	fd = -1;
	return NULL;
}

void itt_listener_close(struct itt_listener *listener)
{
	vec_for_each(fd, &listener->silent)
		close(*fd);
	vec_free(&listener->silent);
	close(listener->socket);
}

/* Touching a page that a file no longer has, or cannot get, would kill the collector. */
static struct itt_ring *ring_map(int fd)
{
	int seals = fcntl(fd, F_GET_SEALS);
	struct statfs system;
	struct stat status;
	void *ring;

	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstatfs(fd, &system) ||
	    system.f_type != TMPFS_MAGIC || fstat(fd, &status) ||
	    status.st_size != sizeof(struct itt_ring))
		return NULL;
	ring = mmap(NULL, sizeof(struct itt_ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	return ring == MAP_FAILED ? NULL : ring;
}

void itt_ring_close(struct itt_ring *ring)
{
	__atomic_store_n(&ring->closed, 1, __ATOMIC_RELAXED);
	munmap(ring, sizeof(*ring));
}

/* False if the connection has sent nothing yet. Otherwise *ring is what it sent, or NULL. */
static bool greeting_read(const struct itt_listener *listener, int connection,
			  struct itt_ring **ring, uint32_t *pid)
{
	char secret[ITT_WORD_SIZE];
	union itt_control control = { 0 };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ secret, sizeof(secret) },
		.msg_iovlen = 1,
	};
	struct ucred peer;
	socklen_t peer_size = sizeof(peer);
	ssize_t got = recvmsg(connection, &message, MSG_PEEK);
	CLEANUP_CLOSE int fd = -1;

	if (got < 0 && errno == EAGAIN)
		return false;
	/* A descriptor is taken only from a sender that knows the secret. */
	if (got != sizeof(secret) || memcmp(secret, listener->address.secret, sizeof(secret)) != 0)
		return true;
	message.msg_control = &control;
	message.msg_controllen = CMSG_LEN(sizeof(fd));
	if (recvmsg(connection, &message, MSG_CMSG_CLOEXEC) < 0 ||
	    control.header.cmsg_type != SCM_RIGHTS ||
	    control.header.cmsg_len != CMSG_LEN(sizeof(fd)))
		return true;
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) || peer.pid <= 0)
		return true;
	*pid = (uint32_t)peer.pid;
	*ring = ring_map(fd);
	return true;
}

static void silent_drop(struct itt_listener *listener, size_t index)
{
	int *fds = listener->silent.items;

	close(fds[index]);
	memmove(&fds[index], &fds[index + 1], (--listener->silent.count - index) * sizeof(*fds));
}

void itt_listener_accept(struct itt_listener *listener)
{
	listener->tried = 0;
	listener->accepts_left = BACKLOG;
}

static bool connection_accept(struct itt_listener *listener)
{
	int fd = listener->accepts_left ?
			 accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC) :
			 -1;

	if (fd < 0)
		return false;
	listener->accepts_left--;
	if (listener->silent.count == MAX_SILENT) {
		silent_drop(listener, 0);
		listener->tried--;
	}
	vec_push(&listener->silent, fd);
	return true;
}

struct itt_ring *itt_listener_next(struct itt_listener *listener, uint32_t *pid)
{
	struct itt_ring *ring = NULL;

	while (!ring && (listener->tried < listener->silent.count || connection_accept(listener))) {
		if (greeting_read(listener, listener->silent.items[listener->tried], &ring, pid))
			silent_drop(listener, listener->tried);
		else
			listener->tried++;
	}
	return ring;
}
