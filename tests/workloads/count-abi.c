// SPDX-License-Identifier: MIT
/* count-abi CASE: checks one promise of driver/uapi/count.h, on a machine with a PMU. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "driver/uapi/count.h"

#define TURNS 1000000ULL /* of two instructions */
#define MAX_READINGS 256

static int device;
static struct sep_count_event events[SEP_MAX_COUNT_EVENTS];
static struct sep_count_config config = { .nr_events = 1 };
static struct sep_reading readings[MAX_READINGS];
static uint32_t self;

static void device_open(void)
{
	device = open(SEP_DEVICE, O_RDWR | O_CLOEXEC);
	CHECK(device >= 0);
}

static int configure(void)
{
	return ioctl(device, SEP_IOC_COUNT_CONFIGURE, &config);
}

/* Of the first event, on all CPUs. */
static uint64_t total(void)
{
	struct sep_count_read request = { ADDRESS(readings), config.nr_readings, 0 };
	uint64_t sum = 0;

	CHECK(config.nr_readings <= MAX_READINGS && !ioctl(device, SEP_IOC_COUNT_READ, &request));
	for (uint32_t i = 0; i < config.nr_readings; i++)
		sum += readings[i].event ? 0 : readings[i].value;
	return sum;
}

static void case_order(void)
{
	struct sep_count_read request = { .readings = ADDRESS(readings) };
	struct sep_config sampling = { .task_ring_size = SEP_RING_SIZE_MIN };
	struct sep_event_times times;
	struct sep_task_list list = { 0 };
	uint64_t at_stop;

	CHECK_ERRNO(ioctl(device, SEP_IOC_COUNT_READ, &request), EBADFD);
	CHECK(!configure());
	spin(TURNS);
	CHECK(!total() && !readings[0].enabled_ns && readings[0].state == SEP_UNIT_READY);
	CHECK_ERRNO(ioctl(device, SEP_IOC_CONFIGURE, &sampling), EBADFD);
	CHECK_ERRNO(ioctl(device, SEP_IOC_LIST_TASKS, &list), EBADFD);
	CHECK_ERRNO(ioctl(device, SEP_IOC_EVENT_TIMES, &times), EBADFD);
	CHECK(mmap(NULL, 4096, PROT_READ, MAP_SHARED, device, 0) == MAP_FAILED);
	CHECK(!ioctl(device, SEP_IOC_START));
	CHECK_ERRNO(ioctl(device, SEP_IOC_START), EBADFD);
	spin(TURNS);
	CHECK(!ioctl(device, SEP_IOC_STOP));
	at_stop = total();
	spin(TURNS);
	CHECK(at_stop >= 2 * TURNS && total() == at_stop);
	CHECK_ERRNO(ioctl(device, SEP_IOC_START), EBADFD);
	CHECK_ERRNO(configure(), EBADFD);

	/* The stop freed the lease, and the next session holds it. */
	device_open();
	CHECK(!configure());
	device_open();
	CHECK_ERRNO(configure(), EBUSY);
	CHECK(config.refusal == SEP_REFUSAL_HELD && config.holder.pid == self);
}

