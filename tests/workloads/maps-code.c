// SPDX-License-Identifier: MIT
/*
 * maps-code [FILE]: maps a page of anonymous code and ends; or maps the file as code, as a runtime
 * does with its jitdump, prints a line, and waits to be killed.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

int main(int argc, char **argv)
{
	int fd = argc > 1 ? open(argv[1], O_RDONLY) : -1;

	CHECK(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | (argc > 1 ? 0 : MAP_ANONYMOUS), fd,
		   0) != MAP_FAILED);
	if (argc > 1) {
		puts("mapped");
		fflush(stdout);
		pause();
	}
	return 0;
}
