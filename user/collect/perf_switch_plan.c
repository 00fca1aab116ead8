// SPDX-License-Identifier: MIT
#include "collect/perf_switch_plan.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <string.h>
#include <sys/syscall.h>

#include "collect/perf_error.h"
#include "collect/perf_stack.h"
#include "collect/session.h"

#define WAKE_UP_FORMAT "events/sched/sched_wakeup/format"
#define FORMAT_SIZE_MAX 4096
/* More than the tracepoint's sample, and the record of a loss before it. */
#define PLAIN_RECORD_SIZE_MAX 256
#define SAMPLE_FIELDS \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_PERIOD)

/* Returns 0 or an errno. */
static int attr_try(const struct perf_plan *plan, const struct perf_event_attr *attr, pid_t tid)
{
	CLEANUP_CLOSE int fd = perf_plan_open(plan, attr, tid, cpus_next(&plan->sampled, 0), -1);

	return fd < 0 ? -fd : 0;
}

/* Where tracefs is not mounted, root gets a mount that no path leads to, and that ends with this. */
static int format_open(void)
{
	int fd = open("/sys/kernel/tracing/" WAKE_UP_FORMAT, O_RDONLY | O_CLOEXEC);
	CLEANUP_CLOSE int context = -1, root = -1;

	if (fd < 0)
		fd = open("/sys/kernel/debug/tracing/" WAKE_UP_FORMAT, O_RDONLY | O_CLOEXEC);
	if (fd >= 0)
		return fd;
	context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	if (context >= 0 && !syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
	return root < 0 ? -1 : openat(root, WAKE_UP_FORMAT, O_RDONLY | O_CLOEXEC);
}

/* The number that follows the label, or 0. */
static uint32_t number_after(const char *text, const char *label)
{
	const char *at = strstr(text, label);

	return at ? (uint32_t)strtoul(at + strlen(label), NULL, 10) : 0;
}

/* Returns why they cannot be had, or NULL. */
static const char *wake_ups_plan(struct perf_plan *plan)
{
	struct perf_event_attr attr = perf_plan_dummy();
	char format[FORMAT_SIZE_MAX] = "";
	CLEANUP_CLOSE int fd = -1;

	/* Any task may wake ours, and any interrupt. */
	if (attr_try(plan, &attr, -1))
		return "perf may not watch the whole machine";
	if (session_is_in_pid_namespace())
		return "the kernel's tracepoint does not know the ids of this pid namespace";
	fd = format_open();
	if (fd < 0 || read(fd, format, sizeof(format) - 1) < 0)
		return "sched:sched_wakeup cannot be read in /sys/kernel/tracing";
	plan->switches.woken_offset = number_after(format, " pid;\toffset:");
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = number_after(format, "\nID: ");
	attr.exclude_kernel = attr.exclude_hv = 0;
	attr.sample_period = 1;
	attr.sample_type = SAMPLE_FIELDS | PERF_SAMPLE_RAW;
	if (!plan->switches.woken_offset || attr_try(plan, &attr, -1))
		return "perf refuses the tracepoint sched:sched_wakeup";
	plan->switches.wake_ups = attr;
	return NULL;
}

/* A switch happens in the kernel, so an event that leaves the kernel out has no samples. */
static int stacks_plan(struct perf_plan *plan, const struct source_config *config, pid_t tid)
{
	struct perf_event_attr attr = plan->switches.moves;
	int failure;

	attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	attr.context_switch = attr.sample_id_all = attr.exclude_kernel = attr.exclude_hv = 0;
	attr.sample_period = 1;
	attr.sample_type = SAMPLE_FIELDS;
	perf_stack_ask(&attr, config);
	failure = attr_try(plan, &attr, tid);
	if (failure)
		return failure;
	plan->switches.stacks = attr;
	plan->switches.record_size_max += perf_stack_size_max(&attr);
	return 0;
}

struct error *perf_switches_plan(struct perf_plan *plan, const struct source_config *config)
{
	struct perf_event_attr *moves = &plan->switches.moves;
	pid_t tid = config->pid_count ? 0 : -1;
	const char *why;
	int failure;

	*moves = perf_plan_dummy();
	moves->context_switch = moves->sample_id_all = 1;
	moves->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	moves->inherit = config->pid_count > 0;
	moves->enable_on_exec = config->pids_await_exec;
	plan->switches.record_size_max = PLAIN_RECORD_SIZE_MAX;
	failure = attr_try(plan, moves, tid);
	if (!failure) {
		failure = stacks_plan(plan, config, tid);
		/* Only the samples can keep to a cgroup. */
		if ((failure == EACCES || failure == EPERM) && !config->cgroup) {
			perf_plan_note(
				plan,
				"Waits have no stacks, since perf may not sample the kernel: that needs kernel.perf_event_paranoid at 1 or less, or the driver.");
			failure = 0;
		}
	}
	if (failure)
		return error_remedy(
			error_system(failure,
				     "perf cannot record context switches here: perf_event_open"),
			"Load the driver (insmod-sep), or leave out --switches.");
	why = wake_ups_plan(plan);
	if (why)
		perf_plan_note(
			plan,
			"Wake-ups are not seen, since %s: a thread counts as blocked until it runs. The driver sees them.",
			why);
	return NULL;
}
