// SPDX-License-Identifier: MIT
/*
 * access CASE: checks what /dev/sep shows to whom, without the collector. It runs on CPU 0. The
 * case "setuid" runs ./secret, a setuid copy of split.
 */
#include <grp.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "driver/uapi/count.h"
#include "session.h"

#define KERNEL_START (1ULL << 63)
#define OUTSIDER 61002
#define HUNDRED_PERIODS (50ULL * PERIOD)
/* Of a hundred samples. A fast host may throttle many. */
#define FEWEST 25

/* What records have told. */
static struct {
	uint32_t samples, kernel_samples, kernel_addresses, copies, stacks_denied;
	uint32_t execs, ends, own_mappings, secrets, strangers;
} seen;

static void sample_note(const struct sep_record *record)
{
	const struct sep_stack_sample *stack = (const void *)record;

	seen.samples++;
	seen.kernel_samples += !!(record->flags & SEP_SAMPLE_KERNEL);
	seen.kernel_addresses += stack->sample.ip >= KERNEL_START;
	if (record->type != SEP_RECORD_STACK_SAMPLE)
		return;
	seen.kernel_addresses += stack->nr_kernel;
	seen.kernel_addresses += stack->registers[SEP_REGISTER_IP] >= KERNEL_START;
	seen.kernel_addresses += stack->registers[SEP_REGISTER_SP] >= KERNEL_START;
	seen.copies += !!stack->copy_size;
	seen.stacks_denied += !!(stack->flags & SEP_STACK_DENIED);
}

static void records_note(const char *bytes, uint64_t size)
{
	const struct sep_record *record;

	for (uint64_t done = 0; done < size; done += record->size) {
		const struct sep_mapping *mapping = (const void *)(bytes + done);
		const struct sep_task *task = (const void *)mapping;

		record = &task->header;
		if (record->type == SEP_RECORD_SAMPLE || record->type == SEP_RECORD_STACK_SAMPLE) {
			sample_note(record);
		} else if (record->type == SEP_RECORD_MAPPING) {
			seen.secrets += !!strstr(mapping->path, "/secret");
			seen.own_mappings += mapping->pid == (uint32_t)getpid();
		} else if (record->type >= SEP_RECORD_FORK && record->type <= SEP_RECORD_PROCESS) {
			seen.secrets += !strcmp(task->name, "secret");
			seen.execs += record->type == SEP_RECORD_EXEC;
			seen.ends += record->type == SEP_RECORD_EXIT;
			seen.strangers += task->pid != (uint32_t)getpid();
		}
	}
}

/* Notes all that the rings have had. None may have wrapped. */
static void rings_note(void)
{
	const struct sep_layout *layout = (void *)area;

	memset(&seen, 0, sizeof(seen));
	for (size_t i = 0; i < layout->nr_rings; i++) {
		const struct sep_ring_layout *ring =
			(void *)(area + layout->rings_offset + i * layout->ring_stride);
		const struct sep_ring_control *control = (void *)(area + ring->control_offset);

		CHECK(!control->lost);
		records_note(area + ring->data_offset,
			     __atomic_load_n(&control->head, __ATOMIC_ACQUIRE));
	}
}

static void listing_note(void)
{
	static uint64_t buffer[SEP_LIST_BUFFER_MIN];
	struct sep_task_list list = { .buffer = ADDRESS(buffer), .buffer_size = sizeof(buffer) };

	memset(&seen, 0, sizeof(seen));
	while (!(list.flags & SEP_LIST_DONE)) {
		CHECK(!ioctl(device, SEP_IOC_LIST_TASKS, &list));
		records_note((const char *)buffer, list.used);
	}
}

static void begin(uint32_t flags)
{
	session_open();
	config.sample_ring_size = 1 << 20;
	config.flags = flags;
	config.stack_copy_size = flags ? 64 : 0;
	session_start();
}

static void child_await(pid_t child)
{
	int status;

	CHECK(child > 0 && waitpid(child, &status, 0) == child && !status);
}

static void secret_run(void)
{
	pid_t child = fork();

	if (!child) {
		execl("./secret", "secret", "100", NULL);
		err(1, "./secret");
	}
	child_await(child);
}

static void case_setuid(void)
{
	begin(SEP_CONFIG_STACKS);
	secret_run();
	CHECK(!ioctl(device, SEP_IOC_STOP));
	rings_note();
	CHECK(seen.ends == 1 && seen.copies < 10);
	CHECK(sample_control()->taken == seen.samples + sample_control()->filtered);
	if (info.features & SEP_FEATURE_PER_USER)
		CHECK(!seen.secrets && !seen.execs && seen.samples < 10);
	else
		CHECK(seen.secrets >= 2 && seen.execs == 1 && seen.stacks_denied >= FEWEST);
}

