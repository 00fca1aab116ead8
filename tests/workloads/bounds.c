// SPDX-License-Identifier: MIT
/*
 * bounds [ROUNDS]: front_bound() and memory_bound() run 102,400 instructions each a round, and in
 * the lab have top-down mixes 1 and 2.
 */
#include "../lab/model/code.h"
#include "workload.h"

/* 200 steps of 512 instructions. Each asks for the mix anew, since it belongs to the CPU. */
#define STEPS(mix)                                    \
	__asm__ volatile("mov $200, %%edx\n"          \
			 "1: nopl %c0(%%rax)\n"       \
			 "mov $254, %%ecx\n"          \
			 "2: sub $1, %%ecx; jnz 2b\n" \
			 "dec %%edx; jnz 1b"          \
			 :                            \
			 : "i"(LAB_MIX_MARK + (mix))  \
			 : "rcx", "rdx", "cc")

static NAMED void front_bound(void)
{
	STEPS(1);
}

static NAMED void memory_bound(void)
{
	STEPS(2);
}

int main(int argc, char **argv)
{
	for (uint64_t rounds = argc > 1 ? number_parse(argv[1]) : 1000; rounds; rounds--) {
		front_bound();
		memory_bound();
	}
	return 0;
}
