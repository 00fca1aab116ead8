// SPDX-License-Identifier: MIT
/*
 * maps-code [FILE]: maps a page of anonymous code and ends; or maps the file as code, as a runtime
 * does with its jitdump, prints a line, and waits to be killed.
 * maps-code -f, -e: after the anonymous page, forks a child that ends, and prints its pid; or execs.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

int main(int argc, char **argv)
{
	const char *option = argc > 1 && argv[1][0] == '-' ? argv[--argc] : "";
	int fd = argc > 1 ? open(argv[1], O_RDONLY) : -1;

	CHECK(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | (argc > 1 ? 0 : MAP_ANONYMOUS), fd,
		   0) != MAP_FAILED);
	if (argc > 1) {
		puts("mapped");
		fflush(stdout);
		pause();
	}
	if (!strcmp(option, "-e"))
		CHECK(!execlp("true", "true", NULL));
	if (!strcmp(option, "-f") && fork())
		printf("%d\n", wait(NULL));
	return 0;
}
