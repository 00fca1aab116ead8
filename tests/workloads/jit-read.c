// SPDX-License-Identifier: MIT
/*
 * jit-read: prints "ready" once it has a session. Then answers each line of its input, "map PID" or
 * "dump PID", with the first line of that process's perf map or jitdump as the driver serves it, or
 * with the name of the errno. The dump is the last file that the process has mapped as code, of
 * those that lie in the current folder.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "check.h"
#include "driver/uapi/sep.h"

static int session;

static uint64_t dump_find(uint32_t pid)
{
	static uint64_t buffer[SEP_LIST_BUFFER_MIN];
	struct sep_task_list list = { .buffer = ADDRESS(buffer),
				      .buffer_size = sizeof(buffer),
				      .only_pid = pid };
	const struct sep_mapping *mapping;
	char folder[PATH_MAX];
	uint64_t id = 0;

	CHECK(getcwd(folder, sizeof(folder)));
	CHECK(!ioctl(session, SEP_IOC_LIST_TASKS, &list));
	for (uint32_t done = 0; done < list.used; done += mapping->header.size) {
		mapping = (const void *)&buffer[done / sizeof(*buffer)];
		if (mapping->header.type == SEP_RECORD_MAPPING && strstr(mapping->path, folder))
			id = mapping->file_id;
	}
	CHECK(id);
	return id;
}

static void answer(uint32_t pid, uint64_t file_id)
{
	char text[256] = "";
	struct sep_jit_open jit = { .pid = pid, .file_id = file_id };
	struct sep_jit_read request = { .buffer = ADDRESS(text), .size = sizeof(text) - 1 };
	int length;

	if (ioctl(session, SEP_IOC_OPEN_JIT, &jit)) {
		puts(strerrorname_np(errno));
		return;
	}
	request.jit_id = jit.jit_id;
	length = ioctl(session, SEP_IOC_READ_JIT, &request);
	CHECK(length < 0 || request.file_size == (uint64_t)length);
	text[strcspn(text, "\n")] = 0;
	puts(length < 0 ? strerrorname_np(errno) : text);

	request.size = SEP_FILE_READ_MAX + 1;
	CHECK_ERRNO(ioctl(session, SEP_IOC_READ_JIT, &request), EINVAL);
	request.size = 0;
	CHECK(!ioctl(session, SEP_IOC_CLOSE_JIT, &jit.jit_id));
	CHECK_ERRNO(ioctl(session, SEP_IOC_READ_JIT, &request), EBADF);
}

int main(void)
{
	struct sep_config config = { .task_ring_size = SEP_RING_SIZE_MIN << 6 };
	char line[64];

	setlinebuf(stdout);
	session = open(SEP_DEVICE, O_RDWR);
	CHECK(!ioctl(session, SEP_IOC_CONFIGURE, &config));
	puts("ready");
	while (fgets(line, sizeof(line), stdin)) {
		uint32_t pid = (uint32_t)strtoul(line + strcspn(line, " "), NULL, 10);

		answer(pid, line[0] == 'd' ? dump_find(pid) : 0);
	}
	return 0;
}