static void case_dumpable(void)
{
	struct sep_jit_open jit = { .pid = (uint32_t)getpid() };
	struct sep_jit_read request = { 0 };
	uint32_t samples;

	begin(0);
	listing_note();
	CHECK(seen.own_mappings && !seen.strangers);
	CHECK(!ioctl(device, SEP_IOC_OPEN_JIT, &jit));
	request.jit_id = jit.jit_id;
	CHECK_ERRNO(ioctl(device, SEP_IOC_READ_JIT, &request), ENOENT);

	CHECK(!prctl(PR_SET_DUMPABLE, 0));
	rings_note();
	samples = seen.samples;
	CHECK(!prctl(PR_SET_NAME, "secret"));
	spin(HUNDRED_PERIODS);
	rings_note();
	CHECK(seen.samples == samples && sample_control()->filtered >= FEWEST);
	CHECK(!seen.secrets && seen.ends == 1);
	listing_note();
	CHECK(!seen.own_mappings && !seen.secrets);
	CHECK_ERRNO(ioctl(device, SEP_IOC_READ_JIT, &request), EACCES);
	CHECK_ERRNO(ioctl(device, SEP_IOC_OPEN_JIT, &jit), EACCES);

	CHECK(!prctl(PR_SET_DUMPABLE, 1));
	spin(HUNDRED_PERIODS);
	rings_note();
	CHECK(seen.samples >= samples + FEWEST);
	listing_note();
	CHECK(seen.own_mappings);
}

static void case_kernel(void)
{
	struct sep_kernel_symbol symbol = { .address = 0xffffffff81000000 };
	struct sep_jit_open jit = { .pid = 1 };
	uint32_t init = 1;

	session_open();
	CHECK_REFUSED(event.flags, SEP_EVENT_USER | SEP_EVENT_KERNEL, EPERM, SEP_REFUSAL_PER_USER);
	config.targets = ADDRESS(&init);
	CHECK_REFUSED(config.nr_targets, 1, EPERM, SEP_REFUSAL_HIDDEN);
	CHECK(!close(device));
	event.period = PERIOD / 20;
	begin(SEP_CONFIG_STACKS | SEP_CONFIG_FRAME_POINTERS);
	CHECK_ERRNO(ioctl(device, SEP_IOC_KERNEL_SYMBOL, &symbol), EPERM);
	CHECK_ERRNO(ioctl(device, SEP_IOC_OPEN_JIT, &jit), EACCES);
	/* With calls this close together, most interrupts come so late that they hit the kernel. */
	while (seen.kernel_samples < 10) {
		for (int i = 0; i < 1000; i++)
			getppid();
		rings_note();
	}
	CHECK(!seen.kernel_addresses);
}

/* The setuid child runs as many instructions as this process does. */
static void case_count(void)
{
	struct sep_count_event counted = { .kind = SEP_UNIT_CORE,
					   .flags = SEP_EVENT_USER,
					   .code = { CODE_INSTRUCTIONS } };
	uint64_t cpus = 1;
	uint32_t self = (uint32_t)getpid();
	struct sep_count_config counting = { .events = ADDRESS(&counted),
					     .nr_events = 1,
					     .cpus = ADDRESS(&cpus),
					     .cpus_size = sizeof(cpus),
					     .targets = ADDRESS(&self) };
	struct sep_reading reading;
	struct sep_count_read request = { .readings = ADDRESS(&reading), .nr_readings = 1 };

	session_open();
	CHECK_ERRNO(ioctl(device, SEP_IOC_COUNT_CONFIGURE, &counting), EPERM);
	CHECK(counting.refusal == SEP_REFUSAL_PER_USER);
	counting.nr_targets = 1;
	CHECK(!ioctl(device, SEP_IOC_COUNT_CONFIGURE, &counting));
	CHECK(!ioctl(device, SEP_IOC_START));
	secret_run();
	spin(HUNDRED_PERIODS);
	CHECK(!ioctl(device, SEP_IOC_COUNT_READ, &request));
	CHECK(reading.value >= 2 * HUNDRED_PERIODS && reading.value < 3 * HUNDRED_PERIODS);
}

/* A descriptor that was opened as root, in the hands of another user. */
static void case_inherited(void)
{
	session_open();
	config.sample_ring_size = 1 << 20;
	CHECK(!configure());
	CHECK(!setgroups(0, NULL) && !setgid(OUTSIDER) && !setuid(OUTSIDER));
	area = mmap(NULL, config.map_size, PROT_READ | PROT_WRITE, MAP_SHARED, device, 0);
	puts(area == MAP_FAILED ? strerrorname_np(errno) : "mapped");
	puts(ioctl(device, SEP_IOC_START) ? strerrorname_np(errno) : "started");
}

/* It raises the lockdown, for good. */
static void case_lockdown(void)
{
	static const char level[] = "confidentiality";
	int lockdown = open("/sys/kernel/security/lockdown", O_WRONLY);
	struct sep_kernel_symbol symbol = { 0 };
	uint64_t taken;

	event.flags |= SEP_EVENT_KERNEL;
	session_open();
	config.source = SEP_SOURCE_TIMER;
	event.code[0] = 0;
	event.period = 5000000;
	session_start();
	while (!sample_control()->taken)
		spin(PERIOD);
	CHECK_ERRNO(ioctl(device, SEP_IOC_KERNEL_SYMBOL, &symbol), ENOENT);
	CHECK(write(lockdown, level, strlen(level)) > 0);
	CHECK_ERRNO(ioctl(device, SEP_IOC_KERNEL_SYMBOL, &symbol), EPERM);
	do {
		taken = sample_control()->taken;
		sleep(1);
	} while (sample_control()->taken != taken);
	CHECK_ERRNO(ioctl(device, SEP_IOC_STOP), EBADFD);
}

int main(int argc, char **argv)
{
	static const struct check_case cases[] = {
		{ "setuid", case_setuid },	 { "dumpable", case_dumpable },
		{ "kernel", case_kernel },	 { "count", case_count },
		{ "inherited", case_inherited }, { "lockdown", case_lockdown },
	};

	return check_main(cases, ARRAY_SIZE(cases), argc, argv);
}
