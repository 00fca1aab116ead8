// SPDX-License-Identifier: MIT
#include "collect/perf_detail_plan.h"

#include <errno.h>

#include "collect/lacks.h"
#include "collect/perf_detail.h"
#include "collect/perf_error.h"

#define IBS_PMU "/sys/bus/event_source/devices/ibs_op"
#define IBS_PERIOD_STEP 16
/* A companion belongs to a cgroup only if it samples, so it does, though never in fact. */
#define COMPANION_PERIOD (UINT64_C(1) << 62)

bool perf_companion_find(const struct event *event, const struct perf_event_attr *attr,
			 uint32_t cpu, struct perf_event_attr *companion)
{
	*companion = perf_plan_dummy();
	companion->type = PERF_TYPE_RAW;
	companion->config = event_code_on(event, core_type_of(cpu)).companion;
	companion->sample_period = COMPANION_PERIOD;
	companion->disabled = 0;
	companion->exclude_user = attr->exclude_user;
	companion->exclude_kernel = attr->exclude_kernel;
	companion->inherit = attr->inherit;
	return companion->config;
}

/* Returns 0 or an errno. */
static int event_try(const struct perf_plan *plan, size_t index, const struct perf_event_attr *attr,
		     pid_t tid, uint32_t cpu)
{
	CLEANUP_CLOSE int leader = -1, fd = -1;
	struct perf_event_attr companion;

	if (perf_companion_find(&plan->asked[index], attr, cpu, &companion)) {
		leader = perf_plan_open(plan, &companion, tid, cpu, -1);
		if (leader < 0)
			return -leader;
	}
	fd = perf_plan_open(plan, attr, tid, cpu, leader);
	return fd < 0 ? -fd : 0;
}

static bool is_lacking(int failure)
{
	return perf_is_unsupported(failure) || failure == EINVAL;
}

static bool is_forbidden(int failure)
{
	return failure == EACCES || failure == EPERM;
}

static struct error *ibs_explain(const struct perf_plan *plan, size_t index, pid_t tid,
				 uint32_t cpu, int failure)
{
	const char *name = plan->asked[index].name;

	if (access(IBS_PMU, F_OK))
		return lack_of_precision(name);
	if (is_forbidden(failure) && tid >= 0)
		return error_remedy(
			error_create(
				"cannot sample %s: perf's IBS cannot leave the kernel out, and you may not sample that",
				name),
			"Load the driver (insmod-sep), run as root, or run 'sudo sysctl kernel.perf_event_paranoid=1'.");
	if (is_lacking(failure) && tid >= 0 &&
	    !is_lacking(event_try(plan, index, &plan->events[index], -1, cpu)))
		return error_remedy(
			error_create(
				"cannot sample %s: before Linux 6.2, perf's IBS samples only whole CPUs",
				name),
			"Add -a, or load the driver (insmod-sep).");
	return perf_open_error(failure, name, &plan->events[index], tid, cpu);
}

/* IBS samples both modes, and the drain leaves one out. */
static void ibs_ask(struct perf_plan *plan, struct perf_event_attr *attr, const char *name)
{
	uint64_t period =
		MAX(attr->sample_period / IBS_PERIOD_STEP * IBS_PERIOD_STEP, SEP_IBS_MIN_PERIOD);

	attr->exclude_user = attr->exclude_kernel = 0;
	if (attr->freq)
		return;
	if (period > attr->sample_period)
		perf_plan_note(plan, "The period of %s is %d, the shortest that suits IBS.", name,
			       SEP_IBS_MIN_PERIOD);
	attr->sample_period = period;
}

struct error *perf_precise_plan(struct perf_plan *plan, size_t index, pid_t tid, uint32_t cpu)
{
	const struct event *event = &plan->asked[index];
	struct perf_event_attr *attr = &plan->events[index];
	int failure;

