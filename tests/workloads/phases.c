// SPDX-License-Identifier: MIT
/*
 * phases ROUNDS: in turn, arithmetic() runs for 150 ms at the lab's usual memory traffic,
 * and streaming() for 50 ms at ten times that. For root in a guest of the lab.
 */
#include <time.h>

#include "msr.h"

#define TURNS 100000

static NAMED void arithmetic(void)
{
	spin(TURNS);
}

static NAMED void streaming(void)
{
	spin(TURNS);
}

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* At least so many steps too, so that a stalled guest still runs each phase. */
static void phase_run(void (*step)(void), int64_t ms)
{
	int64_t end_ms = now_ms() + ms;

	for (int64_t steps = 0; steps < ms / 2 || now_ms() < end_ms; steps++)
		step();
}

int main(int argc, char **argv)
{
	struct msr_files files;

	if (argc != 2)
		errx(2, "usage: phases ROUNDS");
	msr_files_open(&files, argv + 1);
	for (uint64_t rounds = number_parse(argv[1]); rounds; rounds--) {
		phase_run(arithmetic, 150);
		traffic_scale(files.fd[0], 1000);
		phase_run(streaming, 50);
		traffic_scale(files.fd[0], 100);
	}
	return 0;
}
