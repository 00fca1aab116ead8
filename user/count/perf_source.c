// SPDX-License-Identifier: MIT
/* Counting through perf_event_open: what to open, as far as this machine and user allow. */
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "collect/perf_attach.h"
#include "collect/perf_error.h"
#include "collect/perf_session.h"
#include "collect/perf_trial.h"
#include "count/driver_refusal.h"
#include "count/perf_counters.h"
#include "count/perf_units.h"
#include "count/units.h"
#include "events/design.h"
#include "events/uncore.h"
#include "events/machine.h"
#include "util/device.h"

/* How to open a slot's descriptors. */
struct opening {
	struct perf_event_attr attr;
	const struct event *event; /* NULL for a presence */
	uint32_t cpu; /* or COUNT_ANYWHERE */
	size_t leader; /* the slot that leads its group: maybe its own */
};

struct setup {
	struct count_request *request;
	const struct counting_config *config;
	struct perf_counters *counters;
	struct perf_plan plan; /* only its CPUs */
	struct perf_trial trial;
	VEC(struct opening) openings; /* one for each slot */
	size_t machine_descriptors; /* those before the threads' */
};

static struct perf_event_attr attr_create(const struct setup *setup, bool of_threads)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.inherit = of_threads,
		.enable_on_exec = of_threads && setup->config->pids_await_exec,
	};
}

/* Opens and closes it for this thread, or for all if tid is -1. Returns 0 or an errno. */
static int attr_try(const struct setup *setup, const struct perf_event_attr *attr, pid_t tid,
		    uint32_t cpu)
{
	CLEANUP_CLOSE int fd = perf_plan_open(&setup->plan, attr, tid, cpu, -1);

	return fd < 0 ? -fd : 0;
}

/* A field of the metrics register opens only beside the slots, so those stand in for it. */
static int core_attr_try(const struct setup *setup, const struct event *event,
			 struct perf_event_attr attr, pid_t tid, uint32_t cpu)
{
	if (event_is_fraction(event) && code_is_fraction(attr.config))
		attr.config = CODE_SLOTS;
	return attr_try(setup, &attr, tid, cpu);
}

static struct error *fraction_check(const struct setup *setup, const struct event *event)
{
	bool has_slots = false;

	if (!event_is_fraction(event))
		return NULL;
	vec_for_each(opening, &setup->openings)
		has_slots |= opening->event && event_is_slots(opening->event) &&
			     opening->event->group == event->group && event->group;
	if (has_slots && event_machine_perf_has_fraction(event->code))
		return NULL;
	return error_remedy(
		error_create("cannot count %s: the kernel's perf has no metrics register for it",
			     event->name),
		"'sep stat -M topdown' finds the same with other events.");
}

static size_t leader_find(const struct setup *setup, const struct opening *new)
{
	const struct event *event = new->event;

	if (!event || !event->group)
		return setup->openings.count;
	vec_for_each(old, &setup->openings)
		if (old->event && old->event->group == event->group &&
		    old->event->unit == event->unit && old->cpu == new->cpu &&
		    (event->unit == SEP_UNIT_CORE || old->attr.type == new->attr.type))
			return old->leader;
	return setup->openings.count;
}

static void slot_add(struct setup *setup, struct opening opening, struct perf_slot slot)
{
	opening.leader = leader_find(setup, &opening);
	if (opening.leader != setup->openings.count)
		opening.attr.disabled = opening.attr.enable_on_exec = 0;
	if (opening.event) {
		slot.reading.event = (uint16_t)(opening.event - setup->config->events);
		slot.is_of_cpu = unit_is_of_cpu(opening.event->unit);
		slot.is_clock = opening.event->kind == EVENT_CLOCK;
	}
	slot.is_of_threads = opening.attr.inherit;
	slot.is_hidden = !opening.event;
	slot.presence = NO_SLOT;
	vec_push(&setup->openings, opening);
	vec_push(&setup->counters->slots, slot);
}

