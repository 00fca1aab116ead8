// SPDX-License-Identifier: MIT
/*
 * cycles COUNT: that many sessions, each with four counters that overflow together at the shortest
 * period. They end in turn by a stop, by the close and by the munmap, in the thick of interrupts on
 * the caller's CPU, which must be 0, and on CPU 1.
 */
#include <pthread.h>
#include <sched.h>

#include "session.h"

#define EVENTS 4
#define SAMPLES 32

/* At the pause the emulator lets the other CPU run. */
static void work(void)
{
	spin(1000);
	__builtin_ia32_pause();
}

static void *neighbour_run(void *unused)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(1, &cpus);
	CHECK(!sched_setaffinity(0, sizeof(cpus), &cpus));
	for (;;)
		work();
	return unused;
}

static void cycle(uint64_t number)
{
	struct sep_event events[EVENTS];

	session_open();
	event.period = 2 * info.min_period;
	event.flags = number % 2 ? SEP_EVENT_USER : SEP_EVENT_USER | SEP_EVENT_KERNEL;
	for (size_t i = 0; i < EVENTS; i++)
		events[i] = event;
	config.events = ADDRESS(events);
	config.nr_events = EVENTS;
	session_start();
	while (sample_control_of(0)->taken < SAMPLES || sample_control_of(1)->taken < SAMPLES)
		work();

	if (number % 3 == 0)
		CHECK(!ioctl(device, SEP_IOC_STOP));
	if (number % 3 == 1)
		CHECK(!munmap(area, config.map_size) && !close(device));
	else
		CHECK(!close(device) && !munmap(area, config.map_size));
}

int main(int argc, char **argv)
{
	pthread_t neighbour;

	if (argc != 2)
		errx(2, "usage: cycles COUNT");
	session_cpus = 3;
	CHECK(!pthread_create(&neighbour, NULL, neighbour_run, NULL));
	for (uint64_t i = number_parse(argv[1]); i; i--)
		cycle(i);
	return 0;
}
