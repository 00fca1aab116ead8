// SPDX-License-Identifier: MIT
/*
 * misses [ROUNDS]: often() and seldom() run the same number of instructions, but in the lab have
 * 90% and 10% of the cache misses. A round is about 200,000 instructions and 4,000 misses.
 */
#include "../lab/model/abi.h"
#include "workload.h"

/* 200 steps of 512 instructions. Each misses once by itself, as all code does, and extra times. */
#define STEPS(extra)                                    \
	__asm__ volatile("mov $200, %%edx\n"            \
			 "1: nopl %c0(%%rax)\n"         \
			 "mov $254, %%ecx\n"            \
			 "2: sub $1, %%ecx; jnz 2b\n"   \
			 "dec %%edx; jnz 1b"            \
			 :                              \
			 : "i"(LAB_MISS_MARK + (extra)) \
			 : "rcx", "rdx", "cc")

static NAMED void often(void)
{
	STEPS(17);
}

static NAMED void seldom(void)
{
	STEPS(1);
}

int main(int argc, char **argv)
{
	for (uint64_t rounds = argc > 1 ? number_parse(argv[1]) : 1000; rounds; rounds--) {
		often();
		seldom();
	}
	return 0;
}
