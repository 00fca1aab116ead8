// SPDX-License-Identifier: MIT
/*
 * chains WAY MILLISECONDS [DEPTH]: spends so much CPU time in leaf(), below callers that are known
 * for each way. The tests also build it without frame pointers, and for 32 bits.
 */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>

#include "workload.h"

#define TURNS 1000000
#define LARGE_FRAME 100000

static uint64_t milliseconds, depth;
static volatile unsigned long sink;

static NAMED int is_over(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return (uint64_t)used.tv_sec * 1000 + (uint64_t)used.tv_nsec / 1000000 >= milliseconds;
}

/* An optimising compiler gives it no frame, whatever it is told. */
static NAMED void leaf(void)
{
	for (unsigned long i = 0; i < TURNS; i++)
		sink = i;
}

/* Defined by a test that wants other code between outer() and inner(). */
void between(void (*callee)(void)) __attribute__((weak));

static NAMED void inner(void)
{
	while (!is_over())
		leaf();
}

static NAMED void outer(void)
{
	if (between)
		between(inner);
	else
		inner();
	keep_frame();
}

static NAMED void handler(int number)
{
	outer();
	sink = (unsigned long)number;
}

/* The signal comes in the middle of this function, not in the C library. */
static NAMED void interrupted(void)
{
	__asm__ volatile("int3");
	sink = (unsigned long)is_over();
}

static NAMED void way_signal(void)
{
	sigaction(SIGTRAP, &(struct sigaction){ .sa_handler = handler }, NULL);
	interrupted();
	keep_frame();
}

static NAMED int compare(const void *left, const void *right)
{
	outer();
	return *(const int *)left - *(const int *)right;
}

static NAMED void way_callback(void)
{
	int numbers[] = { 2, 1 };

	qsort(numbers, 2, sizeof(*numbers), compare);
	sink = (unsigned long)numbers[0];
}

static NAMED void *thread_main(void *argument)
{
	outer();
	return argument;
}

static NAMED void way_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, thread_main, NULL) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

/* The new stack starts with this function's frame pointer, though nothing here calls outer(). */
static NAMED void way_context(void)
{
	static char stack[LARGE_FRAME];
	static ucontext_t back, context;

	if (getcontext(&context))
		err(1, "cannot get a context");
	context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	context.uc_link = &back;
	makecontext(&context, outer, 0);
	if (swapcontext(&back, &context))
		err(1, "cannot switch to a context");
}

static NAMED void way_deep(void) /* NOLINT(misc-no-recursion) */
{
	if (depth--)
		way_deep();
	else
		outer();
	keep_frame();
}

static NAMED void way_large(void)
{
	volatile char room[LARGE_FRAME];

	room[0] = 1;
	outer();
	sink = (unsigned long)room[0];
}

/* Through the PLT and the C library into the vDSO, and not to leaf(). */
static NAMED void way_clock(void)
{
	struct timespec now;

	while (!is_over())
		for (int i = 0; i < TURNS / 100; i++)
			clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

/* The clock of a thread's CPU time is read by a system call. */
static NAMED void way_syscall(void)
{
	while (!is_over())
		sink = 0;
}

/* Fills its frame with the text of SECRET, as locals and as what looks like callers. */
static NAMED void way_secret(void)
{
	const char *secret = getenv("SECRET") ?: "?";
	volatile char room[256];

	for (size_t i = 0; i < sizeof(room); i++)
		room[i] = secret[i % strlen(secret)];
	outer();
	keep_frame();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} ways[] = {
		{ "plain", outer },	    { "signal", way_signal }, { "callback", way_callback },
		{ "thread", way_thread },   { "deep", way_deep },     { "large", way_large },
		{ "clock", way_clock },	    { "secret", way_secret }, { "syscall", way_syscall },
		{ "context", way_context },
	};

	for (size_t i = 0; argc > 2 && i < sizeof(ways) / sizeof(*ways); i++) {
		if (strcmp(argv[1], ways[i].name) != 0)
			continue;
		milliseconds = number_parse(argv[2]);
		depth = argc > 3 ? number_parse(argv[3]) : 0;
		ways[i].run();
		return 0;
	}
	errx(2, "usage: chains WAY MILLISECONDS [DEPTH]");
}
