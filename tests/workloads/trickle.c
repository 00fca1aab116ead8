// SPDX-License-Identifier: MIT
/* trickle [ROUNDS]: 2,000 instructions, then a millisecond's sleep, in each round. */
#include <unistd.h>

#include "workload.h"

int main(int argc, char **argv)
{
	for (uint64_t rounds = argc > 1 ? number_parse(argv[1]) : 1000; rounds; rounds--) {
		spin(1000);
		usleep(1000);
	}
	return 0;
}
