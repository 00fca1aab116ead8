// SPDX-License-Identifier: MIT
/*
 * stall serve: mounts a FUSE file system at ./stalled and prints "mounted". It takes each request,
 * prints "taken", and never answers, so that not even SIGKILL frees the caller.
 * stall sample: starts a session, and then looks for a file there.
 */
#include <linux/fuse.h>
#include <stdio.h>
#include <sys/mount.h>

#include "session.h"

static void serve(void)
{
	static uint64_t buffer[FUSE_MIN_READ_BUFFER];
	const struct fuse_in_header *request = (void *)buffer;
	struct {
		struct fuse_out_header header;
		struct fuse_init_out init;
	} reply = { { .len = sizeof(reply) },
		    { .major = FUSE_KERNEL_VERSION, .minor = FUSE_KERNEL_MINOR_VERSION } };
	int fd = open("/dev/fuse", O_RDWR);
	char options[128];

	setlinebuf(stdout);
	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other",
		 fd);
	CHECK(!mount("stall", "stalled", "fuse", 0, options));
	CHECK(read(fd, buffer, sizeof(buffer)) > 0 && request->opcode == FUSE_INIT);
	reply.header.unique = request->unique;
	CHECK(write(fd, &reply, sizeof(reply)) == sizeof(reply));
	puts("mounted");
	while (read(fd, buffer, sizeof(buffer)) > 0)
		puts("taken");
}

static void sample(void)
{
	session_open();
	session_start();
	CHECK(!access("stalled/file", F_OK));
}

int main(int argc, char **argv)
{
	static const struct check_case cases[] = { { "serve", serve }, { "sample", sample } };

	return check_main(cases, ARRAY_SIZE(cases), argc, argv);
}
