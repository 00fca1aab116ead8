// SPDX-License-Identifier: MIT
#include "jit/library/channel.h"

#include <fcntl.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "util/base.h"

#define FIRST_PID_NAMESPACE 0xeffffffcU /* its inode */

/* In a page that any kind of fork zeroes, so that a child makes a ring of its own. */
struct channel {
	struct itt_ring *ring;
	bool failed;
};

static struct channel *channel;
static struct itt_address address;

/* A forked thread keeps these, and finds that the pid is not its own. */
static __thread uint32_t thread_pid, thread_id;
static __thread const struct itt_ring *thread_ring;

static __attribute__((constructor)) void channel_prepare(void)
{
	const char *value = secure_getenv(ITT_VARIABLE);
	int number = errno;
	void *page;

	if (!value || strlen(value) != sizeof(address))
		return;
	memcpy(&address, value, sizeof(address));
	page = mmap(NULL, sizeof(*channel), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		    0);
	if (page != MAP_FAILED && !madvise(page, sizeof(*channel), MADV_WIPEONFORK))
		channel = page;
	errno = number;
}

bool channel_is_offered(void)
{
	return channel;
}

static bool ring_announce(int memory)
{
	CLEANUP_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	union itt_control control = { .header = { .cmsg_len = CMSG_LEN(sizeof(memory)),
						  .cmsg_level = SOL_SOCKET,
						  .cmsg_type = SCM_RIGHTS } };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ address.secret, sizeof(address.secret) },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	struct sockaddr_un name;
	socklen_t size = itt_socket_name(&address, &name);

	memcpy(CMSG_DATA(&control.header), &memory, sizeof(memory));
	return fd >= 0 && !connect(fd, (struct sockaddr *)&name, size) &&
	       sendmsg(fd, &message, MSG_NOSIGNAL) > 0;
}

static void ring_show(int memory)
{
	struct stat namespace;
	void *code;

	if (!stat("/proc/self/ns/pid", &namespace) && namespace.st_ino == FIRST_PID_NAMESPACE)
		return;
	code = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, memory, 0);
	if (code != MAP_FAILED)
		munmap(code, 1);
}

static int memory_create(uint64_t id)
{
	char name[sizeof(ITT_MEMFD_NAME) + 20];

	snprintf(name, sizeof(name), ITT_MEMFD_NAME "%" PRIu64, id);
	return memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
}

/* Threads that come at once each make a ring, and the first to finish has its own used. */
static bool ring_create(void)
{
	uint64_t id = clock_ns(CLOCK_MONOTONIC) ^ (uint64_t)getpid() << 40;
	CLEANUP_CLOSE int fd = memory_create(id);
	struct itt_ring *ring, *none = NULL;
	struct rlimit limit;

	/* Passing the limit on a file's size would raise a signal. */
	if (fd < 0 || getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < sizeof(*ring) ||
	    ftruncate(fd, sizeof(*ring)) || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW))
		return false;
	ring = mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return false;
	ring_show(fd);
	ring->id = id;
	ring->pid = (uint32_t)getpid();
	ring->made_ns = clock_ns(CLOCK_MONOTONIC);
	if (__atomic_compare_exchange_n(&channel->ring, &none, ring, false, __ATOMIC_RELEASE,
					__ATOMIC_RELAXED))
		return ring_announce(fd);
	munmap(ring, sizeof(*ring));
	return true;
}

static struct itt_ring *ring_get(void)
{
	struct itt_ring *ring;

	if (!channel || __atomic_load_n(&channel->failed, __ATOMIC_RELAXED))
		return NULL;
	if (!__atomic_load_n(&channel->ring, __ATOMIC_ACQUIRE)) {
		int number = errno, state;

		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
		if (!ring_create())
			__atomic_store_n(&channel->failed, true, __ATOMIC_RELAXED);
		pthread_setcancelstate(state, &state);
		errno = number;
	}
	ring = __atomic_load_n(&channel->ring, __ATOMIC_ACQUIRE);
	return ring && !__atomic_load_n(&ring->closed, __ATOMIC_RELAXED) ? ring : NULL;
}

/* A flood of tasks leaves room for code, and both leave room for pauses. */
static uint64_t kind_room(enum itt_kind kind)
{
	if (kind == ITT_TASK_BEGIN || kind == ITT_TASK_END)
		return ITT_RING_BYTES - ITT_RING_BYTES / 4;
	if (kind == ITT_CODE || kind == ITT_CODE_GONE)
		return ITT_RING_BYTES - ITT_RING_BYTES / 16;
	return ITT_RING_BYTES;
}

static bool ring_claim(struct itt_ring *ring, const struct itt_record *record, uint64_t *place)
{
	uint32_t span = itt_record_span(record->size);

	do {
		/* Pairs with the reader's release. It comes first, so that it is not past head. */
		uint64_t tail = __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE);

		*place = __atomic_load_n(&ring->head, __ATOMIC_RELAXED);
		if (*place - tail + span > kind_room(record->kind))
			return false;
	} while (!__atomic_compare_exchange_n(&ring->head, place, *place + span, true,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	return true;
}

static void ring_fill(struct itt_ring *ring, uint64_t place, const void *from, size_t size)
{
	size_t part = itt_ring_part(place, size);

	memcpy(&ring->data[place % ITT_RING_BYTES], from, part);
	memcpy(ring->data, (const char *)from + part, size - part);
}

bool channel_send(struct itt_record record, const char *name)
{
	struct itt_ring *ring = ring_get();
	size_t name_size = name ? strnlen(name, ITT_MAX_NAME) : 0;
	uint64_t place;

	if (!ring)
		return false;
	if (thread_ring != ring || thread_pid != ring->pid) {
		thread_id = (uint32_t)syscall(SYS_gettid);
		thread_pid = ring->pid;
		thread_ring = ring;
	}
	record.size = (uint32_t)(sizeof(record) + name_size);
	record.tid = thread_id;
	if (!ring_claim(ring, &record, &place)) {
		__atomic_add_fetch(record.kind <= ITT_CODE_GONE ? &ring->lost_code :
								  &ring->lost_tasks,
				   1, __ATOMIC_RELAXED);
		return false;
	}
	record.time_ns = clock_ns(CLOCK_MONOTONIC);
	ring_fill(ring, place + sizeof(record.size), (const char *)&record + sizeof(record.size),
		  sizeof(record) - sizeof(record.size));
	ring_fill(ring, place + sizeof(record), name ?: "", name_size);
	__atomic_store_n(itt_ring_size_at(ring, place), record.size, __ATOMIC_RELEASE);
	return true;
}
