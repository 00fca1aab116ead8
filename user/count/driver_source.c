// SPDX-License-Identifier: MIT
/* Counting through /dev/sep. */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include "collect/driver_events.h"
#include "collect/driver_setup.h"
#include "count/driver_refusal.h"
#include "count/source.h"
#include "count/units.h"
#include "util/device.h"

/* Unhalted cycles, on Intel and on AMD. */
#define CODE_INTEL_CYCLES 0x3c
#define CODE_AMD_CYCLES 0x76

#define NO_EVENT UINT16_MAX
#define ANY_INDEX UINT32_MAX

#define DEAD_CAUSES "may be unused or asleep, or another tool may have frozen the whole uncore"
#define DEAD_REMEDY "If a tool such as pcm is running or was killed, let it end cleanly."

struct driver_counting {
	struct count_source source;
	int fd;
	struct sep_info info;
	VEC(struct sep_unit) units;
	VEC(struct sep_count_event) events;
	uint16_t config_index[SEP_MAX_COUNT_EVENTS]; /* of each of the events, or NO_EVENT */
	/* A clock is the time for which a core event, the carrier, was enabled. */
	VEC(uint16_t) clocks;
	uint16_t carrier;
	VEC(struct sep_reading) raw;
};

static struct driver_counting *driver_of(struct count_source *source)
{
	return container_of(source, struct driver_counting, source);
}

static struct error *driver_start(struct count_source *source)
{
	if (ioctl(driver_of(source)->fd, SEP_IOC_START))
		return error_remedy(error_system(errno, "the driver cannot start counting"),
				    "The kernel's log may say more: sudo dmesg");
	return NULL;
}

static struct error *driver_read(struct count_source *source)
{
	struct driver_counting *driver = driver_of(source);
	struct sep_count_read request = {
		.readings = (uintptr_t)driver->raw.items,
		.nr_readings = (uint32_t)driver->raw.count,
	};

	if (ioctl(driver->fd, SEP_IOC_COUNT_READ, &request))
		return errno == EPERM ? device_explain_lockdown() :
					error_system(errno, "cannot read the driver's counters");
	source->readings.count = 0;
	vec_for_each(raw, &driver->raw) {
		struct sep_reading reading = *raw;

		reading.event = driver->config_index[raw->event];
		if (reading.event != NO_EVENT)
			vec_push(&source->readings, reading);
		if (raw->event != driver->carrier)
			continue;
		reading.value = reading.running_ns = raw->enabled_ns;
		reading.disturbances = 0;
		if (reading.state == SEP_UNIT_ABSENT)
			reading.state = SEP_UNIT_READY;
		vec_for_each(clock, &driver->clocks) {
			reading.event = *clock;
			vec_push(&source->readings, reading);
		}
	}
	return NULL;
}

static struct error *driver_stop(struct count_source *source)
{
	/* After a lockdown it has stopped already, and the read says so. */
	if (ioctl(driver_of(source)->fd, SEP_IOC_STOP) && errno != EBADFD)
		return error_system(errno, "the driver cannot stop counting");
	return driver_read(source);
}

static void driver_destroy(struct count_source *source)
{
	struct driver_counting *driver = driver_of(source);

	close_pointer(&driver->fd);
	vec_free(&driver->units);
	vec_free(&driver->events);
	vec_free(&driver->clocks);
	vec_free(&driver->raw);
	vec_free(&source->readings);
	free(driver);
}

static const struct count_source_ops driver_ops = {
	.start = driver_start,
	.read = driver_read,
	.stop = driver_stop,
	.destroy = driver_destroy,
};

static struct error *units_list(struct driver_counting *driver)
{
	struct sep_unit_list list = { 0 };

	do {
		vec_reserve(&driver->units, list.count);
		list = (struct sep_unit_list){
			.units = (uintptr_t)driver->units.items,
			.capacity = (uint32_t)driver->units.capacity,
		};
		if (ioctl(driver->fd, SEP_IOC_UNITS, &list))
			return device_remedy_rebuild(error_system(
				errno,
				"the loaded driver, which may be an older one, cannot list its counters"));
	} while (list.count > list.capacity);
	driver->units.count = list.count;
	return NULL;
}

static bool units_can_count(const struct driver_counting *driver, const struct event *event)
{
	vec_for_each(unit, &driver->units)
		if (unit->kind == event->unit && unit->state == SEP_UNIT_READY &&
		    (unit_is_programmable(event->unit) ||
		     (event->code < SEP_FREE_COUNTERS && unit->counters >> event->code & 1)))
			return true;
	return false;
}