	if (!event->precise)
		return NULL;
	attr->precise_ip = event->perf_precise;
	if (event->is_ibs)
		ibs_ask(plan, attr, event->name);
	failure = event_try(plan, index, attr, tid, cpu);
	if (!failure)
		return NULL;
	if (event->is_ibs)
		return ibs_explain(plan, index, tid, cpu, failure);
	if (!is_lacking(failure))
		return perf_open_error(failure, event->name, attr, tid, cpu);
	if (!perf_has_pebs())
		return lack_of_precision(event->name);
	return error_remedy(
		error_system(failure, "perf cannot sample %s precisely (PEBS) on this CPU",
			     event->name),
		"Try fewer p's, or an event of retired instructions; 'sep list' shows them.");
}

static uint32_t branch_modes(const struct perf_plan *plan, const struct source_config *config)
{
	uint32_t modes = 0;

	if (config->branches != SOURCE_BRANCHES_AS_EVENTS)
		return config->branches;
	for (size_t i = 0; i < plan->event_count; i++)
		modes |= (plan->events[i].exclude_user ? 0 : SOURCE_BRANCHES_USER) |
			 (plan->events[i].exclude_kernel ? 0 : SOURCE_BRANCHES_KERNEL);
	return modes;
}

static struct error *branches_plan(struct perf_plan *plan, const struct source_config *config,
				   size_t index, pid_t tid, uint32_t cpu)
{
	struct perf_event_attr *attr = &plan->events[index], trial;
	int failure;

	perf_branches_ask(attr, branch_modes(plan, config), config->stacks);
	if (!attr->branch_sample_type)
		return NULL;
	if (attr->type == PERF_TYPE_SOFTWARE)
		return lack_of_branches(config->stacks);
	failure = event_try(plan, index, attr, tid, cpu);
	if (is_lacking(failure))
		return lack_of_branches(config->stacks);
	trial = *attr;
	trial.exclude_kernel &= !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL);
	return failure ? perf_open_error(failure, "branch records", &trial, tid, cpu) : NULL;
}

static struct error *access_plan(struct perf_plan *plan, size_t index, pid_t tid, uint32_t cpu)
{
	struct perf_event_attr *attr = &plan->events[index];
	int failure;

	if (!plan->asked[index].access)
		return NULL;
	perf_access_ask(attr, plan->nodes.count > 1 && !plan->hides_nodes);
	failure = event_try(plan, index, attr, tid, cpu);
	if (is_forbidden(failure) && attr->sample_type & PERF_SAMPLE_PHYS_ADDR) {
		plan->hides_nodes = true;
		perf_plan_note(
			plan,
			"The NUMA nodes of accesses are not known: that needs kernel.perf_event_paranoid at 1 or less and no lockdown, or the driver.");
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_PHYS_ADDR;
		failure = event_try(plan, index, attr, tid, cpu);
	}
	return failure ? perf_open_error(failure, plan->asked[index].name, attr, tid, cpu) : NULL;
}

struct error *perf_details_plan(struct perf_plan *plan, const struct source_config *config)
{
	pid_t tid = config->pid_count ? 0 : -1;
	struct error *error = NULL;
	size_t most = 0;

	for (size_t i = 0; i < plan->event_count; i++)
		plan->has_accesses |= plan->asked[i].access != EVENT_NO_ACCESS;
	if (plan->has_accesses)
		nodes_read(&plan->nodes, NODES_SYSTEM);
	for (size_t i = 0; !error && i < plan->event_count; i++) {
		uint32_t cpu = perf_plan_first_cpu(plan, &plan->asked[i]);
		struct perf_event_attr *attr = &plan->events[i];

		/* It lies before the id, which must have one place in all of a ring's samples. */
		attr->sample_type |= plan->has_accesses ? PERF_SAMPLE_ADDR : 0;
		error = branches_plan(plan, config, i, tid, cpu) ?: access_plan(plan, i, tid, cpu);
		most = MAX(most, perf_detail_size_max(attr));
		plan->has_details |=
			most || plan->asked[i].is_ibs || (attr->precise_ip && plan->has_stacks);
	}
	plan->sample_size_max += most;
	return error;
}
