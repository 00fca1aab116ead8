// SPDX-License-Identifier: MIT
/*
 * usage OUTPUT COMMAND...: runs the command with its output in that file. Prints its CPU seconds,
 * its seconds on the clock and its peak memory in MiB, more finely than time(1) does.
 */
#include <err.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "util/base.h"

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	struct rusage used;
	pid_t child;
	int status;

	if (argc < 3)
		errx(2, "usage: usage OUTPUT COMMAND...");
	child = fork();
	if (!child) {
		if (freopen(argv[1], "w", stdout))
			execvp(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	}
	if (child < 0 || wait4(child, &status, 0, &used) != child)
		err(1, "%s", argv[2]);
	printf("%.4f %.4f %.1f\n", seconds(used.ru_utime) + seconds(used.ru_stime),
	       (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / 1e9, (double)used.ru_maxrss / 1024);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
