// SPDX-License-Identifier: MIT
/* switch-abi CASE: what the driver's switch rings hold. Run it on CPU 0. */
#include <sys/prctl.h>
#include <sys/wait.h>

#include "session.h"

#define KERNEL_START (UINT64_C(1) << 63)
#define NAPS 5

struct tally {
	unsigned int outs, wake_ups, ins; /* of this process */
	unsigned int others, kernel_addresses, user_callers, copies;
};

static void switches_start(bool of_every_task)
{
	config.flags = SEP_CONFIG_SWITCHES | SEP_CONFIG_STACKS | SEP_CONFIG_FRAME_POINTERS;
	config.sample_ring_size = 1 << 15;
	config.stack_copy_size = 512;
	event.period = 1000000000;
	if (!of_every_task) {
		session_start();
		return;
	}
	config.sample_ring_size = 1 << 22;
	CHECK(!configure());
	area = mmap(NULL, config.map_size, PROT_READ | PROT_WRITE, MAP_SHARED, device, 0);
	CHECK(area != MAP_FAILED && !ioctl(device, SEP_IOC_START));
}

static void stack_tally(const struct sep_stack_sample *out, struct tally *tally)
{
	tally->kernel_addresses += out->nr_kernel + (out->sample.ip >= KERNEL_START);
	for (size_t i = 0; i < out->nr_user; i++)
		tally->kernel_addresses += out->words[out->nr_kernel + i] >= KERNEL_START;
	tally->user_callers += out->nr_user;
	tally->copies += out->copy_size != 0;
}

static void record_tally(const struct sep_switch *record, uint32_t pid, struct tally *tally)
{
	uint16_t type = record->header.type;

	if (type == SEP_RECORD_PAD)
		return;
	CHECK(type >= SEP_RECORD_SWITCH_OUT && type <= SEP_RECORD_SWITCH_IN && record->tid);
	if (record->pid != pid) {
		tally->others++;
		return;
	}
	tally->outs += type == SEP_RECORD_SWITCH_OUT;
	tally->wake_ups += type == SEP_RECORD_WAKE_UP;
	tally->ins += type == SEP_RECORD_SWITCH_IN;
	if (type == SEP_RECORD_SWITCH_OUT)
		stack_tally((const void *)record, tally);
}

/* Of all that was written, since nothing is ever drained. */
static struct tally switches_tally(pid_t pid)
{
	const struct sep_layout *layout = (void *)area;
	struct tally tally = { 0 };

	for (size_t i = 0; i < layout->nr_rings; i++) {
		const struct sep_ring_layout *ring =
			(void *)(area + layout->rings_offset + i * layout->ring_stride);
		const volatile struct sep_ring_control *control =
			(void *)(area + ring->control_offset);

		for (uint64_t at = 0; ring->kind == SEP_RING_SWITCHES && at < control->head;) {
			const struct sep_switch *record = (void *)(area + ring->data_offset + at);

			record_tally(record, (uint32_t)pid, &tally);
			at += record->header.size;
		}
	}
	return tally;
}

static void naps_take(void)
{
	for (int i = 0; i < NAPS; i++)
		CHECK(!usleep(20000));
}

/* Returns a child that slept, and was not dumpable from before the session began. */
static pid_t secret_watch(void)
{
	pid_t child;
	int status;

	CHECK(!prctl(PR_SET_DUMPABLE, 0));
	switches_start(true);
	child = fork();
	if (!child) {
		naps_take();
		_exit(0);
	}
	CHECK(!prctl(PR_SET_DUMPABLE, 1));
	CHECK(child > 0 && waitpid(child, &status, 0) == child && !status);
	naps_take();
	CHECK(!ioctl(device, SEP_IOC_STOP));
	return child;
}

static void case_target(void)
{
	struct tally own;

	CHECK(info.features & SEP_FEATURE_SWITCHES);
	config.flags = SEP_CONFIG_SWITCHES;
	config.nr_events = 0;
	CHECK_REFUSED(config.source, SEP_SOURCE_NONE, EINVAL, SEP_REFUSAL_NONE);
	config.nr_events = 1;
	switches_start(false);
	naps_take();
	CHECK(!ioctl(device, SEP_IOC_STOP));
	own = switches_tally(getpid());
	/* The stop itself sleeps, and may take the hooks away meanwhile. */
	CHECK(own.wake_ups && own.ins && own.outs - own.ins <= 1 && !own.others);
	CHECK(own.kernel_addresses > own.outs && own.copies);
}

/* As a member of the group. */
static void case_secret(void)
{
	struct tally secret = switches_tally(secret_watch());
	struct tally own = switches_tally(getpid());

	CHECK(secret.outs && secret.kernel_addresses && !secret.copies && own.copies);
}

static void case_per_user(void)
{
	struct tally own;

	CHECK(info.features & SEP_FEATURE_PER_USER);
	secret_watch();
	own = switches_tally(getpid());
	CHECK(own.outs && own.ins && own.copies && !own.kernel_addresses && !own.others);
}

/* For failures that are injected: 3 is a clean one. The fewer pages, the fewer calls. */
static void case_set_up(void)
{
	config.flags = SEP_CONFIG_SWITCHES;
	config.task_ring_size = SEP_RING_SIZE_MIN;
	config.cpus = ADDRESS(&session_cpus);
	config.cpus_size = sizeof(session_cpus);
	if (configure() || ioctl(device, SEP_IOC_START))
		exit(errno == ENOMEM ? 3 : 1);
	CHECK(!usleep(1000));
}

int main(int argc, char **argv)
{
	static const struct check_case cases[] = {
		{ "target", case_target },
		{ "secret", case_secret },
		{ "per-user", case_per_user },
		{ "set-up", case_set_up },
	};

	session_open();
	return check_main(cases, ARRAY_SIZE(cases), argc, argv);
}
