// SPDX-License-Identifier: MIT
#include "collect/perf_plan.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include "collect/lacks.h"
#include "collect/perf_detail_plan.h"
#include "collect/perf_error.h"
#include "collect/perf_stack.h"
#include "collect/perf_switch_plan.h"
#include "events/machine.h"
#include "util/parse.h"
#include "util/text.h"

/* The kernel stretches a shorter period to this, but goes on reporting the short one. */
#define CLOCK_PERIOD_MIN_NS 10000
#define READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

void perf_plan_note(struct perf_plan *plan, const char *format, ...)
{
	CLEANUP_FREE char *before = plan->note;
	CLEANUP_FREE char *sentence = NULL;
	va_list arguments;

	va_start(arguments, format);
	sentence = xvasprintf(format, arguments);
	va_end(arguments);
	plan->note = before ? xasprintf("%s %s", before, sentence) : TAKE(sentence);
}

struct perf_event_attr perf_plan_dummy(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

int perf_attr_open(struct perf_event_attr *attr, pid_t tid, int cpu, int group_fd,
		   unsigned long flags)
{
	long fd = syscall(SYS_perf_event_open, attr, tid, cpu, group_fd,
			  flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

int perf_plan_open(const struct perf_plan *plan, const struct perf_event_attr *attr, pid_t tid,
		   uint32_t cpu, int group_fd)
{
	uint32_t pmu = core_type_perf_pmu(core_type_of(cpu));
	struct perf_event_attr local = *attr;
	unsigned long flags = 0;

	/* An event that does not name the PMU of a CPU's own core type stays silent there. */
	if (attr->type == PERF_TYPE_HARDWARE)
		local.config |= (uint64_t)pmu << PERF_CONFIG_PMU_SHIFT;
	else if (attr->type == PERF_TYPE_RAW && pmu)
		local.type = pmu;
	if (tid < 0 && plan->cgroup && attr->sample_period && attr->type != PERF_TYPE_TRACEPOINT) {
		tid = plan->cgroup_fd;
		flags |= PERF_FLAG_PID_CGROUP;
	}
	return perf_attr_open(&local, tid, (int)cpu, group_fd, flags);
}

void perf_attr_aim(struct perf_event_attr *attr, const struct event *event, uint32_t cpu)
{
	struct event_code code = event_code_on(event, core_type_of(cpu));

	if (attr->type != event->perf_type)
		return;
	attr->config = code.perf_config;
	attr->config1 = code.perf_config1;
}

uint32_t perf_plan_first_cpu(const struct perf_plan *plan, const struct event *event)
{
	cpus_for_each(cpu, &plan->sampled) if (event_covers(event, core_type_of(cpu))) return cpu;
	return cpus_next(&plan->sampled, 0);
}

static struct perf_event_attr event_attr(const struct event *event,
					 const struct source_config *config)
{
	struct perf_event_attr attr = perf_plan_dummy();
	bool has_own_rate = event->period || event->frequency_hz;
	uint64_t period = has_own_rate ? event->period : config->period;

	attr.type = event->perf_type;
	attr.read_format = READ_TIMES;
	attr.freq = !period;
	attr.sample_period = period ?: has_own_rate ? event->frequency_hz : config->frequency_hz;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
			   PERF_SAMPLE_PERIOD;
	attr.sample_id_all = 1;
	attr.exclude_user = !event->user;
	attr.exclude_kernel = !event->kernel;
	attr.exclude_hv = 0;
	attr.inherit = config->pid_count > 0;
	attr.enable_on_exec = config->pids_await_exec;
	return attr;
}

/* Opens and closes it for this thread, or for all if tid is -1. Returns 0 or an errno. */
static int attr_try_on(const struct perf_plan *plan, const struct perf_event_attr *attr, pid_t tid,
		       uint32_t cpu)
{
	CLEANUP_CLOSE int fd = perf_plan_open(plan, attr, tid, cpu, -1);

	return fd < 0 ? -fd : 0;
}

static int attr_try(const struct perf_plan *plan, const struct perf_event_attr *attr, pid_t tid)
{
	return attr_try_on(plan, attr, tid, cpus_next(&plan->sampled, 0));
}

static void frequency_limit(struct perf_plan *plan, struct perf_event_attr *attr, const char *name)
{
	uint64_t limit_hz =
		(uint64_t)read_number("/proc/sys/kernel/perf_event_max_sample_rate", INT64_MAX);

	if (!attr->freq || attr->sample_freq <= limit_hz)
		return;
	attr->sample_freq = limit_hz;
	if (++plan->slowed_events == 1)
		perf_plan_note(
			plan, "%s is sampled at %s Hz, which is kernel.perf_event_max_sample_rate.",
			name, text_count(limit_hz).text);
	else if (plan->slowed_events == 2)
		perf_plan_note(plan, "So is every other event that asked for more.");
}

static void clock_period_limit(struct perf_plan *plan, struct perf_event_attr *attr)
{
	if (attr->type != PERF_TYPE_SOFTWARE ||
	    (attr->freq ? NS_PER_S / attr->sample_freq : attr->sample_period) >=
		    CLOCK_PERIOD_MIN_NS)
		return;
	attr->freq = 0;
	attr->sample_period = CLOCK_PERIOD_MIN_NS;
	perf_plan_note(plan, "The timer's period is %s ns, the shortest that perf has.",
		       text_count(CLOCK_PERIOD_MIN_NS).text);
}

static size_t leader_find(const struct event *events, size_t index)
{
	for (size_t i = 0; events[index].group && i < index; i++)
		if (events[i].group == events[index].group)
			return i;
	return index;
}

static void attr_use_timer(struct perf_event_attr *attr)
{
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
}

/* On a PMU that does not work, cycles get the timer and other hardware events are refused. */
static struct error *pmu_check(struct perf_plan *plan, const struct event *event,
			       struct perf_event_attr *attr)
{
	const char *fault = event->kind == EVENT_HARDWARE ? perf_trial_fault(&plan->trial) : NULL;

	if (fault && !event->is_cycles)
		return error_remedy(
			error_create("cannot sample %s: %s", event->name, fault),
			"Sample time with -e cpu-clock, or check the PMU's settings in the hypervisor or the firmware.");
	if (fault)
		attr_use_timer(attr);
	return NULL;
}

static struct error *event_plan(struct perf_plan *plan, const struct source_config *config,
				size_t index)
{
	const struct event *event = &config->events[index];
	struct perf_event_attr *attr = &plan->events[index];
	pid_t tid = config->pid_count ? 0 : -1;
	uint32_t cpu = perf_plan_first_cpu(plan, event);
	struct error *error = event_check_cpus(event, config->cpus, config->cpu_count);
	int failure;

	if (error)
		return error;
	plan->partial_types[index] = event->is_partial ? event->core_types : 0;
	plan->leaders[index] = leader_find(config->events, index);
	*attr = event_attr(event, config);
	perf_attr_aim(attr, event, cpu);
	error = pmu_check(plan, event, attr);
	if (error)
		return error;
	frequency_limit(plan, attr, event->name);
	failure = attr_try_on(plan, attr, tid, cpu);
	if ((failure == EACCES || failure == EPERM) && !event->modes_given && event->kernel) {
		attr->exclude_kernel = 1;
		plan->user_only = true;
		failure = attr_try_on(plan, attr, tid, cpu);
	}
	if (perf_is_unsupported(failure) && event->is_cycles) {
		attr_use_timer(attr);
		failure = attr_try_on(plan, attr, tid, cpu);
	}
	if (failure && event->precise && !event_machine_perf_has_pmu())
		return lack_of_precision(event->name);
	/* IBS has other rules for periods and modes than the counter that was tried. */
	if (failure && !event->is_ibs)
		return perf_open_error(failure, event->name, attr, tid, cpu);
	error = perf_precise_plan(plan, index, tid, cpu);
	if (error)
		return error;
	clock_period_limit(plan, attr);
	perf_stack_ask(attr, config);
	plan->sample_size_max =
		sizeof(struct perf_sample_record) + perf_stack_size_max(attr) + sizeof(uint64_t);
	plan->is_timer = plan->is_timer && attr->type == PERF_TYPE_SOFTWARE;
	return NULL;
}

/* perf refuses a group that does not fit the counters with a bare EINVAL. */
static struct error *group_check(const struct perf_plan *plan, size_t leader, uint32_t cpu)
{
	struct error *error = NULL;
	int fds[EVENTS_MAX];
	size_t count = 0;

	for (size_t i = leader; !error && i < plan->event_count; i++) {
		struct perf_event_attr attr = plan->events[i];
		int fd;

		if (plan->leaders[i] != leader || plan->asked[i].is_ibs ||
		    !event_covers(&plan->asked[i], core_type_of(cpu)))
			continue;
		perf_attr_aim(&attr, &plan->asked[i], cpu);
		attr.disabled = !count;
		fd = perf_plan_open(plan, &attr, 0, cpu, count ? fds[0] : -1);
		if (fd >= 0)
			fds[count++] = fd;
		else if (fd == -EINVAL)
			error = error_remedy(
				error_create("no counter is left for %s", plan->asked[i].name),
				"A group must fit the counters all at once: make it smaller.");
	}
	while (count)
		close(fds[--count]);
	return error;
}

/* Each core type has its own number of counters. */
static struct error *groups_check(const struct perf_plan *plan)
{
	struct error *error = NULL;
	uint32_t checked = 0;

	cpus_for_each(cpu, &plan->sampled)
	{
		uint32_t type = CORE_TYPE_BIT(core_type_of(cpu));

		for (size_t i = 0; !error && !(checked & type) && i < plan->event_count; i++)
			error = group_check(plan, i, cpu);
		checked |= type;
	}
	return error;
}

/* Build IDs in mappings came with Linux 5.12, and totals of lost records with 6.0. */
static void tracker_plan(struct perf_plan *plan, const struct source_config *config)
{
	struct perf_event_attr *tracker = &plan->tracker, trial = perf_plan_dummy();

	*tracker = perf_plan_dummy();
	tracker->disabled = 0;
	tracker->inherit = config->pid_count > 0;
	tracker->read_format = READ_TIMES;
	tracker->sample_id_all = 1;
	tracker->sample_type = PERF_SAMPLE_TIME;
	tracker->task = tracker->comm = tracker->comm_exec = tracker->mmap = tracker->mmap2 = 1;
	trial.build_id = 1;
	if (!attr_try(plan, &trial, 0)) {
		plan->twin = *tracker;
		plan->twin.task = plan->twin.comm = plan->twin.comm_exec = 0;
		plan->twin.build_id = 1;
	}
	tracker->mmap_data = plan->has_accesses;
	trial.read_format = PERF_READ_LOST;
	if (!attr_try(plan, &trial, 0))
		for (size_t i = 0; i < plan->event_count; i++)
			plan->events[i].read_format |= PERF_READ_LOST;
}

/*
 * Records of BPF code came with Linux 5.1, and of cgroups with 5.7. They go only to those who watch
 * the task that makes them.
 */
static void herald_plan(struct perf_plan *plan, const struct source_config *config)
{
	struct perf_event_attr trial = perf_plan_dummy(), *herald = &plan->tracker;
	bool has_ids, has_symbols, sees_all = !attr_try(plan, &trial, -1);

	trial.ksymbol = 1;
	has_symbols = sees_all && !attr_try(plan, &trial, -1);
	trial.ksymbol = 0;
	trial.sample_type = PERF_SAMPLE_CGROUP;
	has_ids = !attr_try(plan, &trial, 0);
	for (size_t i = 0; i < plan->event_count; i++) {
		plan->events[i].sample_type |= has_ids ? PERF_SAMPLE_CGROUP : 0;
		plan->follows_bpf |= has_symbols && !plan->events[i].exclude_kernel;
	}
	if (config->pid_count && sees_all) {
		herald = &plan->herald;
		*herald = perf_plan_dummy();
		herald->disabled = 0;
		herald->read_format = READ_TIMES;
		herald->sample_id_all = 1;
		herald->sample_type = PERF_SAMPLE_TIME;
	}
	herald->cgroup = has_ids;
	herald->ksymbol = plan->follows_bpf;
}

static struct error *cgroup_plan(struct perf_plan *plan, const char *folder)
{
	struct perf_event_attr trial = perf_plan_dummy();
	int failure;

	plan->cgroup_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (plan->cgroup_fd < 0)
		return error_remedy(error_system(errno, "cannot open the cgroup %s", folder),
				    "Check that it still exists, and that you may read it.");
	plan->cgroup = folder;
	trial.sample_period = 1;
	failure = attr_try(plan, &trial, -1);
	if (failure == ENOENT || failure == EBADF)
		return error_remedy(
			error_create("perf cannot tell the tasks of the cgroup %s", folder),
			"It knows only the hierarchy with the perf_event controller, or else version 2 once any controller has been enabled there (as root: echo +pids >cgroup.subtree_control in its top folder). Give a cgroup there; or record with -a, and report with --cgroup or --container.");
	if (failure == EINVAL)
		return error_remedy(
			error_create("this kernel's perf cannot keep to a cgroup"),
			"It lacks CONFIG_CGROUP_PERF. Record with -a, and report with --cgroup or --container.");
	return failure ? perf_open_error(failure, "a cgroup", &trial, -1,
					 cpus_next(&plan->sampled, 0)) :
			 NULL;
}

/*
 * A task's events can be opened for an offline CPU, and cannot be added to its children later. A
 * hybrid CPU's are only tracked, since nothing says which type they are.
 */
static void offline_plan(struct perf_plan *plan, const struct source_config *config)
{
	struct perf_event_attr trial = perf_plan_dummy();
	CLEANUP_CPUS struct cpus present = { 0 };

	/* Some sandboxes show only the online ones. */
	error_destroy(cpus_present(&present));
	cpus_for_each(cpu, &present)
	{
		if (cpus_has(&plan->tracked, cpu) || attr_try_on(plan, &trial, 0, cpu))
			continue;
		cpus_add(&plan->offline, cpu);
		cpus_add(&plan->tracked, cpu);
		if (!config->cpu_count && !core_types_detect() &&
		    !attr_try_on(plan, &plan->events[0], 0, cpu))
			cpus_add(&plan->sampled, cpu);
	}
}

struct error *perf_plan_make(struct perf_plan *plan, const struct source_config *config)
{
	struct error *error = cpus_online(&plan->tracked);

	if (!error && !config->cpu_count)
		error = cpus_online(&plan->sampled);
	for (size_t i = 0; i < config->cpu_count; i++) {
		cpus_add(&plan->sampled, config->cpus[i]);
		cpus_add(&plan->tracked, config->cpus[i]);
	}
	plan->asked = config->events;
	plan->event_count = MIN(config->event_count, EVENTS_MAX);
	plan->has_stacks = config->stacks != SOURCE_STACKS_NONE;
	plan->is_timer = true;
	plan->trial.needs_interrupts = true;
	if (!error && config->cgroup)
		error = cgroup_plan(plan, config->cgroup);
	for (size_t i = 0; !error && i < plan->event_count; i++)
		error = event_plan(plan, config, i);
	error = error ?: perf_details_plan(plan, config);
	if (error)
		return error;
	if (plan->trial.fault)
		perf_plan_note(
			plan,
			"A timer stands in for cycles, since %s; it is blind where interrupts are off.",
			plan->trial.fault);
	if (plan->user_only)
		perf_plan_note(
			plan,
			"Only user mode is sampled: kernel.perf_event_paranoid is %d, and the kernel needs 1 or less, or the driver.",
			perf_paranoia());
	tracker_plan(plan, config);
	herald_plan(plan, config);
	error = groups_check(plan);
	if (!error && config->switches)
		error = perf_switches_plan(plan, config);
	if (!error)
		offline_plan(plan, config);
	return error;
}

void perf_plan_free(struct perf_plan *plan)
{
	cpus_free(&plan->tracked);
	cpus_free(&plan->sampled);
	cpus_free(&plan->offline);
	nodes_free(&plan->nodes);
	if (plan->cgroup)
		close(plan->cgroup_fd);
	free(plan->note);
}
