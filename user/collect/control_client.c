// SPDX-License-Identifier: MIT
#include "collect/control_client.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "util/vec.h"

#define SOCKETS_PATH "/proc/net/unix"
#define ANSWER_WAIT_S 20

static int name_compare(const void *left, const void *right)
{
	const struct control_name *a = left, *b = right;

	return COMPARE(a->pid, b->pid)		     ?:
		       COMPARE(a->uid, b->uid)	     ?:
		       COMPARE(a->output, b->output) ?:
						       COMPARE(a->secret, b->secret);
}

static bool name_parse(char *line, struct control_name *name)
{
	char *at = strstr(line, " @" CONTROL_PREFIX "/");
	uint64_t numbers[5];

	if (!at)
		return false;
	at += strlen(" @" CONTROL_PREFIX);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (*at != '/')
			return false;
		numbers[i] = strtoull(at + 1, &at, 10);
	}
	*name = (struct control_name){ (uint32_t)numbers[0], (uint32_t)numbers[1], numbers[2],
				       numbers[3], numbers[4] };
	return *at == '\n';
}

struct error *control_list(struct control_name **names, size_t *count)
{
	CLEANUP_FCLOSE FILE *file = fopen(SOCKETS_PATH, "re");
	VEC(struct control_name) found = { 0 };
	CLEANUP_FREE char *line = NULL;
	struct control_name name;
	size_t size = 0;

	if (!file)
		return error_remedy(error_system(errno, "cannot read " SOCKETS_PATH),
				    "Mount /proc. To stop a recording, send it SIGTERM.");
	while (getline(&line, &size, file) > 0)
		if (name_parse(line, &name))
			vec_push(&found, name);
	vec_sort(&found, name_compare);
	/* Each connection is listed under the name too. */
	*count = 0;
	vec_for_each(each, &found)
		if (!*count || name_compare(each, &found.items[*count - 1]))
			found.items[(*count)++] = *each;
	*names = found.items;
	return NULL;
}

static struct error *ask_error(const struct control_name *name, int number, const char *call)
{
	struct error *error;

	if (number == EAGAIN)
		return error_remedy(error_create("the recording with pid %" PRIu32
						 " did not answer in %d seconds",
						 name->pid, ANSWER_WAIT_S),
				    "It may be stopped, ending, or waiting for its disk or pipe.");
	if (number != ECONNREFUSED && number != ECONNRESET && number != EPIPE &&
	    number != EPROTOTYPE)
		return error_system(number, "cannot reach the recording with pid %" PRIu32 ": %s",
				    name->pid, call);
	error = error_create("the recording with pid %" PRIu32 " has ended", name->pid);
	error->number = ESRCH;
	return error;
}

static struct error *reply_check(const struct control_name *name, struct control_reply *reply,
				 ssize_t size)
{
	struct error *error;

	if (size != sizeof(*reply) || reply->version != CONTROL_VERSION)
		return error_remedy(error_create("the answer of the recording with pid %" PRIu32
						 " was not understood",
						 name->pid),
				    "Use the same version of sep as it does.");
	reply->cause[sizeof(reply->cause) - 1] = 0;
	reply->remedy[sizeof(reply->remedy) - 1] = 0;
	reply->file[sizeof(reply->file) - 1] = 0;
	if (!reply->failed)
		return NULL;
	error = error_create("%s", reply->cause);
	return reply->remedy[0] ? error_remedy(error, "%s", reply->remedy) : error;
}

struct error *control_ask(const struct control_name *name, const struct control_request *request,
			  struct control_reply *reply)
{
	CLEANUP_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	struct timeval wait = { .tv_sec = ANSWER_WAIT_S };
	struct sockaddr_un address;
	socklen_t address_size = control_address(name, &address);
	ssize_t size;
	uid_t uid;

	if (fd < 0)
		return ask_error(name, errno, "socket");
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &wait, sizeof(wait));
	if (request->verb != CONTROL_SNAPSHOT && request->verb != CONTROL_STOP)
		setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &wait, sizeof(wait));
	if (TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, address_size)))
		return ask_error(name, errno, "connect");
	if (!control_peer(fd, &uid) || uid != name->uid)
		return ask_error(name, ECONNREFUSED, "connect");
	if (send(fd, request, sizeof(*request), MSG_NOSIGNAL) < 0)
		return ask_error(name, errno, "send");
	size = TEMP_FAILURE_RETRY(recv(fd, reply, sizeof(*reply), MSG_TRUNC));
	if (size <= 0)
		return ask_error(name, size ? errno : ECONNRESET, "recv");
	return reply_check(name, reply, size);
}
