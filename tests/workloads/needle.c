// SPDX-License-Identifier: MIT
/*
 * needle [ROUNDS]: of a round's 100 instructions, needle_slow takes 90% of the cycles in the lab,
 * needle_load is the only load and needle_store the only store. None of them begins a block, so no
 * interrupt arrives at one.
 */
#include "../lab/model/code.h"
#include "assembly.h"
#include "workload.h"

uint64_t needle_word;

void hay_start(uint64_t rounds);

/* clang-format off */
__asm__(".pushsection .text\n"
	".balign 512\n"
	FUNCTION("hay_start", ".rept 24; inc %edx; .endr")
	FUNCTION("needle_slow", "nopl " TEXT_OF(LAB_STALL_MARK) " + 225(%rax)")
	FUNCTION("hay_after_slow", ".rept 23; inc %edx; .endr; jmp 1f; 1: inc %edx")
	FUNCTION("needle_load", "mov needle_word(%rip), %rax")
	FUNCTION("hay_after_load", ".rept 22; inc %edx; .endr; jmp 1f; 1: inc %edx")
	FUNCTION("needle_store", "mov %rdi, needle_word(%rip)")
	FUNCTION("hay_after_store", ".rept 22; inc %edx; .endr; sub $1, %rdi; jnz hay_start; ret")
	".popsection");
/* clang-format on */

int main(int argc, char **argv)
{
	uint64_t rounds = argc > 1 ? number_parse(argv[1]) : 200000;

	if (rounds)
		hay_start(rounds);
	return 0;
}
