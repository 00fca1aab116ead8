// SPDX-License-Identifier: MIT
#include "events/machine.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include "driver/uapi/sep.h"
#include "util/device.h"

bool event_machine_perf_has_pmu(void)
{
	return !access("/sys/bus/event_source/devices/cpu", F_OK) ||
	       !access("/sys/bus/event_source/devices/cpu_core", F_OK) ||
	       !access("/sys/bus/event_source/devices/cpu_atom", F_OK);
}

struct event_machine event_machine_detect(void)
{
	struct event_machine machine = { .perf_has_pmu = event_machine_perf_has_pmu() };
	struct sep_info info = { 0 };
	CLEANUP_CLOSE int fd = -1;

	error_destroy(device_open(SEP_DEVICE, O_RDWR, &fd));
	machine.has_driver =
		fd >= 0 && !ioctl(fd, SEP_IOC_INFO, &info) && info.abi_version == SEP_ABI_VERSION;
	machine.driver_has_pmu = machine.has_driver && info.pmu_state == SEP_PMU_USABLE;
	return machine;
}

const char *event_machine_backends(const struct event_machine *machine, const struct event *event)
{
	bool is_clock = event->kind == EVENT_CLOCK;
	bool driver = is_clock ? machine->has_driver : machine->driver_has_pmu && !event->perf_only;

	if (is_clock || machine->perf_has_pmu)
		return driver ? "driver, perf" : "perf";
	return driver ? "driver" : NULL;
}
