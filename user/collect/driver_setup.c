// SPDX-License-Identifier: MIT
#include "collect/driver_setup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>

#include "collect/driver_events.h"
#include "collect/driver_precise.h"
#include "events/events.h"
#include "util/cpus.h"
#include "util/device.h"
#include "util/limits.h"
#include "util/text.h"

#define SAMPLE_RING_SIZE (1U << 20)
#define TASK_RING_SIZE (1U << 18)
/* The default rings shrink to this on a machine with too many CPUs for the driver's limit. */
#define SHRUNK_RING_SIZE (1U << 16)

/* With stacks the default ring has room for this many copies, within these bounds. */
#define STACK_RING_COPIES 512
#define STACK_RING_SIZE_MIN (1U << 22)
#define STACK_RING_SIZE_MAX (1U << 24)
#define SHRUNK_STACK_RING_SIZE (1U << 18)

/* Beside frame pointers: enough to find the caller of a function that has made no frame. */
#define STACK_TOP_SIZE 512

/* Events that come every few cycles would storm the CPU while a frequency settles from below. */
#define BUSY_EVENT_FLOOR 20000
#define CODE_INSTRUCTIONS 0xc0

static bool event_is_busy(const struct event *event)
{
	if (event->is_ibs)
		return true;
	return event->perf_type == PERF_TYPE_HARDWARE &&
	       (event->perf_config == PERF_COUNT_HW_CPU_CYCLES ||
		event->perf_config == PERF_COUNT_HW_REF_CPU_CYCLES ||
		event->perf_config == PERF_COUNT_HW_INSTRUCTIONS ||
		event->perf_config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
}

static uint64_t event_min_period(const struct event *event, const struct sep_info *info)
{
	if (event->is_ibs)
		return MAX(info->min_period, SEP_IBS_MIN_PERIOD);
	return (event->code & 0xff) == CODE_INSTRUCTIONS ? 2 * info->min_period : info->min_period;
}

static struct sep_event event_describe(const struct event *event, const struct sep_info *info,
				       enum sep_source kind, const struct source_config *config)
{
	struct driver_codes codes =
		driver_event_codes(event, info, config->cpus, config->cpu_count);
	struct sep_event described = {
		.period = event->period,
		.flags =
			(event->user ? SEP_EVENT_USER : 0) | (event->kernel ? SEP_EVENT_KERNEL : 0),
	};

	if (info->features & SEP_FEATURE_PER_USER && event->user && !event->modes_given)
		described.flags = SEP_EVENT_USER;
	if (kind == SEP_SOURCE_TIMER) {
		if (!event->period)
			described.period = NS_PER_S / event->frequency_hz;
		return described;
	}
	memcpy(described.code, codes.code, sizeof(described.code));
	described.extra = codes.extra;
	described.counters = codes.counters;
	described.absent_types = codes.absent_types;
	described.group = event->group;
	if (!event->period) {
		described.frequency_hz = event->frequency_hz;
		described.period = MAX(event_min_period(event, info),
				       event_is_busy(event) ? BUSY_EVENT_FLOOR : 0);
	}
	return described;
}

struct error *driver_explain_shared(enum sep_refusal refusal, uint32_t culprit,
				    const struct event *event)
{
	switch (refusal) {
	case SEP_REFUSAL_EVENT:
		return error_remedy(
			error_create("the driver cannot count %s on this CPU", event->name),
			"See 'sep list', or try --backend perf.");
	case SEP_REFUSAL_TURNS:
		return error_remedy(
			error_create(
				"the driver does not let events take turns on a CPU before Skylake"),
			"Give no more events than there are counters, or try --backend perf.");
	case SEP_REFUSAL_BROKEN_PMU:
		return error_create("%s", driver_pmu_fault(culprit));
	case SEP_REFUSAL_CPU:
		return error_remedy(error_create("CPU %" PRIu32 " is not present", culprit),
				    "Leave it out of -C.");
	case SEP_REFUSAL_TARGET:
		return error_remedy(error_create("no process has the id %" PRIu32, culprit),
				    "It may have just ended: check with ps.");
	case SEP_REFUSAL_HIDDEN:
		return error_remedy(
			error_create("the driver is in per-user mode, and process %" PRIu32
				     " is not yours",
				     culprit),
			"It has another user or group, or is privileged or not dumpable. Use sudo.");
	case SEP_REFUSAL_SESSIONS:
		return error_remedy(error_create("the driver has its limit of %" PRIu32
						 " sessions open",
						 culprit),
				    "Wait for one to end, or try --backend perf.");
	default:
		return NULL;
	}
}

struct error *driver_explain_pmu(enum sep_pmu_state state)
{
	if (state == SEP_PMU_ABSENT)
		return error_remedy(error_create("this machine has no PMU"),
				    "Sample time with -e cpu-clock.");
	if (state == SEP_PMU_SHARED)
		return error_remedy(
			error_create(
				"the driver cannot shut the kernel's perf out of this PMU (Intel's version 6 or later)"),
			"Try --backend perf, or -e cpu-clock.");
	if (state == SEP_PMU_HYBRID)
		return error_remedy(
			error_create("the driver does not tell this CPU's core types apart"),
			"Try --backend perf, or -e cpu-clock.");
	return error_remedy(error_create("the driver cannot use this PMU"), "Try --backend perf.");
}

const char *driver_pmu_fault(enum sep_pmu_fault fault)
{
	switch (fault) {
	case SEP_PMU_FAULTS:
		return "this machine advertises a PMU whose registers fault";
	case SEP_PMU_NEVER_COUNTS:
		return "this machine advertises a PMU that never counts";
	case SEP_PMU_NEVER_INTERRUPTS:
		return "this machine advertises a PMU that never interrupts";
	default:
		return "this machine advertises a PMU that does not work";
	}
}

void driver_disown_pmu(struct sep_info *info, enum sep_pmu_fault fault)
{
	info->pmu_state = SEP_PMU_ABSENT;
	info->pmu_fault = fault;
	info->pmu_name[0] = 0;
}

/* The last core type has the fewest. */
static int counters_on_every_cpu(const struct sep_info *info)
{
	uint32_t last = MIN(MAX(info->nr_core_types, 1), SEP_CORE_TYPES) - 1;

	return __builtin_popcount(info->core_types[last].general_counters);
}

static struct error *explain_holder(const struct pax_holder *holder)
{
	CLEANUP_FREE char *who = device_describe_holder(holder);

	if (holder->kind == PAX_HOLDER_KERNEL)
		return error_remedy(error_create("the PMU is held by %s", who),
				    "Stop what uses it, or share it with --backend perf.");
	return error_remedy(error_create("the PMU is held by %s: %s",
					 holder->kind == PAX_HOLDER_SESSION ? "another session" :
									      "another tool",
					 who),
			    "Wait for it to end, or sample time with -e cpu-clock.");
}

static struct error *explain_period(const struct event *event, const struct sep_info *info,
				    enum sep_source kind)
{
	if (!event->period)
		return error_remedy(error_create("the driver cannot sample %s at %s Hz",
						 event->name, text_count(event->frequency_hz).text),
				    "Give -F %" PRIu64 " or less.",
				    kind == SEP_SOURCE_TIMER ?
					    NS_PER_S / MAX(info->min_timer_period_ns, 1) :
					    info->max_rate_hz);
	if (kind == SEP_SOURCE_TIMER)
		return error_remedy(error_create("the timer cannot sample every %s ns",
						 text_count(event->period).text),
				    "Its period is in nanoseconds: give -c from %" PRIu64
				    " to 1000000000, or use -F.",
				    (uint64_t)info->min_timer_period_ns);
	return error_remedy(error_create("the driver cannot sample %s with a period of %s",
					 event->name, text_count(event->period).text),
			    "Give -c from %" PRIu64 " to %" PRIu64 ".",
			    event_min_period(event, info), (uint64_t)info->max_period);
}

static struct error *explain_cgroup(int number, const char *folder)
{
	return error_remedy(error_system(number, "cannot open the cgroup %s", folder),
			    "Check that it still exists.");
}

/* The kernel gives these three for a tracepoint or function that it lacks, or without kprobes. */
static struct error *explain_hooks(int number)
{
	if (number == ENOENT || number == ENOSYS || number == EOPNOTSUPP)
		return error_remedy(
			error_system(
				number,
				"this kernel lacks the hooks that the driver's names need: SEP_IOC_CONFIGURE"),
			"It needs CONFIG_KPROBES and CONFIG_TRACEPOINTS. Try --backend perf.");
	return error_remedy(
		error_system(
			number,
			"the kernel refused a kprobe or tracepoint of the driver: SEP_IOC_CONFIGURE"),
		"See the kernel's log, or try --backend perf.");
}

static struct error *explain_refusal(int number, const struct sep_config *session,
				     const struct sep_info *info,
				     const struct source_config *config)
{
	const struct event *event =
		&config->events[session->culprit < config->event_count ? session->culprit : 0];
	struct error *error = driver_explain_shared(session->refusal, session->culprit, event) ?:
				      driver_precise_explain(session, config);

	if (error)
		return error;
	switch (session->refusal) {
	case SEP_REFUSAL_HELD:
		return explain_holder(&session->holder);
	case SEP_REFUSAL_PER_USER:
		if (config->branches & SOURCE_BRANCHES_KERNEL)
			return error_remedy(
				error_create(
					"the driver is in per-user mode, which hides the kernel's branches"),
				"Ask for those of user mode with -j u, or use sudo.");
		return error_remedy(
			error_create(
				"the driver is in per-user mode, and %s would sample the kernel",
				event->name),
			"Sample user mode with :u, or use sudo.");
	case SEP_REFUSAL_LOCKDOWN:
		return error_remedy(
			error_create("the kernel is locked down for confidentiality"),
			"Profiling needs lockdown=integrity or none on the kernel's command line.");
	case SEP_REFUSAL_NO_PMU:
		return driver_explain_pmu(info->pmu_state);
	case SEP_REFUSAL_PERIOD:
		return explain_period(event, info, session->source);
	case SEP_REFUSAL_COUNTERS:
		return error_remedy(error_create("no counter is left for %s", event->name),
				    "%d general counters are free. %s", counters_on_every_cpu(info),
				    event->group ?
					    "A group must fit them all at once: make it smaller." :
					    "None of them can count it: try --backend perf.");
	case SEP_REFUSAL_HOOKS:
		return explain_hooks(number);
	case SEP_REFUSAL_MEMORY:
		return error_remedy(error_create("the rings need more than the driver's %" PRIu32
						 " MiB",
						 session->culprit),
				    "Try a smaller --ring-size (now %s), or fewer CPUs with -C.",
				    text_bytes(session->sample_ring_size).text);
	case SEP_REFUSAL_CGROUP:
		if (number != EOPNOTSUPP)
			return explain_cgroup(number, config->cgroup);
		return error_remedy(
			error_create("the cgroup %s is in a hierarchy without a controller",
				     config->cgroup),
			"Give the same cgroup in another hierarchy.");
	case SEP_REFUSAL_RING:
		return error_remedy(error_create("a ring of %s is too small for samples with %s",
						 text_bytes(session->sample_ring_size).text,
						 config->stacks ? "stacks" : "branches"),
				    "Give --ring-size %" PRIu32 "K or more.",
				    session->culprit >> 10);
	default:
		error = error_kernel(number, "the driver refused the session: SEP_IOC_CONFIGURE");
		if (number != ENOMEM)
			return error_remedy(error, "See the kernel's log, or try --backend perf.");
		return error_remedy(
			error,
			"Its rings are charged to the cgroup of sep. Try a smaller --ring-size (now %s for each CPU), or fewer CPUs with -C.",
			text_bytes(session->sample_ring_size).text);
	}
}

static void stacks_ask(struct sep_config *session, const struct source_config *config)
{
	if (config->stacks == SOURCE_STACKS_FRAME_POINTER) {
		session->flags |= SEP_CONFIG_STACKS | SEP_CONFIG_FRAME_POINTERS;
		session->stack_copy_size = STACK_TOP_SIZE;
	} else if (config->stacks == SOURCE_STACKS_COPY) {
		session->flags |= SEP_CONFIG_STACKS;
		session->stack_copy_size = config->stack_copy_size;
	}
}

static size_t ring_size_default(const struct source_config *config)
{
	size_t size = STACK_RING_SIZE_MIN;

	if (config->stacks == SOURCE_STACKS_NONE && !config->branches)
		return SAMPLE_RING_SIZE;
	while (size < STACK_RING_SIZE_MAX && size / STACK_RING_COPIES < config->stack_copy_size)
		size *= 2;
	return size;
}

static const char *feature_missing(const struct sep_info *info, const struct source_config *config)
{
	if (config->stacks && !(info->features & SEP_FEATURE_STACKS))
		return "stacks";
	if (driver_precise_is_asked(config) && !(info->features & SEP_FEATURE_PRECISE))
		return "precise samples or branches";
	if (config->switches && !(info->features & SEP_FEATURE_SWITCHES))
		return "context switches";
	return config->cgroup && !(info->features & SEP_FEATURE_CONTAINERS) ? "one cgroup" : NULL;
}

struct error *driver_configure(int fd, const struct sep_info *info, enum sep_source kind,
			       const struct source_config *config, struct sep_config *session)
{
	size_t ring_size = config->ring_size ? config->ring_size : ring_size_default(config);
	size_t shrunk_size = config->stacks ? SHRUNK_STACK_RING_SIZE : SHRUNK_RING_SIZE;
	CLEANUP_CPUS struct cpus cpus = { 0 };
	struct sep_event events[SEP_MAX_EVENTS];
	size_t task_ring_size = MAX(TASK_RING_SIZE, config->ring_size / 4);
	const char *missing = feature_missing(info, config);
	CLEANUP_CLOSE int cgroup_fd = -1;

	if (missing) {
		*session = (struct sep_config){ .refusal = SEP_REFUSAL_HOOKS };
		return device_remedy_rebuild(
			error_create("the loaded driver is too old to record %s", missing));
	}
	if (config->cgroup) {
		*session = (struct sep_config){ 0 };
		cgroup_fd = open(config->cgroup, O_PATH | O_DIRECTORY | O_CLOEXEC);
		if (cgroup_fd < 0)
			return explain_cgroup(errno, config->cgroup);
	}
	for (size_t i = 0; i < config->event_count; i++)
		events[i] = event_describe(&config->events[i], info, kind, config);
	for (size_t i = 0; i < config->cpu_count; i++)
		cpus_add(&cpus, config->cpus[i]);
	for (;;) {
		*session = (struct sep_config){
			.source = kind,
			.flags = config->cgroup ? SEP_CONFIG_CGROUP : 0,
			.cgroup_fd = config->cgroup ? (uint32_t)cgroup_fd : 0,
			.events = (uintptr_t)events,
			.nr_events = (uint32_t)config->event_count,
			.cpus = (uintptr_t)cpus.words,
			.cpus_size = (uint32_t)cpus_size_bytes(&cpus),
			.targets = config->pid_count ? (uintptr_t)config->pids : 0,
			.nr_targets = (uint32_t)config->pid_count,
			.sample_ring_size = (uint32_t)ring_size,
			.task_ring_size = (uint32_t)task_ring_size,
		};
		session->flags |= config->switches ? SEP_CONFIG_SWITCHES : 0;
		stacks_ask(session, config);
		driver_precise_ask(session, events, config);
		if (!ioctl(fd, SEP_IOC_CONFIGURE, session))
			return NULL;
		if (session->refusal != SEP_REFUSAL_MEMORY || config->ring_size ||
		    ring_size <= shrunk_size)
			return explain_refusal(errno, session, info, config);
		ring_size /= 2;
		task_ring_size = MIN(task_ring_size, ring_size);
	}
}
