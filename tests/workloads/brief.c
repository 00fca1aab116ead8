// SPDX-License-Identifier: MIT
/* brief COUNT: runs itself COUNT times in turn, each a new process with 5 ms in short_life(). */
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

#define LIFE_NS 5000000

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static NAMED void short_life(void)
{
	for (int64_t end_ns = now_ns() + LIFE_NS; now_ns() < end_ns;)
		spin(100000);
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		short_life();
		return 0;
	}
	for (uint64_t left = number_parse(argv[1]); left; left--) {
		pid_t child = fork();
		int status;

		if (!child) {
			execl("/proc/self/exe", argv[0], (char *)NULL);
			err(127, "exec");
		}
		if (child < 0 || waitpid(child, &status, 0) != child || status)
			errx(1, "a child failed");
	}
	return 0;
}
