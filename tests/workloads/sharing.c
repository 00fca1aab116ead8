// SPDX-License-Identifier: MIT
/*
 * sharing [TURNS]: two threads on two CPUs each count in a word of shared_line, and in a line of
 * their own. Neither stops before both have had their turns, so they overlap however they are run.
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "workload.h"

#define BATCH 10000

/* Eight instructions a turn. */
#define BUMP(shared, own)                                               \
	__asm__ volatile("mov %2, %%ecx\n"                              \
			 "1: mov %0, %%rax; inc %%rax; mov %%rax, %0\n" \
			 "mov %1, %%rax; inc %%rax; mov %%rax, %1\n"    \
			 "dec %%ecx; jnz 1b"                            \
			 : "+m"(shared), "+m"(own)                      \
			 : "i"(BATCH)                                   \
			 : "rax", "rcx", "cc")

uint64_t shared_line[8] __attribute__((aligned(64)));
uint64_t private_lines[2][16] __attribute__((aligned(128)));

static uint64_t turns;
static pthread_barrier_t start;
static atomic_int finished;

static NAMED void bump_first(void)
{
	BUMP(shared_line[0], private_lines[0][0]);
}

static NAMED void bump_second(void)
{
	BUMP(shared_line[1], private_lines[1][0]);
}

static void cpu_keep_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "moving to CPU %d", cpu);
}

static void bumps_run(int cpu, void (*bump)(void))
{
	cpu_keep_to(cpu);
	pthread_barrier_wait(&start);
	for (uint64_t done = 0; done < turns; done += BATCH)
		bump();
	finished++;
	while (finished < 2)
		bump();
}

static void *second_run(void *cpu)
{
	bumps_run(*(int *)cpu, bump_second);
	return NULL;
}

int main(int argc, char **argv)
{
	int cpus[2], found = 0;
	pthread_t second;
	cpu_set_t set;

	turns = argc > 1 ? number_parse(argv[1]) : 1000000;
	if (sched_getaffinity(0, sizeof(set), &set))
		err(1, "listing the CPUs");
	for (int cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++) {
		if (CPU_ISSET(cpu, &set))
			cpus[found++] = cpu;
	}
	if (found < 2)
		errx(1, "this needs two CPUs");
	pthread_barrier_init(&start, NULL, 2);
	errno = pthread_create(&second, NULL, second_run, &cpus[1]);
	if (errno)
		err(1, "starting a thread");
	bumps_run(cpus[0], bump_first);
	pthread_join(second, NULL);
	return 0;
}
