// SPDX-License-Identifier: MIT
/*
 * storm ROUNDS: forks and execs that often, while one thread maps and unmaps a chain of frames and
 * another runs in wild_spin() with its frame pointer in that chain, or somewhere worse.
 */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

#define CHAIN_SIZE (16 << 10)
#define CHAIN_WORDS (CHAIN_SIZE / sizeof(uint64_t))
#define STACK_SIZE (256 << 10)
#define TURNS_A_ROUND 32

/* The chain lies just above the spinner's stack, since a walk goes nowhere else. */
static uint64_t *chain;
static pthread_barrier_t round_begins;
static uint64_t rounds;

static NAMED void wild_spin(uint64_t frame_pointer)
{
	uint64_t turns = 10000;

	__asm__ volatile("xchg %1, %%rbp; 1: sub $1, %0; jnz 1b; xchg %1, %%rbp"
			 : "+r"(turns), "+r"(frame_pointer)
			 :
			 : "cc");
}

static void spinner_turn(size_t turn)
{
	const uint64_t wild[] = { ADDRESS(chain),
				  ADDRESS(chain) + 3,
				  ADDRESS(chain) + CHAIN_SIZE - 8,
				  ADDRESS(chain) + CHAIN_SIZE / 2,
				  UINT64_C(0xffffffff81000000),
				  UINT64_C(0xffffffffff600000),
				  UINT64_C(1) << 47,
				  UINT64_MAX };

	wild_spin(wild[turn % ARRAY_SIZE(wild)]);
}

/* Its last page is never touched, and the links lead there or back to the start. */
static void mapper_turn(size_t turn)
{
	size_t words = CHAIN_WORDS * 3 / 4;

	CHECK(mmap(chain, CHAIN_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
		   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == chain);
	for (size_t i = 0; i < words; i += 64) {
		chain[i] = ADDRESS(&chain[turn % 2 ? i + 64 : (i + 64) % words]);
		chain[i + 1] = ADDRESS(wild_spin) + 1;
	}
	spin(5000);
	CHECK(!mprotect(chain, CHAIN_SIZE / 2, PROT_NONE));
	CHECK(!munmap(chain, CHAIN_SIZE));
}

static void *turns_take(void *is_spinner)
{
	for (uint64_t round = 0; round < rounds; round++) {
		pthread_barrier_wait(&round_begins);
		for (size_t turn = 0; turn < TURNS_A_ROUND; turn++)
			(is_spinner ? spinner_turn : mapper_turn)(turn);
	}
	return NULL;
}

static void child_run(char *name)
{
	pid_t child = fork();
	int status;

	if (!child) {
		execv("/proc/self/exe", (char *[]){ name, "0", NULL });
		_exit(1);
	}
	CHECK(child > 0 && waitpid(child, &status, 0) == child && !status);
}

int main(int argc, char **argv)
{
	pthread_attr_t attributes;
	pthread_t spinner, mapper;
	char *stack;

	if (argc != 2)
		errx(2, "usage: storm ROUNDS");
	rounds = number_parse(argv[1]);
	if (!rounds)
		return 0;
	/* Far from where the kernel would put anything in the holes that the mapper leaves. */
	stack = mmap((void *)0x200000000000, STACK_SIZE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	CHECK(stack != MAP_FAILED);
	chain = (void *)(stack + STACK_SIZE);

	CHECK(!pthread_barrier_init(&round_begins, NULL, 3) && !pthread_attr_init(&attributes));
	CHECK(!pthread_attr_setstack(&attributes, stack, STACK_SIZE));
	CHECK(!pthread_create(&spinner, &attributes, turns_take, stack));
	CHECK(!pthread_create(&mapper, NULL, turns_take, NULL));
	for (uint64_t round = 0; round < rounds; round++) {
		pthread_barrier_wait(&round_begins);
		child_run(argv[0]);
	}
	CHECK(!pthread_join(spinner, NULL) && !pthread_join(mapper, NULL));
	return 0;
}
