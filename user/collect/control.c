// SPDX-License-Identifier: MIT
#include "collect/control.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>

#define BACKLOG 64
/* After a connection that came to nothing, the next ones do not wake the collector for so long. */
#define DEAF_NS (100 * NS_PER_MS)
/* A client that has not asked after so long gives way to a new one. */
#define SILENCE_NS NS_PER_S

static int control_watch(const struct control *control, int fd)
{
	return epoll_ctl(control->epoll, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){ .events = EPOLLIN });
}

/* Returns the call that failed, or NULL. */
static const char *control_listen(struct control *control, const char *output,
				  enum control_origin origin)
{
	struct control_name name = { geteuid(), (uint32_t)getpid(), control_output_hash(output),
				     clock_ns(CLOCK_MONOTONIC), origin };
	struct sockaddr_un address;
	socklen_t size;

	if (getrandom(&name.secret, sizeof(name.secret), GRND_NONBLOCK) < 0)
		name.secret ^= clock_ns(CLOCK_REALTIME);
	size = control_address(&name, &address);
	control->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (control->epoll < 0)
		return "epoll_create1";
	control->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (control->listener < 0)
		return "socket";
	if (bind(control->listener, (struct sockaddr *)&address, size))
		return "bind";
	if (listen(control->listener, BACKLOG))
		return "listen";
	return control_watch(control, control->listener) ? "epoll_ctl" : NULL;
}

struct error *control_open(struct control *control, const char *output, enum control_origin origin)
{
	const char *call = control_listen(control, output, origin);
	struct error *error;

	if (!call)
		return NULL;
	error = error_system(errno, "sep ctl cannot reach this recording: %s", call);
	control_close(control);
	return error;
}

static void client_drop(struct control_client *client)
{
	if (client->fd)
		close(client->fd);
	*client = (struct control_client){ 0 };
}

void control_stop_listening(struct control *control)
{
	if (control->listener > 0)
		close(control->listener);
	control->listener = 0;
}

void control_close(struct control *control)
{
	control_stop_listening(control);
	if (control->epoll > 0)
		close(control->epoll);
	for (size_t i = 0; i < CONTROL_CLIENTS; i++)
		client_drop(&control->clients[i]);
	control->epoll = 0;
}

int control_fd(const struct control *control)
{
	return control->epoll && clock_ns(CLOCK_MONOTONIC) >= control->deaf_until_ns ?
		       control->epoll :
		       -1;
}

void control_reply_fail(struct control_reply *reply, const struct error *error)
{
	reply->failed = error != NULL;
	if (error) {
		snprintf(reply->cause, sizeof(reply->cause), "%s", error->cause);
		snprintf(reply->remedy, sizeof(reply->remedy), "%s", error->remedy ?: "");
	}
}

void control_answer(struct control_client *client, struct control_reply *reply)
{
	reply->version = CONTROL_VERSION;
	send(client->fd, reply, sizeof(*reply), MSG_DONTWAIT | MSG_NOSIGNAL);
	client_drop(client);
}

static struct control_client *place_find(struct control *control, uint64_t now_ns)
{
	struct control_client *silent = NULL;

	for (size_t i = 0; i < CONTROL_CLIENTS; i++) {
		struct control_client *client = &control->clients[i];

		if (!client->fd)
			return client;
		if (!client->has_asked && now_ns - client->since_ns > SILENCE_NS)
			silent = client;
	}
	return silent;
}

/* False if a connection was refused, or has to wait. */
static bool clients_accept(struct control *control, uint64_t now_ns)
{
	bool all = true;

	for (size_t i = 0; i < BACKLOG; i++) {
		struct control_client *place = place_find(control, now_ns);
		uid_t uid;
		int fd;

		if (!place)
			return false;
		fd = accept4(control->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
		if (fd < 0)
			return all && errno == EAGAIN;
		if (!control_peer(fd, &uid) || (uid && uid != geteuid()) ||
		    control_watch(control, fd)) {
			close(fd);
			all = false;
			continue;
		}
		client_drop(place);
		*place = (struct control_client){ .fd = fd, .since_ns = now_ns };
	}
	return false;
}

/* False if the client has gone, or what it sent is no request. */
static bool client_read(struct control *control, struct control_client *client,
			control_handler *handler)
{
	struct control_request request = { 0 };
	ssize_t size = recv(client->fd, &request, sizeof(request), MSG_DONTWAIT | MSG_TRUNC);

	if (size < 0 && errno == EAGAIN)
		return true;
	if (size != sizeof(request) || request.version != CONTROL_VERSION ||
	    request.verb >= CONTROL_VERBS || !memchr(request.text, 0, sizeof(request.text))) {
		control_answer(client,
			       &(struct control_reply){
				       .failed = true,
				       .cause = "the recording did not understand the request",
				       .remedy = "Use the same version of sep as it does.",
			       });
		return false;
	}
	epoll_ctl(control->epoll, EPOLL_CTL_DEL, client->fd, NULL);
	client->has_asked = true;
	client->verb = request.verb;
	handler(control, client, request.text);
	return true;
}

void control_serve(struct control *control, control_handler *handler)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct epoll_event event;
	bool is_sound;

	if (!control->epoll || epoll_wait(control->epoll, &event, 1, 0) < 1)
		return;
	is_sound = clients_accept(control, now_ns);
	for (size_t i = 0; i < CONTROL_CLIENTS; i++)
		if (control->clients[i].fd && !control->clients[i].has_asked)
			is_sound &= client_read(control, &control->clients[i], handler);
	if (!is_sound)
		control->deaf_until_ns = now_ns + DEAF_NS;
}
