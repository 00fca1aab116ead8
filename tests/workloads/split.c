// SPDX-License-Identifier: MIT
/*
 * split [ROUNDS]: spends 70% of its instructions in seventy() and 30% in thirty(), eight calls
 * deep. A round is about 200,000 instructions.
 */
#include "workload.h"

#define CALL_DEPTH 7

static NAMED void seventy(void)
{
	spin(70007);
}

static NAMED void thirty(void)
{
	spin(30003);
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is what stack tests look for. */
static NAMED void descend(int depth, uint64_t rounds)
{
	if (depth) {
		descend(depth - 1, rounds);
	} else {
		while (rounds--) {
			seventy();
			thirty();
		}
	}
	keep_frame();
}

int main(int argc, char **argv)
{
	descend(CALL_DEPTH, argc > 1 ? number_parse(argv[1]) : 1000);
	return 0;
}