/* On a hybrid CPU an event belongs to one core type, so it cannot follow a thread everywhere. */
static bool threads_need_cpus(const struct setup *setup)
{
	return setup->config->needs_cpus || setup->config->cpu_count || core_types_detect();
}

static void core_slots_add(struct setup *setup, const struct event *event,
			   const struct perf_event_attr *attr)
{
	if (attr->inherit && !threads_need_cpus(setup)) {
		slot_add(setup,
			 (struct opening){ .attr = *attr, .event = event, .cpu = COUNT_ANYWHERE },
			 (struct perf_slot){
				 .reading = { .socket = COUNT_ANYWHERE, .index = COUNT_ANYWHERE },
				 .scale = 1 });
		return;
	}
	cpus_for_each(cpu, &setup->plan.sampled)
	{
		struct opening opening = { .attr = *attr, .event = event, .cpu = cpu };

		if (event && !event_covers(event, core_type_of(cpu)))
			continue;
		if (event)
			perf_attr_aim(&opening.attr, event, cpu);
		slot_add(setup, opening,
			 (struct perf_slot){ .reading = { .socket = cpu_socket(cpu), .index = cpu },
					     .scale = 1 });
	}
}

static struct error *core_event_plan(struct setup *setup, size_t index)
{
	const struct event *event = &setup->config->events[index];
	struct perf_event_attr attr = attr_create(setup, setup->config->pid_count);
	uint32_t cpu = perf_plan_first_cpu(&setup->plan, event);
	bool is_clock = event->kind == EVENT_CLOCK;
	const char *fault = is_clock ? NULL : perf_trial_fault(&setup->trial);
	pid_t tid = attr.inherit ? 0 : -1;
	struct error *error;
	int failure;

	if (fault)
		return count_request_lack(setup->request, index,
					  refusal_explain_fault(event, fault));
	if (!is_clock && !event_machine_perf_has_pmu())
		return count_request_lack(setup->request, index,
					  refusal_explain_pmu(event, SEP_PMU_ABSENT));
	error = fraction_check(setup, event);
	if (error)
		return count_request_lack(setup->request, index, error);
	attr.type = event->perf_type;
	perf_attr_aim(&attr, event, cpu);
	attr.exclude_user = !event->user;
	/* A clock that takes no samples runs in every mode, whatever it is told. */
	attr.exclude_kernel = !event->kernel || is_clock;
	failure = core_attr_try(setup, event, attr, tid, cpu);
	if ((failure == EACCES || failure == EPERM) && !event->modes_given &&
	    !attr.exclude_kernel) {
		attr.exclude_kernel = 1;
		setup->request->counting->user_only = true;
		failure = core_attr_try(setup, event, attr, tid, cpu);
	}
	error = failure ? perf_open_error(failure, event->name, &attr, tid, cpu) : NULL;
	if (!error)
		core_slots_add(setup, event, &attr);
	else if (failure == EINVAL || perf_is_unsupported(failure))
		return count_request_lack(setup->request, index, error);
	return error;
}

static void missing_add(struct counting *counting, enum sep_unit_kind kind,
			const struct perf_unit *unit)
{
	vec_for_each(known, &counting->missing)
		if (known->kind == kind && known->socket == unit->socket &&
		    known->index == unit->index)
			return;
	vec_push(&counting->missing,
		 (struct missing_unit){ kind, SEP_UNIT_ABSENT, unit->socket, unit->index });
}

/* A PMU has one name for all sockets, and answers EINVAL on one that lacks the unit. */
static struct error *units_plan(struct setup *setup, size_t index, const struct perf_units *units)
{
	const struct event *event = &setup->config->events[index];
	struct perf_event_attr attr = attr_create(setup, false);
	CLEANUP_FREE bool *absent = xcalloc(units->count, sizeof(*absent));
	size_t slots_before = setup->openings.count;