static void event_add(struct driver_counting *driver, const struct counting_config *config,
		      const struct event *event, uint16_t index)
{
	struct sep_count_event described = {
		.kind = event->unit,
		.code = { event->code },
		.extra = event->extra,
		.counters = event->counters,
		.group = event->group,
	};

	if (event->unit == SEP_UNIT_CORE) {
		struct driver_codes codes =
			driver_event_codes(event, &driver->info, config->cpus, config->cpu_count);

		described.flags =
			(event->user ? SEP_EVENT_USER : 0) | (event->kernel ? SEP_EVENT_KERNEL : 0);
		memcpy(described.code, codes.code, sizeof(described.code));
		described.counters = codes.counters;
		described.absent_types = codes.absent_types;
		if (driver->carrier == NO_EVENT)
			driver->carrier = (uint16_t)driver->events.count;
	}
	driver->config_index[driver->events.count] = index;
	vec_push(&driver->events, described);
}

static struct error *event_consider(struct driver_counting *driver, struct count_request *request,
				    uint16_t index, bool *perf_may)
{
	const struct event *event = &request->config->events[index];
	bool is_core = event->unit == SEP_UNIT_CORE;
	struct error *error;

	if (is_core && driver->info.pmu_state == SEP_PMU_ABSENT) {
		*perf_may = event->optional;
		return count_request_lack(request, index,
					  refusal_explain_absence(event, &driver->info));
	}
	if (is_core && driver->info.pmu_state != SEP_PMU_USABLE)
		return refusal_explain_pmu(event, driver->info.pmu_state);
	if (is_core && request->config->backend == BACKEND_AUTO &&
	    kvm_has("parameters/enable_mediated_pmu"))
		return error_remedy(error_create("KVM's mediated PMU is on"),
				    "Use --backend driver only while no guest has a PMU.");
	error = driver_event_check(event);
	if (error)
		return error;
	if (!is_core && !units_can_count(driver, event))
		return count_request_lack(request, index, refusal_explain_no_unit(event));
	event_add(driver, request->config, event, index);
	return NULL;
}

static struct error *events_choose(struct driver_counting *driver, struct count_request *request,
				   bool *perf_may)
{
	const struct counting_config *config = request->config;
	struct error *error = NULL;

	driver->events.count = driver->clocks.count = 0;
	driver->carrier = NO_EVENT;
	for (size_t i = 0; !error && i < config->event_count; i++) {
		if (request->pending[i] && config->events[i].kind == EVENT_CLOCK)
			vec_push(&driver->clocks, (uint16_t)i);
		else if (request->pending[i])
			error = event_consider(driver, request, (uint16_t)i, perf_may);
	}
	/* The driver times a process only for a core event. */
	if (!error && driver->clocks.count && driver->carrier == NO_EVENT && config->pid_count &&
	    driver->info.pmu_state == SEP_PMU_USABLE) {
		bool is_amd = cpu_model_detect().vendor == CPU_VENDOR_AMD;

		event_add(driver, config,
			  &(struct event){ .user = true,
					   .code = is_amd ? CODE_AMD_CYCLES : CODE_INTEL_CYCLES },
			  NO_EVENT);
	}
	if (driver->carrier == NO_EVENT)
		driver->clocks.count = 0;
	return error;
}

/* Returns 0 or an errno. */
static int session_ask(struct driver_counting *driver, const struct counting_config *config,
		       struct sep_count_config *session)
{
	bool has_targets = config->pid_count && driver->carrier != NO_EVENT;
	CLEANUP_CPUS struct cpus cpus = { 0 };

	for (size_t i = 0; i < config->cpu_count; i++)
		cpus_add(&cpus, config->cpus[i]);
	*session = (struct sep_count_config){
		.events = (uintptr_t)driver->events.items,
		.nr_events = (uint32_t)driver->events.count,
		.cpus = (uintptr_t)cpus.words,
		.cpus_size = (uint32_t)cpus_size_bytes(&cpus),
		.targets = has_targets ? (uintptr_t)config->pids : 0,
		.nr_targets = has_targets ? (uint32_t)config->pid_count : 0,
		.flags = has_targets && config->pids_await_exec ? SEP_COUNT_FROM_EXEC : 0,
	};
	return ioctl(driver->fd, SEP_IOC_COUNT_CONFIGURE, session) ? errno : 0;
}

static struct error *session_explain(const struct driver_counting *driver, int number,
				     const struct sep_count_config *session,
				     const struct event *culprit)
{
	if (session->refusal != SEP_REFUSAL_NO_UNIT || !unit_is_uncore(culprit->unit) ||
	    !unit_is_programmable(culprit->unit) || !units_can_count(driver, culprit))
		return refusal_explain(number, session, culprit);
	return error_remedy(
		error_create("no %s counts: each " DEAD_CAUSES, unit_kind_name(culprit->unit)),
		DEAD_REMEDY);
}

