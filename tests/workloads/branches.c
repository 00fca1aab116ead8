// SPDX-License-Identifier: MIT
/*
 * branches [TURNS]: in eight turns, often jumps to rare six times and rare to caller once. Each
 * turn calls leaf, which returns to again, which jumps back to often.
 */
#include "assembly.h"
#include "workload.h"

void often(uint64_t turns);

/* clang-format off */
__asm__(".pushsection .text\n"
	".balign 64\n"
	FUNCTION("often", "test $3, %dil; jnz rare; nop")
	FUNCTION("rare", "test $7, %dil; jz caller; nop")
	FUNCTION("caller", "call leaf")
	FUNCTION("again", "sub $1, %rdi; jnz often; ret")
	FUNCTION("leaf", "ret")
	".popsection");
/* clang-format on */

int main(int argc, char **argv)
{
	uint64_t turns = argc > 1 ? number_parse(argv[1]) : 2000000;

	if (turns)
		often(turns);
	return 0;
}