	attr.config1 = event->extra;
	for (size_t i = 0; i < units->count; i++) {
		const struct perf_unit *unit = &units->items[i];
		int failure;

		attr.type = unit->type;
		attr.config = unit->config;
		failure = attr_try(setup, &attr, -1, unit->cpu);
		absent[i] = failure == EINVAL;
		if (failure && !absent[i])
			return perf_open_error(failure, event->name, &attr, -1, unit->cpu);
		if (!failure)
			slot_add(setup,
				 (struct opening){ .attr = attr, .event = event, .cpu = unit->cpu },
				 (struct perf_slot){ .reading = { .socket = unit->socket,
								  .index = unit->index },
						     .scale = unit->scale });
	}
	if (setup->openings.count == slots_before)
		return count_request_lack(
			setup->request, index,
			error_remedy(
				error_create(
					"cannot count %s: the kernel's perf refuses it on every %s",
					event->name, unit_kind_name(event->unit)),
				"Check its fields. 'sep list' shows the events."));
	for (size_t i = 0; i < units->count; i++)
		if (absent[i])
			missing_add(setup->request->counting, event->unit, &units->items[i]);
	return NULL;
}

/* Only the core lease shuts perf out. In the uncore it would spoil the holder's counts. */
static struct error *lease_check(const struct event *event)
{
	struct pax_request request = { .resource = PAX_RESOURCE_MEMORY };
	CLEANUP_CLOSE int fd = -1;

	if (event->kind == EVENT_CLOCK || !unit_is_programmable(event->unit))
		return NULL;
	if (event->unit == SEP_UNIT_CORE)
		request.resource = PAX_RESOURCE_CORE;
	else if (event->unit == SEP_UNIT_CHA || event->unit == SEP_UNIT_L3)
		request.resource = PAX_RESOURCE_CACHE;
	else if (event->unit == SEP_UNIT_UPI)
		request.resource = PAX_RESOURCE_LINK;
	error_destroy(device_open(PAX_DEVICE, O_RDONLY, &fd));
	if (fd < 0 || ioctl(fd, PAX_IOC_QUERY, &request) || request.holder.kind == PAX_HOLDER_NONE)
		return NULL;
	return refusal_explain_holder(request.resource, &request.holder);
}

static struct error *event_plan(struct setup *setup, size_t index)
{
	const struct event *event = &setup->config->events[index];
	struct error *error = lease_check(event);
	struct perf_units units = { 0 };

	if (error || event->unit == SEP_UNIT_CORE)
		return error ?: core_event_plan(setup, index);
	error = perf_units_find(event, &setup->plan.sampled, &units);
	error = error ? count_request_lack(setup->request, index, error) :
			units_plan(setup, index, &units);
	vec_free(&units);
	return error;
}

static void presences_plan(struct setup *setup)
{
	struct perf_event_attr attr = attr_create(setup, true);
	size_t first = setup->openings.count;
	size_t counted = 0;

	vec_for_each(slot, &setup->counters->slots)
		counted += slot->is_of_threads && !slot->is_clock;
	setup->counters->threads_have_cpus = threads_need_cpus(setup);
	if (counted < (setup->counters->threads_have_cpus ? 1 : 2))
		return;
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_TASK_CLOCK;
	attr.exclude_kernel = 1;
	core_slots_add(setup, NULL, &attr);
	for (size_t i = 0; i < first; i++)
		for (size_t at = first; at < setup->openings.count; at++)
			if (setup->openings.items[i].attr.inherit &&
			    setup->openings.items[i].cpu == setup->openings.items[at].cpu)
				setup->counters->slots.items[i].presence = at;
}

/* Opens the slots of threads for one, or for -1 those of the machine. */
static struct error *slots_open(void *context, pid_t tid)
{
	struct setup *setup = context;
	CLEANUP_FREE int *fds = xcalloc(setup->openings.count, sizeof(*fds));

