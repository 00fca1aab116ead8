// SPDX-License-Identifier: MIT
/*
 * Plays a faulty or foreign end of sep ctl. NAME is a socket's, as in /proc/net/unix without its @.
 *
 * ctl-peer silent NAME COUNT  connects so often, prints "ready", and says nothing until killed
 * ctl-peer nonsense NAME      sends wrong requests, and prints how many were refused
 * ctl-peer stop NAME          asks to stop without a check of its own; prints "answered" or "closed"
 * ctl-peer listen NAME        prints "ready", and "asked" for each request, until killed
 */
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "user/collect/control_protocol.h"
#include "workload.h"

static int socket_make(const char *name, bool listens)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
	int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);

	snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "%s", name);
	if (fd < 0 || (listens ? bind(fd, (struct sockaddr *)&address, size) || listen(fd, 8) :
				 connect(fd, (struct sockaddr *)&address, size)))
		err(1, "%s", name);
	return fd;
}

/* 1 for a refusal, 0 for another answer, -1 for none. */
static int ask(const char *name, const void *request, size_t size)
{
	static struct control_reply reply;
	int fd = socket_make(name, false);
	bool answered = send(fd, request, size, MSG_NOSIGNAL) >= 0 &&
			recv(fd, &reply, sizeof(reply), 0) == sizeof(reply);

	close(fd);
	return answered ? reply.failed != 0 : -1;
}

static int nonsense_send(const char *name)
{
	struct control_request stop[2] = { { CONTROL_VERSION, CONTROL_STOP, "" } };
	struct control_request newer = { CONTROL_VERSION + 1, CONTROL_STOP, "" };
	struct control_request unknown = { CONTROL_VERSION, CONTROL_VERBS, "" };
	struct control_request endless = { CONTROL_VERSION, CONTROL_MARK, "" };

	memset(endless.text, 'x', sizeof(endless.text));
	close(socket_make(name, false));
	return ask(name, stop, 8) + ask(name, stop, sizeof(stop)) +
	       ask(name, &newer, sizeof(newer)) + ask(name, &unknown, sizeof(unknown)) +
	       ask(name, &endless, sizeof(endless));
}

static void __attribute__((noreturn)) requests_show(const char *name)
{
	int listener = socket_make(name, true);
	struct control_request request;

	puts("ready");
	for (int fd; (fd = accept(listener, NULL, NULL)) >= 0; close(fd))
		if (recv(fd, &request, sizeof(request), 0) > 0)
			puts("asked");
	err(1, "accept");
}

int main(int argc, char **argv)
{
	struct control_request stop = { CONTROL_VERSION, CONTROL_STOP, "" };

	setlinebuf(stdout);
	if (argc == 4 && !strcmp(argv[1], "silent")) {
		for (uint64_t left = number_parse(argv[3]); left; left--)
			socket_make(argv[2], false);
		puts("ready");
		pause();
	} else if (argc == 3 && !strcmp(argv[1], "nonsense")) {
		printf("%d\n", nonsense_send(argv[2]));
	} else if (argc == 3 && !strcmp(argv[1], "stop")) {
		puts(ask(argv[2], &stop, sizeof(stop)) < 0 ? "closed" : "answered");
	} else if (argc == 3 && !strcmp(argv[1], "listen")) {
		requests_show(argv[2]);
	} else {
		errx(2, "give silent, nonsense, stop or listen, and a socket's name");
	}
	return 0;
}