/* Asks again without each optional event that is refused. */
static struct error *session_configure(struct driver_counting *driver,
				       struct count_request *request, bool *perf_may)
{
	for (;;) {
		struct error *error = events_choose(driver, request, perf_may);
		struct sep_count_config session;
		uint16_t culprit;
		int number;

		if (error || !driver->events.count)
			return error;
		number = session_ask(driver, request->config, &session);
		if (!number) {
			vec_reserve(&driver->raw, session.nr_readings);
			driver->raw.count = session.nr_readings;
			/* This tells which units the session has. */
			return driver_read(&driver->source);
		}
		if (session.refusal == SEP_REFUSAL_BROKEN_PMU) {
			driver_disown_pmu(&driver->info, session.culprit);
			continue;
		}
		culprit = driver->config_index[session.culprit < driver->events.count ?
						       session.culprit :
						       0];
		if (culprit == NO_EVENT)
			culprit = driver->clocks.items[0];
		error = session_explain(driver, number, &session,
					&request->config->events[culprit]);
		if (session.refusal == SEP_REFUSAL_EVENT ||
		    session.refusal == SEP_REFUSAL_NO_UNIT ||
		    session.refusal == SEP_REFUSAL_COUNTERS ||
		    (session.refusal == SEP_REFUSAL_PER_USER &&
		     request->config->events[culprit].unit != SEP_UNIT_CORE))
			error = count_request_lack(request, culprit, error);
		if (error) {
			/* perf's clocks need no lease. */
			*perf_may = refusal_allows_perf(&session) ||
				    driver->config_index[0] == NO_EVENT;
			return error;
		}
	}
}

/* With ANY_INDEX, of any unit of that kind in its socket. */
static bool unit_has_reading(const struct driver_counting *driver, const struct sep_unit *unit,
			     uint32_t index)
{
	vec_for_each(raw, &driver->raw)
		if (driver->events.items[raw->event].kind == unit->kind &&
		    raw->socket == unit->socket && (index == ANY_INDEX || raw->index == index))
			return true;
	return false;
}

/* A unit that only a write shows to be dead is listed as ready, and has no reading. */
static void missing_collect(const struct driver_counting *driver, uint32_t kinds,
			    struct counting *counting)
{
	const struct sep_unit *warned = NULL;
	bool has_dead = false;

	vec_for_each(unit, &driver->units) {
		enum sep_unit_state state =
			unit->state == SEP_UNIT_READY ? SEP_UNIT_DEAD : unit->state;

		if (unit->kind >= SEP_UNIT_KINDS || !(kinds >> unit->kind & 1) ||
		    unit_is_of_cpu(unit->kind) ||
		    (unit->state == SEP_UNIT_READY && unit_has_reading(driver, unit, unit->index)))
			continue;
		vec_push(&counting->missing,
			 (struct missing_unit){ unit->kind, state, unit->socket, unit->index });
		has_dead |= state == SEP_UNIT_DEAD && unit_is_programmable(unit->kind);
		if ((warned && warned->kind == unit->kind && warned->socket == unit->socket) ||
		    unit_has_reading(driver, unit, ANY_INDEX))
			continue;
		warned = unit;
		vec_push(
			&counting->notes,
			error_create(
				"warning: no %s of socket %u is counted, so no total includes that socket",
				unit_kind_name(unit->kind), unit->socket));
	}
	if (has_dead)
		vec_push(&counting->notes,
			 error_remedy(error_create("a unit that is left out as dead " DEAD_CAUSES),
				      DEAD_REMEDY));
}

static void request_settle(const struct driver_counting *driver, struct count_request *request)
{
	struct counting *counting = request->counting;
	uint32_t kinds = 0;

	for (size_t i = 0; i < driver->events.count; i++) {
		kinds |= 1U << driver->events.items[i].kind;
		if (driver->config_index[i] != NO_EVENT)
			request->pending[driver->config_index[i]] = false;
	}
	vec_for_each(clock, &driver->clocks)
		request->pending[*clock] = false;
	missing_collect(driver, kinds, counting);
	if (driver->info.features & SEP_FEATURE_PER_USER)
		vec_push(
			&counting->notes,
			error_create(
				"the driver is in per-user mode: a process is counted only while it is yours, so not in a setuid program"));
	/* Each virtual machine holds a reference to KVM's module. */
	if (driver->carrier != NO_EVENT && kvm_has("refcnt"))
		vec_push(
			&counting->notes,
			error_create(
				"the counters of this host's virtual machines stop while sep holds the PMU"));
}

struct error *count_driver_create(struct count_request *request, struct count_source **source,
				  bool *perf_may)
{
	struct driver_counting *driver = xcalloc(1, sizeof(*driver));
	struct error *error = driver_open(&driver->info, &driver->fd);

	*perf_may = true;
	driver->source.ops = &driver_ops;
	if (!error)
		error = units_list(driver);
	if (!error)
		error = session_configure(driver, request, perf_may);
	if (error || !driver->events.count) {
		driver_destroy(&driver->source);
		return error;
	}
	request_settle(driver, request);
	*source = &driver->source;
	return NULL;
}