	for (size_t i = 0; i < setup->openings.count; i++) {
		const struct opening *opening = &setup->openings.items[i];
		bool leads = opening->leader == i;

		if (opening->attr.inherit != (tid >= 0))
			continue;
		fds[i] = perf_plan_open(&setup->plan, &opening->attr, tid, opening->cpu,
					leads ? -1 : fds[opening->leader]);
		if (opening->event && !leads && fds[i] == -EINVAL)
			return refusal_explain_fit(opening->event);
		if (fds[i] < 0)
			return perf_open_error(-fds[i],
					       opening->event ? opening->event->name : "the clock",
					       &opening->attr, tid, opening->cpu);
		vec_push(&setup->counters->descriptors,
			 (struct perf_descriptor){ fds[i], i, leads });
	}
	return NULL;
}

static void threads_close(void *context)
{
	struct setup *setup = context;

	perf_counters_truncate(setup->counters, setup->machine_descriptors);
}

static struct error *threads_open(struct setup *setup)
{
	struct perf_attacher attacher = { setup, slots_open, threads_close };
	bool is_needed = false, missed = false;
	struct error *error;

	vec_for_each(slot, &setup->counters->slots)
		is_needed |= slot->is_of_threads;
	if (!is_needed)
		return NULL;
	setup->machine_descriptors = setup->counters->descriptors.count;
	error = perf_attach(setup->config->pids, setup->config->pid_count, &attacher, &missed);
	if (missed)
		vec_push(&setup->request->counting->notes,
			 error_create(
				 "threads that began while perf was attaching may not be counted"));
	return error;
}

/* Nothing tells a kernel with this fault from one without. */
static void links_warn(const struct setup *setup)
{
	struct cpu_model cpu = cpu_model_detect();
	const struct uncore_platform *platform = uncore_platform_find(&cpu);
	bool has_link = false;

	vec_for_each(opening, &setup->openings)
		has_link |= opening->event && opening->event->unit == SEP_UNIT_UPI;
	if (has_link && platform && platform->family == UNCORE_SAPPHIRE_RAPIDS)
		vec_push(
			&setup->request->counting->notes,
			error_remedy(error_create("the UPI figures may be wrong: on this CPU, the "
						  "perf of Linux 6.12 reads link 0 for every link"),
				     "The driver reads each link itself."));
}

static struct error *setup_run(struct setup *setup)
{
	struct count_request *request = setup->request;
	struct error *error = counting_config_cpus(setup->config, &setup->plan.sampled);

	/* The first of a group leads it, and perf wants that of the slots. */
	for (int pass = 0; pass < 2; pass++)
		for (size_t i = 0; !error && i < setup->config->event_count; i++)
			if (request->pending[i] &&
			    event_is_slots(&setup->config->events[i]) == !pass)
				error = event_plan(setup, i);
	if (error || !setup->openings.count)
		return error;
	if (request->counting->user_only)
		vec_push(
			&request->counting->notes,
			error_remedy(
				error_create(
					"only user mode is counted, since kernel.perf_event_paranoid is %d",
					perf_paranoia()),
				"The kernel needs 1 or less, or the driver."));
	links_warn(setup);
	presences_plan(setup);
	descriptor_limit_raise();
	return slots_open(setup, -1) ?: threads_open(setup);
}

struct error *count_perf_create(struct count_request *request, struct count_source **source)
{
	struct setup setup = {
		.request = request,
		.config = request->config,
		.counters = perf_counters_create(),
	};
	struct error *error = setup_run(&setup);

	setup.counters->awaits_exec = setup.config->pids_await_exec;
	if (error || !setup.openings.count)
		setup.counters->source.ops->destroy(&setup.counters->source);
	else
		*source = &setup.counters->source;
	vec_free(&setup.openings);
	perf_plan_free(&setup.plan);
	return error;
}
