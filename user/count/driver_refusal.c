// SPDX-License-Identifier: MIT
#include "count/driver_refusal.h"

#include "collect/driver_setup.h"
#include "count/units.h"
#include "util/device.h"

struct error *refusal_explain_holder(enum pax_resource resource, const struct pax_holder *holder)
{
	static const char *const subjects[PAX_RESOURCES] = {
		[PAX_RESOURCE_CORE] = "the PMU is",
		[PAX_RESOURCE_MEMORY] = "the memory controllers' counters are",
		[PAX_RESOURCE_CACHE] = "the shared cache's counters are",
		[PAX_RESOURCE_LINK] = "the UPI links' counters are",
	};
	const char *subject = resource < PAX_RESOURCES ? subjects[resource] : "the counters are";
	CLEANUP_FREE char *who = device_describe_holder(holder);

	if (holder->kind == PAX_HOLDER_KERNEL)
		return error_remedy(error_create("%s held by %s", subject, who),
				    "Stop what uses it, or share it with --backend perf.");
	return error_remedy(error_create("%s held by another %s: %s", subject,
					 holder->kind == PAX_HOLDER_SESSION ? "session" : "tool",
					 who),
			    "Wait for it to end. 'sep pax' shows every lease.");
}

struct error *refusal_explain_no_unit(const struct event *event)
{
	return error_remedy(
		error_create("the driver found no %s that can count %s",
			     unit_kind_name(event->unit), event->name),
		"Firmware may hide it, and a virtual machine has none. 'sep list' shows what can be counted here.");
}

struct error *refusal_explain_pmu(const struct event *event, enum sep_pmu_state state)
{
	if (state == SEP_PMU_ABSENT)
		return error_remedy(
			error_create("cannot count %s: this machine has no PMU", event->name),
			"Count time with -e task-clock, or give the virtual machine a PMU.");
	return error_remedy(driver_explain_pmu(state), "Try --backend perf.");
}

struct error *refusal_explain_fault(const struct event *event, const char *fault)
{
	return error_remedy(
		error_create("cannot count %s: %s", event->name, fault),
		"Count time with -e task-clock, or check the PMU's settings in the hypervisor or the firmware.");
}

struct error *refusal_explain_absence(const struct event *event, const struct sep_info *info)
{
	if (!info->pmu_fault)
		return refusal_explain_pmu(event, SEP_PMU_ABSENT);
	return refusal_explain_fault(event, driver_pmu_fault(info->pmu_fault));
}

struct error *refusal_explain_fit(const struct event *event)
{
	return error_remedy(
		error_create("no counter of the %s is left for %s%s", unit_kind_name(event->unit),
			     event->name,
			     event->group ? " and the events that are counted with it" : ""),
		event->group ? "Name them one by one with -e, so that they may take turns." :
			       "Firmware may hold the only counter that can count it.");
}

struct error *refusal_explain(int number, const struct sep_count_config *session,
			      const struct event *culprit)
{
	struct error *error = driver_explain_shared(session->refusal, session->culprit, culprit);

	if (error)
		return error;
	switch (session->refusal) {
	case SEP_REFUSAL_HELD:
		return refusal_explain_holder(session->resource, &session->holder);
	case SEP_REFUSAL_PER_USER:
		return error_remedy(
			error_create(
				"the driver is in per-user mode, and this count of %s would include other users' work",
				culprit->name),
			"Count core events of a command or with -p, or use sudo.");
	case SEP_REFUSAL_LOCKDOWN:
		return error_remedy(
			error_create("the kernel is locked down for confidentiality"),
			"Counting needs lockdown=integrity or none on the kernel's command line.");
	case SEP_REFUSAL_NO_PMU:
		return error_remedy(error_create("the driver cannot use this PMU"),
				    "Try --backend perf.");
	case SEP_REFUSAL_COUNTERS:
		return refusal_explain_fit(culprit);
	case SEP_REFUSAL_HOOKS:
		return error_remedy(
			error_create(
				"this kernel lacks the tracepoints with which the driver follows a process"),
			"Count the whole machine with -a, or try --backend perf.");
	case SEP_REFUSAL_NO_UNIT:
		return refusal_explain_no_unit(culprit);
	case SEP_REFUSAL_UNIT_BUSY:
		return error_remedy(
			error_create("something else is using the counters of a %s, which %s needs",
				     unit_kind_name(culprit->unit), culprit->name),
			"Stop the other tool, such as perf or pcm. If it is perf, --backend perf shares them.");
	default:
		return error_remedy(error_system(number, "the driver refused to count"),
				    "See the kernel's log, or try --backend perf.");
	}
}

bool refusal_allows_perf(const struct sep_count_config *session)
{
	switch (session->refusal) {
	case SEP_REFUSAL_HELD:
		return session->holder.kind == PAX_HOLDER_KERNEL;
	case SEP_REFUSAL_NO_PMU:
	case SEP_REFUSAL_EVENT:
	case SEP_REFUSAL_HOOKS:
	case SEP_REFUSAL_TURNS:
	case SEP_REFUSAL_NO_UNIT:
	case SEP_REFUSAL_UNIT_BUSY:
	case SEP_REFUSAL_PER_USER:
	case SEP_REFUSAL_HIDDEN:
		return true;
	default:
		return false;
	}
}
