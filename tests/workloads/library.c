// SPDX-License-Identifier: MIT
/* library ROUNDS: spends nearly all of its time in the C library's rand_r(). */
#include "workload.h"

#define CALLS_A_ROUND 10000

int main(int argc, char **argv)
{
	unsigned int state = 1;

	for (uint64_t left = (argc > 1 ? number_parse(argv[1]) : 100) * CALLS_A_ROUND; left; left--)
		(void)rand_r(&state);
	return 0;
}
