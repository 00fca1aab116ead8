// SPDX-License-Identifier: MIT
/*
 * metrics-abi CASE: counts its own slots and their metrics, on CPU 0 and with the lab's knobs at
 * the shares below.
 */
#include "driver/uapi/count.h"
#include "precise_session.h"

#define TURNS 2000000ULL

static const double percents[] = { 30, 10, 20, 40, 5, 8, 12, 25 };

static struct sep_count_event counted[SEP_MAX_COUNT_EVENTS];
static struct sep_count_config counting;
static struct sep_reading readings[SEP_MAX_COUNT_EVENTS];
static uint32_t self;

static void counted_add(uint64_t code, uint32_t group)
{
	counted[counting.nr_events++] = (struct sep_count_event){
		.flags = SEP_EVENT_USER,
		.code = { code },
		.group = group,
		.absent_types = info.nr_core_types > 1 ? 2 : 0,
	};
}

static void group_add(uint32_t group)
{
	counted_add(SEP_CODE_INTEL_SLOTS, group);
	for (uint32_t i = 0; i < info.nr_metrics; i++)
		counted_add(SEP_CODE_INTEL_METRIC(i), group);
}

static void counting_open(void)
{
	session_open();
	CHECK(info.nr_metrics == 4 || info.nr_metrics == 8);
	self = (uint32_t)getpid();
	counting = (struct sep_count_config){ .events = ADDRESS(counted),
					      .cpus = ADDRESS(&session_cpus),
					      .cpus_size = sizeof(session_cpus),
					      .targets = ADDRESS(&self),
					      .nr_targets = 1 };
}

/* The sleeps are switches, at each of which the register is read and cleared. */
static void work_count(void)
{
	struct sep_count_read request = { ADDRESS(readings), counting.nr_events, 0 };

	CHECK(!ioctl(device, SEP_IOC_COUNT_CONFIGURE, &counting) && !ioctl(device, SEP_IOC_START));
	for (int i = 0; i < 20; i++) {
		spin(TURNS);
		usleep(1000);
	}
	CHECK(!ioctl(device, SEP_IOC_STOP) && !ioctl(device, SEP_IOC_COUNT_READ, &request));
}

static void group_check(const struct sep_reading *slots)
{
	CHECK(slots->value && !slots->disturbances);
	for (uint32_t i = 0; i < info.nr_metrics; i++) {
		CHECK(slots[1 + i].running_ns == slots->running_ns);
		check_between("a metric", 100.0 * (double)slots[1 + i].value / (double)slots->value,
			      percents[i] - 1, percents[i] + 1);
	}
}

static void case_shares(void)
{
	counting_open();
	group_add(1);
	counted_add(0x01a4, 0);
	work_count();
	group_check(readings);
	check_between("slots, for those of a general counter",
		      (double)readings[0].value / (double)readings[1 + info.nr_metrics].value,
		      0.999, 1.001);
}

/* Two groups, and the slots alone, all want one counter. */
static void case_turns(void)
{
	const struct sep_reading *alone;

	counting_open();
	group_add(1);
	group_add(2);
	counted_add(SEP_CODE_INTEL_SLOTS, 0);
	work_count();
	group_check(readings);
	group_check(readings + 1 + info.nr_metrics);
	alone = &readings[counting.nr_events - 1];
	CHECK(alone->value && !alone->disturbances && alone->running_ns < alone->enabled_ns);
}

static void check_event_refused(void)
{
	CHECK_ERRNO(ioctl(device, SEP_IOC_COUNT_CONFIGURE, &counting), EINVAL);
	CHECK(counting.refusal == SEP_REFUSAL_EVENT && counting.culprit == 1);
}

static void case_fields(void)
{
	counting_open();
	counted_add(SEP_CODE_INTEL_SLOTS, 0);
	counted_add(SEP_CODE_INTEL_METRIC(0), 0);
	check_event_refused();
	counted[1].group = 1;
	check_event_refused();
	counted[0].group = 1;
	counted[1].flags |= SEP_EVENT_KERNEL;
	check_event_refused();
	counted[1].flags = SEP_EVENT_USER;
	counted[1].code[0] = SEP_CODE_INTEL_METRIC(info.nr_metrics);
	check_event_refused();

	precise_open(0);
	for (uint32_t i = 0; i < 2; i++) {
		struct sep_event *added = event_add(0, PERIOD, SEP_EVENT_USER);

		added->code[0] = i ? SEP_CODE_INTEL_METRIC(0) : SEP_CODE_INTEL_SLOTS;
		added->absent_types = counted[0].absent_types;
		added->group = 1;
	}
	CHECK_REFUSED(config.nr_events, 2, EINVAL, SEP_REFUSAL_EVENT);
	config.nr_events = 1;
	session_start();
	spin(TURNS);
	precise_finish();
	CHECK(seen.stored);
}

int main(int argc, char **argv)
{
	static const struct check_case cases[] = {
		{ "fields", case_fields },
		{ "shares", case_shares },
		{ "turns", case_turns },
	};

	return check_main(cases, ARRAY_SIZE(cases), argc, argv);
}
