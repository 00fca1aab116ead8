// SPDX-License-Identifier: MIT
/*
 * frames CASE...: spends 20 million instructions a case in leaf(), under known callers.
 *
 *	chain       main, outer, inner
 *	signal      main, trapped, the C library's return from a signal, handler
 *	own-stack   main, switched, the same; the handler has a stack of its own
 *	child       main, forked, in a process that has run none of its callers
 *	deep        recurse, 2,000 times
 *	calls       main, reader; not in leaf(), but in the kernel, reading zeros
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

#define TURNS 10000000

static NAMED void leaf(void)
{
	spin(TURNS);
}

static NAMED void inner(void)
{
	leaf();
}

static NAMED void outer(void)
{
	inner();
}

static NAMED void handler(int number)
{
	(void)number;
	leaf();
}

static NAMED void trapped(int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	CHECK(!sigaction(SIGTRAP, &action, NULL));
	__asm__ volatile("int3; nop");
}

/* The handler's stack lies above the one that it interrupts. */
static NAMED void switched(void)
{
	char stack[1 << 16];

	CHECK(!sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL));
	trapped(SA_ONSTACK);
	CHECK(!sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL));
}

static NAMED void forked(void)
{
	int status;

	if (!fork()) {
		leaf();
		_exit(0);
	}
	CHECK(wait(&status) > 0 && !status);
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is the point. */
static NAMED void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		leaf();
}

/* Makes the system call itself, since the C library's functions have no frames. */
static NAMED void reader(void)
{
	static char buffer[1 << 16];
	int fd = open("/dev/zero", O_RDONLY | O_CLOEXEC);

	for (int i = 0; i < 1000; i++) {
		long result = SYS_read;

		__asm__ volatile("syscall"
				 : "+a"(result)
				 : "D"(fd), "S"(buffer), "d"(sizeof(buffer))
				 : "rcx", "r11", "memory");
		CHECK(result > 0);
	}
	close(fd);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "chain"))
			outer();
		else if (!strcmp(argv[i], "signal"))
			trapped(0);
		else if (!strcmp(argv[i], "own-stack"))
			switched();
		else if (!strcmp(argv[i], "child"))
			forked();
		else if (!strcmp(argv[i], "deep"))
			recurse(2000);
		else if (!strcmp(argv[i], "calls"))
			reader();
		else
			errx(2, "there is no case '%s'", argv[i]);
	}
	return 0;
}
