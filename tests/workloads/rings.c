// SPDX-License-Identifier: MIT
/* rings CASE: the driver's rings against the lab's truth, against limits on memory, and on their nodes. */
#include <inttypes.h>
#include <linux/mempolicy.h>
#include <signal.h>
#include <sys/syscall.h>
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

/* The caller keeps to one node, so a page that followed it would show. */
static void case_nodes(void)
{
	const struct sep_layout *layout;
	uint64_t nodes = 0;

	session_cpus = (UINT64_C(1) << get_nprocs()) - 1;
	session_prepare();
	layout = (void *)area;
	for (size_t i = 0; i < layout->nr_rings; i++) {
		const struct sep_ring_layout *ring =
			(void *)(area + layout->rings_offset + i * layout->ring_stride);
		char path[64];
		int node;

		for (uint64_t at = ring->control_offset; at < ring->data_offset + ring->data_size;
		     at += SEP_RING_SIZE_MIN) {
			CHECK(!syscall(SYS_get_mempolicy, &node, NULL, 0, area + at,
				       MPOL_F_NODE | MPOL_F_ADDR));
			snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/node%d",
				 ring->cpu, node);
			CHECK(!access(path, F_OK));
			nodes |= UINT64_C(1) << node;
		}
	}
	CHECK(__builtin_popcountll(nodes) > 1);
}

int main(int argc, char **argv)
{
	static const struct check_case cases[] = {
		{ "truth", case_truth },
		{ "bound", case_bound },
		{ "nodes", case_nodes },
	};

	session_open();
	return check_main(cases, ARRAY_SIZE(cases), argc, argv);
}
