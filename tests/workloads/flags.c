// SPDX-License-Identifier: MIT
/* flags: prints the arithmetic, trap and direction flags after a CMPXCHG16B that follows an ADD. */
#include <inttypes.h>
#include <stdio.h>

#define FLAGS_SHOWN 0xdd5

int main(void)
{
	_Alignas(16) uint64_t pair[2] = { 0 };
	uint64_t flags, sum = 1, low = 0, high = 0;

	/* POPF ends an emulator's block, so that the next one begins with the flags written out. */
	__asm__ volatile("sub $128, %%rsp; pushf; popf\n"
			 "add $0x400, %[sum]; cmpxchg16b (%[pair])\n"
			 "pushf; pop %[flags]; add $128, %%rsp"
			 : [flags] "=&r"(flags), [sum] "+r"(sum), "+a"(low), "+d"(high)
			 : [pair] "r"(pair), "b"(0), "c"(0)
			 : "cc", "memory");
	printf("%#" PRIx64 "\n", flags & FLAGS_SHOWN);
	return 0;
}
