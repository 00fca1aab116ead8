// SPDX-License-Identifier: MIT
/*
 * stall-file FILE [NAME]: mounts a FUSE file system at ./stalled, in which every name is that file,
 * and prints "mounted". For a thread whose name begins with NAME, it takes each request, prints
 * "taken", and never answers.
 */
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "check.h"

#define FILE_NODE 2

static int device, file;

static void reply(const struct fuse_in_header *request, int error, void *data, size_t size)
{
	struct fuse_out_header header = { (uint32_t)(sizeof(header) + size), -error,
					  request->unique };
	struct iovec parts[] = { { &header, sizeof(header) }, { data, size } };

	/* The caller may have been killed. */
	CHECK(writev(device, parts, ARRAY_SIZE(parts)) > 0 || errno == ENOENT);
}

static struct fuse_attr attributes(uint64_t node)
{
	struct stat status;

	CHECK(!fstat(file, &status));
	return (struct fuse_attr){ .ino = node,
				   .size = (uint64_t)status.st_size,
				   .mode = (node == FILE_NODE ? S_IFREG : S_IFDIR) | 0755,
				   .nlink = 1 };
}

static void answer(const struct fuse_in_header *request)
{
	const struct fuse_read_in *part = (const void *)(request + 1);
	static char bytes[1 << 20];
	struct fuse_init_out init = { .major = FUSE_KERNEL_VERSION,
				      .minor = FUSE_KERNEL_MINOR_VERSION,
				      .flags = FUSE_AUTO_INVAL_DATA }; /* each read asks */
	struct fuse_entry_out entry = { .nodeid = FILE_NODE, .attr = attributes(FILE_NODE) };
	struct fuse_attr_out status = { .attr = attributes(request->nodeid) };
	struct fuse_open_out opened = { .open_flags = FOPEN_KEEP_CACHE };

	if (request->opcode == FUSE_INIT) {
		reply(request, 0, &init, sizeof(init));
	} else if (request->opcode == FUSE_LOOKUP) {
		reply(request, 0, &entry, sizeof(entry));
	} else if (request->opcode == FUSE_GETATTR) {
		reply(request, 0, &status, sizeof(status));
	} else if (request->opcode == FUSE_OPEN) {
		reply(request, 0, &opened, sizeof(opened));
	} else if (request->opcode == FUSE_READ) {
		ssize_t got = pread(file, bytes, part->size, (off_t)part->offset);

		CHECK(got >= 0);
		reply(request, 0, bytes, (size_t)got);
	} else if (request->opcode == FUSE_FLUSH || request->opcode == FUSE_RELEASE) {
		reply(request, 0, NULL, 0);
	} else if (request->opcode != FUSE_FORGET && request->opcode != FUSE_BATCH_FORGET &&
		   request->opcode != FUSE_INTERRUPT) {
		reply(request, ENOSYS, NULL, 0);
	}
}

static bool thread_is_called(uint32_t tid, const char *start)
{
	char path[32], name[32] = "";
	bool matches;
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/comm", tid);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		return false;
	matches = read(fd, name, sizeof(name) - 1) > 0 && !strncmp(name, start, strlen(start));
	close(fd);
	return matches;
}

int main(int argc, char **argv)
{
	static uint64_t buffer[FUSE_MIN_READ_BUFFER];
	const struct fuse_in_header *request = (void *)buffer;
	char options[128];

	if (argc < 2)
		errx(2, "give a file to serve");
	file = open(argv[1], O_RDONLY);
	device = open("/dev/fuse", O_RDWR);
	/* In a user namespace, allow_other shuts out all who are outside it, even root. */
	snprintf(options, sizeof(options), "rootmode=40000,user_id=0,group_id=0,allow_other,fd=%d",
		 device);
	CHECK(!mount("stall-file", "stalled", "fuse", 0, options));
	setlinebuf(stdout);
	puts("mounted");
	while (read(device, buffer, sizeof(buffer)) > 0) {
		if (argc > 2 && thread_is_called(request->pid, argv[2]))
			puts("taken");
		else
			answer(request);
	}
	return 0;
}
