// SPDX-License-Identifier: MIT
/*
 * faults CASE: has the lab's module lab_faults fail the first allocation or registration of a
 * set-up, then the second, and so on to the last. Each time the call must fail, and give back all
 * that it took. Prints the functions that were made to fail, after "without " if all went on.
 */
#include <stdio.h>

#include "driver/uapi/count.h"
#include "session.h"

#define FAIL "/sys/module/lab_faults/parameters/fail"
#define HELD "/sys/module/lab_faults/parameters/held"
#define WATCHDOG "/proc/sys/kernel/nmi_watchdog"

struct text {
	char bytes[4096];
	size_t lines;
};

static struct sep_count_event count_events[2];
static uint32_t self;

static struct text text_read(const char *path)
{
	struct text text = { 0 };
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	CHECK(fd >= 0 && read(fd, text.bytes, sizeof(text.bytes) - 1) >= 0 && !close(fd));
	for (const char *at = text.bytes; *at; at++)
		text.lines += *at == '\n';
	return text;
}

static void failure_set(int calls)
{
	int fd = open(FAIL, O_WRONLY | O_CLOEXEC);

	CHECK(fd >= 0 && dprintf(fd, "%d", calls) > 0 && !close(fd));
}

/* Without the probe on BPF programs, or a unit's mapping, the rest works. PAX tries twice. */
static bool is_dispensable(const char *function)
{
	return !strcmp(function, "register_kprobe\n") || !strcmp(function, "ioremap\n") ||
	       !strcmp(function, "reserve_evntsel_nmi\n");
}

static void leases_check_free(void)
{
	int pax = open(PAX_DEVICE, O_RDONLY | O_CLOEXEC);

	for (uint32_t resource = 0; resource < PAX_RESOURCES; resource++) {
		struct pax_request request = { .resource = resource };

		CHECK(!ioctl(pax, PAX_IOC_QUERY, &request));
		CHECK(request.holder.kind == PAX_HOLDER_NONE);
	}
	CHECK(!close(pax));
}

/* undo follows each attempt, which returns whether it worked. */
static void sweep(bool (*attempt)(void), void (*undo)(void))
{
	struct text held = text_read(HELD), watchdog = text_read(WATCHDOG);

	for (int calls = 1;; calls++) {
		struct text function, left;
		bool worked;
		int error;

		failure_set(calls);
		worked = attempt();
		error = errno;
		function = text_read(FAIL);
		failure_set(0);
		undo();

		left = text_read(HELD);
		if (left.lines != held.lines)
			errx(1, "after call %d to %sthis is held:\n%s", calls, function.bytes,
			     left.bytes);
		CHECK(text_read(WATCHDOG).bytes[0] == watchdog.bytes[0]);
		if (function.bytes[0] == '\n') {
			errno = error;
			CHECK(worked);
			return;
		}
		if (!is_dispensable(function.bytes) && (worked || error != ENOMEM))
			errx(1, "call %d to %sgave %s", calls, function.bytes,
			     worked ? "no error" : strerror(error));
		printf("%s%s", worked ? "without " : "", function.bytes);
	}
}

static bool device_open(const char *path)
{
	device = open(path, O_RDWR | O_CLOEXEC);
	return device >= 0;
}

static void device_close(void)
{
	CHECK(device < 0 || !close(device));
	leases_check_free();
}

static bool sampling_attempt(void)
{
	return device_open(SEP_DEVICE) && !configure() && !ioctl(device, SEP_IOC_START);
}

static bool mapping_attempt(void)
{
	area = mmap(NULL, config.map_size, PROT_READ | PROT_WRITE, MAP_SHARED, device, 0);
	return area != MAP_FAILED;
}

static void mapping_undo(void)
{
	CHECK(area == MAP_FAILED || !munmap(area, config.map_size));
}

static void case_sampling(void)
{
	config.flags = SEP_CONFIG_STACKS;
	config.sample_ring_size = 1 << 15;
	config.task_ring_size = SEP_RING_SIZE_MIN;
	config.cpus = ADDRESS(&(uint64_t){ 1 });
	config.cpus_size = sizeof(uint64_t);
	config.targets = ADDRESS(&self);
	config.nr_targets = 1;
	sweep(sampling_attempt, device_close);

	CHECK(sampling_attempt());
	sweep(mapping_attempt, mapping_undo);
}

/* With all that this CPU has: an engine, its guard, and branch records with their table. */
static void case_precise(void)
{
	struct sep_event events[] = { event, event };

	events[0].code[0] = info.precise_kind == SEP_PRECISE_IBS ? 0x76 : 0x3c;
	events[0].flags |= SEP_EVENT_PRECISE;
	events[1].flags |= SEP_EVENT_BRANCHES;
	config.flags = info.features & SEP_FEATURE_CALL_STACK ? SEP_CONFIG_CALL_STACK :
								SEP_CONFIG_USER_BRANCHES;
	config.events = ADDRESS(events);
	config.nr_events = ARRAY_SIZE(events);
	config.task_ring_size = SEP_RING_SIZE_MIN;
	config.cpus = ADDRESS(&session_cpus);
	config.cpus_size = sizeof(session_cpus);
	sweep(sampling_attempt, device_close);
	config.events = 0;
}

static bool counting_attempt(void)
{
	struct sep_unit unit;
	struct sep_unit_list list = { .units = ADDRESS(&unit), .capacity = 1 };
	struct sep_count_config counting = {
		.events = ADDRESS(count_events),
		.nr_events = count_events[1].kind ? 2 : 1,
		.targets = ADDRESS(&self),
		.nr_targets = 1,
	};

	return device_open(SEP_DEVICE) && !ioctl(device, SEP_IOC_COUNT_CONFIGURE, &counting) &&
	       !ioctl(device, SEP_IOC_START) &&
	       (!count_events[1].kind || !ioctl(device, SEP_IOC_UNITS, &list));
}

static void case_counting(void)
{
	count_events[0].flags = SEP_EVENT_USER;
	count_events[0].code[0] = CODE_INSTRUCTIONS;
	sweep(counting_attempt, device_close);
}

/* Reads from the memory channels of an Intel server or of Zen 4, once the cores' part is set up. */
static void case_uncore(void)
{
	bool amd = __builtin_cpu_is("amd");

	count_events[1].kind = amd ? SEP_UNIT_UMC : SEP_UNIT_IMC;
	count_events[1].code[0] = amd ? 0x10a : 0x304;
	case_counting();
}

static bool lease_attempt(void)
{
	struct pax_request request = { .resource = PAX_RESOURCE_CORE };

	return device_open(PAX_DEVICE) && !ioctl(device, PAX_IOC_ACQUIRE, &request);
}

static void case_lease(void)
{
	sweep(lease_attempt, device_close);
}

int main(int argc, char **argv)
{
	static const struct check_case cases[] = {
		{ "sampling", case_sampling }, { "precise", case_precise },
		{ "counting", case_counting }, { "uncore", case_uncore },
		{ "lease", case_lease },
	};

	self = (uint32_t)getpid();
	session_open();
	device_close();
	return check_main(cases, ARRAY_SIZE(cases), argc, argv);
}
