// SPDX-License-Identifier: MIT
/*
 * churn spawn COUNT: forks so often, and each child executes this program, which ends at once.
 * churn switch COUNT: two processes wake each other, for so many context switches on one CPU.
 */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

static void child_await(pid_t child)
{
	int status;

	if (child < 0 || waitpid(child, &status, 0) != child || status)
		errx(1, "a child failed");
}

static void spawn(const char *name)
{
	pid_t child = fork();

	if (!child) {
		execl("/proc/self/exe", name, (char *)NULL);
		err(127, "exec");
	}
	child_await(child);
}

static void take_turns(uint64_t rounds)
{
	int there[2], back[2];
	char byte = 0;
	pid_t child;

	if (pipe(there) || pipe(back))
		err(1, "pipe");
	child = fork();
	for (; child >= 0 && rounds; rounds--)
		if (child ? write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1 :
			    read(there[0], &byte, 1) != 1 || write(back[1], &byte, 1) != 1)
			err(1, "a pipe failed");
	if (child)
		child_await(child);
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "spawn"))
		for (uint64_t left = number_parse(argv[2]); left; left--)
			spawn(argv[0]);
	else if (argc == 3 && !strcmp(argv[1], "switch"))
		take_turns(number_parse(argv[2]) / 2);
	else if (argc != 1)
		errx(2, "usage: churn spawn|switch COUNT");
	return 0;
}
