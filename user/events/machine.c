// SPDX-License-Identifier: MIT
#include "events/machine.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/ioctl.h>

#include "events/design.h"
#include "events/units.h"
#include "util/device.h"
#include "util/parse.h"

#define PERF_PMUS "/sys/bus/event_source/devices/"

bool event_machine_perf_has_pmu(void)
{
	return !access(PERF_PMUS "cpu", F_OK) || !access(PERF_PMUS "cpu_core", F_OK) ||
	       !access(PERF_PMUS "cpu_atom", F_OK);
}

static void driver_units_read(int fd, struct event_machine *machine)
{
	struct sep_unit_list list = { 0 };
	CLEANUP_FREE struct sep_unit *units = NULL;

	if (ioctl(fd, SEP_IOC_UNITS, &list))
		return;
	units = xcalloc(list.count + 1, sizeof(*units));
	list = (struct sep_unit_list){ .units = (uintptr_t)units, .capacity = list.count };
	if (ioctl(fd, SEP_IOC_UNITS, &list))
		return;
	for (size_t i = 0; i < MIN(list.count, list.capacity); i++)
		if (units[i].kind < SEP_UNIT_KINDS && units[i].state == SEP_UNIT_READY)
			machine->driver_counters[units[i].kind] |= units[i].counters;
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
	machine.driver_is_precise = info.precise_state == SEP_PRECISE_USABLE;
	machine.driver_fractions = info.nr_metrics;
	if (machine.has_driver)
		driver_units_read(fd, &machine);
	return machine;
}

/* Whether perf has the PMU, or a numbered one of its kind, and in it the file. */
static bool perf_has(const char *pmu, const char *file)
{
	CLEANUP_FREE char *pattern = xasprintf(PERF_PMUS "%s{,_[0-9]*}/%s", pmu, file);
	glob_t found = { 0 };
	int failure = glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found);

	globfree(&found);
	return !failure;
}

static bool perf_has_pebs(void)
{
	return read_number(core_types_detect() ? PERF_PMUS "cpu_core/caps/max_precise" :
						 PERF_PMUS "cpu/caps/max_precise",
			   0) >= PRECISE_EXACT;
}

bool event_machine_perf_has_fraction(uint64_t code)
{
	return perf_has(core_types_detect() ? "cpu_core" : "cpu",
			code < CODE_FRACTION(FRACTIONS_MAX / 2) ? "events/topdown-retiring" :
								  "events/topdown-mem-bound");
}

static bool perf_can_count(const struct event_machine *machine, const struct event *event)
{
	if (event_is_fraction(event))
		return event_machine_perf_has_fraction(event->code);
	if (event->precise)
		return event->is_ibs ? perf_has("ibs_op", "type") : perf_has_pebs();
	if (event->unit == SEP_UNIT_CORE)
		return event->kind == EVENT_CLOCK || machine->perf_has_pmu;
	if (!unit_is_programmable(event->unit) && event->code == SEP_FREE_TSC)
		return perf_has("msr", "events/tsc");
	for (const struct unit_type *type = unit_types; type->name; type++) {
		if (type->kind != event->unit)
			continue;
		if (type->fields)
			return perf_has(type->name, "type");
		for (const struct unit_alias *alias = type->aliases; alias->name; alias++) {
			CLEANUP_FREE char *file = xasprintf("events/%s", alias->name);

			if (alias->code == event->code && perf_has(type->name, file))
				return true;
		}
	}
	return false;
}

static bool driver_can_count(const struct event_machine *machine, const struct event *event)
{
	uint32_t counters = machine->driver_counters[event->unit];

	if (event->kind == EVENT_CLOCK)
		return machine->has_driver;
	if (event_is_fraction(event) && event->code >= CODE_FRACTION(machine->driver_fractions))
		return false;
	if (event->precise && !machine->driver_is_precise)
		return false;
	if (event->unit == SEP_UNIT_CORE)
		return machine->driver_has_pmu && !event->perf_only;
	return unit_is_programmable(event->unit) ? counters : counters >> event->code & 1;
}

const char *event_machine_backends(const struct event_machine *machine, const struct event *events,
				   size_t count)
{
	bool driver = true, perf = true;

	for (size_t i = 0; i < count; i++) {
		driver &= driver_can_count(machine, &events[i]);
		perf &= perf_can_count(machine, &events[i]);
	}
	if (perf)
		return driver ? "driver, perf" : "perf";
	return driver ? "driver" : NULL;
}
