// SPDX-License-Identifier: MIT
/* rings CASE: the driver's rings against the lab's truth, and against limits on memory. */
#include <inttypes.h>
#include <signal.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>

#include "msr.h"
#include "session.h"

static uint64_t overflows_read(void)
{
	struct msr_files files;
	uint64_t overflows;

	msr_files_open(&files, (char *[]){ "-c", "0", NULL });
	CHECK(msr_read(files.fd[0], LAB_MSR_TALLY + LAB_TALLY_OVERFLOWS, &overflows));
	CHECK(!close(files.fd[0]));
	return overflows;
}

/* A child from before the session is no target, so its samples are filtered. */
static void case_truth(void)
{
	uint64_t stored = 0, reported_lost = 0, overflows;
	volatile struct sep_ring_control *control;
	pid_t stranger = fork();

	CHECK(stranger >= 0);
	if (!stranger)
		spin(UINT64_MAX);
	session_prepare();
	overflows = overflows_read();
	CHECK(!ioctl(device, SEP_IOC_START));
	control = sample_control();
	for (int round = 0; round < 3 || control->filtered < 50; round++) {
		spin_until_lost(control->lost + 50);
		samples_drain(&stored, &reported_lost);
	}
	CHECK(!ioctl(device, SEP_IOC_STOP));
	overflows = overflows_read() - overflows;
	CHECK(!kill(stranger, SIGKILL) && wait(NULL) == stranger);
	samples_drain(&stored, &reported_lost);

	printf("%" PRIu64 " overflows: %" PRIu64 " stored, %" PRIu64 " lost, %llu filtered\n",
	       overflows, stored, reported_lost, control->filtered);
	CHECK(control->taken == stored + reported_lost + control->filtered);
	/* An interrupt can be on its way at the stop, and as a throttle begins. */
	CHECK(control->taken <= overflows && overflows <= control->taken + 1 + control->throttles);
}

/* What was counted towards the bound for a refused session is free again. */
static void case_bound(void)
{
	struct sysinfo machine;

	CHECK(!sysinfo(&machine));
	config.sample_ring_size = SEP_RING_SIZE_MAX;
	config.task_ring_size = SEP_RING_SIZE_MAX;
	CHECK_ERRNO(configure(), ENOMEM);
	CHECK(config.refusal == SEP_REFUSAL_MEMORY);
	CHECK(config.culprit == machine.totalram * machine.mem_unit / 8 >> 20);
	config.task_ring_size = SEP_RING_SIZE_MIN;
	CHECK(!configure());
}

int main(int argc, char **argv)
{
	static const struct check_case cases[] = {
		{ "truth", case_truth },
		{ "bound", case_bound },
	};

	session_open();
	return check_main(cases, ARRAY_SIZE(cases), argc, argv);
}
