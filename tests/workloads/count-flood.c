// SPDX-License-Identifier: MIT
/*
 * count-flood units|reads CALLS: lists the units, or reads a session on Intel's memory channels,
 * that many times without a pause. Prints how often it slept meanwhile.
 */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "driver/uapi/count.h"
#include "workload.h"

#define CAS_READS 0x0304

static long sleeps_count(void)
{
	struct rusage usage;

	if (getrusage(RUSAGE_SELF, &usage))
		err(1, "getrusage");
	return usage.ru_nvcsw;
}

int main(int argc, char **argv)
{
	static struct sep_reading readings[256];
	struct sep_count_event event = { .kind = SEP_UNIT_IMC, .code = { CAS_READS } };
	struct sep_count_config config = { .events = (uintptr_t)&event, .nr_events = 1 };
	struct sep_count_read request = { .readings = (uintptr_t)readings };
	struct sep_unit_list list = { 0 };
	int device = open(SEP_DEVICE, O_RDWR | O_CLOEXEC);
	bool reads;
	long before;

	if (argc != 3)
		errx(2, "usage: count-flood units|reads CALLS");
	reads = !strcmp(argv[1], "reads");
	if (device < 0 || ioctl(device, SEP_IOC_COUNT_CONFIGURE, &config) ||
	    ioctl(device, SEP_IOC_START))
		err(1, SEP_DEVICE);
	if (config.nr_readings > sizeof(readings) / sizeof(*readings))
		errx(1, "too many channels");
	request.nr_readings = config.nr_readings;

	before = sleeps_count();
	for (uint64_t calls = number_parse(argv[2]); calls; calls--)
		if (reads ? ioctl(device, SEP_IOC_COUNT_READ, &request) :
			    ioctl(device, SEP_IOC_UNITS, &list))
			err(1, "%s", argv[1]);
	printf("%ld\n", sleeps_count() - before);
	return 0;
}