static void case_fields(void)
{
	static const int control_bits[] = { CONTROL_BITS };
	struct sep_count_event *event = &events[1];
	struct sep_count_read request = { .readings = ADDRESS(readings) };
	uint64_t cpus = 1ULL << 63;

	config.nr_events = 2;
	for (size_t i = 0; i < ARRAY_SIZE(control_bits); i++)
		CHECK_REFUSED(event->code[0], event->code[0] | 1ULL << control_bits[i], EINVAL,
			      SEP_REFUSAL_EVENT);
	CHECK(config.culprit == 1);
	CHECK_REFUSED(event->code[1], 1, EINVAL, SEP_REFUSAL_EVENT);
	CHECK_REFUSED(event->extra, 1, EINVAL, SEP_REFUSAL_EVENT);
	CHECK_REFUSED(event->counters, 1U << 20, ENOSPC, SEP_REFUSAL_COUNTERS);
	CHECK_REFUSED(event->kind, SEP_UNIT_KINDS, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(event->kind, SEP_UNIT_IMC, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(event->flags, 0, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(event->flags, 4, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(event->reserved[3], 1, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(config.flags, 2, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(config.flags, SEP_COUNT_FROM_EXEC, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(config.nr_events, 0, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(config.nr_events, SEP_MAX_COUNT_EVENTS + 1, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(config.events, 8, EFAULT, SEP_REFUSAL_NONE);
	config.cpus = ADDRESS(&cpus);
	CHECK_REFUSED(config.cpus_size, sizeof(cpus), ENODEV, SEP_REFUSAL_CPU);
	CHECK(config.culprit == 63);
	CHECK_REFUSED(config.cpus_size, UINT32_MAX, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(config.nr_targets, SEP_MAX_TARGETS + 1, EINVAL, SEP_REFUSAL_NONE);
	config.nr_targets = 1;
	CHECK_REFUSED(self, INT32_MAX, ESRCH, SEP_REFUSAL_TARGET);

	CHECK(!configure());
	request.nr_readings = config.nr_readings - 1;
	CHECK_ERRNO(ioctl(device, SEP_IOC_COUNT_READ, &request), EINVAL);
	request = (struct sep_count_read){ ADDRESS(readings), config.nr_readings, 1 };
	CHECK_ERRNO(ioctl(device, SEP_IOC_COUNT_READ, &request), EINVAL);
	request = (struct sep_count_read){ 8, config.nr_readings, 0 };
	CHECK_ERRNO(ioctl(device, SEP_IOC_COUNT_READ, &request), EFAULT);
}

static void case_units(void)
{
	struct sep_unit units[2] = { [1].kind = SEP_UNIT_KINDS };
	struct sep_unit_list list = { .units = ADDRESS(units), .capacity = 1 };
	int reader = open(SEP_DEVICE, O_RDONLY | O_CLOEXEC);

	CHECK(!ioctl(reader, SEP_IOC_UNITS, &list) && list.count >= 2);
	CHECK(units[0].kind == SEP_UNIT_CORE && (units[0].counters & 0xf) == 0xf);
	CHECK(units[1].kind == SEP_UNIT_KINDS);
	list.units = 8;
	CHECK_ERRNO(ioctl(reader, SEP_IOC_UNITS, &list), EFAULT);
	CHECK_ERRNO(ioctl(reader, SEP_IOC_COUNT_CONFIGURE, &config), EBADF);
}

/* A stopped session keeps its totals, and so its place. The sampling sessions have their own. */
static void case_limit(void)
{
	struct sep_config sampling = { .task_ring_size = SEP_RING_SIZE_MIN };
	uint32_t sessions;

	for (sessions = 0; sessions < 100 && !configure(); sessions++) {
		CHECK(!ioctl(device, SEP_IOC_STOP));
		device_open();
	}
	CHECK(errno == EUSERS && config.refusal == SEP_REFUSAL_SESSIONS);
	CHECK(config.culprit == sessions);
	CHECK(!ioctl(device, SEP_IOC_CONFIGURE, &sampling));
}

static void *thread_run(void *barrier)
{
	pthread_barrier_wait(barrier);
	spin(10 * TURNS);
	return NULL;
}

/* One thread is older than the session, and one is newer. */
static void case_threads(void)
{
	pthread_barrier_t barrier;
	pthread_t older, newer;
	uint64_t counted;

	config.nr_targets = 1;
	CHECK(!pthread_barrier_init(&barrier, NULL, 2));
	CHECK(!pthread_create(&older, NULL, thread_run, &barrier));
	CHECK(!configure() && !ioctl(device, SEP_IOC_START));
	CHECK(!pthread_create(&newer, NULL, thread_run, &barrier));
	CHECK(!pthread_join(older, NULL) && !pthread_join(newer, NULL));
	counted = total();
	CHECK(counted >= 40 * TURNS && counted < 40 * TURNS + 50000);
}

/* The others want the same counter, and the first turn lasts at least a millisecond. */
static void case_never_ran(void)
{
	const struct sep_reading *last = &readings[SEP_MAX_COUNT_EVENTS - 1];

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		events[i].counters = 1;
	config.nr_events = ARRAY_SIZE(events);
	CHECK(!configure() && !ioctl(device, SEP_IOC_START));
	spin(TURNS);
	CHECK(total() > 0 && readings[0].running_ns);
	CHECK(last->event == SEP_MAX_COUNT_EVENTS - 1 && last->enabled_ns >= 2 * TURNS);
	CHECK(!last->running_ns && !last->value);
}

int main(int argc, char **argv)
{
	static const struct check_case cases[] = {
		{ "order", case_order },     { "fields", case_fields },
		{ "units", case_units },     { "limit", case_limit },
		{ "threads", case_threads }, { "never-ran", case_never_ran },
	};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		events[i] = (struct sep_count_event){ .flags = SEP_EVENT_USER,
						      .code = { CODE_INSTRUCTIONS } };
	self = (uint32_t)getpid();
	config.events = ADDRESS(events);
	config.targets = ADDRESS(&self);
	device_open();
	return check_main(cases, ARRAY_SIZE(cases), argc, argv);
}
